//! Many virtual datasets arranged into one. Internal to hdfref, with no stable API.
//!
//! The inputs become a table with a row for each variable. They are given the same dimensions
//! (`prepare`), their times one clock (`values`) and each a place along every joined dimension
//! (`layout`); then each variable's pieces are checked and moved there (`join`). A step that meets
//! a conflict reports it and carries on, so that the user learns of all of them at once.

mod context;
mod join;
mod layout;
mod options;
mod pattern;
mod plan;
mod prepare;
mod report;
mod table;
mod values;

use std::collections::HashSet;

use hdfref_core::{Error, Result};
use hdfref_io::Job;
use hdfref_model::Dataset;

use crate::context::Context;
use crate::join::per_file;
use crate::prepare::kinds::Kinds;
use crate::table::Table;

pub use options::{Label, LabelSource, Missing, Options, OrderBy, Overlap, Unlabelled};

/// One file or reference set.
#[derive(Clone, Debug)]
pub struct Input {
    /// Its path or URL, for messages and for patterns over its name.
    pub name: String,
    /// What it holds.
    pub dataset: Dataset,
}

/// The outcome of [`combine`].
#[derive(Clone, Debug)]
pub struct Combined {
    /// All the inputs as one dataset.
    pub dataset: Dataset,
    /// What was joined and in what order, for `--dry-run`.
    pub plan: String,
}

/// Checks that `inputs` fit together and arranges their pieces. Notes go to the job's monitor.
pub async fn combine(job: Job<'_>, mut inputs: Vec<Input>, options: &Options) -> Result<Combined> {
    let skipped = inputs.iter_mut().flat_map(|input| input.dataset.skipped.drain(..)).collect();
    let cx = &Context::new(job, options, &mut inputs);
    let mut table = Table::new(cx, inputs)?;
    check_options(cx, &table)?;
    let mut joined = named_dimensions(options);
    if joined.is_empty() {
        joined = prepare::detect::dimensions(cx, &table).await?;
    }

    let tiles = prepare::stack::stack(cx, &mut table, &joined).await?;
    prepare::skip_empty(cx, &mut table, &joined);
    let kinds = Kinds::new(cx, &table, &joined);
    kinds.check_static(cx, &mut table, &joined);
    prepare::assume_same(cx, &mut table, &joined);
    let has_files = per_file::prepare(cx, &mut table, &joined)?;
    values::rebase::rebase(cx, &mut table).await?;
    let free: Vec<String> =
        joined.iter().cloned().chain(has_files.then(|| per_file::FILE.into())).collect();
    prepare::shapes::reconcile(cx, &mut table, &free)?;

    let mut axes = layout::lay_out(cx, &table, &joined, &kinds, &tiles).await?;
    join::ragged::adjust(cx, &mut table, &axes).await?;
    if has_files {
        per_file::lay_out(cx, &mut table, &mut axes).await?;
    }
    let groups = join::groups(cx, table, &axes, &kinds).await?;
    cx.report.check()?;
    cx.send_notes();

    let mut seen = HashSet::new();
    let sources = axes.inputs_in_order().into_iter().flat_map(|input| &cx.files[input].sources);
    let inputs = sources.filter(|source| seen.insert(&source.location)).cloned().collect();
    let dataset = Dataset { groups, inputs, skipped };
    Ok(Combined { plan: plan::describe(cx, &axes, &dataset), dataset })
}

fn named_dimensions(options: &Options) -> Vec<String> {
    let labelled = options.labels.iter().map(|label| &label.dimension);
    let mut seen = HashSet::new();
    options.concat.iter().chain(labelled).filter(|name| seen.insert(*name)).cloned().collect()
}

fn check_options(cx: &Context<'_>, table: &Table) -> Result<()> {
    let options = cx.options;
    if cx.files.is_empty() {
        return Err(Error::invalid("there are no inputs to combine"));
    }
    if options.tolerance.is_some_and(|tolerance| !(0.0..1.0).contains(&tolerance)) {
        return Err(Error::invalid("--tolerance is a fraction, at least 0 and less than 1"));
    }
    if let Some(name) =
        named_dimensions(options).iter().find(|name| name.is_empty() || name.contains(['/', ',']))
    {
        let error = Error::invalid(format!("{name:?} is not the name of a dimension"));
        return Err(error.with_remedy("give each dimension its own --concat, without its group"));
    }
    let order = match &options.order_by {
        Some(OrderBy::Variable(name)) => std::slice::from_ref(name),
        _ => &[],
    };
    let flags = [
        ("--per-file", &options.per_file[..]),
        ("--assume-same", &options.assume_same),
        ("--order-by", order),
    ];
    for (flag, wanted) in
        flags.iter().flat_map(|(flag, all)| all.iter().map(move |one| (flag, one)))
    {
        if !table.variables.iter().any(|variable| pattern::selects(wanted, variable)) {
            let error = Error::invalid(format!("{flag} {wanted}: no input has such a variable"));
            let paths: Vec<&str> = table.variables.iter().map(|v| v.path.as_str()).collect();
            return Err(error.with_remedy(format!("choose from {}", report::list(&paths))));
        }
    }
    Ok(())
}
