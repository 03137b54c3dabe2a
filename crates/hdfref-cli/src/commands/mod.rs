//! One file for each command.

mod chunks;
mod ls;
mod npy;
mod read;
mod references;
pub(crate) mod slices;

use hdfref::OpenOptions;

use crate::Outcome;
use crate::arguments::{Arguments, Command};
use crate::terminal::Terminal;

pub(crate) fn run(Arguments { command, access, .. }: Arguments, terminal: &Terminal) -> Outcome {
    hdfref::internal::io::exit_if_a_mapped_file_shrinks();
    let open = OpenOptions::from(access).memory_map(true).monitor(terminal.clone());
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
        Command::Index { file, saving, index } | Command::Convert { refs: file, saving, index } => {
            sets.index(&file, &index.into(), &saving)
        }
        Command::Combine { inputs, append, saving, combine, index } => {
            sets.combine(&inputs, append, &index, &combine, &saving)
        }
        Command::Verify { refs, deep } => sets.verify(&refs, deep),
        Command::Pack { inputs, output, pack, combine, index } => {
            sets.pack(&inputs, &index, &combine, &output, &pack)
        }
    }
}

/// Standard output, buffered. It has to be flushed, so that a failure is seen.
fn stdout() -> std::io::BufWriter<std::io::StdoutLock<'static>> {
    std::io::BufWriter::with_capacity(64 << 10, std::io::stdout().lock())
}
