//! The reports of a plan that cannot be carried out.

use hdfref_core::{Error, ErrorKind, Setting, format_size, message};
use hdfref_io::location;
use hdfref_lower::{Cause, list, same_filters};
use hdfref_model::Piece;

use crate::plan::{Plan, Planned};

/// Says what would be copied, why, and the ways out. `in_version_3` is what that would copy.
pub(crate) fn too_much(plan: &Plan<'_>, in_version_3: Option<u64>) -> Error {
    let (needed, cap) = (plan.copied_bytes(), plan.options.max_copy);
    let bytes = |planned: &Planned<'_>| planned.capped_bytes(plan.abilities.sidecar);
    let mut arrays: Vec<&Planned<'_>> =
        plan.arrays.iter().filter(|planned| bytes(planned) > 0).collect();
    arrays.sort_by_key(|planned| std::cmp::Reverse(bytes(planned)));

    let mut report = message![
        format!("about {} would have to be copied, and ", format_size(needed)),
        Setting::named("max_copy"),
        format!(" is {}:", format_size(cap)),
    ];
    let line = |planned: &&Planned<'_>| {
        format!("{}: {}: {}", planned.path(), format_size(bytes(planned)), why(plan, planned))
    };
    list(&mut report, arrays.iter().map(line));
    if let Some(runs) = arrays.first().map(|largest| runs(largest)).filter(|runs| runs.len() > 1) {
        report.push("\neach of these runs of files would combine with no copy of the first:");
        list(&mut report, runs.into_iter());
    }
    let enough = Setting::size("max_copy", needed.saturating_add(needed / 4));
    report.push(message!["\nways out:\n  ", enough, " allows the copy"]);
    report.push(message!["\n  ", Setting::text("drop", "NAME"), " leaves a variable out"]);
    if let Some(bytes) = in_version_3.filter(|bytes| *bytes <= cap) {
        let (version, size) = (Setting::number("zarr", 3), format_size(bytes));
        report.push(message!["\n  ", version, ", written as .json, copies about ", size]);
    }
    report.push("\n  in Python, xarray.open_dataset(files, engine=\"hdfref\") reads the files with no copy at all");
    Error::new(ErrorKind::Limit, report)
}

/// Stops a copy that has outgrown its estimate.
pub(crate) fn outgrown(cap: u64) -> Error {
    let (max_copy, drop) = (|| Setting::named("max_copy"), Setting::named("drop"));
    let cause = message!["the copies have grown past ", max_copy(), " (", format_size(cap), ")"];
    Error::new(ErrorKind::Limit, cause).with_remedy(message![
        "raise ",
        max_copy(),
        ", or leave the variable out with ",
        drop
    ])
}

fn why(plan: &Plan<'_>, Planned { array, chunking, .. }: &Planned<'_>) -> String {
    let stored = || array.pieces.iter().filter(|piece| !piece.chunks.is_empty());
    let odd = stored().find(|piece| !chunking.accepts(&piece.encoding)).or_else(|| stored().next());
    let source = odd.and_then(Piece::source).or(plan.dataset.inputs.first());
    let file = source.map_or("its file", |source| &source.location);
    let encoding = odd.map(describe).unwrap_or_default();
    match chunking.cost.cause.map(|(_, cause)| cause) {
        Some(Cause::Fill) => format!(
            "its unwritten chunks in {file} hold a value that Zarr's readers would not give"
        ),
        Some(Cause::SkippedFilter) => {
            format!("chunks in {file} skipped a filter, which Zarr cannot say")
        }
        Some(Cause::Misaligned) => format!(
            "the chunks of its files do not line up on one grid of {:?}, as with {file}",
            chunking.grid.cell_shape()
        ),
        Some(Cause::OtherEncoding) => format!("{file} stores it as {encoding}, unlike the result"),
        Some(Cause::NoCodec) => {
            format!("Zarr's readers cannot use it as {file} stores it ({encoding})")
        }
        Some(Cause::NoType) => format!("{file} stores its elements in a form that Zarr lacks"),
        Some(Cause::Computed) | None => "its values lie in no file as they are".into(),
    }
}

fn describe(piece: &Piece) -> String {
    let encoding = &piece.encoding;
    let mut words = vec![encoding.dtype.to_string(), format!("chunks {:?}", encoding.chunk_shape)];
    words.extend(encoding.filters.iter().map(|filter| filter.label()));
    words.extend(encoding.axis_order.as_ref().map(|_| "another order of dimensions".into()));
    words.extend(encoding.recodes.first().map(|_| "its own fill value, packing or epoch".into()));
    words.join(", ")
}

/// The runs of neighbouring files whose chunks of one array fit together.
fn runs(planned: &Planned<'_>) -> Vec<String> {
    let pieces: Vec<&Piece> =
        planned.array.pieces.iter().filter(|piece| piece.source().is_some()).collect();
    let fit = |before: &&Piece, next: &&Piece| {
        let (a, b) = (&before.encoding, &next.encoding);
        let axes =
            before.origin.iter().zip(&next.origin).zip(before.shape.iter().zip(&a.chunk_shape));
        let mut joins = axes.filter(|((from, to), _)| from != to);
        joins.all(|(_, (length, chunk))| length.is_multiple_of(*chunk))
            && (&a.dtype, &a.chunk_shape, &a.recodes, &a.axis_order)
                == (&b.dtype, &b.chunk_shape, &b.recodes, &b.axis_order)
            && same_filters(&a.filters, &b.filters)
    };
    let name = |piece: &&Piece| {
        piece.source().map(|source| location::file_name(&source.location).to_owned())
    };
    let line = |run: &[&Piece]| {
        let (first, last, encoding) =
            (name(run.first()?)?, name(run.last()?)?, describe(run.first()?));
        Some(if run.len() == 1 {
            format!("{first} ({encoding})")
        } else {
            format!("{first} to {last}, {} files ({encoding})", run.len())
        })
    };
    pieces.chunk_by(fit).filter_map(line).collect()
}
