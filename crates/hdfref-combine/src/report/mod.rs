//! Collects conflicts, and makes one error of them: a short text by cause, and every problem.

mod cause;
mod way_out;

use std::sync::{Mutex, PoisonError};

use hdfref_core::{Error, ErrorKind, Message, Result, message};

pub(crate) use self::cause::Cause;
pub(crate) use self::way_out::{
    Each, WayOut, assume_or_drop, drop_it, end_to_end, fill_or_drop, first_or_last,
    keep_one_or_both, way_out,
};
use crate::ids::{InputId, PerInput};
use crate::input::Origin;
use crate::words::list;

/// Conflicts spelled out for each cause. The rest are only named.
const EXAMPLES: usize = 3;

/// What is wrong, and whose fault it is.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Finding {
    pub(crate) detail: String,
    /// The inputs that are at odds with a clear majority, each with how.
    pub(crate) odd: Vec<(InputId, String)>,
}

impl From<String> for Finding {
    fn from(detail: String) -> Self {
        Self { detail, odd: Vec::new() }
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Conflict {
    cause: Cause,
    subject: String,
    finding: Finding,
    way_out: WayOut,
}

/// The conflicts found so far, from any thread.
#[derive(Debug, Default)]
pub(crate) struct Report(Mutex<Vec<Conflict>>);

impl Report {
    /// Records a conflict about `subject`, a variable or a dimension.
    pub(crate) fn add(
        &self,
        cause: Cause,
        subject: &str,
        finding: impl Into<Finding>,
        way_out: impl Into<WayOut>,
    ) {
        let (subject, finding, way_out) = (subject.into(), finding.into(), way_out.into());
        let conflict = Conflict { cause, subject, finding, way_out };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(conflict);
    }

    /// Fails with every conflict, if there is any.
    pub(crate) fn check(&self, origins: &PerInput<Origin>) -> Result<()> {
        let mut conflicts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if conflicts.is_empty() {
            return Ok(());
        }
        conflicts.sort();
        conflicts.dedup();
        let problems = conflicts.iter().flat_map(|conflict| conflict.problems(origins)).collect();
        conflicts.dedup_by(|a, b| (a.cause, &a.subject) == (b.cause, &b.subject));
        let mut text = Message::from("the inputs do not fit together");
        conflicts.chunk_by(|a, b| a.cause == b.cause).for_each(|same| describe(&mut text, same));
        Err(Error::new(ErrorKind::Conflict, text).with_problems(problems))
    }
}

impl Conflict {
    /// One for each odd input, or else one that names no file.
    fn problems(&self, origins: &PerInput<Origin>) -> Vec<Error> {
        let problem = |detail: &str| {
            let cause = format!("{}: {detail}", self.cause.heading());
            let way_out = self.way_out.message(&[&self.subject]);
            Error::new(ErrorKind::Conflict, cause).in_object(&self.subject).with_remedy(way_out)
        };
        let of_input =
            |(input, how): &(InputId, String)| problem(how).in_file(&origins[*input].name);
        match self.finding.odd.as_slice() {
            [] => vec![problem(&self.finding.detail)],
            odd => odd.iter().map(of_input).collect(),
        }
    }
}

fn describe(text: &mut Message, conflicts: &[Conflict]) {
    let subjects = |wanted: &dyn Fn(&Conflict) -> bool| -> Vec<&str> {
        conflicts.iter().filter(|c| wanted(c)).map(|c| c.subject.as_str()).collect()
    };
    text.push(format!("\n\n{}:", conflicts.first().map_or("", |first| first.cause.heading())));
    let details = first_distinct(conflicts.iter().map(|conflict| &conflict.finding.detail));
    for detail in &details {
        text.push(format!("\n  {}: {detail}", list(&subjects(&|c| c.finding.detail == **detail))));
    }
    let others = subjects(&|conflict| !details.contains(&&conflict.finding.detail));
    if !others.is_empty() {
        text.push(format!("\n  likewise {}", list(&others)));
    }
    for way_out in first_distinct(conflicts.iter().map(|conflict| &conflict.way_out)) {
        text.push(message![
            "\n  Way out: ",
            way_out.message(&subjects(&|c| c.way_out == *way_out))
        ]);
    }
}

fn first_distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if distinct.len() < EXAMPLES && !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}
