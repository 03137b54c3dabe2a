//! The stages of a combination, in their order. Each takes the result of the one before.
//!
//! A stage that meets a conflict reports it, sets aside what it concerns and carries on, so that
//! the user learns of all conflicts at once.

mod choose;
mod finish;
mod gather;
mod join;
mod place;
mod rebase;
mod reconcile;
mod reindex;
mod sort_out;
mod stack;

use hdfref_core::Result;
use hdfref_io::Job;

use crate::combined::Combined;
use crate::context::Context;
use crate::input::Input;
use crate::options::Options;

/// Checks that `inputs` fit together and arranges their pieces.
pub(crate) async fn run(
    job: Job<'_>,
    mut inputs: Vec<Input>,
    options: &Options,
) -> Result<Combined> {
    let skipped = inputs.iter_mut().flat_map(|input| input.dataset.skipped.drain(..)).collect();
    let cx = &Context::new(job, options, &mut inputs);

    let table = gather::run(cx, inputs)?;
    let chosen = choose::run(cx, table).await?;
    let stacked = stack::run(cx, chosen).await?;
    let sorted = sort_out::run(cx, stacked)?;
    let sorted = rebase::run(cx, sorted).await?;
    let sorted = reconcile::run(cx, sorted).await?;
    let placed = place::run(cx, sorted).await?;
    let placed = reindex::run(cx, placed).await?;
    let joined = join::run(cx, placed).await?;
    finish::run(cx, joined, skipped)
}
