//! Writes a region as nested JSON lists.

use std::io::{self, Write};

use hdfref_core::Result;
use hdfref_model::Values;
use hdfref_model::json::{self, NonFinite};

use super::region::{Batch, Region, unwritten};

/// `in_rows` puts each innermost list on a line of its own.
pub(super) fn write(region: &Region<'_>, out: &mut dyn Write, in_rows: bool) -> Result<()> {
    let shape = region.shape();
    if region.dataset.shape().is_none() {
        out.write_all(b"null").map_err(unwritten)?;
    } else if shape.contains(&0) {
        let empty = Values::new(region.dtype()?, shape.clone(), Vec::new());
        json::write_values(out, &empty, NonFinite::Quoted).map_err(unwritten)?;
    }
    let mut lists =
        Lists { shape: &shape, position: vec![0; shape.len()], opening: shape.len(), in_rows };
    for batch in region.batches() {
        let written = match batch? {
            Batch { dates: Some(dates), .. } => dates.iter().try_for_each(|date| {
                lists.around(out, |out| match date {
                    Some(date) => json::write_text(out, date),
                    None => out.write_all(b"null"),
                })
            }),
            Batch { values, .. } => values.elements().try_for_each(|element| {
                lists.around(out, |out| json::write_element(out, element, NonFinite::Quoted))
            }),
        };
        written.map_err(unwritten)?;
    }
    out.write_all(b"\n").and_then(|()| out.flush()).map_err(unwritten)
}

/// Writes the brackets and commas between the elements of an array, which come one at a time.
struct Lists<'a> {
    shape: &'a [u64],
    position: Vec<u64>,
    /// The lists that the next element starts.
    opening: usize,
    in_rows: bool,
}

impl Lists<'_> {
    fn around(
        &mut self,
        out: &mut dyn Write,
        element: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        (0..self.opening).try_for_each(|_| out.write_all(b"["))?;
        element(out)?;
        let ends = |(at, length): &mut (&mut u64, &u64)| {
            **at = (**at + 1) % **length;
            **at == 0
        };
        self.opening = self
            .position
            .iter_mut()
            .zip(self.shape)
            .rev()
            .map(|mut axis| ends(&mut axis))
            .take_while(|ended| *ended)
            .count();
        (0..self.opening).try_for_each(|_| out.write_all(b"]"))?;
        match (self.shape.len() - self.opening, self.in_rows) {
            (0, _) => Ok(()),
            (depth, true) if self.opening > 0 => write!(out, ",\n{:depth$}", ""),
            (_, true) => out.write_all(b", "),
            (_, false) => out.write_all(b","),
        }
    }
}
