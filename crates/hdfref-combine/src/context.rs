//! What every step of a combination has at hand.

use std::sync::{Arc, Mutex, PoisonError};

use hdfref_core::{Error, ErrorKind, Locate, Result};
use hdfref_io::{Job, location};
use hdfref_model::{Array, Source, Span, Values, check_decoding, read_region};

use crate::report::{Report, and_more};
use crate::table::{Part, Variable};
use crate::{Input, Options, OrderBy, pattern};

/// Reads in flight at once, so that remote inputs share their round trips.
pub(crate) const WINDOW: usize = 256;
/// Elements of coordinates and indexes that may be held in memory for one variable.
const MOST_ELEMENTS: u64 = 1 << 26;
/// Notes that are passed on; the rest are only counted.
const MOST_NOTES: usize = 24;

pub(crate) struct Context<'a> {
    pub(crate) job: Job<'a>,
    pub(crate) options: &'a Options,
    pub(crate) files: Vec<File>,
    pub(crate) report: Report,
    /// Held back until the end, because they describe a result that conflicts may yet undo.
    notes: Mutex<Vec<String>>,
    /// The bytes that all names begin with, up to a folder's end. Messages leave them out.
    folder: usize,
}

/// Where one input came from.
pub(crate) struct File {
    name: String,
    pub(crate) sources: Vec<Arc<Source>>,
}

impl File {
    /// Whether it is an earlier combination of several files.
    pub(crate) fn is_combined(&self) -> bool {
        self.sources.len() > 1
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

impl<'a> Context<'a> {
    pub(crate) fn new(job: Job<'a>, options: &'a Options, inputs: &mut [Input]) -> Self {
        let file = |input: &mut Input| File {
            name: std::mem::take(&mut input.name),
            sources: std::mem::take(&mut input.dataset.inputs),
        };
        let files: Vec<File> = inputs.iter_mut().map(file).collect();
        let first = files.first().map_or(&[][..], |file| file.name.as_bytes());
        let shared = files.iter().fold(first, |shared, file| {
            &shared[..shared.iter().zip(file.name.bytes()).take_while(|(a, b)| *a == b).count()]
        });
        let folder = shared.iter().rposition(|byte| b"/\\".contains(byte)).map_or(0, |at| at + 1);
        Self { job, options, files, report: Report::default(), notes: Mutex::default(), folder }
    }

    /// What messages call an input.
    pub(crate) fn name(&self, input: usize) -> &str {
        &self.files[input].name[self.folder..]
    }

    pub(crate) fn note(&self, message: &str) {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).push(message.into());
    }

    pub(crate) fn send_notes(&self) {
        let notes = self.notes.lock().unwrap_or_else(PoisonError::into_inner);
        notes.iter().take(MOST_NOTES).for_each(|note| self.job.monitor.note(note));
        if notes.len() > MOST_NOTES {
            self.job.monitor.note(&format!("and {} more notes", notes.len() - MOST_NOTES));
        }
    }

    /// The first of `inputs`, and how many more there are.
    pub(crate) fn names(&self, inputs: &[usize]) -> String {
        let first = inputs.first().map_or("", |input| self.name(*input));
        format!("{first}{}", and_more(inputs.len(), "input"))
    }

    /// Whether the user wants each input's value of `variable`, were it not joined.
    pub(crate) fn keeps_per_file(&self, variable: &Variable) -> bool {
        let order = match &self.options.order_by {
            Some(OrderBy::Variable(name)) => Some(name),
            _ => None,
        };
        self.options.per_file.iter().chain(order).any(|wanted| pattern::selects(wanted, variable))
            && !variable.parts.first().is_some_and(Part::is_coordinate)
    }

    pub(crate) fn assumes_same(&self, variable: &Variable) -> bool {
        self.options.assume_same.iter().any(|wanted| pattern::selects(wanted, variable))
    }

    /// Both sides of the first disagreement among `parts`, if there is one.
    pub(crate) fn disagreement(
        &self,
        parts: &[Part],
        agree: impl Fn(&Array, &Array) -> bool,
        show: impl Fn(&Array) -> String,
    ) -> Option<String> {
        let (first, rest) = parts.split_first()?;
        let mut others = rest.iter().filter(|part| !agree(&first.array, &part.array));
        let other = others.next()?;
        Some(format!(
            "{} in {}, but {} in {}{}",
            show(&first.array),
            self.name(first.input),
            show(&other.array),
            self.name(other.input),
            and_more(others.count() + 1, "input"),
        ))
    }

    /// A region of one input's array. An error names where it lies.
    pub(crate) async fn read(&self, part: &Part, selection: &[Span]) -> Result<Values> {
        let quiet = Job { monitor: &(), ..self.job };
        self.job.check_cancelled()?;
        // Arrays are scanned a block at a time, so the whole must be of a size that its file explains.
        let Array { name, pieces, .. } = &part.array;
        let checked = check_decoding(pieces, part.array.logical_size(), 0, self.job.limits);
        let file = &self.files[part.input].name;
        checked.in_file(file).in_object(name)?;
        let values = read_region(quiet, &part.array, selection).await;
        values.in_file(file).in_object(name)
    }

    /// All the values of each of `parts`, which are meant to be small.
    pub(crate) async fn read_parts(&self, parts: &[Part]) -> Result<Vec<Values>> {
        check_size(parts.first().map_or("", |part| &part.array.name), element_count(parts))?;
        let reads = (0..parts.len()).map(async |index| {
            let part = &parts[index];
            self.read(part, &Span::all(&part.array.shape)).await
        });
        self.job.workers.try_join(WINDOW, reads).await
    }
}

/// The elements of all `parts`, saturating.
pub(crate) fn element_count(parts: &[Part]) -> u64 {
    parts.iter().map(Part::element_count).fold(0, u64::saturating_add)
}

/// Refuses to hold `count` labels or indexes of `name` in memory, if that is too many.
pub(crate) fn check_size(name: &str, count: u64) -> Result<()> {
    if count <= MOST_ELEMENTS {
        return Ok(());
    }
    let cause = format!("placing it takes {count} values, past the limit of {MOST_ELEMENTS}");
    let error = Error::new(ErrorKind::Limit, cause).in_object(name);
    Err(error.with_remedy("combine fewer inputs, or use --order-by name"))
}
