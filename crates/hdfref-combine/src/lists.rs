//! Attributes that differ between inputs, kept as lists along dimensions.
//!
//! `gain_by_time` has an entry for each step of `time`. If `gain_starts_along_time` lies beside it,
//! each entry instead holds from the step that this gives up to the next one.

use hdfref_cf::NAN;
use hdfref_model::{Attribute, Attributes, Number, Scalar, Values, grid, json};

/// What follows an attribute's name in that of its list, before the dimensions.
pub(crate) const BY: &str = "_by_";
/// The same for the steps at which the entries start, before one dimension.
pub(crate) const STARTS: &str = "_starts_along_";
/// Entries in one list.
const MOST_ENTRIES: u64 = 1 << 20;

/// The entries of a list along one dimension.
#[derive(Clone)]
pub(crate) struct Ruler<'a> {
    pub(crate) dimension: &'a str,
    pub(crate) length: u64,
    /// The step at which each entry starts, unless there is one for each step.
    pub(crate) starts: Option<Vec<u64>>,
}

impl Ruler<'_> {
    pub(crate) fn count(&self) -> u64 {
        self.starts.as_ref().map_or(self.length, |starts| starts.len() as u64)
    }

    /// The entry that holds at `step`.
    pub(crate) fn entry_at(&self, step: u64) -> u64 {
        let before = |starts: &Vec<u64>| starts.partition_point(|start| *start <= step) as u64;
        self.starts.as_ref().map_or(step, |starts| before(starts).saturating_sub(1))
    }

    pub(crate) fn start_of(&self, entry: u64) -> u64 {
        let start = || self.starts.as_ref()?.get(usize::try_from(entry).ok()?).copied();
        start().unwrap_or(entry)
    }
}

/// How many entries lie along each of `rulers`, unless they are too many in all.
pub(crate) fn counts(rulers: &[Ruler<'_>]) -> Option<Vec<u64>> {
    let counts: Vec<u64> = rulers.iter().map(Ruler::count).collect();
    grid::element_count(&counts).is_ok_and(|count| count <= MOST_ENTRIES).then_some(counts)
}

fn list_name(name: &str, rulers: &[Ruler<'_>]) -> String {
    format!("{name}{BY}{}", Vec::from_iter(rulers.iter().map(|it| it.dimension)).join("_"))
}

/// A list that an earlier combination made.
pub(crate) struct List<'a> {
    values: &'a Values,
    pub(crate) rulers: Vec<Ruler<'a>>,
    counts: Vec<u64>,
    /// Elements in one entry.
    width: usize,
}

impl<'a> List<'a> {
    /// The list of the attribute `name` along `dimensions`, which have these lengths.
    pub(crate) fn find(
        attributes: &'a Attributes,
        name: &str,
        dimensions: &[(&'a str, u64)],
    ) -> Option<Self> {
        let ruler = |&(dimension, length): &(&'a str, u64)| {
            let starts = attributes.get(&format!("{name}{STARTS}{dimension}"));
            let steps = |all: &Values| {
                all.scalars().filter_map(|it| u64::try_from(it.as_integer()?).ok()).collect()
            };
            Ruler { dimension, length, starts: starts.map(steps) }
        };
        let rulers: Vec<_> = dimensions.iter().map(ruler).collect();
        let (values, counts) = (attributes.get(&list_name(name, &rulers))?, counts(&rulers)?);
        let count = usize::try_from(grid::element_count(&counts).ok()?).ok()?;
        let width = values.len().checked_div(count).filter(|width| *width > 0)?;
        values.len().is_multiple_of(count).then_some(Self { values, rulers, counts, width })
    }

    /// The value at these `steps` along its rulers, if the input there had any.
    pub(crate) fn value_at(&self, steps: impl IntoIterator<Item = u64>) -> Option<Values> {
        let entries = self.rulers.iter().zip(steps).map(|(ruler, step)| ruler.entry_at(step));
        let entry = usize::try_from(grid::linear_index(entries, &self.counts)?).ok()?;
        let elements = self.values.elements().skip(entry.checked_mul(self.width)?);
        let value = Values::collect(self.values.dtype.clone(), elements.take(self.width));
        let is_blank = value.as_text() == Some("")
            || (value.dtype.number().is_some() && value.scalars().all(Scalar::is_nan));
        (!is_blank).then_some(value)
    }
}

/// The attributes that list `entries`, in C order, as the values of `name`.
pub(crate) fn write(
    name: &str,
    rulers: &[Ruler<'_>],
    entries: &[Option<Values>],
) -> Option<Vec<Attribute>> {
    let mut all = vec![Attribute { name: list_name(name, rulers), values: stacked(entries)? }];
    for Ruler { dimension, starts, .. } in rulers {
        if let Some(starts) = starts {
            let steps = starts.iter().map(|start| Scalar::Int((*start).into()));
            let values = Values::numbers(Number::I64, steps).ok()?;
            all.push(Attribute { name: format!("{name}{STARTS}{dimension}"), values });
        }
    }
    Some(all)
}

/// Numbers in rows, with NaN for an absent entry; or else texts, where an absent one is empty.
fn stacked(entries: &[Option<Values>]) -> Option<Values> {
    let first = entries.iter().flatten().next()?;
    let is_row = |values: &Values| values.dtype.number().is_some() && values.len() == first.len();
    if first.is_empty() || !entries.iter().flatten().all(is_row) {
        let text = |it: &Values| it.as_text().map_or_else(|| json::to_text(it), String::from);
        return Some(Values::strings(
            entries.iter().map(|it| it.as_ref().map(text).unwrap_or_default()),
        ));
    }
    let row = |entry: &Option<Values>| {
        entry.as_ref().map_or_else(|| vec![NAN; first.len()], |v| v.scalars().collect())
    };
    let numbers: Vec<Scalar> = entries.iter().flat_map(row).collect();
    let mut types = [first.dtype.number()?, Number::I64, Number::F64].into_iter();
    let values = types.find_map(|number| Values::numbers(number, numbers.iter().copied()).ok())?;
    let rows = [entries.len(), first.len()].map(|length| length as u64);
    Some(if first.len() > 1 { values.reshaped(rows.into()) } else { values })
}
