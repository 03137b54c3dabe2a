//! An input's label along a dimension: what attributes and variables give, and what that reads as.

use hdfref_cf::time::{SECOND, UNITS};
use hdfref_cf::{Calendar, Clock};
use hdfref_core::{Error, Result, Setting, message};
use hdfref_io::Job;
use hdfref_model::{Array, Attribute, Attributes, DataTree, Number, Scalar, Span, Values, grid};

use crate::context::{check_size, read};
use crate::pattern::Found;
use crate::values::keys;

pub(crate) enum RawLabel {
    /// Numbers, with the attributes that say how to read them.
    Numbers(Values, Attributes),
    /// Text, which may yet turn out to be numbers or dates.
    Texts(Vec<String>),
    /// A number that the user asked for as such, however like a date it is.
    Integer(i64),
    Instant(i128),
}

impl From<Found> for RawLabel {
    fn from(found: Found) -> Self {
        match found {
            Found::Integer(value) => Self::Integer(value),
            Found::Text(text) => Self::Texts(vec![text]),
            Found::Instant(instant) => Self::Instant(instant),
        }
    }
}

impl RawLabel {
    /// The `values` of `array` as labels of `dimension`.
    pub(crate) fn of_variable(array: &Array, values: Values, dimension: &str) -> Option<Self> {
        if values.dtype.number().is_none() {
            let texts = keys::texts(&values)?.into_iter();
            return Some(Self::Texts(texts.map(|it| String::from_utf8_lossy(it).into()).collect()));
        }
        let mut attributes = array.attributes.clone();
        if array.name != dimension {
            ["bounds", "climatology", "coordinates"].iter().for_each(|it| attributes.remove(it));
        }
        let length = values.len() as u64;
        Some(Self::Numbers(values.reshaped(vec![length]), attributes))
    }

    /// The variable of `dataset` at `path`, or else the shallowest one with that name.
    pub(crate) async fn of_variable_in(
        job: Job<'_>,
        dataset: &DataTree,
        path: &str,
    ) -> Result<Option<Self>> {
        let Some(array) = search(dataset, path) else { return Ok(None) };
        check_size(path, grid::element_count(&array.shape)?)?;
        Ok(Self::of_variable(array, read(job, array, &Span::all(&array.shape)).await?, ""))
    }

    /// One attribute, or the texts of several that `+` joins. `owner` finds a group or variable.
    pub(crate) fn of_attributes<'a>(
        paths: &str,
        owner: impl Fn(&str, &str) -> Option<&'a Values>,
    ) -> Option<Self> {
        let one = |path: &str| {
            let path = path.trim_start_matches('/');
            let (path, name) = path.rsplit_once('/').unwrap_or(("", path));
            let values = owner(path, name)?;
            let number = || Self::Numbers(values.clone().reshaped(vec![1]), Attributes::default());
            let text = values.as_text().map(|text| Self::Texts(vec![text.trim().into()]));
            text.or_else(|| values.as_scalar().map(|_| number()))
        };
        one(paths).or_else(|| {
            let texts: Option<Vec<String>> = paths.split('+').map(|it| one(it)?.text()).collect();
            Some(Self::Texts(vec![texts?.join(" ")]))
        })
    }

    /// The item at the first of `places` whose count is the list's: an earlier set needs no label.
    pub(crate) fn of_list(items: &[String], places: [(usize, usize); 2]) -> Result<Self> {
        let place = places.into_iter().find(|(count, _)| *count == items.len());
        let item = place.and_then(|(_, index)| items.get(index)).ok_or_else(|| {
            let counts = format!(" lists {} labels for {} inputs", items.len(), places[0].0);
            Error::invalid(message![Setting::named("label"), counts])
        })?;
        Ok(Self::Texts(vec![item.clone()]))
    }

    /// Its one value, in words.
    pub(crate) fn text(&self) -> Option<String> {
        let date = |clock: Clock, value| Some(keys::Key::Number(value).show(Some(clock)));
        match self {
            Self::Texts(texts) => texts.first().filter(|_| texts.len() == 1).cloned(),
            Self::Integer(value) => Some(value.to_string()),
            Self::Instant(at) => {
                date(Clock { epoch: 0, unit: 1, calendar: Calendar::Proleptic }, Scalar::Int(*at))
            }
            Self::Numbers(values, attributes) => {
                Some(keys::Key::Number(values.as_scalar()?).show(Clock::of(attributes)))
            }
        }
    }

    /// The dates that it spells in digits alone, such as `20240101`, if it does.
    fn compact_dates(&self) -> Option<Vec<i128>> {
        match self {
            Self::Texts(texts) => texts.iter().map(|text| compact_date(text)).collect(),
            Self::Numbers(values, attributes) if Clock::of(attributes).is_none() => {
                values.scalars().map(|it| compact_date(&it.as_integer()?.to_string())).collect()
            }
            _ => None,
        }
    }
}

/// The attribute `name` of the group or variable at `path` in `dataset`.
pub(crate) fn attribute_in<'a>(
    dataset: &'a DataTree,
    path: &str,
    name: &str,
) -> Option<&'a Values> {
    let of_group = dataset.group(&format!("/{path}")).map(|group| &group.attributes);
    of_group.or_else(|| Some(&search(dataset, path)?.attributes))?.get(name)
}

/// The variable at `path`, or else the shallowest one with that name.
pub(crate) fn search<'a>(dataset: &'a DataTree, path: &str) -> Option<&'a Array> {
    dataset.array(&format!("/{}", path.trim_start_matches('/'))).or_else(|| {
        let named = dataset.arrays().filter(|(_, array)| array.name == path);
        named.min_by_key(|(group, _)| group.path_of("").matches('/').count()).map(|it| it.1)
    })
}

/// What all the labels of one dimension are.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    CompactDates,
    Integers,
    Floats,
    Dates,
    Texts,
}

impl Reading {
    /// What `labels` read as, beside the coordinate that an `earlier` combination made of others.
    ///
    /// Numbers are dates only if the user `chose` their source.
    pub(crate) fn of(labels: &[Option<RawLabel>], earlier: Option<&Array>, chose: bool) -> Self {
        let texts = || {
            labels.iter().flat_map(|label| match label {
                Some(RawLabel::Texts(texts)) => texts.as_slice(),
                _ => &[],
            })
        };
        let are_texts = labels.iter().flatten().all(|label| matches!(label, RawLabel::Texts(_)));
        let may_be_dates =
            earlier.map_or(chose || are_texts, |it| Clock::of(&it.attributes).is_some());
        if earlier.is_some_and(|array| array.dtype.is_text()) {
            Self::Texts
        } else if may_be_dates && labels.iter().flatten().all(|it| it.compact_dates().is_some()) {
            Self::CompactDates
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

    pub(crate) fn values(self, label: RawLabel) -> Result<(Values, Attributes)> {
        let texts = match (self, label) {
            (Self::CompactDates, label) => {
                return dates(&label.compact_dates().unwrap_or_default());
            }
            (_, RawLabel::Numbers(values, attributes)) => return Ok((values, attributes)),
            (_, RawLabel::Instant(instant)) => return dates(&[instant]),
            (_, RawLabel::Integer(value)) => vec![value.to_string()],
            (_, RawLabel::Texts(texts)) => texts,
        };
        let each = texts.iter().map(String::as_str);
        let values = match self {
            Self::Integers => Values::numbers(Number::I64, each.filter_map(integer))?,
            Self::Floats => Values::numbers(Number::F64, each.filter_map(float))?,
            Self::Texts => Values::strings(each),
            _ => return dates(&each.filter_map(date).collect::<Vec<_>>()),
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

/// A day of the years 1700 to 2299, perhaps with its hour, minute and second.
fn compact_date(text: &str) -> Option<i128> {
    let (day, time) = text.split_at_checked(8)?;
    let plausible = text.bytes().all(|byte| byte.is_ascii_digit())
        && ("17".."23").contains(&day)
        && matches!(time.len(), 0 | 2 | 4 | 6);
    Calendar::Proleptic.instant(&format!("{day} {time}")).filter(|_| plausible)
}

fn dates(instants: &[i128]) -> Result<(Values, Attributes)> {
    let mut units = UNITS.into_iter().map(|(unit, _)| unit).filter(|unit| *unit <= SECOND);
    let divides = |unit: &i128| instants.iter().all(|at| at.checked_rem(*unit) == Some(0));
    let unit = units.find(divides).unwrap_or(1);
    let clock = Clock { epoch: 0, unit, calendar: Calendar::Proleptic };
    let texts =
        [("units", clock.units().unwrap_or_default()), ("calendar", clock.calendar.name().into())];
    let attributes =
        texts.map(|(name, text)| Attribute { name: name.into(), values: Values::text(&text) });
    let counts = instants.iter().filter_map(|at| at.checked_div(unit).map(Scalar::Int));
    Ok((Values::numbers(Number::I64, counts)?, attributes.into_iter().collect()))
}
