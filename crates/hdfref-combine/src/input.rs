//! What is combined, and where it came from.

use std::sync::Arc;

use hdfref_io::location;
use hdfref_model::{DataTree, Source};

use crate::pattern;
use crate::traces::Traces;

/// One file or reference set.
#[derive(Clone, Debug)]
pub struct Input {
    /// Its path or URL, for messages and for patterns over its name.
    pub name: String,
    /// What it holds.
    pub dataset: DataTree,
    /// More of its file, where labels are sought that `dataset` lacks.
    pub outside: Option<Box<DataTree>>,
    /// Where to note what is looked at in it.
    pub traces: Option<Arc<Traces>>,
}

impl Input {
    /// The input called `name`.
    pub fn new(name: String, dataset: DataTree) -> Self {
        Self { name, dataset, outside: None, traces: None }
    }
}

/// What stays known of an input once its variables are in the table.
pub(crate) struct Origin {
    pub(crate) name: String,
    pub(crate) sources: Vec<Arc<Source>>,
    pub(crate) outside: Option<Box<DataTree>>,
    pub(crate) traces: Option<Arc<Traces>>,
    /// The best and the worst rank of its files among the patterns to prefer.
    pub(crate) preference: [usize; 2],
}

impl Origin {
    pub(crate) fn take(input: &mut Input, prefer: &[String]) -> Self {
        let name = std::mem::take(&mut input.name);
        let sources = std::mem::take(&mut input.dataset.inputs);
        let rank = |location: &str| {
            prefer.iter().take_while(|wanted| !pattern::selects_file(wanted, location)).count()
        };
        let ranks = || sources.iter().map(|source| rank(&source.location).min(rank(&name)));
        let preference = [ranks().min(), ranks().max()].map(|it| it.unwrap_or_else(|| rank(&name)));
        Self {
            name,
            sources,
            outside: input.outside.take(),
            traces: input.traces.take(),
            preference,
        }
    }

    /// Whether it is an earlier combination of several files.
    pub(crate) fn is_combined(&self) -> bool {
        self.sources.len() > 1
    }

    /// The files that it stands for.
    pub(crate) fn weight(&self) -> usize {
        self.sources.len().max(1)
    }

    /// Whether each of its files is preferred to all those of `other`.
    pub(crate) fn beats(&self, other: &Self) -> bool {
        self.preference[1] < other.preference[0]
    }

    /// The location of its data file, which for a reference set is not its own.
    pub(crate) fn location(&self) -> &str {
        match self.sources.as_slice() {
            [only] => &only.location,
            _ => &self.name,
        }
    }

    pub(crate) fn file_name(&self) -> &str {
        location::file_name(self.location())
    }
}
