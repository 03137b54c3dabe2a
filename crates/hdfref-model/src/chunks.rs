//! Where a piece's stored chunks lie, kept as columns.

use std::ops::Range;
use std::sync::Arc;

use hdfref_core::{Error, ErrorKind, Result, Setting, message};
use hdfref_io::{Job, Opened, Stamp};
use serde::{Deserialize, Serialize};

/// A file that chunks lie in, and what is known of the version that was indexed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    /// An absolute path or a URL, with no secrets in it.
    pub location: String,
    /// Its length in bytes.
    pub size: Option<u64>,
    /// Its modification time, in nanoseconds since 1970.
    pub modified: Option<i64>,
    /// Its entity tag.
    pub etag: Option<String>,
}

impl Source {
    /// The version `stamp` of the file at `location`.
    pub fn new(location: &str, stamp: Stamp) -> Self {
        Self {
            location: location.into(),
            size: Some(stamp.size),
            modified: stamp.modified,
            etag: stamp.etag,
        }
    }

    /// Opens the file, unless its size or entity tag shows it to be another one by now.
    ///
    /// The modification time is left out, because copying an archive changes it.
    pub async fn open<'a>(&self, job: Job<'a>) -> Result<Arc<dyn Opened + 'a>> {
        let file = job.open_indexed(&self.location).await.map_err(|error| match error.kind() {
            ErrorKind::NotFound => error.with_remedy(message![
                "if it has moved, convert the set with ",
                Setting::pair("replace_prefix", "OLD", "NEW")
            ]),
            _ => error,
        })?;
        let now = file.stamp();
        let cause = match (self.size, &self.etag, &now.etag) {
            (Some(size), ..) if size != now.size => {
                format!("its size went from {size} to {} bytes", now.size)
            }
            (_, Some(before), Some(after)) if before != after => {
                format!("its ETag went from {before} to {after}")
            }
            _ => return Ok(file),
        };
        let error = Error::new(
            ErrorKind::Changed,
            format!("the file has changed since it was indexed: {cause}"),
        );
        Err(error.in_file(&self.location).with_remedy("index it again"))
    }
}

/// What the offset of a chunk counts from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// The first byte of a file.
    File(Arc<Source>),
    /// Bytes that came with the metadata, still encoded.
    Memory(Arc<Vec<u8>>),
}

impl Place {
    /// The file, if it is one.
    pub fn source(&self) -> Option<&Arc<Source>> {
        if let Self::File(source) = self { Some(source) } else { None }
    }

    /// Whether both are the very same value, which is cheaper to ask than `==`.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(a), Self::File(b)) => Arc::ptr_eq(a, b),
            (Self::Memory(a), Self::Memory(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

/// One stored chunk.
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'a> {
    /// Its linear index in the piece's grid.
    pub index: u64,
    /// What `offset` counts from.
    pub place: &'a Place,
    /// Its first byte.
    pub offset: u64,
    /// Its stored bytes.
    pub length: u64,
    /// Bit `i` is set if filter `i` was skipped.
    pub mask: u32,
}

/// The stored chunks of a piece, by rising index. An unwritten chunk costs nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunks {
    /// The offset and length of each entry.
    ranges: Vec<(u64, u64)>,
    /// The index of each entry. Empty while entry `i` has index `i`.
    indexes: Vec<u64>,
    /// The entries that have a filter mask.
    masks: Vec<(usize, u32)>,
    /// Each place, with the first of the run of entries that lie in it.
    places: Vec<(usize, Place)>,
}

impl Chunks {
    /// A grid with one chunk, as contiguous data has.
    pub fn single(place: Place, offset: u64, length: u64) -> Self {
        Self { ranges: vec![(offset, length)], places: vec![(0, place)], ..Self::default() }
    }

    /// How many chunks are stored.
    pub fn len(&self) -> usize {
        self.ranges.len()
    }

    /// Whether none is.
    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    /// The stored chunk that is number `entry` among them.
    #[inline]
    pub fn entry(&self, entry: usize) -> Option<Chunk<'_>> {
        let (offset, length) = *self.ranges.get(entry)?;
        let index = self.indexes.get(entry).copied().unwrap_or(entry as u64);
        let run = self.places.partition_point(|(first, _)| *first <= entry).checked_sub(1)?;
        let masked = self.masks.binary_search_by_key(&entry, |(masked, _)| *masked);
        let mask = masked.ok().and_then(|at| self.masks.get(at)).map_or(0, |(_, mask)| *mask);
        Some(Chunk { index, place: &self.places.get(run)?.1, offset, length, mask })
    }

    /// The entry of the chunk with the linear `index`, if it is stored.
    #[inline]
    pub(crate) fn entry_of(&self, index: u64) -> Option<usize> {
        if self.indexes.is_empty() {
            return usize::try_from(index).ok().filter(|entry| *entry < self.len());
        }
        self.indexes.binary_search(&index).ok()
    }

    /// The chunk with the linear `index`, if it is stored.
    #[inline]
    pub fn get(&self, index: u64) -> Option<Chunk<'_>> {
        self.entry(self.entry_of(index)?)
    }

    /// Every stored chunk.
    pub fn iter(&self) -> impl Iterator<Item = Chunk<'_>> {
        self.among(0..self.len())
    }

    /// The stored chunks that are numbers `entries` among them, as far as there are any.
    pub fn among(&self, entries: Range<usize>) -> impl Iterator<Item = Chunk<'_>> {
        entries.map_while(|entry| self.entry(entry))
    }

    /// Whether any chunk skipped a filter.
    pub fn has_masks(&self) -> bool {
        !self.masks.is_empty()
    }

    /// The sum of the chunks' lengths.
    pub fn stored_size(&self) -> u64 {
        self.ranges.iter().fold(0, |total, (_, length)| total.saturating_add(*length))
    }

    /// The places that chunks lie in, perhaps more than once each.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.places.iter().map(|(_, place)| place)
    }

    /// The same, to point them elsewhere.
    pub(crate) fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        self.places.iter_mut().map(|(_, place)| place)
    }
}

/// Collects chunks in any order. Rising order is the cheapest.
#[derive(Debug, Default)]
pub struct ChunksBuilder {
    chunks: Chunks,
    /// The index of the first chunk. Until it is `sparse`, the others follow it without a gap.
    first: u64,
    sparse: bool,
}

impl ChunksBuilder {
    /// Adds one chunk.
    #[inline]
    pub fn push(&mut self, chunk: Chunk<'_>) {
        if self.chunks.is_empty() {
            self.first = chunk.index;
        } else if !self.sparse && self.next_index() != Some(chunk.index) {
            self.spell_out_indexes();
        }
        let Chunks { ranges, indexes, masks, places } = &mut self.chunks;
        let entry = ranges.len();
        if self.sparse {
            indexes.push(chunk.index);
        }
        if chunk.mask != 0 {
            masks.push((entry, chunk.mask));
        }
        if !places.last().is_some_and(|(_, place)| place.is(chunk.place)) {
            if places.is_empty() {
                places.reserve_exact(1);
            }
            places.push((entry, chunk.place.clone()));
        }
        ranges.push((chunk.offset, chunk.length));
    }

    /// Adds all the chunks of `later`.
    pub fn append(&mut self, later: Self) {
        if self.chunks.is_empty() {
            *self = later;
            return;
        }
        let follows = !self.sparse && !later.sparse && self.next_index() == Some(later.first);
        let lies_alike = |(_, last): &(usize, Place)| later.chunks.places().all(|it| it.is(last));
        if follows && !later.chunks.has_masks() && self.chunks.places.last().is_some_and(lies_alike)
        {
            self.chunks.ranges.extend_from_slice(&later.chunks.ranges);
        } else {
            later.into_chunks().iter().for_each(|chunk| self.push(chunk));
        }
    }

    #[inline]
    fn next_index(&self) -> Option<u64> {
        self.first.checked_add(self.chunks.len() as u64)
    }

    fn spell_out_indexes(&mut self) {
        self.chunks.indexes.extend((self.first..=u64::MAX).take(self.chunks.len()));
        self.sparse = true;
    }

    fn into_chunks(mut self) -> Chunks {
        if !self.sparse && self.first != 0 {
            self.spell_out_indexes();
        }
        self.chunks
    }

    /// The chunks in order, or an error if two have the same index.
    pub fn finish(self) -> Result<Chunks> {
        let mut chunks = self.into_chunks();
        if !chunks.indexes.is_sorted() {
            let mut order: Vec<usize> = (0..chunks.len()).collect();
            order.sort_unstable_by_key(|entry| chunks.indexes.get(*entry));
            let mut sorted = Self::default();
            order
                .into_iter()
                .filter_map(|entry| chunks.entry(entry))
                .for_each(|chunk| sorted.push(chunk));
            chunks = sorted.into_chunks();
        }
        if !chunks.indexes.is_sorted_by(|a, b| a < b) {
            return Err(Error::corrupt("two stored chunks claim the same position"));
        }
        chunks.ranges.shrink_to_fit();
        chunks.indexes.shrink_to_fit();
        Ok(chunks)
    }
}
