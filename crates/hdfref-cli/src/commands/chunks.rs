//! `chunks`: one tab-separated line for each stored chunk.

use std::io::{self, Write};

use hdfref::{Chunk, Dataset};

use super::stdout;
use crate::Outcome;

pub(super) fn run(dataset: &Dataset<'_>) -> Outcome {
    let chunks = dataset.chunks()?;
    let mut out = stdout();
    writeln!(out, "origin\toffset\tlength\tfilter_mask")?;
    for chunk in chunks {
        write_line(&mut out, &chunk?)?;
    }
    Ok(out.flush()?)
}

fn write_line(out: &mut impl Write, chunk: &Chunk) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    for (axis, at) in chunk.origin().iter().enumerate() {
        out.write_all(if axis == 0 { b"" } else { b"," })?;
        out.write_all(digits.format(*at).as_bytes())?;
    }
    for number in [chunk.offset(), chunk.length(), chunk.filter_mask().into()] {
        out.write_all(b"\t")?;
        out.write_all(digits.format(number).as_bytes())?;
    }
    out.write_all(b"\n")
}
