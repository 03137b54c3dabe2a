//! Lists, counts and values as messages give them.

use hdfref_model::{Values, json};

/// Names in one list, and repeats of one option.
pub(crate) const MOST_NAMES: usize = 24;
/// Characters shown of one value.
const MOST_CHARACTERS: usize = 80;

/// The first of `names`, and how many more there are.
pub(crate) fn list(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<&str> = names.iter().take(MOST_NAMES).map(AsRef::as_ref).collect();
    match names.len().saturating_sub(MOST_NAMES) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `count` with its noun, such as `1 input` or `2 inputs`.
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What follows the `shown` examples out of `count`.
pub(crate) fn and_more(count: usize, shown: usize, noun: &str) -> String {
    match count.saturating_sub(shown) {
        0 => String::new(),
        more => format!(" (and {})", counted(more, &format!("more {noun}"))),
    }
}

/// An attribute's value, cut short if it is long.
pub(crate) fn shown(values: Option<&Values>) -> String {
    let Some(values) = values else { return "none".into() };
    let text = match values.len() {
        1 => json::to_text(&values.clone().reshaped(Vec::new())),
        _ => json::to_text(values),
    };
    match text.chars().nth(MOST_CHARACTERS) {
        Some(_) => text.chars().take(MOST_CHARACTERS).chain("...".chars()).collect(),
        None => text,
    }
}
