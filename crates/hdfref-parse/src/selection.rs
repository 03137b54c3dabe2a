//! Encoded selections of a dataspace's elements.
//!
//! HDF5 format specification, appendix D: the encoding of a dataspace.

use alloc::vec::Vec;

use hdfref_core::{Error, Limits, Result};

use crate::field::{le_u32, number, optional_number, unknown};
use crate::input::Input;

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
        let (kind, version) = input.parse((le_u32, le_u32))?;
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
        let (start, stride, count, block) = input.parse((
            number(width),
            number(width),
            optional_number(width),
            optional_number(width),
        ))?;
        Ok(Self { start, stride, count, block })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, whole};

    fn parse(input: &mut Input<'_>) -> Result<Selection> {
        Selection::parse(input, &Limits::default())
    }

    #[test]
    fn a_regular_selection_may_be_without_limit() {
        let bytes = [2, 0, 0, 0, 3, 0, 0, 0, 1, 2, 1, 0, 0, 0, 5, 0, 10, 0, 0xff, 0xff, 2, 0];
        let pattern = Pattern { start: 5, stride: 10, count: None, block: Some(2) };
        assert_eq!(whole(&bytes, parse), Selection::Regular([pattern].into()));
    }

    #[test]
    fn points_without_axes_are_refused() {
        assert!(refusal(&[1, 0, 0, 0, 2, 0, 0, 0, 2, 0, 0, 0, 0, 9, 9], parse).contains("no axes"));
    }
}
