//! `diff`: one line for each way in which two files or sets differ.

use std::io::Write;

use hdfref::{DiffOptions, File};

use super::stdout;
use crate::failure::{Failure, Outcome};
use crate::terminal::{Terminal, printable};

pub(super) fn run(
    first: &File<'_>,
    second: &File<'_>,
    options: &DiffOptions,
    terminal: &Terminal,
) -> Outcome {
    let differences = hdfref::diff(first, second, options)?;
    terminal.finish();
    let mut out = stdout();
    let lines =
        differences.iter().try_for_each(|it| writeln!(out, "{}", printable(&it.to_string())));
    match lines.and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ if differences.is_empty() => Ok(()),
        _ => Err(Failure::Different),
    }
}
