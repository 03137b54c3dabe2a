//! The whole job: the join, or one for each leaf of a tree, and then the selections.

use hdfref_core::{BoxFuture, Error, ErrorKind, Locate, Result, Setting, message};
use hdfref_io::{Job, location};
use hdfref_model::{Array, DataTree};

use crate::combined::{Combined, JoinedDimension};
use crate::input::Input;
use crate::labels::{RawLabel, attribute_in, search};
use crate::options::{LabelSource, Options, TreeLevel};
use crate::pattern::Pattern;
use crate::run::Run;
use crate::select::{Narrowing, Pick, Selections};
use crate::{stages, tree};

/// Checks that `inputs` fit together and arranges their pieces. Notes go to the job's monitor.
///
/// # Errors
/// If an option cannot apply, if a value that places or must match cannot be read, or with all
/// conflicts at once. Each problem of a conflict has as its file the name of one input that is at
/// odds with a clear majority, or no file if there is no such majority.
pub async fn combine(job: Job<'_>, inputs: Vec<Input>, options: &Options) -> Result<Combined> {
    arrange(job, None, inputs, options, Selections::default()).await
}

/// The same, with `selections` from the result, and after a set that is `held` already.
///
/// That set was made with these options and selections, and counts as the first input.
///
/// # Errors
/// As [`combine`], and if a selection fails. One by position along a joined dimension cannot be
/// made again of a held set.
pub fn arrange<'a>(
    job: Job<'a>,
    held: Option<Input>,
    mut inputs: Vec<Input>,
    options: &'a Options,
    selections: Selections<'a>,
) -> BoxFuture<'a, Result<Combined>> {
    Box::pin(async move {
        let (mut picks, mut made) = (selections.picks(), Vec::new());
        if held.is_some() {
            for pick in &picks {
                select_early(job, *pick, &mut inputs, options).await?;
            }
            made = picks.extract_if(.., |pick| !pick.is_by_label).collect();
        }
        let mut combined = match options.tree.is_empty() || inputs.is_empty() {
            true => stages::run(job, held.into_iter().chain(inputs).collect(), options).await?,
            false => Box::pin(tree::combine(job, held, inputs, options)).await?,
        };
        let is_joined =
            |pick: &&Pick<'_>| combined.dimensions.iter().any(|it| it.name == pick.dimension);
        if let Some(pick) = made.iter().find(is_joined) {
            let cause = message![pick.setting(), " counts steps that the set no longer has"];
            let remedy =
                message!["combine the original files again, or use ", Setting::named("sel")];
            return Err(Error::invalid(cause).with_remedy(remedy));
        }
        for pick in picks {
            for narrowing in pick.apply(job, &mut combined.dataset).await? {
                combined.dimensions.iter_mut().for_each(|dimension| follow(dimension, &narrowing));
            }
        }
        Ok(combined)
    })
}

/// Cuts new inputs to the grid that a held set has. The joined dimensions are cut after the join.
async fn select_early(
    job: Job<'_>,
    pick: Pick<'_>,
    inputs: &mut [Input],
    options: &Options,
) -> Result<()> {
    let labelled = options.labels.iter().map(|label| &label.dimension);
    if options.concat.iter().chain(labelled).any(|name| name == pick.dimension) {
        return Ok(());
    }
    for input in inputs.iter_mut() {
        if pick.definers(&input.dataset).is_empty() {
            continue;
        }
        match pick.apply(job, &mut input.dataset).await {
            // The input may lie wholly outside the labels of a dimension that is found to be joined.
            Err(error) if pick.is_by_label && error.kind() == ErrorKind::InvalidInput => {}
            outcome => drop(outcome.in_file(&input.name)?),
        }
    }
    Ok(())
}

/// Moves the runs of a joined dimension as `narrowing` moved its steps, if it is about that.
fn follow(dimension: &mut JoinedDimension, narrowing: &Narrowing) {
    if (&dimension.group, &dimension.name) != (&narrowing.group, &narrowing.name) {
        return;
    }
    let kept = |own: &Run| {
        let own = *own;
        let from = move |kept: Run| own.from.saturating_add(kept.from.abs_diff(own.to));
        Run::within(&narrowing.runs, own.target()).map(move |it| Run { from: from(it), ..it })
    };
    for runs in &mut dimension.runs {
        *runs = runs.iter().flat_map(kept).collect();
        runs.sort_unstable_by_key(|run| run.to);
    }
}

impl Options {
    fn label_sources(&self) -> impl Iterator<Item = &LabelSource> {
        let of_tree = self.tree.iter().filter_map(|level| match level {
            TreeLevel::Label(source) => Some(source),
            TreeLevel::Encoding => None,
        });
        self.labels.iter().map(|label| &label.source).chain(of_tree)
    }

    /// Whether some label is to come from a variable or attribute that `input` lacks.
    pub fn needs_more_of(&self, Input { name, dataset, .. }: &Input) -> bool {
        let is_unlabelled = |dimension: &String| {
            let has_it =
                |array: &Array| array.name == *dimension || array.dimensions.contains(dimension);
            self.labels.iter().all(|label| label.dimension != *dimension)
                && !dataset.arrays().any(|(_, array)| has_it(array))
                && attribute_in(dataset, "", dimension).is_none()
                && Pattern::integer_after(dimension, location::file_name(name)).is_none()
        };
        self.concat.iter().any(is_unlabelled)
            || self.label_sources().any(|source| match source {
                LabelSource::Variable(path) => search(dataset, path).is_none(),
                LabelSource::Attribute(paths) => {
                    RawLabel::of_attributes(paths, |path, name| attribute_in(dataset, path, name))
                        .is_none()
                }
                _ => false,
            })
    }

    /// `dataset` without the variables that no source of labels mentions.
    pub fn sources_of_labels(&self, mut dataset: DataTree) -> DataTree {
        let sources = Vec::from_iter(
            self.label_sources().cloned().map(String::from).chain(self.concat.clone()),
        );
        for group in &mut dataset.groups {
            group.arrays.retain(|array| sources.iter().any(|source| source.contains(&array.name)));
        }
        dataset
    }
}
