//! The virtual dataset of a file that has a catalog.

use std::collections::HashSet;

use hdfref_core::{Result, try_join_all};
use hdfref_io::Job;
use hdfref_model::{Array, DataTree};

use super::choice::{narrow, rooted_at};
use super::options::{IndexOptions, skipped};
use crate::catalog::Catalog;
use crate::file::is_local;
use crate::path::{from_root, is_within, join};

pub(super) async fn index(
    job: Job<'_>,
    catalog: &Catalog,
    root: &str,
    options: &IndexOptions<'_>,
) -> Result<DataTree> {
    let (mut dataset, location) = (catalog.listing.dataset.clone(), &catalog.source.location);
    let placeholders: HashSet<&String> = catalog.listing.placeholders.iter().collect();
    for group in &mut dataset.groups {
        group.arrays.retain(|array| !placeholders.contains(&join(&group.path, &array.name)));
    }
    let mut dataset = rooted_at(dataset, root)?;
    options.choice.into_iter().for_each(|choice| narrow(&mut dataset, choice));
    let is_taken =
        |path: &str| options.choice.is_none_or(|it| it.asks_for(path) && !it.drops(path));
    // Without the file's name, so that a whole series gives each of them once.
    let concerns = |path: &str| is_within(path, root) && is_taken(from_root(path, root));
    for (path, warning) in catalog.listing.warnings.iter().filter(|(path, _)| concerns(path)) {
        job.warn(format!("{path}: {warning}"));
    }
    for path in catalog.listing.placeholders.iter().filter(|path| concerns(path)) {
        job.note(format!("{path}: left out, since it only holds a dimension's attributes"));
    }

    let budget = catalog.budget(job);
    let complete = async |(path, outline): (String, &Array)| {
        job.check_cancelled()?;
        let completed = async {
            let mut array = catalog.complete(job, &budget, outline, None).await?;
            // Each reference repeats the path.
            let chunks = array.pieces.iter().map(|it| it.chunks.len()).fold(0, u64::saturating_add);
            budget.charge(chunks.saturating_mul(path.len() as u64 / 8))?;
            let is_coordinate = array.is_coordinate();
            options.keep_values(job, &budget, &mut array, is_coordinate).await.map(|()| array)
        };
        match completed.await {
            Err(error) if !is_local(&error) => Err(error.in_object(&path)),
            outcome => Ok(outcome.map_err(|error| skipped(location, &path, &error))),
        }
    };
    let outlines = dataset.arrays().map(|(group, array)| (group.path_of(&array.name), array));
    let walks = Vec::from_iter(outlines.map(complete));
    let mut completed = try_join_all(walks).await?.into_iter();
    for group in &mut dataset.groups {
        for outcome in completed.by_ref().take(std::mem::take(&mut group.arrays).len()) {
            match outcome {
                Ok(array) => group.arrays.push(array),
                Err(skipped) => dataset.skipped.push(skipped),
            }
        }
    }
    Ok(dataset)
}
