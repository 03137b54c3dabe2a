//! What happens to inputs once they are loaded, and before they are joined.

use hdfref_combine::Input;
use hdfref_io::Job;

use super::inputs::{Share, gather};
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

/// Edits `inputs` that will be joined, and finds the labels that were left out of them.
pub(super) async fn prepare(
    environment: &Environment<'_>,
    job: Job<'_>,
    inputs: &mut [Input],
    (index, options): (&IndexOptions, &CombineOptions),
    share: Share,
) -> Result<()> {
    index.edits().apply(inputs, share == Share::All)?;
    match index.of_whole_files() {
        Some(whole) => look_outside(environment, job, inputs, &whole, options.checked()?).await,
        None => Ok(()),
    }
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
        let files =
            gather(environment, job, &locations, whole, Share::All).await?.complete()?.inputs;
        for (input, file) in batch.iter_mut().zip(files) {
            input.outside = Some(Box::new(options.sources_of_labels(file.dataset)));
        }
    }
    Ok(())
}
