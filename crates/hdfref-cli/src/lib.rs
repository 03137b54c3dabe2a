//! The `hdfref` command, as a function for the binary and the Python wheel. It has no stable API.

mod arguments;
mod commands;
mod failure;
mod inputs;
mod signals;
mod slices;
mod terminal;

use std::ffi::OsString;
use std::io;

use clap::{CommandFactory, Parser};

use crate::arguments::{Arguments, Command};
use crate::failure::Failure;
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
    // As `diff` has it, 1 is for differences.
    let trouble = if matches!(arguments.command, Command::Diff { .. }) { 2 } else { 1 };
    if arguments.command.writes_a_file()
        && let Err(error) = terminal.signals.catch()
    {
        terminal.fail(&format!("cannot catch signals: {error}"));
        return trouble;
    }
    let outcome = commands::run(arguments, &terminal);
    terminal.finish();
    terminal.signals.obey();
    terminal.fail(&match outcome {
        Ok(()) => return 0,
        Err(Failure::Different) => return 1,
        // Whoever closed the pipe has all that they want.
        Err(Failure::Stdout(error)) if error.kind() == io::ErrorKind::BrokenPipe => return 0,
        Err(Failure::Stdout(error)) => format!("cannot write to standard output: {error}"),
        Err(Failure::Library(error)) => error.message().spelled(hdfref::Spelling::CommandLine),
    });
    trouble
}
