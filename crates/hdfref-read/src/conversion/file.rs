//! The HDF5 file that strings, sequences and references point into.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use hdfref_codec::{Decoder, Filter};
use hdfref_core::{Error, ErrorKind, Limits, Result, Supply, try_join_all};
use hdfref_model::{DataType, Source, Values, zeroed_bytes};
use hdfref_parse::internal::{
    self as parse, Address, Collection, Entry, Format, Reader, Superblock, Target, walk,
};

use super::pass::{Pass, Paths, Targets, in_place};
use super::steps::Conversion;

/// Bytes of heap collections that are kept for the next elements.
const KEPT_BYTES: usize = 1 << 20;

/// A file, with what has been learnt of it. Only the file counts in comparing.
#[derive(Debug)]
pub(crate) struct Hdf5Source {
    /// The file.
    pub(crate) source: Arc<Source>,
    superblock: OnceLock<Superblock>,
    paths: OnceLock<Paths>,
    recent: Mutex<Recent>,
}

#[derive(Debug, Default)]
struct Recent {
    collections: BTreeMap<Address, Arc<Collection<'static>>>,
    bytes: usize,
}

impl Hdf5Source {
    /// The file `source`, which starts with `superblock`.
    pub(crate) fn new(source: Arc<Source>, superblock: Superblock) -> Self {
        Self { superblock: superblock.into(), ..Self::unread(source) }
    }

    /// The file `source`, of which nothing is known yet.
    pub(super) fn unread(source: Arc<Source>) -> Self {
        Self {
            source,
            superblock: OnceLock::new(),
            paths: OnceLock::new(),
            recent: Mutex::default(),
        }
    }

    /// Starts an operation on the file, whose bytes `supply` gives.
    pub(crate) async fn reader<'a>(
        &'a self,
        supply: &'a dyn Supply,
        limits: &'a Limits,
    ) -> Result<Reader<'a>> {
        let superblock = match self.superblock.get() {
            Some(superblock) => superblock,
            None => match Box::pin(Format::read(supply, limits)).await? {
                Format::Hdf5(superblock) => self.superblock.get_or_init(|| superblock),
                Format::Netcdf3(_) => {
                    return Err(Error::new(ErrorKind::Changed, "it is no longer an HDF5 file"));
                }
            },
        };
        Ok(Reader::new(supply, superblock, limits).with_unfilter(unfilter))
    }

    /// Learns the objects' paths from a walk of the whole file.
    pub(crate) fn learn_paths(&self, entries: &[Entry]) {
        self.paths.get_or_init(|| paths_of(entries));
    }

    /// Walks the file for its objects' paths, unless they are known.
    ///
    /// Conversions do this as they need to. Doing it first keeps many from each doing it at once.
    pub(crate) async fn load_paths(&self, reader: &Reader<'_>) -> Result<()> {
        self.paths(reader).await.map(drop)
    }

    async fn paths(&self, reader: &Reader<'_>) -> Result<&Paths> {
        if let Some(known) = self.paths.get() {
            return Ok(known);
        }
        let entries = Box::pin(walk(reader, reader.superblock.root, b"/")).await?;
        Ok(self.paths.get_or_init(|| paths_of(&entries)))
    }

    /// The `stored` elements of `shape`, which `conversion` turns into `dtype`.
    pub(crate) async fn convert(
        &self,
        reader: &Reader<'_>,
        conversion: &Conversion,
        dtype: &DataType,
        shape: Vec<u64>,
        stored: &[u8],
    ) -> Result<Values> {
        if !conversion.points_into_file() {
            return in_place(conversion, dtype, shape, stored);
        }
        let paths =
            if conversion.has_references() { Some(self.paths(reader).await?) } else { None };
        let mut targets = Targets { reader, paths, collections: BTreeMap::new() };
        loop {
            let mut pass = Pass::new(Some(&targets));
            let values = pass.run(conversion, dtype, shape.clone(), stored)?;
            if pass.lacking.is_empty() {
                return Ok(values);
            }
            let lacking = pass.lacking;
            let fetches: Vec<_> = lacking.iter().map(|at| self.collection(reader, *at)).collect();
            let fetched = try_join_all(fetches).await?;
            targets.collections.extend(lacking.into_iter().zip(fetched));
        }
    }

    /// The collection of the global heap at `address`.
    pub(crate) async fn collection(
        &self,
        reader: &Reader<'_>,
        address: Address,
    ) -> Result<Arc<Collection<'static>>> {
        if let Some(known) = self.recent().collections.get(&address) {
            return Ok(Arc::clone(known));
        }
        let collection = Arc::new(Collection::read(reader, address).await?.into_owned());
        if collection.size() <= KEPT_BYTES {
            let mut recent = self.recent();
            if recent.bytes > KEPT_BYTES {
                *recent = Recent::default();
            }
            recent.bytes = recent.bytes.saturating_add(collection.size());
            recent.collections.insert(address, Arc::clone(&collection));
        }
        Ok(collection)
    }

    /// Lets go of the collections that were kept, as a file among thousands should.
    pub(crate) fn forget_collections(&self) {
        *self.recent() = Recent::default();
    }

    fn recent(&self) -> MutexGuard<'_, Recent> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PartialEq for Hdf5Source {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Eq for Hdf5Source {}

/// The first path that a walk gave each object.
fn paths_of(entries: &[Entry]) -> Paths {
    let mut paths = Paths::new();
    for entry in entries {
        if let Target::Hard(address) = entry.target {
            paths.entry(address).or_insert_with(|| entry.path.clone());
        }
    }
    paths
}

/// A pipeline as the parser gives it, for the codecs.
pub(crate) fn codec_filters(filters: &[parse::Filter]) -> Vec<Filter> {
    let convert = |filter: &parse::Filter| {
        Filter::from_hdf5(
            filter.id,
            filter.parameters.clone(),
            &String::from_utf8_lossy(&filter.name),
        )
    };
    filters.iter().map(convert).collect()
}

fn unfilter(filters: &[parse::Filter], mask: u32, stored: &[u8], size: u64) -> Result<Vec<u8>> {
    let mut plain = zeroed_bytes(size)?;
    Decoder::default().decode(&codec_filters(filters), mask, stored, &mut plain).map(|()| plain)
}
