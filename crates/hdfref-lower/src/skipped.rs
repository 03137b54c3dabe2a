//! What an output cannot hold, and the refusal that lists it.

use hdfref_core::{Error, ErrorKind, Message, Result, Setting, message};
use hdfref_model::{Array, DataTree, Group, Skipped};

/// The lines of one list, past which the rest is only counted.
const MOST_LINES: usize = 8;

/// Adds the first of `lines` to `report`, and how many more there are.
pub fn list(report: &mut Message, lines: impl ExactSizeIterator<Item = impl Into<Message>>) {
    let more = lines.len().saturating_sub(MOST_LINES);
    lines.take(MOST_LINES).for_each(|line| report.push(message!["\n  ", line]));
    if more > 0 {
        report.push(format!("\n  and {more} more"));
    }
}

/// Names what cannot be expressed.
pub fn unsupported(skipped: &[Skipped]) -> Error {
    let mut report = Message::from("the output cannot hold everything:");
    list(
        &mut report,
        skipped.iter().map(|it| message![&it.file, ": ", &it.path, ": ", &it.reason]),
    );
    report.push(message!["\npass ", Setting::on("skip_unsupported"), " to leave those out"]);
    let problem =
        |it: &Skipped| Error::unsupported(&it.reason).in_file(&it.file).in_object(&it.path);
    Error::unsupported(report).with_problems(skipped.iter().map(problem).collect())
}

/// Names the array, and the first file that holds it.
pub fn locate(error: Error, dataset: &DataTree, group: &Group, array: &Array) -> Error {
    let source = array.pieces.iter().find_map(|piece| piece.source()).or(dataset.inputs.first());
    let error = error.in_object(&group.path_of(&array.name));
    source.map_or(error.clone(), |source| error.in_file(&source.location))
}

/// The entry for an array that cannot be expressed.
///
/// # Errors
/// `error` itself, if it has any other cause.
pub fn as_skipped(error: Error) -> Result<Skipped> {
    if error.kind() != ErrorKind::Unsupported {
        return Err(error);
    }
    let (file, path) = (error.file().unwrap_or_default(), error.object().unwrap_or_default());
    Ok(Skipped { file: file.into(), path: path.into(), reason: error.message_within(file, path) })
}
