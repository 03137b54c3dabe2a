//! Keeps the attributes that inputs agree on. Others are lost, or listed along a new dimension.

use std::collections::HashSet;

use hdfref_model::{Attribute, Attributes, Number, Scalar, Values, json};

use crate::layout::{Axes, Axis};
use crate::values::coding::NAN;

/// Attributes that tie variables together, and so hold even where some inputs omit them.
const LINKS: [&str; 4] = ["bounds", "climatology", "grid_mapping", "_Encoding"];
/// Entries in one list of an attribute's values.
const MOST_ENTRIES: u64 = 1 << 20;

pub(super) struct Merged {
    pub(super) attributes: Attributes,
    /// The names of those that the result lacks.
    pub(super) lost: Vec<String>,
}

/// New dimensions along which values are listed, under a name that ends in `suffix`.
struct Listing<'a> {
    axes: Vec<&'a Axis>,
    suffix: String,
}

/// Merges the attributes of `owners`, each with its input. Any one's value will do if `settled`.
pub(super) fn merge(
    axes: &Axes,
    owners: &[(usize, &Attributes)],
    settled: &dyn Fn(&str) -> bool,
) -> Merged {
    let listings = listings(axes);
    let unlisted = |name| base_name(&listings, name);
    let first = owners.first().map(|(_, first)| Attributes::clone(first)).unwrap_or_default();
    if owners.iter().all(|(_, own)| **own == first)
        && first.iter().all(|a| unlisted(&a.name) == a.name)
    {
        return Merged { attributes: first, lost: Vec::new() };
    }
    let (mut kept, mut lost, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let all = owners.iter().flat_map(|(_, own)| own.iter().enumerate());
    // Most inputs hold the same names in the same order, which spares hashing them.
    let novel =
        all.filter(|(at, own)| first[..].get(*at).is_none_or(|known| known.name != own.name));
    let names = first
        .iter()
        .enumerate()
        .chain(novel)
        .map(|(at, own)| (at, base_name(&listings, &own.name)));
    for (at, name) in names.filter(|(_, name)| seen.insert(*name)) {
        let each = || owners.iter().map(|(_, own)| lookup(own, at, name));
        let agreed = |one: &&Values| {
            each().all(|other| other.map_or(LINKS.contains(&name), |o| o.same_as(one)))
        };
        let attribute = |values| Attribute { name: name.into(), values };
        if let Some(values) = each().flatten().next().filter(|one| settled(name) || agreed(one)) {
            kept.push(attribute(values.clone()));
        } else if name == "coordinates" {
            kept.push(attribute(all_words(each().flatten())));
        } else {
            let mut worth_listing = listings.iter().filter(|_| name != "history");
            match worth_listing.find_map(|listing| listing.list(&listings, owners, name)) {
                Some(list) => kept.push(list),
                None => lost.push(name.into()),
            }
        }
    }
    Merged { attributes: kept.into_iter().collect(), lost }
}

fn lookup<'a>(attributes: &'a Attributes, likely: usize, name: &str) -> Option<&'a Values> {
    let guess = attributes[..].get(likely).filter(|attribute| attribute.name == name);
    guess.map(|attribute| &attribute.values).or_else(|| attributes.get(name))
}

fn all_words<'a>(texts: impl Iterator<Item = &'a Values>) -> Values {
    let mut seen = HashSet::new();
    let words = texts.filter_map(Values::as_text).flat_map(str::split_whitespace);
    Values::text(&words.filter(|word| seen.insert(*word)).collect::<Vec<_>>().join(" "))
}

/// Each new dimension alone, and then all of them together.
fn listings(axes: &Axes) -> Vec<Listing<'_>> {
    let new: Vec<&Axis> = axes.all.iter().filter(|axis| axis.is_new).collect();
    let alone = new.iter().map(|axis| vec![*axis]);
    let listing = |axes: Vec<_>| {
        let names: Vec<&str> = axes.iter().map(|axis: &&Axis| axis.name.as_str()).collect();
        (format!("_by_{}", names.join("_")), axes)
    };
    let all = alone.chain((new.len() > 1).then(|| new.clone())).map(listing);
    all.map(|(suffix, axes)| Listing { axes, suffix }).collect()
}

fn base_name<'a>(listings: &[Listing<'_>], name: &'a str) -> &'a str {
    listings.iter().find_map(|listing| name.strip_suffix(&listing.suffix)).unwrap_or(name)
}

impl Listing<'_> {
    /// The value of `name` at each step, if the inputs that share a step agree on it.
    fn list(&self, all: &[Self], owners: &[(usize, &Attributes)], name: &str) -> Option<Attribute> {
        let shape: Vec<u64> = self.axes.iter().map(|axis| axis.layout.length()).collect();
        let count =
            hdfref_model::grid::element_count(&shape).ok().filter(|n| *n <= MOST_ENTRIES)?;
        let mut entries: Vec<Option<Option<Values>>> = (0..count).map(|_| None).collect();
        let names: Vec<String> =
            all.iter().map(|listing| format!("{name}{}", listing.suffix)).collect();
        for (input, own) in owners {
            let earlier =
                all.iter().zip(&names).find_map(|(listing, name)| Some((listing, own.get(name)?)));
            for (entry, steps) in self.steps(*input) {
                let value = match earlier {
                    Some((listing, list)) => listing.entry(list, *input, &self.axes, &steps)?,
                    None => own.get(name).cloned(),
                };
                let known = entries
                    .get_mut(usize::try_from(entry).ok()?)?
                    .get_or_insert_with(|| value.clone());
                crate::values::meaning::same(known.as_ref(), value.as_ref()).then_some(())?;
            }
        }
        let entries: Vec<Option<Values>> = entries.into_iter().map(Option::flatten).collect();
        Some(Attribute { name: format!("{name}{}", self.suffix), values: stacked(&entries)? })
    }

    /// Each entry that `input` fills, with its own step along each axis there.
    fn steps(&self, input: usize) -> Vec<(u64, Vec<u64>)> {
        self.axes.iter().fold(vec![(0, Vec::new())], |outer, Axis { layout, .. }| {
            let steps = || {
                layout.runs[input]
                    .iter()
                    .flat_map(|run| (run.from..).zip(run.to..run.to + run.count))
            };
            let extend = |(entry, own): (u64, Vec<u64>)| {
                steps().map(move |(from, to)| {
                    (entry * layout.length() + to, [&own[..], &[from]].concat())
                })
            };
            outer.into_iter().flat_map(extend).collect()
        })
    }

    /// What an earlier `list` of `input` holds at its `steps` along `axes`, which may be nothing.
    fn entry(
        &self,
        list: &Values,
        input: usize,
        axes: &[&Axis],
        steps: &[u64],
    ) -> Option<Option<Values>> {
        let (mut entry, mut count) = (0u64, 1u64);
        for axis in &self.axes {
            let step = steps[axes.iter().position(|other| std::ptr::eq(*other, *axis))?];
            let length = axis.lengths[input]?;
            (entry, count) = (entry * length + step, count.checked_mul(length)?);
        }
        let total = list.len() as u64;
        let width =
            total.checked_div(count).filter(|width| *width > 0 && width * count == total)?;
        let flat = |bytes: &[u8]| Values {
            dtype: list.dtype.clone(),
            shape: vec![width],
            bytes: bytes.into(),
            heap: Vec::new(),
        };
        let size = usize::try_from(width).ok()? * list.dtype.size();
        let mut value = flat(list.bytes.chunks(size).nth(usize::try_from(entry).ok()?)?);
        if list.dtype.uses_heap() {
            let texts =
                list.elements().skip(usize::try_from(entry * width).ok()?).take(value.len());
            value = Values::strings(texts.filter_map(|element| element.text()));
        }
        let blank = value.as_text() == Some("")
            || (value.dtype.number().is_some() && value.scalars().all(Scalar::is_nan));
        Some((!blank).then_some(value))
    }
}

/// Numbers in rows, with NaN for an absent entry; or else texts, where an absent one is empty.
fn stacked(entries: &[Option<Values>]) -> Option<Values> {
    let first = entries.iter().flatten().next()?;
    let is_row = |values: &Values| values.dtype.number().is_some() && values.len() == first.len();
    if first.is_empty() || !entries.iter().flatten().all(is_row) {
        let text =
            |values: &Values| values.as_text().map_or_else(|| json::to_text(values), String::from);
        return Some(Values::strings(
            entries.iter().map(|entry| entry.as_ref().map(text).unwrap_or_default()),
        ));
    }
    let row = |entry: &Option<Values>| {
        entry.as_ref().map_or(vec![NAN; first.len()], |v| v.scalars().collect())
    };
    let numbers: Vec<Scalar> = entries.iter().flat_map(row).collect();
    let types = [first.dtype.number()?, Number::I64, Number::F64];
    let values = types
        .into_iter()
        .find_map(|number| Values::numbers(number, numbers.iter().copied()).ok())?;
    let rows = [entries.len(), first.len()].map(|length| length as u64);
    Some(if first.len() > 1 { values.reshaped(rows.into()) } else { values })
}

/// The names of the lists among `attributes`.
pub(super) fn listed<'a>(axes: &Axes, attributes: &'a Attributes) -> Vec<&'a str> {
    let listings = listings(axes);
    let names = attributes.iter().map(|attribute| attribute.name.as_str());
    names.filter(|name| base_name(&listings, name) != *name).collect()
}
