//! Trees: inputs that do not fit together, as groups of one dataset that are each combined apart.

mod encoding;
mod leaves;

use std::collections::{HashMap, HashSet};

use hdfref_core::{Error, ErrorKind, Message, Result, Setting, message};
use hdfref_io::Job;
use hdfref_model::{DataTree, Group};

use self::leaves::Leaves;
use crate::combined::{Combined, JoinedDimension};
use crate::input::Input;
use crate::nesting::below;
use crate::options::{Options, TreeLevel};
use crate::{pattern, stages};

/// Leaves whose conflicts are spelled out.
const MOST_DESCRIBED: usize = 3;

/// Combines `inputs`, and adds them to the leaves of the tree that is `held` already.
pub(crate) async fn combine(
    job: Job<'_>,
    held: Option<Input>,
    inputs: Vec<Input>,
    options: &Options,
) -> Result<Combined> {
    let order: Vec<String> = held.iter().chain(&inputs).map(|input| input.name.clone()).collect();
    let mut leaves = leaves::sort(job, inputs, options).await?;
    let mut tree = DataTree {
        groups: vec![Group { path: "/".into(), ..Group::default() }],
        ..DataTree::default()
    };
    if let Some(held) = held {
        split(held, options, &mut tree, &mut leaves)?;
    }
    let everywhere = Known::of(leaves.values().flatten());
    let mut whole = Combined { dataset: tree, plan: String::new(), dimensions: Vec::new() };
    let mut conflicts = Vec::new();
    for (path, inputs) in leaves {
        let options = everywhere.narrowed(options, &Known::of(&inputs));
        let names: Vec<String> = inputs.iter().map(|input| input.name.clone()).collect();
        match stages::run(job, inputs, &options).await {
            Ok(leaf) => graft(&mut whole, &path, leaf, [&names, &order]),
            Err(error) if error.kind() == ErrorKind::Conflict => conflicts.push((path, error)),
            Err(error) => return Err(error),
        }
    }
    check(conflicts)?;
    let mut seen = HashSet::new();
    whole.dataset.inputs.retain(|source| seen.insert(source.location.clone()));
    whole.dataset.groups.sort_by(|a, b| a.path.split('/').cmp(b.path.split('/')));
    Ok(whole)
}

/// Makes each leaf of an earlier tree the first input of that leaf. The groups above stay in `tree`.
fn split(held: Input, options: &Options, tree: &mut DataTree, leaves: &mut Leaves) -> Result<()> {
    let DataTree { groups, inputs, skipped } = held.dataset;
    let depth = |group: &Group| group.path.trim_end_matches('/').matches('/').count();
    let (above, mut rest): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|it| depth(it) < options.tree.len());
    if options.tree.contains(&TreeLevel::Encoding) || above.iter().any(|it| !it.arrays.is_empty()) {
        let cause = message!["nothing can be added to it under this ", Setting::named("tree")];
        return Err(Error::invalid(cause)
            .in_file(&held.name)
            .with_remedy("combine the original files again"));
    }
    (tree.groups, tree.skipped) = (above, skipped);
    while let Some(top) = rest.first().map(|group| group.path.clone()) {
        let mut groups: Vec<Group> =
            rest.extract_if(.., |it| below(&it.path, &top).is_some()).collect();
        for group in &mut groups {
            group.path = format!(
                "/{}",
                below(&group.path, &top).unwrap_or_default().trim_start_matches('/')
            );
        }
        let dataset = DataTree { groups, inputs: inputs.clone(), skipped: Vec::new() };
        leaves.entry(top).or_default().insert(0, Input::new(held.name.clone(), dataset));
    }
    Ok(())
}

/// The dimensions and the paths of the variables of some inputs.
struct Known {
    dimensions: HashSet<String>,
    variables: HashSet<String>,
}

impl Known {
    fn of<'a>(inputs: impl IntoIterator<Item = &'a Input>) -> Self {
        let (mut dimensions, mut variables) = (HashSet::new(), HashSet::new());
        for (group, array) in inputs.into_iter().flat_map(|input| input.dataset.arrays()) {
            dimensions.extend(&array.dimensions);
            variables.insert(group.path_of(&array.name));
        }
        Self { dimensions: dimensions.into_iter().cloned().collect(), variables }
    }

    fn has_variable(&self, wanted: &str) -> bool {
        self.variables.iter().any(|path| pattern::selects(wanted, path))
    }

    /// `options`, less those that concern only other leaves than `leaf`.
    fn narrowed(&self, options: &Options, leaf: &Self) -> Options {
        let mut options = options.clone();
        let has = |known: &Self, name: &String| known.dimensions.contains(name);
        options.concat.retain(|it| has(leaf, it) || leaf.has_variable(it) || !has(self, it));
        for patterns in [&mut options.per_file, &mut options.assume_same] {
            patterns.retain(|it| leaf.has_variable(it) || !self.has_variable(it));
        }
        options
    }
}

/// Puts `leaf` into `whole` at `path`. The names are those of its inputs, and of all.
fn graft(whole: &mut Combined, path: &str, leaf: Combined, [own, all]: [&[String]; 2]) {
    let moved = |inner: &str| format!("{path}{}", inner.trim_end_matches('/'));
    let tree = &mut whole.dataset;
    for above in path.match_indices('/').filter_map(|(end, _)| path.get(..end)).skip(1) {
        if tree.group(above).is_none() {
            tree.groups.push(Group { path: above.into(), ..Group::default() });
        }
    }
    let DataTree { groups, inputs, skipped } = leaf.dataset;
    tree.groups.extend(groups.into_iter().map(|it| Group { path: moved(&it.path), ..it }));
    tree.inputs.extend(inputs);
    tree.skipped.extend(skipped);
    whole.plan.push_str(&format!("{path}: {}", leaf.plan));
    for dimension in leaf.dimensions {
        let mut by_name: HashMap<_, _> = own.iter().zip(dimension.runs).collect();
        let runs = all.iter().map(|name| by_name.remove(name).unwrap_or_default()).collect();
        whole.dimensions.push(JoinedDimension {
            group: moved(&dimension.group),
            runs,
            ..dimension
        });
    }
}

/// Fails with the conflicts of all leaves, if there is any.
fn check(conflicts: Vec<(String, Error)>) -> Result<()> {
    let mut text = Message::default();
    for (index, (path, error)) in conflicts.iter().enumerate() {
        text.push(if index > 0 { "\n\n" } else { "" });
        match index < MOST_DESCRIBED {
            true => text.push(message![format!("in {path}, "), error.message()]),
            false => text.push(format!("likewise in {path}")),
        }
    }
    let problems: Vec<_> =
        conflicts.iter().flat_map(|(_, error)| error.problems()).cloned().collect();
    if problems.is_empty() {
        Ok(())
    } else {
        Err(Error::new(ErrorKind::Conflict, text).with_problems(problems))
    }
}
