//! The `hdfref` command, as a function for the binary and the Python wheel. It has no stable API.

mod arguments;
mod commands;
mod inputs;
mod terminal;

use std::ffi::OsString;
use std::io;

use clap::{CommandFactory, Parser};

use crate::arguments::Arguments;
use crate::terminal::Terminal;

/// The command line's definition, for completions and the man page.
pub fn definition() -> clap::Command {
    Arguments::command()
}

/// Runs the command line `words`. Gives the exit status: 1 for an error and 2 for wrong usage.
pub fn run(words: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments,
        Err(usage) => return if usage.print().is_err() || usage.use_stderr() { 2 } else { 0 },
    };
    let terminal = Terminal::new(arguments.quiet);
    let outcome = commands::run(arguments, &terminal);
    terminal.finish();
    match outcome {
        Ok(()) => 0,
        // Whoever closed the pipe has all that they want.
        Err(Failure::Stdout(error)) if error.kind() == io::ErrorKind::BrokenPipe => 0,
        Err(Failure::Stdout(error)) => {
            terminal.fail(&format!("cannot write to standard output: {error}"))
        }
        Err(Failure::Library(error)) => {
            terminal.fail(&error.message().spelled(hdfref::Spelling::CommandLine))
        }
    }
}

/// Why a command stopped.
#[derive(Debug)]
enum Failure {
    Library(hdfref::Error),
    Stdout(io::Error),
}

impl From<hdfref::Error> for Failure {
    fn from(error: hdfref::Error) -> Self {
        Self::Library(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Stdout(error)
    }
}

type Outcome = Result<(), Failure>;
