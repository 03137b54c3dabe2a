//! What happens to inputs once they are loaded: edits, the join, and selections.

use hdfref_combine::{Combined, Input};
use hdfref_io::Job;

use super::inputs::gather;
use crate::environment::Environment;
use crate::{CombineOptions, IndexOptions, Result};

/// Edits `inputs` that stay apart, and selects from each.
pub(super) async fn shape_each(
    environment: &Environment<'_>,
    job: Job<'_>,
    inputs: &mut [Input],
    index: &IndexOptions,
) -> Result<()> {
    index.edits().apply(inputs, true)?;
    for input in inputs {
        index.selections().apply(environment.for_sets(job), &mut input.dataset).await?;
    }
    Ok(())
}

/// Edits `inputs`, joins them to each other and to a set that is `held` already, and selects.
pub(super) async fn join(
    environment: &Environment<'_>,
    job: Job<'_>,
    held: Option<Input>,
    mut inputs: Vec<Input>,
    (index, options): (&IndexOptions, &CombineOptions),
) -> Result<Combined> {
    let options = options.checked()?;
    // An edit may have matched only in the files that are held.
    index.edits().apply(&mut inputs, held.is_none())?;
    if let Some(whole) = index.of_whole_files() {
        look_outside(environment, job, &mut inputs, &whole, options).await?;
    }
    hdfref_combine::arrange(environment.for_sets(job), held, inputs, options, index.selections())
        .await
}

/// Indexes all of the files whose labels lie in what was left out of them.
async fn look_outside(
    environment: &Environment<'_>,
    job: Job<'_>,
    inputs: &mut [Input],
    whole: &IndexOptions,
    options: &hdfref_combine::Options,
) -> Result<()> {
    /// Whole files that are in memory at once.
    const BATCH: usize = 256;
    let is_one_file = |input: &Input| input.dataset.inputs.len() == 1;
    let mut lacking: Vec<&mut Input> = inputs.iter_mut().collect();
    lacking.retain(|input| is_one_file(input) && options.needs_more_of(input));
    for batch in lacking.chunks_mut(BATCH) {
        let locations = Vec::from_iter(batch.iter().map(|input| input.name.clone()));
        let files = gather(environment, job, &locations, whole).await?.inputs;
        for (input, file) in batch.iter_mut().zip(files) {
            input.outside = Some(Box::new(options.sources_of_labels(file.dataset)));
        }
    }
    Ok(())
}
