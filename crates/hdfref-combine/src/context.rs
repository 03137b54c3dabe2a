//! What every stage has at hand: the job, the options, where inputs came from, and the report.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use hdfref_core::{Error, ErrorKind, Locate, Message, Result, Setting, message};
use hdfref_io::Job;
use hdfref_model::{Array, Span, Values, check_decoding, read_region};

use crate::ids::{InputId, PerInput};
use crate::input::{Input, Origin};
use crate::options::{LabelSource, Options, OrderBy};
use crate::pattern;
use crate::report::Report;
use crate::table::{Part, Variable};
use crate::traces::Traces;
use crate::words::and_more;

/// Reads in flight at once, so that remote inputs share their round trips.
pub(crate) const WINDOW: usize = 256;
/// Elements of coordinates and indexes that may be held in memory for one variable.
pub(crate) const MOST_ELEMENTS: u64 = 1 << 26;
/// Notes that are passed on; the rest are only counted.
const MOST_NOTES: usize = 24;
/// Inputs that one list names.
const MOST_NAMED: usize = 5;

pub(crate) struct Context<'a> {
    pub(crate) job: Job<'a>,
    pub(crate) options: &'a Options,
    pub(crate) inputs: PerInput<Origin>,
    pub(crate) report: Report,
    /// Held back until the end, because they describe a result that conflicts may yet undo.
    notes: Mutex<Vec<Message>>,
    /// The bytes that all names begin with, up to a folder's end. Messages leave them out.
    folder: usize,
}

impl<'a> Context<'a> {
    pub(crate) fn new(job: Job<'a>, options: &'a Options, inputs: &mut [Input]) -> Self {
        let inputs: PerInput<Origin> =
            inputs.iter_mut().map(|input| Origin::take(input, &options.prefer)).collect();
        let first = inputs.iter().next().map_or("", |input| &input.name);
        let common = |input: &Origin| {
            first.bytes().zip(input.name.bytes()).take_while(|(a, b)| a == b).count()
        };
        let mut shared = first.bytes().take(inputs.iter().map(common).min().unwrap_or(0));
        let last_slash = shared.rposition(|byte| b"/\\".contains(&byte));
        let folder = last_slash.map_or(0, |at| at.saturating_add(1));
        Self { job, options, inputs, report: Report::default(), notes: Mutex::default(), folder }
    }

    /// Fails with every conflict reported so far, if there is any.
    pub(crate) fn check(&self) -> Result<()> {
        self.report.check(&self.inputs)
    }

    /// What messages call an input.
    pub(crate) fn name(&self, input: InputId) -> &str {
        self.inputs[input].name.get(self.folder..).unwrap_or_default()
    }

    /// The first of `inputs`, and how many more there are.
    pub(crate) fn names(&self, inputs: &[InputId]) -> String {
        let names: Vec<&str> = inputs.iter().take(MOST_NAMED).map(|it| self.name(*it)).collect();
        format!("{}{}", names.join(", "), and_more(inputs.len(), MOST_NAMED, "input"))
    }

    pub(crate) fn note(&self, message: impl Into<Message>) {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).push(message.into());
    }

    pub(crate) fn send_notes(&self) {
        let mut notes = self.notes.lock().unwrap_or_else(PoisonError::into_inner);
        let mut seen = HashSet::new();
        notes.retain(|note| seen.insert(note.clone()));
        notes.iter().take(MOST_NOTES).for_each(|note| self.job.note(note));
        if let more @ 1.. = notes.len().saturating_sub(MOST_NOTES) {
            self.job.note(format!("and {more} more notes"));
        }
    }

    /// Whether the user wants each input's value of `variable`, or orders the inputs by it.
    pub(crate) fn keeps_per_file(&self, variable: &Variable) -> bool {
        let selects = |wanted: &String| pattern::selects(wanted, &variable.path);
        let orders = matches!(&self.options.order_by, Some(OrderBy::Variable(it)) if selects(it));
        self.options.per_file.iter().any(selects) || (orders && !variable.is_coordinate())
    }

    pub(crate) fn assumes_same(&self, variable: &Variable) -> bool {
        self.options.assume_same.iter().any(|wanted| pattern::selects(wanted, &variable.path))
    }

    /// What the user gave as the source of the labels of `dimension`.
    pub(crate) fn label_source(&self, dimension: &str) -> Option<&'a LabelSource> {
        let label = self.options.labels.iter().rfind(|label| label.dimension == dimension);
        label.map(|label| &label.source)
    }

    /// A region of one input's array. An error names where it lies.
    pub(crate) async fn read(&self, part: &Part, selection: &[Span]) -> Result<Values> {
        self.traces(part).inspect(|traces| traces.consult(&part.array));
        read(self.job, &part.array, selection).await.in_file(&self.inputs[part.input].name)
    }

    pub(crate) async fn read_whole(&self, part: &Part) -> Result<Values> {
        let values = self.read(part, &Span::all(&part.array.shape)).await?;
        self.traces(part).inspect(|traces| traces.learn(&part.array, &values));
        Ok(values)
    }

    pub(crate) fn traces(&self, part: &Part) -> Option<&Traces> {
        self.inputs[part.input].traces.as_deref()
    }

    /// All the values of each of `parts`, which are meant to be small.
    pub(crate) async fn read_parts(&self, parts: &[Part]) -> Result<Vec<Values>> {
        check_size(parts.first().map_or("", |part| &part.array.name), Part::total(parts))?;
        let reads: Vec<_> = parts.iter().map(|part| self.read_whole(part)).collect();
        self.job.workers.try_join(WINDOW, reads).await
    }
}

/// A region of `array`, read without counting as progress.
pub(crate) async fn read(job: Job<'_>, array: &Array, selection: &[Span]) -> Result<Values> {
    job.check_cancelled()?;
    // Arrays are scanned a block at a time, so the whole must be of a size that its file explains.
    check_decoding(&array.pieces, array.logical_size(), 0, job.limits).in_object(&array.name)?;
    read_region(Job { monitor: &(), ..job }, array, selection).await.in_object(&array.name)
}

/// Refuses to hold `count` labels or indexes of `name` in memory, if that is too many.
pub(crate) fn check_size(name: &str, count: u64) -> Result<()> {
    if count <= MOST_ELEMENTS {
        return Ok(());
    }
    let cause = format!("placing it takes {count} values, past the limit of {MOST_ELEMENTS}");
    let remedy = message!["combine fewer inputs, or use ", Setting::text("order_by", "name")];
    Err(Error::new(ErrorKind::Limit, cause).in_object(name).with_remedy(remedy))
}
