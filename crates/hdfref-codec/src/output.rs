//! Where one stage writes: the caller's buffer, or a reused one that grows up to a limit.

use std::cell::Cell;

/// Why a stage failed. It allocates nothing, and the pipeline adds the filter's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The result does not fit the output.
    TooLong,
    /// The input breaks the filter's format.
    Corrupt(&'static str),
    /// The input uses a part of the format that we lack.
    Unsupported(&'static str),
}

impl Fault {
    pub(crate) const CUT_SHORT: Self = Self::Corrupt("the chunk is cut short");
    pub(crate) const BAD_PARAMETERS: Self = Self::Corrupt("its parameters make no sense");
}

/// Checks that a block decoder, which `wrote` so much, has filled its `expected` bytes.
pub(crate) fn filled(wrote: Step, expected: usize) -> Step<()> {
    match wrote {
        Ok(length) if length == expected => Ok(()),
        Ok(_) | Err(Fault::TooLong) => Err(Fault::Corrupt("a block has the wrong length")),
        Err(fault) => Err(fault),
    }
}

/// The first `length` bytes of a reused buffer. It never shrinks, so reusing it zeroes nothing.
#[inline]
pub(crate) fn grown(buffer: &mut Vec<u8>, length: usize) -> Step<&mut [u8]> {
    if let Some(more) = length.checked_sub(buffer.len()).filter(|more| *more > 0) {
        buffer.try_reserve(more).map_err(|_| Fault::TooLong)?;
        buffer.resize(length, 0);
    }
    buffer.get_mut(..length).ok_or(Fault::TooLong)
}

/// The outcome of a stage.
pub(crate) type Step<T = usize> = Result<T, Fault>;

/// Copies `length` bytes to `at` from `distance` before it, and gives their end.
#[inline]
pub(crate) fn repeat(out: &mut [u8], mut at: usize, distance: usize, length: usize) -> Step {
    let from = at.checked_sub(distance).ok_or(Fault::Corrupt("a match starts before the data"))?;
    let end = at.checked_add(length).filter(|end| *end <= out.len()).ok_or(Fault::TooLong)?;
    if length <= 8 {
        // Too short to pay for a call to `memmove`.
        let cells = Cell::from_mut(out).as_slice_of_cells();
        let (source, target) =
            (cells.get(from..).unwrap_or_default(), cells.get(at..end).unwrap_or_default());
        target.iter().zip(source).for_each(|(slot, byte)| slot.set(byte.get()));
        return Ok(end);
    }
    // A match may overlap itself. Each pass doubles what there is to copy from.
    while at < end {
        let step = at.wrapping_sub(from).min(end.wrapping_sub(at));
        out.copy_within(from..from.wrapping_add(step), at);
        at = at.wrapping_add(step);
    }
    Ok(end)
}

pub(crate) enum Output<'a> {
    Fixed(&'a mut [u8]),
    Growing { buffer: &'a mut Vec<u8>, guess: usize, limit: usize },
}

impl Output<'_> {
    pub(crate) fn limit(&self) -> usize {
        match self {
            Self::Fixed(bytes) => bytes.len(),
            Self::Growing { limit, .. } => *limit,
        }
    }

    /// The first `length` bytes, holding what was written to them before.
    #[inline]
    pub(crate) fn first(&mut self, length: usize) -> Step<&mut [u8]> {
        match self {
            Self::Fixed(bytes) => bytes.get_mut(..length).ok_or(Fault::TooLong),
            Self::Growing { limit, .. } if length > *limit => Err(Fault::TooLong),
            Self::Growing { buffer, .. } => grown(buffer, length),
        }
    }

    pub(crate) fn copy(&mut self, bytes: &[u8]) -> Step {
        self.first(bytes.len())?.copy_from_slice(bytes);
        Ok(bytes.len())
    }

    /// For formats that do not state their length: gives `decode` more room until it has enough.
    #[inline]
    pub(crate) fn fit(&mut self, mut decode: impl FnMut(&mut [u8]) -> Step) -> Step {
        let limit = self.limit();
        let mut room = match self {
            Self::Fixed(_) => limit,
            Self::Growing { buffer, guess, .. } => buffer.len().max(*guess).min(limit),
        };
        loop {
            match decode(self.first(room)?) {
                Err(Fault::TooLong) if room < limit => {
                    room = room.saturating_mul(4).max(4096).min(limit);
                }
                outcome => return outcome,
            }
        }
    }
}
