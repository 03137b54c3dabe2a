//! Finds each input's label along a dimension.

use hdfref_core::{Error, Result};
use hdfref_model::{Attribute, Attributes, Number, Scalar, Values};

use crate::LabelSource;
use crate::context::Context;
use crate::layout::keys;
use crate::pattern::{Found, Pattern};
use crate::table::{Part, ROOT, Table};
use hdfref_cf::time::{Calendar, Clock, SECOND, UNITS};

enum Label {
    /// Numbers, with the attributes that say how to read them.
    Numbers(Values, Attributes),
    /// Text, which may yet turn out to be numbers or dates.
    Texts(Vec<String>),
    Instant(i128),
}

/// What the user gave as the source of the labels of `dimension`.
pub(super) fn source<'a>(cx: &Context<'a>, dimension: &str) -> Option<&'a LabelSource> {
    cx.options.labels.iter().rfind(|label| label.dimension == dimension).map(|label| &label.source)
}

/// The variable that the labels of `dimension` come from, if they come from one.
pub(super) fn variable(cx: &Context<'_>, table: &Table, dimension: &str) -> Option<usize> {
    match source(cx, dimension) {
        Some(LabelSource::Variable(path)) => table.search(path),
        Some(_) => None,
        None => table.search(dimension),
    }
}

/// A coordinate of `dimension` for each of `inputs` whose label is found.
pub(super) async fn find(
    cx: &Context<'_>,
    table: &Table,
    dimension: &str,
    inputs: &[usize],
) -> Result<Vec<Option<Part>>> {
    let mut labels: Vec<Option<Label>> = inputs.iter().map(|_| None).collect();
    if let Some(variable) = variable(cx, table, dimension).map(|index| &table.variables[index]) {
        for (part, values) in variable.parts.iter().zip(cx.read_parts(&variable.parts).await?) {
            if let Ok(index) = inputs.binary_search(&part.input) {
                labels[index] = of_variable(part, values, dimension);
            }
        }
    }
    let source = source(cx, dimension);
    let pattern = match source {
        Some(LabelSource::Name(pattern)) => Some((Pattern::parse(pattern)?, pattern.contains('/'))),
        _ => None,
    };
    for (index, (label, &input)) in labels.iter_mut().zip(inputs).enumerate() {
        let file = &cx.files[input];
        let by_name = || Pattern::integer_after(dimension, file.file_name()).map(Label::from);
        *label = match (source, &pattern) {
            _ if label.is_some() => continue,
            (None, _) => of_attribute(table, input, dimension).or_else(by_name),
            (Some(LabelSource::Attribute(path)), _) => of_attributes(table, input, path),
            (Some(LabelSource::List(items)), _) => {
                Some(of_list(items, [(inputs.len(), index), (cx.files.len(), input)])?)
            }
            (_, Some((pattern, true))) => {
                pattern.find(&file.location().replace('\\', "/")).map(Label::from)
            }
            (_, Some((pattern, false))) => pattern.find(file.file_name()).map(Label::from),
            _ => None,
        };
    }
    let reading = Reading::of(table, dimension, &labels);
    let coordinate = |(label, input): (Option<Label>, &usize)| {
        let Some(label) = label else { return Ok(None) };
        let (values, attributes) = reading.values(label)?;
        let mut part = Part::computed(*input, dimension, dimension, values);
        part.array.attributes = attributes;
        Ok(Some(part))
    };
    labels.into_iter().zip(inputs).map(coordinate).collect()
}

impl From<Found> for Label {
    fn from(found: Found) -> Self {
        match found {
            Found::Integer(value) => Self::Texts(vec![value.to_string()]),
            Found::Text(text) => Self::Texts(vec![text]),
            Found::Instant(instant) => Self::Instant(instant),
        }
    }
}

fn of_variable(part: &Part, values: Values, dimension: &str) -> Option<Label> {
    if values.dtype.number().is_none() {
        let texts = keys::texts(&values)?;
        return Some(Label::Texts(
            texts.iter().map(|text| String::from_utf8_lossy(text).into()).collect(),
        ));
    }
    let mut attributes = part.array.attributes.clone();
    if part.array.name != dimension {
        ["bounds", "climatology", "coordinates"].iter().for_each(|name| attributes.remove(name));
    }
    let length = values.len() as u64;
    Some(Label::Numbers(values.reshaped(vec![length]), attributes))
}

/// One attribute, or the texts of several that `+` joins.
fn of_attributes(table: &Table, input: usize, paths: &str) -> Option<Label> {
    of_attribute(table, input, paths).or_else(|| {
        let text = |path| match of_attribute(table, input, path)? {
            Label::Texts(mut texts) => texts.pop(),
            Label::Numbers(values, _) => Some(values.as_scalar()?.to_string()),
            Label::Instant(_) => None,
        };
        let texts: Option<Vec<String>> = paths.split('+').map(text).collect();
        Some(Label::Texts(vec![texts?.join(" ")]))
    })
}

fn of_attribute(table: &Table, input: usize, path: &str) -> Option<Label> {
    let path = path.trim_start_matches('/');
    let (owner, name) = path.rsplit_once('/').unwrap_or(("", path));
    let attributes = match table.scopes.iter().find(|s| s.path.trim_start_matches('/') == owner) {
        Some(scope) => {
            let found = scope.attributes.binary_search_by_key(&input, |(input, _)| *input);
            &scope.attributes[found.ok()?].1
        }
        None => &table.variables[table.search(owner)?].part(input)?.array.attributes,
    };
    let values = attributes.get(name)?;
    let number = || Label::Numbers(values.clone().reshaped(vec![1]), Attributes::default());
    let text = values.as_text().map(|text| Label::Texts(vec![text.trim().into()]));
    text.or_else(|| values.as_scalar().map(|_| number()))
}

/// The item at the first of `places` whose count is the list's: an earlier set needs no label.
fn of_list(items: &[String], places: [(usize, usize); 2]) -> Result<Label> {
    let place = places.into_iter().find(|(count, _)| *count == items.len());
    let (_, index) = place.ok_or_else(|| {
        Error::invalid(format!("--label lists {} labels for {} inputs", items.len(), places[0].0))
    })?;
    Ok(Label::Texts(vec![items[index].clone()]))
}

/// What all the texts among the labels are.
#[derive(Clone, Copy)]
enum Reading {
    Integers,
    Floats,
    Dates,
    Texts,
}

impl Reading {
    fn of(table: &Table, dimension: &str, labels: &[Option<Label>]) -> Self {
        let earlier = table.find(ROOT, dimension).map_or(&[][..], |i| &table.variables[i].parts);
        let is_text = |part: &Part| part.is_coordinate() && part.array.dtype.is_text();
        let texts = || {
            labels.iter().flat_map(|label| match label {
                Some(Label::Texts(texts)) => texts.as_slice(),
                _ => &[],
            })
        };
        if earlier.iter().any(|part| is_text(part) && super::stack::is_marked(part)) {
            Self::Texts
        } else if texts().all(|text| integer(text).is_some()) {
            Self::Integers
        } else if texts().all(|text| float(text).is_some()) {
            Self::Floats
        } else if texts().all(|text| date(text).is_some()) {
            Self::Dates
        } else {
            Self::Texts
        }
    }

    fn values(self, label: Label) -> Result<(Values, Attributes)> {
        let texts = match label {
            Label::Numbers(values, attributes) => return Ok((values, attributes)),
            Label::Instant(instant) => return dates(&[instant]),
            Label::Texts(texts) => texts,
        };
        let each = texts.iter().map(String::as_str);
        let values = match self {
            Self::Integers => Values::numbers(Number::I64, each.filter_map(integer))?,
            Self::Floats => Values::numbers(Number::F64, each.filter_map(float))?,
            Self::Dates => return dates(&each.filter_map(date).collect::<Vec<_>>()),
            Self::Texts => Values::strings(each),
        };
        Ok((values, Attributes::default()))
    }
}

/// Only as integers print, so that an identifier such as `007` stays what it is.
fn integer(text: &str) -> Option<Scalar> {
    let value = text.parse::<i64>().ok().filter(|value| value.to_string() == text)?;
    Some(Scalar::Int(value.into()))
}

fn float(text: &str) -> Option<Scalar> {
    let value = text.parse::<f64>().ok().filter(|value| value.is_finite())?;
    (text.contains('.') || integer(text).is_some()).then_some(Scalar::Float(value))
}

/// Only with a year of four digits and more than digits, so that `1-2` and `0042` are no dates.
fn date(text: &str) -> Option<i128> {
    let mut runs = text.split(|c: char| !c.is_ascii_digit());
    let plausible = runs.clone().count() > 1 && runs.any(|run| matches!(run.len(), 4 | 8));
    Calendar::Proleptic.instant(text).filter(|_| plausible && text.len() >= 7)
}

fn dates(instants: &[i128]) -> Result<(Values, Attributes)> {
    let mut units = UNITS.into_iter().map(|(unit, _)| unit).filter(|unit| *unit <= SECOND);
    let unit = units.find(|unit| instants.iter().all(|at| at % unit == 0)).unwrap_or(1);
    let clock = Clock { epoch: 0, unit, calendar: Calendar::Proleptic };
    let texts =
        [("units", clock.units().unwrap_or_default()), ("calendar", clock.calendar.name().into())];
    let attributes =
        texts.map(|(name, text)| Attribute { name: name.into(), values: Values::text(&text) });
    let values = Values::numbers(Number::I64, instants.iter().map(|at| Scalar::Int(at / unit)))?;
    Ok((values, attributes.into_iter().collect()))
}
