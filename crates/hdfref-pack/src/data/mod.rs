//! Writes all that follows the object headers: the chunk indexes, and then the data.

mod transfer;

use hdfref_core::{Error, ErrorKind, Locate, Result};
use hdfref_lower::Copied;
use hdfref_model::{ChunkRef, PieceIndex, Source};

use self::transfer::Transfers;
use crate::hdf5::UNDEFINED;
use crate::hdf5::chunk_index::Entry;
use crate::hdf5::global_heap::GlobalHeap;
use crate::output::Output;
use crate::schema::{Schema, Variable};

/// The values that are in memory at once while a variable gets other chunks.
const RECHUNK_BYTES: u64 = 256 << 20;

/// Writes from `start` on. Gives the address of each variable's index or data, and the file's end.
pub(crate) async fn write(
    schema: &Schema<'_>,
    start: u64,
    out: &Output<'_>,
    spent: Option<fn(&Source)>,
) -> Result<(Vec<u64>, u64)> {
    let paths = Vec::from_iter(schema.variables.iter().map(|variable| schema.path_of(variable)));
    let mut addresses = vec![UNDEFINED; paths.len()];
    // Coordinates come first, so that the request which brings the metadata brings them too.
    let mut order = Vec::from_iter(schema.variables.iter().zip(&paths).zip(&mut addresses));
    order.sort_by_key(|((variable, _), _)| variable.array.logical_size());

    let mut indexes = Space { end: start };
    let mut data = Space { end: start };
    schema.variables.iter().try_for_each(|it| data.take(it.storage.index_size()).map(drop))?;
    let mut transfers = Transfers::default();
    for ((variable, path), address) in order {
        if variable.storage.chunks() > 0 {
            let mut cells = Cells::new(variable, &mut data, out)?;
            cells.reencode().await.in_object(path)?;
            cells.plan_transfers(path, &mut transfers).await.in_object(path)?;
            *address = cells.finish(&mut indexes).in_object(path)?;
        }
    }
    transfers.run(out, spent).await?;
    Ok((addresses, data.end))
}

/// Hands out the bytes of a part of the file, in order.
struct Space {
    end: u64,
}

impl Space {
    fn take(&mut self, length: u64) -> Result<u64> {
        let end = self.end.checked_add(length).filter(|end| i64::try_from(*end).is_ok());
        let end = end
            .ok_or_else(|| Error::new(ErrorKind::Limit, "no file can be as large as the output"))?;
        Ok(std::mem::replace(&mut self.end, end))
    }
}

/// Gives the cells of one variable their places in the file.
struct Cells<'a, 's> {
    variable: &'a Variable<'a>,
    space: &'s mut Space,
    out: &'s Output<'s>,
    /// The first byte of contiguous data.
    start: Option<u64>,
    entries: Vec<Entry>,
}

impl<'a, 's> Cells<'a, 's> {
    fn new(variable: &'a Variable<'a>, space: &'s mut Space, out: &'s Output<'s>) -> Result<Self> {
        let storage = &variable.storage;
        let start = storage
            .is_contiguous
            .then(|| space.take(storage.chunks().saturating_mul(storage.cell_size)));
        Ok(Self { variable, start: start.transpose()?, space, out, entries: Vec::new() })
    }

    fn place(&mut self, index: u64, length: u64) -> Result<u64> {
        if let Some(start) = self.start {
            return Ok(start.saturating_add(index.saturating_mul(self.variable.storage.cell_size)));
        }
        if u32::try_from(length).is_err() {
            return Err(Error::unsupported("NetCDF cannot hold a chunk of 4 GiB"));
        }
        let address = self.space.take(length)?;
        self.entries.push(Entry { index, address, length });
        Ok(address)
    }

    fn write(&mut self, index: u64, bytes: &[u8]) -> Result<()> {
        let address = self.place(index, bytes.len() as u64)?;
        self.out.write_at(address, bytes)?;
        self.out.advance(1)
    }

    /// Equal cells get a copy each, since libhdf5 overwrites chunks in place.
    async fn reencode(&mut self) -> Result<()> {
        let (Variable { array, storage, .. }, job) = (self.variable, self.out.job);
        if storage.chunking.dtype.uses_heap() {
            return self.reencode_with_heap().await;
        }
        let keep = |Copied { indexes, bytes }| {
            indexes.into_iter().try_for_each(|index| self.write(index, &bytes))
        };
        match storage.is_rechunked {
            true => storage.chunking.rechunk(job, array, RECHUNK_BYTES, keep).await,
            false => storage.chunking.copy(job, array, keep).await,
        }
    }

    /// Strings and sequences go into heap collections, next to the cell that points at them.
    async fn reencode_with_heap(&mut self) -> Result<()> {
        let Variable { array, storage, .. } = self.variable;
        let pieces = PieceIndex::new(array);
        for index in storage.cells_to_reencode(self.out.job, array).await? {
            let values = storage.chunking.read_cell(self.out.job, array, &pieces, index).await?;
            let mut heap = GlobalHeap::at(self.space.end);
            let cell = heap.store(&values)?;
            let collections = heap.finish();
            self.out.write_at(self.space.take(collections.len() as u64)?, &collections)?;
            self.write(index, &cell)?;
        }
        Ok(())
    }

    async fn plan_transfers(&mut self, path: &'a str, transfers: &mut Transfers<'a>) -> Result<()> {
        let Variable { array, storage, .. } = self.variable;
        let job = self.out.job;
        let plan = |chunk: ChunkRef<'_>| {
            let length =
                if storage.chunking.filters.is_empty() { storage.cell_size } else { chunk.length };
            check_length(chunk, length)?;
            transfers.push(path, ChunkRef { length, ..chunk }, self.place(chunk.index, length)?);
            Ok(())
        };
        storage.chunking.for_each_reference(job, array, plan).await
    }

    /// Writes the chunk index, and gives the address that the variable's layout points at.
    fn finish(mut self, indexes: &mut Space) -> Result<u64> {
        let storage = &self.variable.storage;
        let Some(index) = storage.index() else { return Ok(self.start.unwrap_or(UNDEFINED)) };
        self.entries.sort_unstable_by_key(|entry| entry.index);
        if !self.entries.is_sorted_by(|a, b| a.index < b.index) {
            return Err(Error::corrupt("two stored chunks claim the same position"));
        }
        let address = indexes.take(storage.index_size())?;
        self.out.stream_at(address, |out| index.write(self.entries, address, out))
    }
}

/// Nothing decodes a copied chunk, so what would make it unreadable for certain is caught here.
fn check_length(chunk: ChunkRef<'_>, needed: u64) -> Result<()> {
    let source = chunk.place.source();
    let file_size = source.and_then(|source| source.size).unwrap_or(u64::MAX);
    let error = if chunk.length < needed.max(1) {
        Error::corrupt(format!(
            "the chunk at byte {} has only {} bytes",
            chunk.offset, chunk.length
        ))
    } else if chunk.offset.checked_add(needed).is_none_or(|end| end > file_size) {
        let cause = format!("the chunk at byte {} lies past the end of the file", chunk.offset);
        Error::new(ErrorKind::Truncated, cause)
    } else {
        return Ok(());
    };
    Err(source.map_or(error.clone(), |source| error.in_file(&source.location)))
}
