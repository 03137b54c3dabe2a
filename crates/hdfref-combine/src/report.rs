//! Collects conflicts, and words them as one short report grouped by cause.

use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_model::{Values, json};

/// Conflicts spelled out for each cause. The rest are only named.
const EXAMPLES: usize = 3;
/// Names in one list, and repeats of one flag.
const MOST_NAMES: usize = 24;
/// Characters shown of one value.
const MOST_CHARACTERS: usize = 80;

/// Why inputs do not fit, in the order that is most useful to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    Lengths,
    Dimensions,
    Unlabelled,
    Order,
    Overlap,
    Calendar,
    Units,
    Flags,
    Type,
    Grid,
    Static,
    Shared,
    Missing,
    Index,
}

impl Cause {
    fn heading(self) -> &'static str {
        match self {
            Self::Lengths => "A dimension that is not joined differs in length",
            Self::Dimensions => "The dimensions of a variable differ",
            Self::Unlabelled => "A joined coordinate holds a fill value or NaN",
            Self::Order => "The inputs cannot be put in order",
            Self::Overlap => "Inputs overlap or are duplicates",
            Self::Calendar => "Calendars differ",
            Self::Units => "Units differ",
            Self::Flags => "The same codes mean different things",
            Self::Type => "No type holds the values of all inputs",
            Self::Grid => "The grid differs",
            Self::Static => "A variable that is not joined differs",
            Self::Shared => "Inputs hold different values for the same place",
            Self::Missing => "A variable or a tile is missing",
            Self::Index => "A variable indexes a joined dimension",
        }
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Conflict {
    cause: Cause,
    subject: String,
    detail: String,
    remedy: String,
}

/// The conflicts found so far, from any thread.
#[derive(Debug, Default)]
pub(crate) struct Report(Mutex<Vec<Conflict>>);

impl Report {
    /// Records a conflict about `subject`, a variable or a dimension.
    ///
    /// In `remedy`, a flag followed by `{}` is repeated for every subject with that remedy.
    pub(crate) fn add(&self, cause: Cause, subject: &str, detail: String, remedy: &str) {
        let conflict = Conflict { cause, subject: subject.into(), detail, remedy: remedy.into() };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(conflict);
    }

    /// Fails with every conflict, if there is any.
    pub(crate) fn check(&self) -> Result<()> {
        let mut conflicts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if conflicts.is_empty() {
            return Ok(());
        }
        conflicts.sort();
        conflicts.dedup_by(|a, b| (a.cause, &a.subject) == (b.cause, &b.subject));
        let mut text = String::from("the inputs do not fit together");
        conflicts.chunk_by(|a, b| a.cause == b.cause).for_each(|same| describe(&mut text, same));
        Err(Error::new(ErrorKind::Conflict, text))
    }
}

fn describe(text: &mut String, conflicts: &[Conflict]) {
    let subjects = |wanted: &dyn Fn(&Conflict) -> bool| -> Vec<&str> {
        conflicts.iter().filter(|c| wanted(c)).map(|c| c.subject.as_str()).collect()
    };
    let _ = write!(text, "\n\n{}:", conflicts[0].cause.heading());
    let details = first_distinct(conflicts.iter().map(|conflict| conflict.detail.as_str()));
    for detail in &details {
        let _ = write!(text, "\n  {}: {detail}", list(&subjects(&|c| c.detail == *detail)));
    }
    let others = subjects(&|conflict| !details.contains(&conflict.detail.as_str()));
    if !others.is_empty() {
        let _ = write!(text, "\n  likewise {}", list(&others));
    }
    for remedy in first_distinct(conflicts.iter().map(|conflict| conflict.remedy.as_str())) {
        let _ = write!(text, "\n  Way out: {}", expand(remedy, &subjects(&|c| c.remedy == remedy)));
    }
}

fn first_distinct<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut distinct = Vec::new();
    for text in texts {
        if distinct.len() < EXAMPLES && !distinct.contains(&text) {
            distinct.push(text);
        }
    }
    distinct
}

/// Spells out the first `--flag {}` for every subject, and later ones too if there are few.
fn expand(remedy: &str, subjects: &[&str]) -> String {
    let mut text = String::new();
    let mut rest = remedy;
    while let Some((before, after)) = rest.split_once(" {}") {
        let (before, flag) = before.split_at(before.rfind("--").unwrap_or(0));
        let most = if text.is_empty() { MOST_NAMES } else { EXAMPLES };
        text.push_str(before);
        if subjects.len() <= most {
            let flags: Vec<_> = subjects.iter().map(|s| format!("{flag} {}", quoted(s))).collect();
            text.push_str(&flags.join(" "));
        } else {
            let _ = write!(text, "{flag} with each name or a wildcard");
        }
        rest = after;
    }
    text + rest
}

/// `word` as a shell needs it.
fn quoted(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// The first of `names`, and how many more there are.
pub(crate) fn list(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<&str> = names.iter().take(MOST_NAMES).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `count` with its noun, such as `1 input` or `2 inputs`.
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What follows the one example out of `count`.
pub(crate) fn and_more(count: usize, noun: &str) -> String {
    if count > 1 {
        format!(" (and {})", counted(count - 1, &format!("more {noun}")))
    } else {
        String::new()
    }
}

/// An attribute's value, cut short if it is long.
pub(crate) fn shown(values: Option<&Values>) -> String {
    let Some(values) = values else { return "none".into() };
    let text = match values.len() {
        1 => json::to_text(&values.clone().reshaped(Vec::new())),
        _ => json::to_text(values),
    };
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
