//! `chunks`: one tab-separated line for each stored chunk.

use std::io::{self, Write};

use hdfref::{Chunk, File};

use super::stdout;
use crate::failure::Outcome;
use crate::terminal::printable;

pub(super) fn run(file: &File<'_>, path: &[u8]) -> Outcome {
    let (chunks, is_set) = (file.dataset(path)?.chunks()?, file.is_set());
    let mut out = stdout();
    writeln!(out, "origin\toffset\tlength\tfilter_mask{}", if is_set { "\tfile" } else { "" })?;
    for chunk in chunks {
        let chunk = chunk?;
        write_numbers(&mut out, &chunk)?;
        if is_set {
            write!(out, "\t{}", printable(chunk.location().unwrap_or_default()))?;
        }
        out.write_all(b"\n")?;
    }
    Ok(out.flush()?)
}

fn write_numbers(out: &mut impl Write, chunk: &Chunk) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    for (axis, at) in chunk.origin().iter().enumerate() {
        out.write_all(if axis == 0 { b"" } else { b"," })?;
        out.write_all(digits.format(*at).as_bytes())?;
    }
    for number in [chunk.offset(), chunk.length(), chunk.filter_mask().into()] {
        out.write_all(b"\t")?;
        out.write_all(digits.format(number).as_bytes())?;
    }
    Ok(())
}
