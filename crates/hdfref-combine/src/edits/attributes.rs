//! Sets and removes attributes.

use hdfref_core::{Error, Locate, Result, Setting, message};
use hdfref_model::{Attributes, ByteOrder, DataTree, DataType, Number, Scalar, Values};

use crate::input::Input;
use crate::pair::Pair;
use crate::pattern::{fits, selects};

/// The attributes that CF gives the type of their variable.
#[rustfmt::skip]
const OF_OWN_TYPE: [&str; 7] = [
    "_FillValue", "missing_value", "valid_range", "valid_min", "valid_max", "flag_values", "flag_masks",
];
/// Those that are text, however like a number they look.
const TEXTS: [&str; 8] = [
    "units",
    "long_name",
    "standard_name",
    "comment",
    "title",
    "history",
    "source",
    "flag_meanings",
];

/// `[VAR]:NAME` as its two parts. No VAR means the root.
fn split(target: &str) -> (&str, &str) {
    target.split_once(':').unwrap_or(("", target))
}

/// Whether `wanted` stands for the variable or the group at `path`. No wildcard reaches the root.
fn is_owner(wanted: &str, path: &str) -> bool {
    if path == "/" { matches!(wanted, "" | "/") } else { selects(wanted, path) }
}

/// Visits the attributes of what `wanted` stands for: its path, and its type if it is a variable.
fn visit(
    dataset: &mut DataTree,
    wanted: &str,
    mut visit: impl FnMut(&str, Option<&DataType>, &mut Attributes) -> Result<bool>,
) -> Result<bool> {
    let mut matched = false;
    for group in &mut dataset.groups {
        if is_owner(wanted, &group.path) {
            matched |= visit(&group.path, None, &mut group.attributes)?;
        }
        let prefix = group.path_of("");
        for array in &mut group.arrays {
            let path = format!("{prefix}{}", array.name);
            if is_owner(wanted, &path) {
                matched |= visit(&path, Some(&array.dtype), &mut array.attributes)?;
            }
        }
    }
    Ok(matched)
}

/// Says whether any attribute matched.
pub(super) fn drop(dataset: &mut DataTree, target: &str) -> bool {
    let (wanted, pattern) = split(target);
    let remove = |_: &str, _: Option<&DataType>, attributes: &mut Attributes| {
        let before = attributes.clone();
        before
            .iter()
            .filter(|it| fits(pattern, &it.name))
            .for_each(|it| attributes.remove(&it.name));
        Ok(attributes.len() < before.len())
    };
    visit(dataset, wanted, remove).unwrap_or(false)
}

/// Sets one attribute.
pub(super) struct Setter<'a> {
    edit: &'a Pair,
    /// The type that some input gives it, for the inputs that lack it.
    usual: Option<DataType>,
}

impl<'a> Setter<'a> {
    pub(super) fn new(edit: &'a Pair, inputs: &mut [Input]) -> Result<Self> {
        let ((wanted, name), mut usual) = (split(&edit.0), None);
        if name.is_empty() {
            let cause =
                message![Setting::pair("set_attr", &edit.0, &edit.1), " names no attribute"];
            return Err(Error::invalid(cause));
        }
        for input in inputs {
            visit(&mut input.dataset, wanted, |_, _, attributes| {
                usual = usual.take().or_else(|| Some(attributes.get(name)?.dtype.clone()));
                Ok(true)
            })?;
        }
        Ok(Self { edit, usual })
    }

    /// Says whether any variable or group matched.
    pub(super) fn apply(&self, dataset: &mut DataTree) -> Result<bool> {
        let (wanted, name) = split(&self.edit.0);
        visit(dataset, wanted, |path, dtype, attributes| {
            let replaced = attributes.get(name).map(|values| &values.dtype);
            let own = dtype.filter(|_| OF_OWN_TYPE.contains(&name));
            let values =
                self.value(name, replaced.or(own).or(self.usual.as_ref())).in_object(path)?;
            attributes.set(name, values);
            Ok(true)
        })
    }

    /// The value as `dtype`, or else as what it looks like. Quotes make text of a number.
    fn value(&self, name: &str, dtype: Option<&DataType>) -> Result<Values> {
        let Pair(target, given) = self.edit;
        let quoted = given.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let text = quoted.unwrap_or(given);
        let number = match dtype {
            Some(dtype) => dtype.number(),
            None if matches!(name, "scale_factor" | "add_offset") => Some(Number::F64),
            None => looks_like(text).filter(|_| quoted.is_none() && !TEXTS.contains(&name)),
        };
        let Some(number) = number.map(|it| it.with_order(ByteOrder::Little)) else {
            return Ok(Values::text(text));
        };
        numbers(text, number).ok_or_else(|| {
            let cause = message![
                Setting::pair("set_attr", target, given),
                format!(" is no value of type {number}")
            ];
            let drop = Setting::text("drop_attr", target);
            Error::invalid(cause).with_remedy(message!["to change its type, add ", drop])
        })
    }
}

/// The type of `text`, if it is numbers that print back as they are written, unlike `007` or `1.10`.
fn looks_like(text: &str) -> Option<Number> {
    let is_integer = |word: &str| word.parse::<i64>().is_ok_and(|it| it.to_string() == word);
    let is_float = |word: &str| word.parse::<f64>().is_ok_and(|it| format!("{it:?}") == word);
    let mut words = text.split(',').map(str::trim);
    match words.clone().all(is_integer) {
        true => Some(Number::I64),
        false => words.all(|word| is_integer(word) || is_float(word)).then_some(Number::F64),
    }
}

fn numbers(text: &str, number: Number) -> Option<Values> {
    let parse = |word: &str| match word.parse().ok().filter(|_| !number.is_float()) {
        Some(integer) => Some(Scalar::Int(integer)),
        None => {
            let float: f64 = word.parse().ok()?;
            let rounded = number.round(float);
            (rounded.is_finite() == float.is_finite()).then_some(Scalar::Float(rounded))
        }
    };
    let words = text.split([',', ' ']).filter(|word| !word.is_empty());
    let values = Values::numbers(number, words.map(parse).collect::<Option<Vec<_>>>()?).ok()?;
    match values.len() {
        0 => None,
        1 => Some(values.reshaped(Vec::new())),
        _ => Some(values),
    }
}
