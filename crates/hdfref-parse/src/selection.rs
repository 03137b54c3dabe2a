//! Encoded selections of a dataspace's elements.

use alloc::vec::Vec;

use hdfref_core::{Error, Limits, Result};

use crate::input::{Input, unknown};

const REGULAR: u8 = 0x01;

/// Some elements of an array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// Every element.
    All,
    /// The elements whose index is in the given pattern on every axis.
    Regular(Vec<Pattern>),
    /// The elements of these boxes, each as its first and last corner, in row-major order.
    Boxes(Vec<(Vec<u64>, Vec<u64>)>),
    /// These elements, in the order given.
    Points(Vec<Vec<u64>>),
}

/// Equal blocks at equal distances along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// The first block's first index.
    pub start: u64,
    /// From one block's start to the next one's.
    pub stride: u64,
    /// The number of blocks. `None` is without limit.
    pub count: Option<u64>,
    /// The length of each block. `None` is without limit.
    pub block: Option<u64>,
}

impl Selection {
    /// Parses a selection of any kind and version.
    pub fn parse(input: &mut Input<'_>, limits: &Limits) -> Result<Self> {
        let (kind, version) = (input.u32()?, input.u32()?);
        let (flags, width) = match (kind, version) {
            (0, 1) => return input.skip(8).map(|()| Self::Boxes(Vec::new())),
            (3, 1) => return input.skip(8).map(|()| Self::All),
            (1 | 2, 1) => input.skip(8).map(|()| (0, 4))?,
            (1, 2) => (0, input.u8()?),
            (2, 2) => (input.u8()?, input.skip(4).map(|()| 8)?),
            (2, 3) => (input.u8()?, input.u8()?),
            (0..=3, _) => return Err(unknown("selection's version", version)),
            _ => return Err(unknown("kind of selection", kind)),
        };
        let rank = input.u32()?;
        Limits::check("the rank of a selection", rank.into(), limits.max_rank, "max_rank")?;
        if rank == 0 || !matches!(width, 2 | 4 | 8) {
            return Err(Error::corrupt(
                "a selection has no axes, or numbers of an impossible size",
            ));
        }
        if flags & REGULAR != 0 {
            return input.list(rank, |input| Pattern::parse(input, width)).map(Self::Regular);
        }
        let count = input.uint(width)?;
        let corner = |input: &mut Input<'_>| input.list(rank, |input| input.uint(width));
        match kind {
            1 => input.list(count, corner).map(Self::Points),
            _ => input.list(count, |input| Ok((corner(input)?, corner(input)?))).map(Self::Boxes),
        }
    }
}

impl Pattern {
    fn parse(input: &mut Input<'_>, width: u8) -> Result<Self> {
        let (start, stride) = (input.uint(width)?, input.uint(width)?);
        Ok(Self { start, stride, count: input.defined(width)?, block: input.defined(width)? })
    }
}
