//! Keeps the attributes that inputs agree on. Others are listed along dimensions, or else lost.

use std::collections::HashSet;

use hdfref_model::{Attribute, Attributes, Values};

use super::listing::{Listing, Owner};
use crate::axes::{Axes, Axis};
use crate::blame::weight;
use crate::context::Context;
use crate::lists::{BY, STARTS};

/// Attributes that tie variables together, and so hold even where some inputs omit them.
const LINKS: [&str; 4] = ["bounds", "climatology", "grid_mapping", "_Encoding"];

#[derive(Default)]
pub(super) struct Merged {
    pub(super) attributes: Attributes,
    /// The names of those that the result lacks.
    pub(super) lost: Vec<String>,
    /// The names of the lists that stand for others.
    pub(super) lists: Vec<String>,
}

/// The listings to try in turn: each new dimension alone and all of them together, and then the
/// same for `others`.
pub(super) fn listings<'a>(
    cx: &Context<'_>,
    axes: &'a Axes,
    others: &[&'a Axis],
) -> Vec<Listing<'a>> {
    let files = weight(cx, cx.inputs.ids()) as u64;
    let new: Vec<&Axis> = axes.all.iter().filter(|axis| axis.is_new).collect();
    let mut listings = Vec::new();
    for (axes, first_wins) in [(new.as_slice(), false), (others, true)] {
        let alone = axes.iter().filter(|_| axes.len() > 1);
        listings.extend(alone.map(|axis| Listing { axes: vec![axis], first_wins: false, files }));
        listings.extend((!axes.is_empty()).then(|| Listing {
            axes: axes.into(),
            first_wins,
            files,
        }));
    }
    listings
}

/// Whether all `owners` have the same attributes, and no list among them that would have to move.
pub(super) fn are_alike<'a>(mut owners: impl Iterator<Item = &'a Attributes>) -> bool {
    owners.next().is_none_or(|first| {
        owners.all(|own| own == first) && !first.iter().any(|it| it.name.contains(BY))
    })
}

/// Merges the attributes of `owners`. Any one's value of those that are `settled` will do.
///
/// `rank` orders the owners where several cover one step.
pub(super) fn merge<'a, R: Ord>(
    listings: &[Listing<'a>],
    owners: &[Owner<'a>],
    settled: &dyn Fn(&str) -> bool,
    rank: impl Fn(&Owner<'a>) -> R,
) -> Merged {
    let (mut kept, mut merged) = (Vec::new(), Merged::default());
    for (at, name, was_listed) in names(listings, owners) {
        let each = || owners.iter().map(|(_, own)| lookup(own, at, name));
        let agreed = |one: &&Values| {
            each().all(|other| other.map_or(LINKS.contains(&name), |other| other.same_as(one)))
        };
        let attribute = |values| Attribute { name: name.into(), values };
        if let Some(values) = each().flatten().next().filter(|one| settled(name) || agreed(one)) {
            kept.push(attribute(values.clone()));
        } else if name == "coordinates" {
            kept.push(attribute(all_words(each().flatten())));
        } else {
            let earlier = |owner| listings.iter().find_map(|listing| listing.earlier(owner, name));
            let mut ranked: Vec<_> =
                owners.iter().map(|it| (*it, was_listed.then(|| earlier(*it)).flatten())).collect();
            ranked.sort_by_key(|(owner, _)| rank(owner));
            let is_number = |values: &Values| values.dtype.number().is_some();
            let holds_numbers =
                !name.starts_with('_') && (was_listed || each().flatten().any(is_number));
            let mut worth =
                listings.iter().filter(|it| name != "history" && (it.is_new() || holds_numbers));
            match worth.find_map(|listing| listing.list(name, &ranked)) {
                Some(list) => {
                    merged.lists.extend(list.first().map(|list| list.name.clone()));
                    kept.extend(list);
                }
                None => merged.lost.push(name.into()),
            }
        }
    }
    Merged { attributes: kept.into_iter().collect(), ..merged }
}

/// Each attribute once: where it is likely to stand, its name, and whether some owner lists it.
fn names<'a>(listings: &[Listing<'a>], owners: &[Owner<'a>]) -> Vec<(usize, &'a str, bool)> {
    let (mut names, mut seen, mut listed) = (Vec::new(), HashSet::new(), HashSet::new());
    let mut before: &[Attribute] = &[];
    for &owner in owners {
        for (at, Attribute { name, .. }) in owner.1.iter().enumerate() {
            let may_be_list = name.contains(BY) || name.contains(STARTS);
            // Most inputs hold the same names in the same order, which spares hashing them.
            if !may_be_list && before.get(at).is_some_and(|known| known.name == *name) {
                continue;
            }
            let base = listings.iter().find_map(|listing| listing.listed_in(owner, name));
            listed.extend(base);
            let name = base.unwrap_or(name);
            names.extend(seen.insert(name).then_some((at, name)));
        }
        before = owner.1;
    }
    names.into_iter().map(|(at, name)| (at, name, listed.contains(name))).collect()
}

fn lookup<'a>(attributes: &'a Attributes, likely: usize, name: &str) -> Option<&'a Values> {
    let guess = <[Attribute]>::get(attributes, likely).filter(|attribute| attribute.name == name);
    guess.map(|attribute| &attribute.values).or_else(|| attributes.get(name))
}

fn all_words<'a>(texts: impl Iterator<Item = &'a Values>) -> Values {
    let mut seen = HashSet::new();
    let words = texts.filter_map(Values::as_text).flat_map(str::split_whitespace);
    Values::text(&words.filter(|word| seen.insert(*word)).collect::<Vec<_>>().join(" "))
}
