//! The attributes that say what a variable's values mean, which inputs must agree on.

use hdfref_model::{Array, Attributes, DataType, Values};

use super::tolerance::Tolerance;
use crate::context::Context;
use crate::report::{Cause, shown};
use crate::table::{Variable, is_grid_mapping};

/// Attributes that are taken from one input once all are known to mean the same by them.
const MEANING: [&str; 6] =
    ["units", "calendar", "positive", "flag_meanings", "flag_values", "flag_masks"];
/// The attributes of a grid mapping that do not define the projection.
const REMARKS: [&str; 6] =
    ["long_name", "comment", "history", "description", "coordinates", "GeoTransform"];
/// The attributes that define a calendar of one's own.
const OWN_CALENDAR: [&str; 3] = ["month_lengths", "leap_year", "leap_month"];

pub(crate) const ASSUME_SAME: &str =
    "--assume-same {} takes the first input's word for all, and --drop {} leaves it out";

/// Reports where the inputs mean different things by `variable`, and says whether none do.
pub(crate) fn check(cx: &Context<'_>, variable: &Variable) -> bool {
    let Some(first) = variable.parts.first().map(|part| &part.array) else { return true };
    let mut agreed = true;
    let mut hold =
        |cause, agree: &dyn Fn(&Array, &Array) -> bool, show: &dyn Fn(&Array) -> String| {
            if let Some(detail) = cx.disagreement(&variable.parts, agree, show) {
                cx.report.add(cause, &variable.path, detail, ASSUME_SAME);
                agreed = false;
            }
        };
    let same_members = |a: &Array, b: &Array| a.dtype == b.dtype || members(a) == members(b);
    hold(Cause::Flags, &same_members, &|array| match members(array) {
        members if members.is_empty() => array.dtype.to_string(),
        members => {
            shown(Some(&Values::strings(members.iter().map(|(v, name)| format!("{name}={v}")))))
        }
    });
    if variable.attribute_sets().nth(1).is_none() {
        return agreed;
    }

    let mut hold_attribute =
        |cause, name: &str, agree: &dyn Fn(&Attributes, &Attributes) -> bool| {
            let agree = |a: &Array, b: &Array| {
                same(a.attributes.get(name), b.attributes.get(name))
                    || agree(&a.attributes, &b.attributes)
            };
            hold(cause, &agree, &|array| format!("{name} {}", shown(array.attributes.get(name))));
        };
    hold_attribute(Cause::Units, "units", &|a, b| {
        hdfref_cf::same_units(&text(a, "units"), &text(b, "units"))
    });
    hold_attribute(Cause::Units, "positive", &|a, b| {
        a.text("positive").zip(b.text("positive")).is_none_or(|(a, b)| a.eq_ignore_ascii_case(b))
    });
    for name in ["scale_factor", "add_offset"] {
        // Single numbers are mended by unpacking. Anything else has no agreed meaning.
        let plain = |set: &Attributes| set.get(name).is_none() || set.scalar(name).is_some();
        hold_attribute(Cause::Units, name, &|a, b| plain(a) && plain(b));
    }
    for name in OWN_CALENDAR {
        hold_attribute(Cause::Calendar, name, &|_, _| false);
    }
    for name in ["flag_meanings", "flag_values", "flag_masks"] {
        hold_attribute(Cause::Flags, name, &|a, b| flags(a).is_some_and(|a| Some(a) == flags(b)));
    }
    if is_grid_mapping(&first.attributes) {
        let names = variable.attribute_sets().flat_map(|set| set.iter().map(|a| a.name.as_str()));
        let names: std::collections::BTreeSet<&str> = names.collect();
        for name in names.into_iter().filter(|name| defines_projection(name)) {
            let tolerance = Tolerance::new(cx.options.tolerance, true, 1.0);
            hold_attribute(Cause::Grid, name, &|a, b| {
                a.get(name).zip(b.get(name)).is_none_or(|(a, b)| tolerance.allows_all(a, b))
            });
        }
    }
    agreed
}

/// Whether [`check`] answers for the attribute `name`, so that any input's value of it will do.
pub(crate) fn settles(name: &str, of_grid_mapping: bool) -> bool {
    MEANING.contains(&name)
        || OWN_CALENDAR.contains(&name)
        || (of_grid_mapping && defines_projection(name))
}

fn defines_projection(name: &str) -> bool {
    !REMARKS.contains(&name) && !name.starts_with('_')
}

pub(crate) fn same(a: Option<&Values>, b: Option<&Values>) -> bool {
    a.zip(b).map_or(a == b, |(a, b)| a.same_as(b))
}

fn text(attributes: &Attributes, name: &str) -> String {
    let number = || attributes.get(name).filter(|v| !v.is_empty()).map(|v| shown(Some(v)));
    attributes.text(name).map(String::from).or_else(number).unwrap_or_default()
}

fn members(array: &Array) -> Vec<(i128, &str)> {
    let DataType::Enum { members, .. } = &array.dtype else { return Vec::new() };
    let mut members: Vec<_> = members.iter().map(|(name, value)| (*value, name.as_str())).collect();
    members.sort_unstable();
    members
}

/// A meaning, with the bits of its value and of its mask.
type Flag<'a> = (&'a str, [Option<u64>; 2]);

/// The flags, in an order that does not depend on the file's.
fn flags(attributes: &Attributes) -> Option<Vec<Flag<'_>>> {
    let meanings: Vec<&str> = attributes.text("flag_meanings")?.split_whitespace().collect();
    let [values, masks] = ["flag_values", "flag_masks"].map(|name| {
        let codes: Vec<u64> =
            attributes.get(name)?.scalars().map(|c| c.as_f64().to_bits()).collect();
        Some(codes)
    });
    let complete =
        [&values, &masks].into_iter().flatten().all(|codes| codes.len() == meanings.len());
    if !complete || values.as_ref().or(masks.as_ref()).is_none() {
        return None;
    }
    let codes = |index: usize| [&values, &masks].map(|codes| Some(codes.as_ref()?[index]));
    let mut flags: Vec<_> =
        meanings.iter().enumerate().map(|(i, word)| (*word, codes(i))).collect();
    flags.sort_unstable();
    Some(flags)
}
