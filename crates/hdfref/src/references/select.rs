//! Keeps and drops variables by pattern, and takes one group as the root.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};

use glob::{MatchOptions, Pattern};
use hdfref_combine::Input;
use hdfref_model::{Array, Dataset, Group};

use crate::{Error, ErrorKind, IndexOptions, Result};

/// CF attributes that name the variables which their own needs.
const COMPANIONS: [&str; 6] =
    ["bounds", "cell_measures", "climatology", "coordinates", "formula_terms", "grid_mapping"];

struct Rule {
    flag: &'static str,
    text: String,
    pattern: Option<Pattern>,
    has_matched: AtomicBool,
}

impl Rule {
    fn new(flag: &'static str, text: &str) -> Self {
        let text =
            if text.contains('/') { format!("/{}", text.trim_matches('/')) } else { text.into() };
        // Names such as `T[K` are no patterns, but still match themselves.
        Self { flag, pattern: Pattern::new(&text).ok(), text, has_matched: AtomicBool::new(false) }
    }

    /// Whether it matches the variable at `path`, or a group above it.
    fn matches(&self, path: &str) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let fits = |text: &str| {
            text == self.text
                || self.pattern.as_ref().is_some_and(|it| it.matches_with(text, options))
        };
        let matches = match self.text.starts_with('/') {
            true => {
                std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0)).any(fits)
            }
            false => path.rsplit('/').next().is_some_and(fits),
        };
        self.has_matched.fetch_or(matches, Ordering::Relaxed);
        matches
    }
}

/// The patterns of one run, which remember whether any input matched them.
pub(super) struct Selection {
    keep: Vec<Rule>,
    drop: Vec<Rule>,
}

impl Selection {
    pub(super) fn new(options: &IndexOptions) -> Self {
        let rules =
            |flag, patterns: &[String]| patterns.iter().map(|text| Rule::new(flag, text)).collect();
        Self { keep: rules("--keep", &options.keep), drop: rules("--drop", &options.drop) }
    }

    pub(super) fn apply(&self, dataset: &mut Dataset) {
        if self.keep.is_empty() && self.drop.is_empty() {
            return;
        }
        let any =
            |rules: &[Rule], path: &str| rules.iter().filter(|rule| rule.matches(path)).count() > 0;
        let asked =
            dataset.arrays().filter(|(group, array)| any(&self.keep, &group.path_of(&array.name)));
        let needed = with_companions(dataset, asked.collect());
        let stays = |path: &str| {
            !any(&self.drop, path)
                && (self.keep.is_empty() || needed.contains(path) || any(&self.keep, path))
        };
        dataset.skipped.retain(|skipped| stays(&skipped.path));
        for group in &mut dataset.groups {
            let prefix = group.path_of("");
            group.arrays.retain(|array| stays(&format!("{prefix}{}", array.name)));
        }
    }

    /// Fails if a pattern matched nothing, which is most likely a typing error.
    pub(super) fn check_all_matched(&self) -> Result<()> {
        match self
            .keep
            .iter()
            .chain(&self.drop)
            .find(|rule| !rule.has_matched.load(Ordering::Relaxed))
        {
            Some(Rule { flag, text, .. }) => {
                Err(Error::invalid(format!("{flag} {text} matches no variable"))
                    .with_remedy("`hdfref ls` shows their names"))
            }
            None => Ok(()),
        }
    }
}

/// Keeps and drops the variables of `inputs` that are indexed already.
pub fn select(inputs: &mut [Input], options: &IndexOptions) -> Result<()> {
    let selection = Selection::new(options);
    inputs.iter_mut().for_each(|input| selection.apply(&mut input.dataset));
    selection.check_all_matched()
}

/// The paths of `arrays`, of their coordinates, and of all that these name as companions.
fn with_companions<'a>(
    dataset: &'a Dataset,
    mut arrays: Vec<(&'a Group, &'a Array)>,
) -> HashSet<String> {
    let mut paths = HashSet::new();
    while let Some((group, array)) = arrays.pop() {
        if !paths.insert(group.path_of(&array.name)) {
            continue;
        }
        let named = COMPANIONS
            .iter()
            .filter_map(|name| array.attributes.text(name))
            .flat_map(str::split_whitespace);
        for name in array.dimensions.iter().map(String::as_str).chain(named) {
            let (path, name) = name
                .trim_end_matches(':')
                .rsplit_once('/')
                .unwrap_or((&group.path, name.trim_end_matches(':')));
            let start = dataset.group(path).or(dataset.group("/"));
            let mut scope =
                std::iter::successors(start, |group| dataset.group(group.parent_path()?));
            arrays.extend(scope.find_map(|group| Some((group, group.array(name)?))));
        }
    }
    paths
}

/// The part of a loaded set at and below `path`, as its root.
pub(super) fn rooted_at(mut dataset: Dataset, path: &str) -> Result<Dataset> {
    let root = format!("/{}", path.trim_matches('/'));
    let below = |path: &str| match path.strip_prefix(root.trim_end_matches('/'))? {
        "" => Some("/".to_owned()),
        rest => rest.starts_with('/').then(|| rest.into()),
    };
    let top = dataset.group(&root).ok_or_else(|| {
        Error::new(ErrorKind::NotFound, "there is no such group").in_object(&root)
    })?;
    let mut dimensions = Vec::new();
    for group in std::iter::successors(Some(top), |group| dataset.group(group.parent_path()?)) {
        let shadowed: HashSet<String> =
            dimensions.iter().map(|it: &hdfref_model::Dimension| it.name.clone()).collect();
        dimensions
            .extend(group.dimensions.iter().filter(|it| !shadowed.contains(&it.name)).cloned());
    }
    dataset.groups.retain_mut(|group| below(&group.path).map(|path| group.path = path).is_some());
    dataset.skipped.retain(|skipped| below(&skipped.path).is_some());
    if let Some(top) = dataset.groups.first_mut() {
        top.dimensions = dimensions;
    }
    Ok(dataset)
}
