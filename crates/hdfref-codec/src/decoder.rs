//! Runs a pipeline backwards, from stored bytes to elements.

use hdfref_core::{Error, ErrorKind, Result};

use crate::output::{Fault, Output};
use crate::stages::Stages;
use crate::{Codec, Filter, dispatch, fletcher32};

/// Room for the checksums and headers of earlier stages, and for fast loops that overshoot.
const SLACK: usize = 512;

/// Decodes chunks. It keeps its decompressors and buffers, so use one for many chunks.
#[derive(Default)]
pub struct Decoder {
    stages: Stages,
    /// The stages between the first and the last take turns with these.
    buffers: [Vec<u8>; 2],
}

impl Decoder {
    /// Decodes `stored` into `out`, which it must fill exactly.
    ///
    /// `filters` are in HDF5's order. Those whose bit is set in `mask` were skipped by the writer.
    pub fn decode(
        &mut self,
        filters: &[Filter],
        mask: u32,
        stored: &[u8],
        out: &mut [u8],
    ) -> Result<()> {
        let expected = out.len();
        match self.run(filters, mask, stored, &mut Output::Fixed(out), expected)? {
            Some(length) if length == expected => Ok(()),
            length => Err(wrong_length(length, expected)),
        }
    }

    /// Like [`Self::decode`], for a chunk that may lack the padding after its `needed` bytes.
    ///
    /// # Errors
    /// If a filter fails, or the chunk is too short or too long.
    pub fn decode_unpadded(
        &mut self,
        filters: &[Filter],
        mask: u32,
        stored: &[u8],
        out: &mut [u8],
        needed: impl FnOnce() -> u64,
    ) -> Result<()> {
        let expected = out.len();
        match self.run(filters, mask, stored, &mut Output::Fixed(out), expected)? {
            Some(length) if length == expected || length as u64 >= needed() => Ok(()),
            length => Err(wrong_length(length, expected)),
        }
    }

    /// Decodes `stored` to however many bytes it holds, up to `limit`.
    pub fn decode_unsized(
        &mut self,
        filters: &[Filter],
        mask: u32,
        stored: &[u8],
        limit: usize,
    ) -> Result<Vec<u8>> {
        let mut plain = Vec::new();
        let guess = stored.len().saturating_mul(4);
        let mut output = Output::Growing { buffer: &mut plain, guess, limit };
        let length = self.run(filters, mask, stored, &mut output, guess)?.ok_or_else(|| {
            Error::new(ErrorKind::Limit, format!("the data decodes to more than {limit} bytes"))
        })?;
        plain.truncate(length);
        Ok(plain)
    }

    /// The decoded length, or `None` if it is past what `output` takes.
    fn run(
        &mut self,
        filters: &[Filter],
        mask: u32,
        stored: &[u8],
        output: &mut Output<'_>,
        guess: usize,
    ) -> Result<Option<usize>> {
        let applied = filters.iter().enumerate().filter(|(at, _)| *at >= 32 || mask >> at & 1 == 0);
        let mut remaining = applied.map(|(_, filter)| filter).rev().peekable();
        let guess = guess.saturating_add(SLACK);
        // An earlier stage may have made its input longer.
        let limit = output.limit().saturating_mul(2).saturating_add(1 << 16);
        let [full, spare] = &mut self.buffers;
        let (mut full, mut spare) = (full, spare);
        let (mut in_stored, mut length) = (true, stored.len());
        loop {
            let input = if in_stored { stored } else { full.as_slice() };
            let input = input.get(..length).unwrap_or_default();
            let Some(filter) = remaining.next() else { return Ok(output.copy(input).ok()) };
            let last = remaining.peek().is_none();
            let step = if filter.codec == Codec::Fletcher32 {
                fletcher32::verify(input)
            } else if last {
                dispatch::decode(&mut self.stages, filter, input, output)?
            } else {
                let mut between = Output::Growing { buffer: spare, guess, limit };
                let step = dispatch::decode(&mut self.stages, filter, input, &mut between)?;
                std::mem::swap(&mut full, &mut spare);
                in_stored = false;
                step
            };
            length = match step {
                Ok(length) if last && filter.codec != Codec::Fletcher32 => return Ok(Some(length)),
                Ok(length) => length,
                Err(Fault::TooLong) => return Ok(None),
                Err(fault) => return Err(failed(filter, fault)),
            };
        }
    }
}

#[cold]
pub(crate) fn failed(filter: &Filter, fault: Fault) -> Error {
    let label = filter.label();
    match fault {
        Fault::TooLong => Error::corrupt(format!("{label}: the result is too long")),
        Fault::Corrupt(cause) => Error::corrupt(format!("{label}: {cause}")),
        Fault::Unsupported(what) => Error::unsupported(format!("{label}: {what} is not supported"))
            .with_remedy("rewrite the file with `h5repack -f GZIP=4`"),
    }
}

#[cold]
fn wrong_length(length: Option<usize>, expected: usize) -> Error {
    Error::corrupt(match length {
        Some(length) => format!("the chunk decodes to {length} bytes, not {expected}"),
        None => format!("the chunk decodes to more than its {expected} bytes"),
    })
}
