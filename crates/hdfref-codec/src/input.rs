//! Reads the fields of a filter's framing.

use crate::output::{Fault, Step};

/// A stated length. One past the address space becomes one that nothing can hold.
pub(crate) fn count(stated: impl Into<u64>) -> usize {
    usize::try_from(stated.into()).unwrap_or(usize::MAX)
}

/// The bytes that are still to be read.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a>(pub(crate) &'a [u8]);

impl<'a> Input<'a> {
    pub(crate) fn at(bytes: &'a [u8], offset: usize) -> Step<Self> {
        bytes.get(offset..).map(Self).ok_or(Fault::CUT_SHORT)
    }

    #[inline]
    pub(crate) fn take(&mut self, length: usize) -> Step<&'a [u8]> {
        self.0.split_off(..length).ok_or(Fault::CUT_SHORT)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Step<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk().ok_or(Fault::CUT_SHORT)?;
        self.0 = rest;
        Ok(*taken)
    }

    #[inline]
    pub(crate) fn byte(&mut self) -> Step<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub(crate) fn le32(&mut self) -> Step {
        self.array().map(u32::from_le_bytes).map(count)
    }

    pub(crate) fn be16(&mut self) -> Step {
        self.array().map(u16::from_be_bytes).map(count)
    }

    pub(crate) fn be32(&mut self) -> Step {
        self.array().map(u32::from_be_bytes).map(count)
    }

    pub(crate) fn be64(&mut self) -> Step {
        self.array().map(u64::from_be_bytes).map(count)
    }
}
