//! Finds the inputs that are at odds with the rest. An earlier combination counts as its files.

use hdfref_model::Array;

use crate::context::Context;
use crate::ids::InputId;
use crate::report::Finding;
use crate::table::Part;
use crate::words::and_more;

/// Odd values that one finding shows.
const MOST_VALUES: usize = 3;

impl Finding {
    pub(crate) fn odd_inputs(&self) -> Vec<InputId> {
        self.odd.iter().map(|(input, _)| *input).collect()
    }
}

pub(crate) fn weight(cx: &Context<'_>, inputs: impl IntoIterator<Item = InputId>) -> usize {
    inputs.into_iter().map(|input| cx.inputs[input].weight()).fold(0, usize::saturating_add)
}

/// Whether `usual` files are a clear majority beside `odd` ones: three in five of them all.
pub(crate) fn is_clear(usual: usize, odd: usize) -> bool {
    usual.saturating_mul(2) >= odd.saturating_mul(3)
}

/// A finding that blames each of `odd` for `how`, if the rest of `all` are a clear majority.
pub(crate) fn blame(
    cx: &Context<'_>,
    detail: String,
    (odd, how): (&[InputId], &str),
    all: impl IntoIterator<Item = InputId>,
) -> Finding {
    let against = weight(cx, odd.iter().copied());
    let blamed = if is_clear(weight(cx, all).saturating_sub(against), against) { odd } else { &[] };
    Finding { detail, odd: blamed.iter().map(|input| (*input, how.into())).collect() }
}

/// A finding that blames the clear minority: those that hold a variable, or those `lacking` it.
pub(crate) fn blame_either(
    cx: &Context<'_>,
    detail: String,
    holders: &[InputId],
    lacking: &[InputId],
) -> Finding {
    let odd = match weight(cx, holders.iter().copied()) < weight(cx, lacking.iter().copied()) {
        true => (holders, "it is in this input, but not in most"),
        false => (lacking, "it is in most inputs, but not in this one"),
    };
    blame(cx, detail, odd, holders.iter().chain(lacking).copied())
}

/// The value that most inputs have, or else the first one's, and how the others differ from it.
pub(crate) fn vote<T: Copy>(
    cx: &Context<'_>,
    votes: impl Iterator<Item = (InputId, T)> + Clone,
    agree: impl Fn(T, T) -> bool,
    show: impl Fn(T) -> String,
) -> Option<(T, Finding)> {
    let (_, first) = votes.clone().next()?;
    if votes.clone().skip(1).all(|(_, other)| agree(first, other)) {
        return None;
    }
    // Boyer and Moore's vote leaves the value of a majority, if there is one.
    let (mut leader, mut lead) = (first, 0usize);
    for (input, value) in votes.clone() {
        let weight = cx.inputs[input].weight();
        match agree(leader, value) {
            true => lead = lead.saturating_add(weight),
            false if weight > lead => (leader, lead) = (value, weight.abs_diff(lead)),
            false => lead = lead.abs_diff(weight),
        }
    }
    let sides = |usual: T| -> (Vec<_>, Vec<_>) { votes.clone().partition(|it| agree(usual, it.1)) };
    let weigh = |side: &[(InputId, T)]| weight(cx, side.iter().map(|(input, _)| *input));
    let (usual, (most, odd)) = match sides(leader) {
        (most, odd) if !odd.is_empty() && weigh(&most) > weigh(&odd) => (leader, (most, odd)),
        _ => (first, sides(first)),
    };

    let (example, _) = most.first().or(odd.first())?;
    let said = show(usual);
    let mut detail =
        format!("{said} in {}{}, but ", cx.name(*example), and_more(most.len(), 1, "input"));
    let shown: Vec<(InputId, String)> = odd.iter().map(|(input, it)| (*input, show(*it))).collect();
    detail.push_str(&by_value(cx, &shown));
    let blamed = shown.into_iter().filter(|_| is_clear(weigh(&most), weigh(&odd)));
    let odd = blamed.map(|(input, own)| (input, format!("{own}, but {said} in most inputs")));
    Some((usual, Finding { detail, odd: odd.collect() }))
}

/// The same, on the arrays of `parts`.
pub(crate) fn vote_on_arrays<'a>(
    cx: &Context<'_>,
    parts: &'a [Part],
    agree: impl Fn(&Array, &Array) -> bool,
    show: impl Fn(&Array) -> String,
) -> Option<(&'a Array, Finding)> {
    vote(cx, parts.iter().map(|part| (part.input, &part.array)), agree, show)
}

/// Such as `401 in a.nc, b.nc, and 402 in c.nc`.
fn by_value(cx: &Context<'_>, shown: &[(InputId, String)]) -> String {
    let (mut values, mut rest): (Vec<(&str, Vec<InputId>)>, usize) = (Vec::new(), 0);
    for (input, value) in shown {
        let has_room = values.len() < MOST_VALUES;
        match values.iter_mut().find(|(known, _)| known == value) {
            Some((_, inputs)) => inputs.push(*input),
            None if has_room => values.push((value, vec![*input])),
            None => rest = rest.saturating_add(1),
        }
    }
    let each = values.iter().map(|(value, inputs)| format!("{value} in {}", cx.names(inputs)));
    format!("{}{}", Vec::from_iter(each).join(", and "), and_more(rest, 0, "input"))
}
