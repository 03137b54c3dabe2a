//! The `hdfref` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    hdfref_cli::run(std::env::args_os()).into()
}
