//! One file for each command.

mod chunks;
mod diff;
mod ls;
mod read;
mod references;

use hdfref::OpenOptions;

use crate::arguments::{Arguments, Command};
use crate::failure::Outcome;
use crate::terminal::Terminal;

pub(crate) fn run(Arguments { command, access, .. }: Arguments, terminal: &Terminal) -> Outcome {
    hdfref::exit_if_a_mapped_file_shrinks();
    let open = OpenOptions::from(access).memory_map(true).monitor(terminal.clone());
    let sets = references::Commands { open: &open, terminal };
    match command {
        Command::Ls { file, listing } => ls::run(&open.open(file)?, &listing, terminal),
        Command::Chunks { file, path } => chunks::run(&open.open(file)?, path.as_encoded_bytes()),
        Command::Read { file, path, reading } => {
            read::run(&open.open(file)?, path.as_encoded_bytes(), reading)
        }
        Command::Diff { first, second, options } => {
            diff::run(&open.open(first)?, &open.open(second)?, &options, terminal)
        }
        Command::Index { file, saving, index } | Command::Convert { refs: file, saving, index } => {
            sets.index(&file, &index.into(), &saving)
        }
        Command::Combine { inputs, append, saving, combine, index } => {
            sets.combine(&inputs, append, &index, &combine, &saving)
        }
        Command::Update { set, update, write, combine, index } => {
            sets.update(&set, update, &index, &combine, &write)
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
