//! `read`: a dataset's values to the terminal or a file, a block at a time.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use hdfref::internal::io::sink::DraftWriter;
use hdfref::internal::io::{Job, io_error};
use hdfref::internal::model::json::{self, NonFinite};
use hdfref::internal::model::{Array, Span, Values, read_region};
use hdfref::{Dataset, Error, Output, Slice};

use super::slices::Slices;
use super::{npy, stdout};
use crate::{Failure, Outcome};

/// The decoded bytes that text is written from at once.
const BLOCK_BYTES: u64 = 128 << 20;

/// What is read, and the shape that it is written in.
pub(super) struct Region<'a> {
    pub(super) dataset: &'a Dataset<'a>,
    pub(super) array: Array,
    pub(super) selection: Vec<Span>,
    /// That of the selection, without the axes that an index dropped.
    pub(super) shape: Vec<u64>,
}

pub(super) fn run(dataset: &Dataset<'_>, slices: &Slices, output: Option<&Path>) -> Outcome {
    let (slices, kept): (Vec<Slice>, Vec<bool>) =
        dataset.located(slices.resolve(dataset.shape().unwrap_or(&[0])))?.into_iter().unzip();
    let (array, selection) =
        dataset.environment().run(async |job| dataset.array_in(job, &slices).await)?;
    let shape =
        selection.iter().zip(kept).filter(|(_, kept)| *kept).map(|(span, _)| span.count).collect();
    let region = Region { dataset, array, selection, shape };
    let Some(output) = output else { return region.write_json(&mut stdout(), true) };

    let sources = region
        .array
        .pieces
        .iter()
        .flat_map(|piece| piece.chunks.sources())
        .chain([dataset.stored().source()]);
    let destination = Output::at(output)?;
    destination.check_apart_from(sources)?;
    match output
        .extension()
        .and_then(|ending| ending.to_str())
        .map(str::to_ascii_lowercase)
        .as_deref()
    {
        Some("npy") => Ok(destination.write(|file| npy::write(&region, file))?),
        Some("json") => Ok(destination.write(|file| {
            match region.write_json(&mut BufWriter::new(DraftWriter::at(file, 0)), false) {
                Err(Failure::Stdout(error)) => Err(io_error(&error)),
                Err(Failure::Library(error)) => Err(error),
                Ok(()) => Ok(()),
            }
        })?),
        _ => Err(Error::invalid("its ending names no format of values")
            .in_file(&output.to_string_lossy())
            .with_remedy("use .npy or .json")
            .into()),
    }
}

impl Region<'_> {
    pub(super) async fn read(&self, job: Job<'_>, block: &[Span]) -> hdfref::Result<Values> {
        self.dataset.located(read_region(job, &self.array, block).await)
    }

    /// Writes nested lists. `in_rows` puts each innermost list on a line of its own.
    fn write_json(&self, out: &mut dyn Write, in_rows: bool) -> Outcome {
        if self.dataset.shape().is_none() {
            out.write_all(b"null")?;
        } else if self.shape.contains(&0) {
            json::write_values(
                out,
                &Values::new(self.array.dtype.clone(), self.shape.clone(), Vec::new()),
                NonFinite::Quoted,
            )?;
        } else {
            let mut lists = Lists {
                shape: &self.shape,
                position: vec![0; self.shape.len()],
                opening: self.shape.len(),
                in_rows,
            };
            for block in
                Span::split(&self.selection, BLOCK_BYTES / self.array.dtype.size().max(1) as u64)
            {
                let values =
                    self.dataset.environment().run(async |job| self.read(job, &block).await)?;
                for element in values.elements() {
                    lists
                        .around(out, |out| json::write_element(out, element, NonFinite::Quoted))?;
                }
            }
        }
        out.write_all(b"\n")?;
        Ok(out.flush()?)
    }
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
