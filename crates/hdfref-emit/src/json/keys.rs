//! Sorts references into arrays by their keys.

use std::collections::HashMap;

use hdfref_core::{Budget, Error, Locate, Result};
use hdfref_io::Job;
use hdfref_model::Manifest;

use crate::load::{Collector, Loading, Reference};

pub(super) struct ByKey<'a> {
    arrays: Vec<(&'a Loading, Collector)>,
    numbers: HashMap<&'a str, usize>,
}

impl<'a> ByKey<'a> {
    pub(super) fn new(arrays: &'a [Loading], budget: &Budget) -> Self {
        Self {
            numbers: arrays.iter().map(|array| array.key.as_str()).zip(0..).collect(),
            arrays: arrays.iter().map(|array| (array, array.reading.collector(budget))).collect(),
        }
    }

    /// Takes the `reference` of the chunk that `key` names. Keys that no reader seeks are passed over.
    pub(super) fn push<'r>(
        &mut self,
        job: Job<'_>,
        key: &str,
        reference: impl FnOnce() -> Result<Reference<'r>>,
    ) -> Result<()> {
        let mut splits = key.rmatch_indices('/').filter_map(|(at, _)| key.split_at_checked(at));
        let found = splits
            .find_map(|(array, rest)| Some((*self.numbers.get(array)?, rest.strip_prefix('/')?)));
        let Some(((array, chunks), rest)) =
            found.and_then(|(at, rest)| Some((self.arrays.get_mut(at)?, rest)))
        else {
            return Ok(());
        };
        match array.metadata.chunk_index(rest, &array.counts) {
            Some(index) => reference().and_then(|it| chunks.push(job, index, it)).in_object(key),
            // A set that is wrong in this way reads as shifted or shortened data.
            None if array.metadata.key_prefix.is_empty()
                && rest.starts_with(|first: char| first.is_ascii_digit())
                && !array.counts.contains(&0) =>
            {
                let error = Error::corrupt(format!("the chunk {rest} lies outside its array"));
                let remedy = "the set is wrong: make it again from its files";
                Err(error.in_object(&format!("/{}", array.key)).with_remedy(remedy))
            }
            None => Ok(()),
        }
    }

    /// The manifest of each array.
    pub(super) async fn finish(self, job: Job<'_>) -> Vec<Result<Manifest>> {
        let mut manifests = Vec::new();
        for (_, chunks) in self.arrays {
            manifests.push(chunks.finish(job).await.and_then(|it| it.into_manifest(job.scratch)));
        }
        manifests
    }
}
