//! A listing as a tree, for people.

use std::io::{self, Write};

use hdfref::{Dataset, Entry, EntryKind, File, Layout, Values, format_size};

use super::facts::{Facts, layout_name};
use crate::commands::stdout;
use crate::terminal::printable;

/// The characters of a value that the tree shows, and the elements that it looks at.
const SHOWN: usize = 120;
const SHOWN_SOURCES: usize = 5;

pub(super) fn write(file: &File<'_>, all: &[Facts<'_>], with_attributes: bool) -> io::Result<()> {
    let levels = |facts: &Facts<'_>| {
        facts.entry.path_as_bytes().split(|byte| *byte == b'/').filter(|it| !it.is_empty()).count()
    };
    let top = all.first().map_or(0, levels);
    let depths: Vec<usize> = all.iter().map(|facts| levels(facts).saturating_sub(top)).collect();
    let has_sibling = later_siblings(&depths);

    let mut out = stdout();
    let mut trunks: Vec<&str> = Vec::new();
    for (index, facts) in all.iter().enumerate() {
        let (branch, trunk) =
            if has_sibling[index] { ("├── ", "│   ") } else { ("└── ", "    ") };
        trunks.truncate(depths[index].saturating_sub(1));
        let path = facts.entry.path();
        match (depths[index], top) {
            (0, 0) => writeln!(out, "{}", printable(file.location()))?,
            (0, _) => writeln!(out, "{}", printable(&describe(&path, facts)))?,
            _ => {
                let line = describe(path.rsplit('/').next().unwrap_or_default(), facts);
                writeln!(out, "{}{branch}{}", trunks.concat(), printable(&line))?;
                trunks.push(trunk);
            }
        }
        let has_members = depths.get(index + 1).is_some_and(|next| *next > depths[index]);
        let margin = trunks.concat() + if has_members { "│ " } else { "  " };
        details(facts, with_attributes)
            .iter()
            .try_for_each(|it| writeln!(out, "{margin}{}", printable(it)))?;
    }
    out.flush()
}

/// The lines below an entry: a virtual dataset's sources, and the attributes.
fn details(Facts { entry, sources, .. }: &Facts<'_>, with_attributes: bool) -> Vec<String> {
    let shown = sources.iter().take(SHOWN_SOURCES);
    let mut lines =
        Vec::from_iter(shown.map(|source| format!("<- {}:{}", source.file, source.path)));
    lines.extend(
        (sources.len() > SHOWN_SOURCES)
            .then(|| format!("<- and {} more", sources.len() - SHOWN_SOURCES)),
    );
    for attribute in entry.attributes() {
        if with_attributes && !attribute.is_bookkeeping(entry.attributes()) {
            let value = attribute.values().map_or("(unreadable)".into(), abridged);
            lines.push(format!("{} = {value}", attribute.name()));
        }
    }
    lines
}

/// For each of the `depths` of a walk, whether a later entry has the same parent.
fn later_siblings(depths: &[usize]) -> Vec<bool> {
    let mut seen: Vec<bool> = Vec::new();
    let visit = |depth: &usize| {
        seen.resize(depth + 1, false);
        std::mem::replace(&mut seen[*depth], true)
    };
    let mut found: Vec<bool> = depths.iter().rev().map(visit).collect();
    found.reverse();
    found
}

fn describe(name: &str, facts @ Facts { entry, .. }: &Facts<'_>) -> String {
    let dtype = entry
        .datatype()
        .and_then(Result::ok)
        .map_or("(unreadable type)".into(), |it| it.to_string());
    let dangling = if facts.is_dangling { "  (dangling)" } else { "" };
    match (entry.kind(), &facts.dataset, entry.target_file(), entry.target_path()) {
        (_, Some(dataset), ..) => {
            format!("{name}  {dtype} {}  {}", axes(entry, dataset), storage(dataset, facts))
        }
        (EntryKind::Group, ..) => format!("{name}/"),
        (EntryKind::Datatype, ..) => format!("{name}  type {dtype}"),
        (_, _, Some(file), Some(target)) => format!("{name} -> {file}:{target}{dangling}"),
        (_, _, None, Some(target)) => format!("{name} -> {target}{dangling}"),
        (EntryKind::Link, ..) => format!("{name} -> (user-defined link)"),
        _ => format!("{name}  (unreadable)"),
    }
}

fn axes(entry: &Entry<'_>, dataset: &Dataset<'_>) -> String {
    let Some(shape) = dataset.shape() else { return "(no elements)".into() };
    let axis = |(axis, length): (usize, &u64)| {
        let name = entry
            .dimensions()
            .get(axis)
            .cloned()
            .flatten()
            .map(|name| format!("{name}: "))
            .unwrap_or_default();
        format!(
            "{name}{length}{}",
            if dataset.max_shape().get(axis) == Some(&None) { " unlimited" } else { "" }
        )
    };
    format!("({})", Vec::from_iter(shape.iter().enumerate().map(axis)).join(", "))
}

fn storage(dataset: &Dataset<'_>, facts: &Facts<'_>) -> String {
    let lengths = |shape: &[u64]| Vec::from_iter(shape.iter().map(u64::to_string)).join("×");
    let mut words = vec![
        dataset
            .chunk_shape()
            .map_or(layout_name(dataset.layout()), |shape| format!("chunks {}", lengths(shape))),
    ];
    words.extend(dataset.filters().iter().map(ToString::to_string));
    let logical = dataset.unfiltered_size() as f64;
    match facts
        .stored_size
        .filter(|_| !matches!(dataset.layout(), Layout::External | Layout::Virtual))
    {
        Some(0) => words.push("unwritten".into()),
        Some(bytes) if dataset.filters().is_empty() => words.push(format_size(bytes)),
        Some(bytes) => {
            words.push(format!("{}, ratio {:.1}", format_size(bytes), logical / bytes as f64))
        }
        None => {}
    }
    let is_blank = |fill: &&Values| Values::clone(fill).into_raw().0.iter().all(|byte| *byte == 0);
    words.extend(
        facts
            .fill_value
            .iter()
            .filter(|it| !is_blank(it))
            .map(|it| format!("fill {}", abridged(it))),
    );
    words.join(", ")
}

/// The start of `values` as JSON, with a single element bare.
fn abridged(values: &Values) -> String {
    let text = values.head(SHOWN).map(|head| head.to_string()).unwrap_or_default();
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
