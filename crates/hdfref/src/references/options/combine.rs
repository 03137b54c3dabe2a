//! The options of combining.

use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// How inputs are joined. By default, every difference of meaning between them is an error.
///
/// Each method takes the words of the command-line flag of its name. Wrong ones are reported when
/// the options are used.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), group(skip))]
#[serde(transparent)]
#[must_use]
pub struct CombineOptions {
    #[cfg_attr(feature = "clap", command(flatten))]
    pub(super) options: hdfref_combine::Options,
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    failure: Option<Error>,
}

impl CombineOptions {
    /// Joins along the dimension whose coordinate differs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Joins along `dimension` too. A name that no input has is a new dimension.
    pub fn concat(mut self, dimension: &str) -> Self {
        self.options.concat.push(dimension.into());
        self
    }

    /// Puts whole inputs end to end: by a variable, by file `name`, or as `given`.
    pub fn order_by(self, order: &str) -> Self {
        self.parsed("order_by", order, |options, order| options.order_by = Some(order))
    }

    /// Labels `dimension` from `var:PATH`, `attr:PATH`, `name:PATTERN` or `list:A,B,C`.
    pub fn label(self, dimension: &str, source: &str) -> Self {
        let dimension = dimension.into();
        self.parsed("label", source, |options, source| {
            options.labels.push(hdfref_combine::Label { dimension, source })
        })
    }

    /// Adds a level of groups that are combined apart: one for each label from `source`, or with
    /// `encoding` one for each run of inputs that combines without a copy.
    pub fn tree(self, source: &str) -> Self {
        self.parsed("tree", source, |options, level| options.tree.push(level))
    }

    /// Keeps each input's value of a `variable` that is not joined.
    pub fn per_file(mut self, variable: &str) -> Self {
        self.options.per_file.push(variable.into());
        self
    }

    /// Lets floats that are not joined differ by this fraction, in place of their last digits.
    pub fn tolerance(mut self, fraction: f64) -> Self {
        self.options.tolerance = Some(fraction);
        self
    }

    /// Takes `variable`'s meaning, and its values if it is not joined, from the first input.
    pub fn assume_same(mut self, variable: &str) -> Self {
        self.options.assume_same.push(variable.into());
        self
    }

    /// Where inputs hold the same label: `error`, `first`, `last` or `keep`.
    pub fn overlap(self, choice: &str) -> Self {
        self.parsed("overlap", choice, |options, choice| options.overlap = choice)
    }

    /// Where inputs overlap, those whose names match `pattern` win. Each call is a lower rank.
    pub fn prefer(mut self, pattern: &str) -> Self {
        self.options.prefer.push(pattern.into());
        self
    }

    /// Where a variable covers only part of the result: `error`, `fill` or `drop`.
    pub fn missing(self, choice: &str) -> Self {
        self.parsed("missing", choice, |options, choice| options.missing = choice)
    }

    /// Where a joined coordinate is a fill value or NaN: `error`, `drop` or `keep`.
    pub fn unlabelled(self, choice: &str) -> Self {
        self.parsed("unlabelled", choice, |options, choice| options.unlabelled = choice)
    }

    /// Leaves out the inputs that are damaged, or that disagree with the majority, in place of an error.
    pub fn skip_bad(mut self, skip: bool) -> Self {
        self.options.skip_bad = skip;
        self
    }

    /// Writes the [fate](crate::InputReport) of each input to the JSON file at `path`, on failure too.
    pub fn report(mut self, path: impl Into<PathBuf>) -> Self {
        self.options.report = Some(path.into());
        self
    }

    fn parsed<T: FromStr<Err = Error>>(
        mut self,
        name: &str,
        words: &str,
        set: impl FnOnce(&mut hdfref_combine::Options, T),
    ) -> Self {
        match words.parse() {
            Ok(value) => set(&mut self.options, value),
            Err(error) => self.failure = self.failure.or(Some(error.in_object(name))),
        }
        self
    }

    /// The options, unless a word was wrong.
    pub(crate) fn checked(&self) -> Result<&hdfref_combine::Options> {
        self.failure.clone().map_or(Ok(&self.options), Err)
    }
}
