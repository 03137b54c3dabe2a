//! A reference set as Zarr v3 metadata and grids of references, for stores that take them in bulk.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_emit::{Abilities, Columns, Plan, Version};
use hdfref_model::{Source, grid};

use super::options::WriteOptions;
use super::set::ReferenceSet;
use super::summary::Summary;

/// The most chunks, written or not, that one grid lists.
const MOST_CELLS: u64 = 1 << 30;
/// A box may have this many cells for each chunk in it, and this many besides.
const CELLS_FOR_A_CHUNK: u64 = 8;
const SPARE_CELLS: u64 = 4096;
/// Files that are looked at at once.
const WINDOW: usize = 256;

/// A whole set, as [`ReferenceSet::table`] gives it.
#[derive(Debug)]
#[non_exhaustive]
pub struct ZarrTable {
    /// The key and the JSON text of each metadata document, those of groups first.
    pub documents: Vec<(String, Vec<u8>)>,
    /// The chunks of each array.
    pub arrays: Vec<ChunkTable>,
    /// What was left out or renamed.
    pub summary: Summary,
}

/// The chunks of one array.
#[derive(Debug)]
pub struct ChunkTable {
    /// The array's key.
    pub key: String,
    /// The files that chunks lie in, each once.
    pub locations: Vec<String>,
    /// The position in the grid and the bytes of each chunk that lies in no file.
    pub inline: Vec<(Vec<u64>, Vec<u8>)>,
    /// For each row of the columns, the number of its location.
    files: Vec<u32>,
    columns: Columns,
}

/// A box of an array's grid of chunks. Its columns have a row for each cell, in C order.
#[derive(Debug)]
#[non_exhaustive]
pub struct ChunkGrid {
    /// The position of its first cell.
    pub origin: Vec<u64>,
    /// Its cells along each axis.
    pub shape: Vec<u64>,
    /// The number of each chunk's location, counted from 1. It is 0 where no file holds one.
    pub files: Vec<u32>,
    /// Each chunk's first byte.
    pub offsets: Vec<u64>,
    /// Each chunk's stored bytes.
    pub lengths: Vec<u64>,
}

/// What a file that is still the one that was indexed says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileVersion {
    /// Its path or URL.
    pub location: String,
    /// Its entity tag.
    pub etag: Option<String>,
    /// Its modification time, in nanoseconds since 1970.
    pub modified: Option<i64>,
}

impl ReferenceSet<'_> {
    /// It as Zarr v3, with every copy inline. Uneven files get a rectilinear grid unless `regular`.
    ///
    /// # Errors
    /// As [`save`](Self::save).
    pub fn table(&self, options: &WriteOptions, regular: bool) -> Result<ZarrTable> {
        let options = hdfref_emit::Options { zarr: Some(Version::V3), ..options.resolved(None)? };
        let abilities = Abilities { only_version: None, rectilinear: !regular, sidecar: false };
        self.environment.run_on_set(async |job| {
            let dataset = self.settled(job).await?;
            let mut plan = Plan::new(job, &dataset, &options, abilities).await?;
            plan.copy(job, &mut io::sink()).await?;
            Ok(ZarrTable {
                documents: plan.documents()?,
                arrays: plan.columns(job).await?.into_iter().map(ChunkTable::new).collect(),
                summary: Summary::of(&plan, &dataset, job.monitor.spelling()),
            })
        })
    }

    /// The version that each file with chunks has now, for a store that checks it on every read. A
    /// file of which the set knows no version, as kerchunk's do not, is left out and not opened.
    ///
    /// # Errors
    /// If one is gone, or is no longer the file that was indexed.
    pub fn versions(&self) -> Result<Vec<FileVersion>> {
        self.environment.run_on_set(async |job| {
            let dataset = self.settled(job).await?;
            let sources = dataset.pieces().flat_map(|piece| piece.chunks.sources());
            let mut seen = HashSet::new();
            let known = sources.filter(|it| it.size.is_some() && seen.insert(Arc::as_ptr(it)));
            let look = async |source: &Arc<Source>| {
                let now = source.open(job).await?.stamp();
                Ok(FileVersion {
                    location: source.location.clone(),
                    etag: now.etag,
                    modified: now.modified,
                })
            };
            job.workers.try_join(WINDOW, Vec::from_iter(known.map(look))).await
        })
    }
}

impl ChunkTable {
    fn new(mut columns: Columns) -> Self {
        let (mut numbers, mut locations, mut files) = (HashMap::new(), Vec::new(), Vec::new());
        for (Source { location, .. }, rows) in std::mem::take(&mut columns.files) {
            let number = *numbers.entry(location).or_insert_with_key(|location| {
                locations.push(location.clone());
                u32::try_from(locations.len()).unwrap_or(u32::MAX)
            });
            files.extend((0..rows).map(|_| number));
        }
        let placed = |(index, bytes)| {
            let mut position = vec![0; columns.counts.len()];
            grid::position_of(index, &columns.counts, &mut position);
            (position, bytes)
        };
        let inline = std::mem::take(&mut columns.inline).into_iter().map(placed).collect();
        Self { key: columns.key.clone(), locations, inline, files, columns }
    }

    /// The whole grid.
    ///
    /// # Errors
    /// If it has more than 2³⁰ cells.
    pub fn whole(&self) -> Result<ChunkGrid> {
        let counts = &self.columns.counts;
        self.grid(vec![0; counts.len()], counts.clone(), 0..self.files.len())
    }

    /// Boxes that hold each chunk in a file exactly once, and each only chunks of one file.
    pub fn by_file(&self) -> impl Iterator<Item = Result<ChunkGrid>> {
        let mut rows = Vec::from_iter(0..self.files.len());
        rows.sort_by_key(|row| (self.files[*row], self.columns.indexes[*row]));
        let runs = rows.chunk_by(|one, next| self.files[*one] == self.files[*next]);
        let mut pending = Vec::from_iter(runs.rev().map(Vec::from));
        std::iter::from_fn(move || {
            loop {
                let mut rows = pending.pop()?;
                let (origin, shape) = self.bounds(&rows);
                let room = (rows.len() as u64 * CELLS_FOR_A_CHUNK + SPARE_CELLS).min(MOST_CELLS);
                if grid::element_count(&shape).is_ok_and(|cells| cells <= room) {
                    return Some(self.grid(origin, shape, rows));
                }
                let later = rows.split_off(rows.len() / 2);
                pending.extend([later, rows]);
            }
        })
    }

    /// The origin and the shape of the box around the chunks in `rows`.
    fn bounds(&self, rows: &[usize]) -> (Vec<u64>, Vec<u64>) {
        let rank = self.columns.counts.len();
        let (mut low, mut high) = (vec![u64::MAX; rank], vec![0; rank]);
        let mut cursor = grid::Cursor::new(&self.columns.counts);
        for row in rows {
            for (axis, at) in cursor.seek(self.columns.indexes[*row]).iter().enumerate() {
                (low[axis], high[axis]) = (low[axis].min(*at), high[axis].max(*at));
            }
        }
        let shape = high.iter().zip(&low).map(|(high, low)| high - low + 1).collect();
        (low, shape)
    }

    fn grid(
        &self,
        origin: Vec<u64>,
        shape: Vec<u64>,
        rows: impl IntoIterator<Item = usize>,
    ) -> Result<ChunkGrid> {
        let cells = grid::element_count(&shape).ok().filter(|cells| *cells <= MOST_CELLS);
        let cells = grid::to_usize(cells.ok_or_else(|| {
            Error::new(ErrorKind::Limit, format!("a manifest cannot list its {shape:?} chunks"))
                .in_object(&self.key)
                .with_remedy(
                    "drop it, or save the set as JSON, which lists only those that are written",
                )
        })?)?;
        let (mut files, mut offsets, mut lengths) =
            (vec![0; cells], vec![0; cells], vec![0; cells]);
        let strides = grid::byte_strides(&shape, 1, None);
        let mut cursor = grid::Cursor::new(&self.columns.counts);
        for row in rows {
            let within =
                cursor.seek(self.columns.indexes[row]).iter().zip(&origin).map(|it| it.0 - it.1);
            let cell = grid::to_usize(grid::offset(within, &strides))?;
            files[cell] = self.files[row];
            (offsets[cell], lengths[cell]) = (self.columns.offsets[row], self.columns.lengths[row]);
        }
        Ok(ChunkGrid { origin, shape, files, offsets, lengths })
    }
}
