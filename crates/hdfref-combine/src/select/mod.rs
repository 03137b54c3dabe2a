//! Selections: the steps of a dataset that the user wants, by label or by position.
//!
//! Pieces are sliced and no data is read but coordinates, so whole chunks stay references.

mod narrow;
mod steps;

use std::collections::BTreeSet;

use hdfref_core::{Error, Message, Result, Setting, message};
use hdfref_io::Job;
use hdfref_model::{Array, DataTree, Group, Span};

pub(crate) use self::narrow::Narrowing;
use crate::context::{check_size, read};
use crate::nesting::{ancestry, below, definer};
use crate::pair::Pair;
use crate::run::Run;
use crate::words::list;

/// What is selected, in every group that has the dimension. Labels are applied first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selections<'a> {
    /// A dimension, and `FROM..TO` in its labels.
    pub sel: &'a [Pair],
    /// A dimension, and a slice as Python writes it.
    pub isel: &'a [Pair],
}

/// One selection.
#[derive(Clone, Copy)]
pub(crate) struct Pick<'a> {
    pub(crate) dimension: &'a str,
    words: &'a str,
    pub(crate) is_by_label: bool,
}

impl<'a> Selections<'a> {
    /// Narrows `dataset`.
    ///
    /// # Errors
    /// If a selection is malformed, picks nothing or would break an index, or if its coordinate
    /// cannot be read.
    pub async fn apply(self, job: Job<'_>, dataset: &mut DataTree) -> Result<()> {
        for pick in self.picks() {
            pick.apply(job, dataset).await?;
        }
        Ok(())
    }

    pub(crate) fn picks(self) -> Vec<Pick<'a>> {
        let pick = |is_by_label| {
            move |Pair(dimension, words): &'a Pair| Pick { dimension, words, is_by_label }
        };
        self.sel.iter().map(pick(true)).chain(self.isel.iter().map(pick(false))).collect()
    }
}

impl Pick<'_> {
    pub(crate) fn setting(self) -> Setting {
        Setting::pair(if self.is_by_label { "sel" } else { "isel" }, self.dimension, self.words)
    }

    fn refusal(self, cause: impl Into<Message>) -> Error {
        Error::invalid(message![self.setting(), ": ", cause.into()])
    }

    /// Each group that defines its dimension for some variable, with the length.
    pub(crate) fn definers(self, dataset: &DataTree) -> Vec<(&Group, u64)> {
        let mut found: Vec<(&Group, u64)> = Vec::new();
        for group in &dataset.groups {
            let mut axes = group.arrays.iter().flat_map(|it| it.dimensions.iter().zip(&it.shape));
            if let Some((_, length)) = axes.find(|(name, _)| *name == self.dimension) {
                let definer = definer(dataset, group, self.dimension);
                if found.iter().all(|(known, _)| known.path != definer.path) {
                    found.push((definer, *length));
                }
            }
        }
        found
    }

    /// Gives what it kept. Groups may have no steps in it, as long as some group has.
    pub(crate) async fn apply(
        self,
        job: Job<'_>,
        dataset: &mut DataTree,
    ) -> Result<Vec<Narrowing>> {
        let (mut narrowings, mut extent) = (Vec::new(), None);
        for (group, length) in self.definers(dataset) {
            let (runs, own) = self.runs(job, dataset, group, length).await?;
            narrowings.push(Narrowing {
                group: group.path.clone(),
                name: self.dimension.into(),
                runs,
            });
            extent = extent.or(Some(own));
        }
        let Some(extent) = extent else {
            let known: BTreeSet<_> = dataset.arrays().flat_map(|(_, it)| &it.dimensions).collect();
            let remedy = format!("choose from {}", list(&Vec::from_iter(known)));
            return Err(self.refusal("there is no such dimension").with_remedy(remedy));
        };
        if narrowings.iter().all(|narrowing| narrowing.runs.is_empty()) {
            return Err(
                self.refusal(format!("it picks no step of {}, which {extent}", self.dimension))
            );
        }
        for narrowing in &narrowings {
            narrowing.apply(job, dataset).await?;
        }
        Ok(narrowings)
    }

    /// What it picks of the dimension that `group` defines, and in words what there is to pick.
    async fn runs(
        self,
        job: Job<'_>,
        dataset: &DataTree,
        group: &Group,
        length: u64,
    ) -> Result<(Vec<Run>, String)> {
        let own = |error: Error| self.refusal(error.cause());
        if !self.is_by_label {
            let mut runs = steps::by_position(self.words, length).map_err(own)?;
            runs.sort_unstable_by_key(|run| run.from);
            return Ok((runs, format!("has {length}")));
        }
        let is_coordinate = |array: &&Array| {
            array.dimensions.first() == Some(&array.name)
                && array.shape.first() == Some(&length)
                && (array.is_coordinate() || array.dtype.is_text())
        };
        let lower = dataset.groups.iter().filter(|it| below(&it.path, &group.path).is_some());
        let named = ancestry(dataset, group).chain(lower).filter_map(|it| it.array(self.dimension));
        let Some(coordinate) = Vec::from_iter(named).into_iter().find(is_coordinate) else {
            let remedy = message!["select by position, with ", Setting::named("isel")];
            return Err(self
                .refusal(format!("it has no coordinate in {}", group.path))
                .with_remedy(remedy));
        };
        check_size(self.dimension, length)?;
        let values = read(job, coordinate, &Span::all(&coordinate.shape)).await?;
        let runs = steps::by_label(self.words, coordinate, &values).map_err(own)?;
        Ok((runs, format!("runs {}", steps::extent(coordinate, &values))))
    }
}
