//! The patterns that keep and drop variables.

use std::sync::atomic::{AtomicBool, Ordering};

use glob::{MatchOptions, Pattern};
use hdfref_combine::Input;
use hdfref_core::{Setting, message};
use hdfref_model::DataTree;
use hdfref_read::Choice;

use crate::{Error, IndexOptions, Result};

struct Rule {
    option: &'static str,
    /// A name, or a path that starts with a slash.
    text: String,
    pattern: Option<Pattern>,
    has_matched: AtomicBool,
}

fn fits(text: &str, pattern: Option<&Pattern>, candidate: &str) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    // Names such as `T[K` are no patterns, but still match themselves.
    candidate == text || pattern.is_some_and(|it| it.matches_with(candidate, options))
}

impl Rule {
    fn new(option: &'static str, text: &str) -> Self {
        let text =
            if text.contains('/') { format!("/{}", text.trim_matches('/')) } else { text.into() };
        Self {
            option,
            pattern: Pattern::new(&text).ok(),
            text,
            has_matched: AtomicBool::new(false),
        }
    }

    fn fits(&self, candidate: &str) -> bool {
        let fits = fits(&self.text, self.pattern.as_ref(), candidate);
        if fits {
            self.has_matched.store(true, Ordering::Relaxed);
        }
        fits
    }

    /// Whether it matches all that lies at or below `path`. A name does so for a top-level group.
    fn covers(&self, path: &str) -> bool {
        match self.text.starts_with('/') {
            true => std::iter::successors(Some(path), |it| Some(it.rsplit_once('/')?.0))
                .any(|it| self.fits(it)),
            false => path.split('/').nth(1).is_some_and(|top| self.fits(top)),
        }
    }

    /// Whether it matches the variable at `path`.
    fn matches(&self, path: &str) -> bool {
        self.covers(path) || path.rsplit('/').next().is_some_and(|name| self.fits(name))
    }

    /// Whether it may match something below the group at `path`.
    fn leads_into(&self, path: &str) -> bool {
        let follows = |(step, name)| fits(step, Pattern::new(step).ok().as_ref(), name);
        !self.text.starts_with('/') || self.text.contains("**") || {
            let steps = || self.text.split('/');
            self.covers(path)
                || steps().count() > path.split('/').count()
                    && steps().zip(path.split('/')).all(follows)
        }
    }
}

/// Whether `test` holds for any of `rules`. All are tried, so that each knows if it has matched.
fn any(rules: &[Rule], test: impl Fn(&Rule) -> bool) -> bool {
    rules.iter().filter(|rule| test(rule)).count() > 0
}

/// The patterns of one run, which remember whether any input matched them.
pub(super) struct Selection {
    keep: Vec<Rule>,
    drop: Vec<Rule>,
}

impl Choice for Selection {
    fn asks_for(&self, path: &str) -> bool {
        self.keep.is_empty() || any(&self.keep, |rule| rule.matches(path))
    }

    fn drops(&self, path: &str) -> bool {
        any(&self.drop, |rule| rule.matches(path))
    }

    fn searches(&self, path: &str) -> bool {
        let may_keep = self.keep.is_empty() || any(&self.keep, |rule| rule.leads_into(path));
        !any(&self.drop, |rule| rule.covers(path)) && may_keep
    }
}

impl Selection {
    pub(super) fn new(options: &IndexOptions) -> Self {
        let rules = |option, patterns: &[String]| {
            patterns.iter().map(|text| Rule::new(option, text)).collect()
        };
        Self { keep: rules("keep", &options.keep), drop: rules("drop", &options.drop) }
    }

    /// What it takes, unless that is everything.
    pub(super) fn choice(&self) -> Option<&dyn Choice> {
        (!self.keep.is_empty() || !self.drop.is_empty()).then_some(self)
    }

    pub(super) fn apply(&self, dataset: &mut DataTree) {
        self.choice().into_iter().for_each(|choice| hdfref_read::narrow(dataset, choice));
    }

    /// Takes it that what is dropped exists. An index that was made without it cannot show that.
    pub(super) fn trust_drops(&self) {
        self.drop.iter().for_each(|rule| rule.has_matched.store(true, Ordering::Relaxed));
    }

    /// Fails if a pattern matched nothing, which is most likely a typing error.
    pub(super) fn check_all_matched(&self) -> Result<()> {
        match self
            .keep
            .iter()
            .chain(&self.drop)
            .find(|rule| !rule.has_matched.load(Ordering::Relaxed))
        {
            Some(Rule { option, text, .. }) => {
                Err(Error::invalid(message![Setting::text(option, text), " matches no variable"])
                    .with_remedy("`hdfref ls` shows their names"))
            }
            None => Ok(()),
        }
    }
}

/// Keeps and drops the variables of `inputs` that are indexed already.
pub(super) fn select(inputs: &mut [Input], options: &IndexOptions) -> Result<()> {
    let selection = Selection::new(options);
    inputs.iter_mut().for_each(|input| selection.apply(&mut input.dataset));
    selection.check_all_matched()
}
