//! Labels in a form that sorts.

use std::cmp::Ordering;

use hdfref_core::Result;
use hdfref_model::{Array, DataType, Scalar, Span, Values};

use crate::context::{Context, WINDOW};
use crate::table::Part;
use crate::values::tolerance::Tolerance;
use hdfref_cf::{Clock, Coding};

#[derive(Clone, Debug)]
pub(crate) enum Key {
    /// Never NaN.
    Number(Scalar),
    Text(Vec<u8>),
}

impl Key {
    pub(crate) fn number(&self) -> Option<Scalar> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub(crate) fn is_near(&self, other: &Self, tolerance: Tolerance) -> bool {
        let numbers = self.number().zip(other.number());
        numbers.map_or_else(|| self == other, |(a, b)| tolerance.allows(a, b))
    }

    /// The label as people read it: a date, if it counts on a `clock`.
    pub(crate) fn show(&self, clock: Option<Clock>) -> String {
        match self {
            Self::Text(text) => format!("{:?}", String::from_utf8_lossy(text)),
            Self::Number(number) => {
                let date = clock.and_then(|clock| clock.date(*number));
                let short = |date: String| date.strip_suffix(" 00:00:00").unwrap_or(&date).into();
                date.map_or_else(|| number.to_string(), short)
            }
        }
    }

    /// A key that sorts as `name` does when its runs of digits count as numbers.
    pub(crate) fn natural(name: &str) -> Self {
        let mut key = Vec::new();
        for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            let zeros = run.iter().take_while(|digit| **digit == b'0').count();
            let rest = run.get(zeros..).unwrap_or_default();
            if run.iter().all(u8::is_ascii_digit) {
                key.extend([b'0', u8::try_from(rest.len()).unwrap_or(u8::MAX)]);
            }
            key.extend(rest);
        }
        Self::Text(key)
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.compare(*b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Number(_), Self::Text(_)) => Ordering::Less,
            (Self::Text(_), Self::Number(_)) => Ordering::Greater,
        }
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Key {}

/// The texts in `values`, where characters make one text for each row.
pub(crate) fn texts(values: &Values) -> Option<Vec<&[u8]>> {
    let width = values.shape.last().filter(|_| values.dtype == DataType::FixedString(1));
    let Some(width) = width.and_then(|width| usize::try_from(*width).ok()) else {
        return values.elements().map(|element| element.text()).collect();
    };
    let rows = values.bytes.chunks(width.max(1));
    Some(
        rows.map(|row| row.split(|byte| *byte == 0).next().unwrap_or(row).trim_ascii_end())
            .collect(),
    )
}

/// The key of each of the `values` of `array`, or nothing where one is missing.
pub(crate) fn decoded(array: &Array, values: &Values) -> Vec<Option<Key>> {
    if let Some(coding) = Coding::of(array) {
        return coding
            .numbers(values)
            .map(|number| coding.present(number).map(Key::Number))
            .collect();
    }
    let texts = if array.is_coordinate() {
        values.elements().map(|e| e.text()).collect()
    } else {
        texts(values)
    };
    match texts {
        Some(texts) => texts
            .into_iter()
            .map(|text: &[u8]| (!text.is_empty()).then(|| Key::Text(text.into())))
            .collect(),
        None => vec![None; values.len()],
    }
}

/// The same, with times as instants, so that the keys of inputs with other units compare.
pub(crate) fn absolute(array: &Array, values: &Values) -> Vec<Option<Key>> {
    let mut keys = decoded(array, values);
    if let Some(clock) = Clock::of(&array.attributes) {
        for key in &mut keys {
            let instant = key.as_ref().and_then(|key| clock.instant(key.number()?));
            *key = instant.map(|instant| Key::Number(Scalar::Int(instant)));
        }
    }
    keys
}

/// The first valid key of each of `parts`, of which as little is read as it takes.
pub(crate) async fn first(cx: &Context<'_>, parts: &[Part]) -> Result<Vec<Option<Key>>> {
    const BLOCK: u64 = 1 << 14;
    /// An array that was never written may claim any size.
    const MOST_BLOCKS: usize = 1 << 12;
    let first = async |part: &Part| {
        for block in Span::split(&Span::all(&part.array.shape), BLOCK).take(MOST_BLOCKS) {
            let keys = absolute(&part.array, &cx.read(part, &block).await?);
            if let Some(key) = keys.into_iter().flatten().next() {
                return Ok(Some(key));
            }
        }
        Ok(None)
    };
    let reads: Vec<_> = parts.iter().map(first).collect();
    cx.job.workers.try_join(WINDOW, reads).await
}
