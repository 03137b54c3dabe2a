//! `ls`: a file's objects, as a tree or as JSON.

use std::io::{self, Write};

use hdfref::format_size;
use hdfref::internal::core::join_all;
use hdfref::internal::model::json::write_text;
use hdfref::internal::model::{Span, grid};
use hdfref::{Attribute, Dataset, Entry, EntryKind, Error, File, Layout, Values};
use serde_json::{Value, json};

use super::stdout;
use crate::Outcome;
use crate::terminal::{Terminal, printable};

/// The attributes that hold NetCDF's dimensions, which the tree shows in its own way.
const PLUMBING: [&str; 4] =
    ["DIMENSION_LIST", "REFERENCE_LIST", "_Netcdf4Coordinates", "_Netcdf4Dimid"];
/// The characters of an attribute's value that the tree shows, and the elements that it looks at.
const SHOWN: usize = 120;

pub(super) fn json(file: &File<'_>, terminal: &Terminal) -> Outcome {
    let entries = file.walk()?;
    let mut out = stdout();
    out.write_all(b"{\"objects\": [")?;
    for (index, entry) in entries.iter().enumerate() {
        out.write_all(if index == 0 { b"\n{" } else { b",\n{" })?;
        for (key, value) in fields(entry).as_object().into_iter().flatten() {
            write!(out, "\"{key}\":{value},")?;
        }
        write_attributes(&mut out, entry.attributes())?;
    }
    out.write_all(b"\n]}\n")?;
    out.flush()?;
    report_problems(file, &entries, Vec::new(), terminal)
}

fn fields(entry: &Entry<'_>) -> Value {
    let kind = match entry.kind() {
        EntryKind::Group => "group",
        EntryKind::Dataset => "dataset",
        EntryKind::Datatype => "datatype",
        EntryKind::Link => "link",
        _ => "unreadable",
    };
    let mut fields = json!({"path": entry.path(), "kind": kind});
    if let Some(dataset) = entry.dataset() {
        fields["shape"] = json!(dataset.shape());
        fields["max_shape"] = json!(dataset.max_shape());
        fields["dimensions"] = json!(entry.dimensions());
        fields["layout"] = layout_name(dataset.layout()).into();
        fields["chunks"] = json!(dataset.chunk_shape());
        let filter = |filter: &hdfref::Filter| json!({"id": filter.id(), "name": filter.to_string(), "parameters": filter.parameters()});
        fields["filters"] = dataset.filters().iter().map(filter).collect();
    }
    let dtype = entry.datatype().and_then(Result::ok).map(|dtype| dtype.to_string());
    let problems = Vec::from_iter(
        problems(entry).map(|problem| problem.message().spelled(hdfref::Spelling::CommandLine)),
    );
    let error = (!problems.is_empty()).then(|| problems.join("\n"));
    for (key, text) in [
        ("type", dtype),
        ("target", entry.target_path()),
        ("target_file", entry.target_file()),
        ("error", error),
    ] {
        if let Some(text) = text {
            fields[key] = text.into();
        }
    }
    fields
}

/// An attribute that cannot be read is `null`, and the entry's `error` says why.
fn write_attributes(out: &mut dyn Write, attributes: &[Attribute]) -> io::Result<()> {
    out.write_all(b"\"attributes\":")?;
    hdfref::internal::model::json::write_list(out, *b"{}", attributes, |out, attribute| {
        write_text(out, &attribute.name())?;
        out.write_all(b":")?;
        match attribute.values() {
            Ok(values) => values.write_json(out),
            Err(_) => out.write_all(b"null"),
        }
    })?;
    out.write_all(b"}")
}

fn problems(entry: &Entry<'_>) -> impl Iterator<Item = Error> {
    let path = entry.path();
    let attributes = entry.attributes().iter().filter_map(move |attribute| {
        attribute
            .values()
            .err()
            .map(|error| error.in_object(&format!("{path}, attribute {}", attribute.name())))
    });
    entry
        .problem()
        .cloned()
        .into_iter()
        .chain(entry.datatype().and_then(Result::err))
        .chain(attributes)
}

/// What could be listed is listed, but a listing with damage in it does not count as a success.
fn report_problems(
    file: &File<'_>,
    entries: &[Entry<'_>],
    more: Vec<Error>,
    terminal: &Terminal,
) -> Outcome {
    let mut damaged = 0;
    for problem in entries.iter().flat_map(problems).chain(more) {
        damaged += usize::from(problem.kind() != hdfref::ErrorKind::Unsupported);
        terminal.warn(
            &problem.in_file(file.location()).message().spelled(hdfref::Spelling::CommandLine),
        );
    }
    match damaged {
        0 => Ok(()),
        count => Err(Error::invalid(format!(
            "the listing is incomplete: see the {count} warnings above"
        ))
        .in_file(file.location())
        .into()),
    }
}

pub(super) fn tree(file: &File<'_>, with_attributes: bool, terminal: &Terminal) -> Outcome {
    let entries = file.walk()?;
    let datasets: Vec<Option<Dataset<'_>>> = entries.iter().map(Entry::dataset).collect();
    let sizes = stored_sizes(&datasets)?;
    let depth_of = |entry: &Entry<'_>| {
        entry.path_as_bytes().split(|byte| *byte == b'/').filter(|name| !name.is_empty()).count()
    };
    let depths: Vec<usize> = entries.iter().map(depth_of).collect();
    let has_sibling = later_siblings(&depths);

    let mut out = stdout();
    let mut trunks: Vec<&str> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let (branch, trunk) =
            if has_sibling[index] { ("├── ", "│   ") } else { ("└── ", "    ") };
        trunks.truncate(depths[index].saturating_sub(1));
        if depths[index] == 0 {
            writeln!(out, "{}", printable(file.location()))?;
        } else {
            let size = sizes[index].as_ref().ok().copied().flatten();
            writeln!(
                out,
                "{}{branch}{}",
                trunks.concat(),
                printable(&describe(entry, datasets[index].as_ref(), size))
            )?;
            trunks.push(trunk);
        }
        let below = if depths.get(index + 1).is_some_and(|next| *next > depths[index]) {
            "│ "
        } else {
            "  "
        };
        let is_shown = |attribute: &&Attribute| with_attributes && !is_plumbing(entry, attribute);
        for attribute in entry.attributes().iter().filter(is_shown) {
            let value = attribute.values().map_or("(unreadable)".into(), abridged);
            writeln!(
                out,
                "{}{below}{}",
                trunks.concat(),
                printable(&format!("{} = {value}", attribute.name()))
            )?;
        }
    }
    out.flush()?;
    report_problems(file, &entries, sizes.into_iter().filter_map(Result::err).collect(), terminal)
}

fn is_plumbing(entry: &Entry<'_>, attribute: &Attribute) -> bool {
    let says_scale = |it: &Attribute| {
        it.values().is_ok_and(|values| values.model().as_text() == Some("DIMENSION_SCALE"))
    };
    match attribute.name().as_str() {
        "CLASS" | "NAME" => entry.attributes().iter().any(says_scale),
        name => PLUMBING.contains(&name),
    }
}

/// Reads all the chunk indexes side by side, which matters over a network.
fn stored_sizes(
    datasets: &[Option<Dataset<'_>>],
) -> hdfref::Result<Vec<hdfref::Result<Option<u64>>>> {
    let Some(first) = datasets.iter().flatten().next() else {
        return Ok(vec![Ok(None); datasets.len()]);
    };
    first.environment().run(async |job| {
        let size = async |dataset: &Option<Dataset<'_>>| match dataset {
            Some(dataset) => dataset.stored().stored_size(job).await.map(Some),
            None => Ok(None),
        };
        Ok(join_all(datasets.iter().map(size)).await)
    })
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

fn describe(entry: &Entry<'_>, dataset: Option<&Dataset<'_>>, stored: Option<u64>) -> String {
    let path = entry.path();
    let name = path.rsplit('/').next().unwrap_or_default();
    let dtype = entry
        .datatype()
        .and_then(Result::ok)
        .map_or("(unreadable type)".into(), |dtype| dtype.to_string());
    match (entry.kind(), dataset, entry.target_file(), entry.target_path()) {
        (_, Some(dataset), ..) => {
            format!("{name}  {dtype} {}  {}", axes(entry, dataset), storage(dataset, stored))
        }
        (EntryKind::Group, ..) => format!("{name}/"),
        (EntryKind::Datatype, ..) => format!("{name}  type {dtype}"),
        (_, _, Some(file), Some(target)) => format!("{name} -> {file}:{target}"),
        (_, _, None, Some(target)) => format!("{name} -> {target}"),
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

fn storage(dataset: &Dataset<'_>, stored: Option<u64>) -> String {
    let lengths = |shape: &[u64]| Vec::from_iter(shape.iter().map(u64::to_string)).join("×");
    let mut words = vec![
        dataset
            .chunk_shape()
            .map_or(layout_name(dataset.layout()), |shape| format!("chunks {}", lengths(shape))),
    ];
    words.extend(dataset.filters().iter().map(ToString::to_string));
    let elements = dataset.shape().and_then(|shape| grid::element_count(shape).ok()).unwrap_or(0);
    let logical = elements as f64 * dataset.stored().stored_element_size() as f64;
    match stored.filter(|_| !matches!(dataset.layout(), Layout::External | Layout::Virtual)) {
        Some(0) => words.push("unwritten".into()),
        Some(bytes) if dataset.filters().is_empty() => words.push(format_size(bytes)),
        Some(bytes) => {
            words.push(format!("{}, ratio {:.1}", format_size(bytes), logical / bytes as f64))
        }
        None => {}
    }
    words.join(", ")
}

fn layout_name(layout: Layout) -> String {
    format!("{layout:?}").to_lowercase()
}

/// The start of `values` as JSON, with a single element bare.
fn abridged(values: &Values) -> String {
    let values = values.model();
    let count = values.len().min(SHOWN) as u64;
    let shown = match values.len() {
        1 => Ok(values.clone().reshaped(Vec::new())),
        2..=SHOWN | 0 => Ok(values.clone()),
        all => values.clone().reshaped(vec![all as u64]).select(&[Span::new(0, count)]),
    };
    let text =
        shown.map(|shown| hdfref::internal::model::json::to_text(&shown)).unwrap_or_default();
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
