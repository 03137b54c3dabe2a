//! One file for each command, and the options that they share.

mod chunks;
mod ls;
mod npy;
mod options;
mod read;
mod references;
pub(crate) mod slices;

use crate::Outcome;
use crate::arguments::{Arguments, Command};
use crate::terminal::Terminal;

pub(crate) fn run(Arguments { command, reading }: Arguments, terminal: &Terminal) -> Outcome {
    hdfref::internal::io::exit_if_a_mapped_file_shrinks();
    let open = options::open(&reading, terminal)?;
    let dataset =
        |file, path: std::ffi::OsString| open.open(file)?.dataset(path.as_encoded_bytes());
    let sets = references::Commands { open: &open, terminal };
    match command {
        Command::Ls { file, json: true, .. } => ls::json(&open.open(file)?, terminal),
        Command::Ls { file, no_attributes, .. } => {
            ls::tree(&open.open(file)?, !no_attributes, terminal)
        }
        Command::Chunks { file, path } => chunks::run(&dataset(file, path)?),
        Command::Read { file, path, slice, output } => {
            read::run(&dataset(file, path)?, &slice.unwrap_or_default(), output.as_deref())
        }
        Command::Index { file, writing, taking }
        | Command::Convert { refs: file, writing, taking } => sets.index(&file, &taking, &writing),
        Command::Combine { inputs, append, writing, joining, taking } => {
            sets.combine(&inputs, append, &taking, &joining, &writing)
        }
        Command::Verify { refs, deep } => sets.verify(&refs, deep),
        Command::Pack { inputs, output, skip_unsupported, joining, taking } => {
            sets.pack(&inputs, &taking, &joining, &output, skip_unsupported)
        }
    }
}

/// Standard output, buffered. It has to be flushed, so that a failure is seen.
fn stdout() -> std::io::BufWriter<std::io::StdoutLock<'static>> {
    std::io::BufWriter::with_capacity(64 << 10, std::io::stdout().lock())
}
