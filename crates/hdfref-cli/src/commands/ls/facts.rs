//! What a listing says of one entry, beyond what the walk gave.

use hdfref::{
    Dataset, Entry, EntryKind, Error, ErrorKind, File, Layout, Result, Values, VirtualSource,
};

/// A fill value is shown only of elements up to this size.
const LARGEST_FILL: usize = 256;

pub(super) struct Facts<'e> {
    pub(super) entry: &'e Entry<'e>,
    pub(super) dataset: Option<Dataset<'e>>,
    pub(super) stored_size: Option<u64>,
    pub(super) fill_value: Option<Values>,
    pub(super) sources: Vec<VirtualSource>,
    /// Whether it is a link that leads to nothing.
    pub(super) is_dangling: bool,
    pub(super) problems: Vec<Error>,
}

impl<'e> Facts<'e> {
    /// Those of `entries`, `with_sizes` unless that would load all the tables of a set.
    pub(super) fn of_all(
        file: &File<'_>,
        entries: &'e [Entry<'e>],
        with_sizes: bool,
    ) -> Result<Vec<Self>> {
        let mut all = Vec::from_iter(entries.iter().map(|entry| Self::of(file, entry)));
        if with_sizes && !file.is_set() {
            let datasets = Vec::from_iter(all.iter().filter_map(|facts| facts.dataset.clone()));
            let with_datasets = all.iter_mut().filter(|facts| facts.dataset.is_some());
            for (facts, size) in with_datasets.zip(Dataset::stored_sizes(&datasets)?) {
                facts.stored_size = size.map_err(|error| facts.problems.push(error)).ok();
            }
        }
        Ok(all)
    }

    fn of(file: &File<'_>, entry: &'e Entry<'e>) -> Self {
        let (dataset, dtype) = (entry.dataset(), entry.datatype());
        let is_small = dtype.iter().flatten().any(|dtype| dtype.raw_size() <= LARGEST_FILL);
        let mut problems =
            Vec::from_iter(entry.problem().cloned().into_iter().chain(dtype.and_then(Result::err)));
        for attribute in entry.attributes() {
            let place = || format!("{}, attribute {}", entry.path(), attribute.name());
            problems.extend(attribute.values().err().map(|error| error.in_object(&place())));
        }
        let mut known = |error| problems.push(error);
        let fill_value = dataset
            .as_ref()
            .filter(|_| is_small)
            .and_then(|it| it.fill_value().map_err(&mut known).ok());
        let is_virtual = |dataset: &&Dataset<'_>| dataset.layout() == Layout::Virtual;
        let sources = dataset
            .as_ref()
            .filter(is_virtual)
            .and_then(|it| it.virtual_sources().map_err(known).ok());
        let is_dangling = entry.kind() == EntryKind::Link
            && file
                .root()
                .get(entry.path_as_bytes())
                .is_err_and(|it| it.kind() == ErrorKind::NotFound);
        let sources = sources.unwrap_or_default();
        Self { entry, dataset, stored_size: None, fill_value, sources, is_dangling, problems }
    }
}

pub(super) fn layout_name(layout: Layout) -> String {
    format!("{layout:?}").to_lowercase()
}
