//! The attributes that say what a variable's values mean, which inputs must agree on.

use std::collections::BTreeSet;

use hdfref_cf::links::is_grid_mapping;
use hdfref_cf::{CODING, same_cell_methods, same_units};
use hdfref_core::Setting;
use hdfref_model::{Array, Attributes, DataType, Values};

use super::tolerance::Tolerance;
use crate::blame::{vote, vote_on_arrays};
use crate::context::Context;
use crate::ids::InputId;
use crate::report::{Cause, Finding, WayOut, assume_or_drop, way_out};
use crate::table::Variable;
use crate::words::shown;

/// Attributes that are taken from one input once all are known to mean the same by them.
#[rustfmt::skip]
const MEANING: [&str; 8] = [
    "units", "calendar", "positive", "standard_name", "cell_methods", "flag_meanings",
    "flag_values", "flag_masks",
];
/// The attributes of a grid mapping that do not define the projection.
const REMARKS: [&str; 6] =
    ["long_name", "comment", "history", "description", "coordinates", "GeoTransform"];
/// The attributes that define a calendar of one's own.
const OWN_CALENDAR: [&str; 3] = ["month_lengths", "leap_year", "leap_month"];

/// Reports where the inputs mean different things by `variable`, and says whether none do.
///
/// The parts of odd inputs are then removed, or all of them if there is no clear majority.
pub(crate) fn check(cx: &Context<'_>, variable: &mut Variable) -> bool {
    if cx.assumes_same(variable) {
        return true;
    }
    let mut checks = Checks { cx, variable, blamed: Vec::new() };
    checks.enum_members();
    if variable.attribute_sets().nth(1).is_some() {
        checks.attributes();
    }
    let blamed = checks.blamed;
    for odd in &blamed {
        variable.parts.retain(|part| !odd.is_empty() && odd.binary_search(&part.input).is_err());
    }
    blamed.is_empty()
}

struct Checks<'a> {
    cx: &'a Context<'a>,
    variable: &'a Variable,
    /// The odd inputs of each conflict.
    blamed: Vec<Vec<InputId>>,
}

impl Checks<'_> {
    fn report(&mut self, cause: Cause, finding: Finding, way_out: WayOut) {
        self.blamed.push(finding.odd_inputs());
        self.cx.report.add(cause, &self.variable.path, finding, way_out);
    }

    fn enum_members(&mut self) {
        let agree = |a: &Array, b: &Array| a.dtype == b.dtype || members(a) == members(b);
        let show = |array: &Array| match members(array) {
            members if members.is_empty() => array.dtype.to_string(),
            members => {
                shown(Some(&Values::strings(members.iter().map(|(v, name)| format!("{name}={v}")))))
            }
        };
        if let Some((_, finding)) = vote_on_arrays(self.cx, &self.variable.parts, agree, show) {
            self.report(Cause::Flags, finding, assume_or_drop());
        }
    }

    fn attributes(&mut self) {
        self.of_all(Cause::Units, "units", |a, b| same_units(&text(a, "units"), &text(b, "units")));
        self.where_stated(Cause::Units, "positive", str::eq_ignore_ascii_case);
        self.where_stated(Cause::Quantity, "standard_name", |a, b| {
            a.split_whitespace().eq(b.split_whitespace())
        });
        self.where_stated(Cause::Quantity, "cell_methods", same_cell_methods);
        self.coding();
        for name in OWN_CALENDAR {
            self.of_all(Cause::Calendar, name, |_, _| false);
        }
        for name in ["flag_meanings", "flag_values", "flag_masks"] {
            self.of_all(Cause::Flags, name, |a, b| flags(a).is_some_and(|a| Some(a) == flags(b)));
        }
        if self.variable.attribute_sets().any(is_grid_mapping) {
            self.projection();
        }
    }

    /// Unifying mends the masks and packing of numbers and texts. Other types must agree on them.
    fn coding(&mut self) {
        let is_mended = |array: &Array| array.dtype.number().is_some() || array.dtype.is_text();
        if !self.variable.first().is_none_or(is_mended) {
            return CODING.into_iter().for_each(|it| self.of_all(Cause::Flags, it, |_, _| false));
        }
        for name in ["scale_factor", "add_offset"] {
            // Anything but a single number has no agreed meaning.
            let plain = |set: &Attributes| set.get(name).is_none() || set.scalar(name).is_some();
            self.of_all(Cause::Units, name, |a, b| plain(a) && plain(b));
        }
    }

    fn projection(&mut self) {
        let sets = self.variable.attribute_sets();
        let names: BTreeSet<&str> = sets.flat_map(|set| set.iter().map(|a| &*a.name)).collect();
        let tolerance = Tolerance::new(self.cx.options.tolerance, true, 1.0);
        for name in names.into_iter().filter(|name| defines_projection(name)) {
            self.hold(Cause::Grid, name, &|set| set.get(name).is_some(), &|a, b| {
                a.get(name).zip(b.get(name)).is_some_and(|(a, b)| tolerance.allows_all(a, b))
            });
        }
    }

    /// Holds all inputs to the attribute `name`, even those that lack it.
    fn of_all(
        &mut self,
        cause: Cause,
        name: &str,
        agree: impl Fn(&Attributes, &Attributes) -> bool,
    ) {
        self.hold(cause, name, &|_| true, &agree);
    }

    /// Holds those inputs to the text `name` that have any.
    fn where_stated(&mut self, cause: Cause, name: &str, agree: impl Fn(&str, &str) -> bool) {
        let states = |set: &Attributes| set.text(name).is_some_and(|it| !it.trim().is_empty());
        self.hold(cause, name, &states, &|a, b| agree(&text(a, name), &text(b, name)));
    }

    fn hold(
        &mut self,
        cause: Cause,
        name: &str,
        has_a_say: &dyn Fn(&Attributes) -> bool,
        agree: &dyn Fn(&Attributes, &Attributes) -> bool,
    ) {
        let votes = self.variable.parts.iter().map(|part| (part.input, &part.array.attributes));
        let agree = |a: &Attributes, b: &Attributes| same(a.get(name), b.get(name)) || agree(a, b);
        let show = |set: &Attributes| format!("{name} {}", shown(set.get(name)));
        if let Some((usual, finding)) =
            vote(self.cx, votes.filter(|it| has_a_say(it.1)), agree, show)
        {
            let way_out = correct(&self.variable.path, name, usual);
            self.report(cause, finding, way_out);
        }
    }
}

/// The way out where the attribute `name` of some inputs is not that of the `usual` ones.
pub(crate) fn correct(path: &str, name: &str, usual: &Attributes) -> WayOut {
    let target = format!("{path}:{name}");
    let can_be_set = |values: &&Values| values.dtype.is_text() || values.dtype.number().is_some();
    let edit = match usual.get(name).filter(can_be_set) {
        None => Setting::text("drop_attr", &target),
        Some(values) => {
            let numbers = || Vec::from_iter(values.scalars().map(|it| it.to_string())).join(",");
            let value = values.as_text().map_or_else(numbers, String::from);
            Setting::pair("set_attr", &target, if value.len() > 80 { "VALUE" } else { &value })
        }
    };
    way_out!["if only the attribute is wrong, ", edit, " corrects it; else ", assume_or_drop()]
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
    let codes = |index: usize| [&values, &masks].map(|codes| codes.as_ref()?.get(index).copied());
    let mut flags: Vec<_> =
        meanings.iter().enumerate().map(|(i, word)| (*word, codes(i))).collect();
    flags.sort_unstable();
    Some(flags)
}
