//! The dataspace message: an array's shape.
//!
//! HDF5 format specification, IV.A.2.b.

use alloc::format;
use alloc::vec::Vec;

use hdfref_core::{Error, Limits, Result};

use crate::address::product;
use crate::field::{le_u8, unknown, version};
use crate::input::Input;

const HAS_MAXIMUM: u8 = 0x01;

/// The extent of a dataset or attribute.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dataspace {
    /// Whether there are no elements and no shape at all.
    pub null: bool,
    /// The length of each axis; none for a scalar.
    pub shape: Vec<u64>,
    /// How far each axis may grow, where the file says. `None` is without limit.
    maximum: Vec<Option<u64>>,
}

impl Dataspace {
    /// Parses a version 1 or 2 message.
    pub fn parse(input: &mut Input<'_>, limits: &Limits) -> Result<Self> {
        let (version, rank, flags, class) = input.parse((version(1..=2), le_u8, le_u8, le_u8))?;
        Limits::check("the rank", rank.into(), limits.max_rank, "max_rank")?;
        match (version, class) {
            (1, _) => input.skip(4)?,
            (_, 0 | 1) => {}
            (_, 2) => return Ok(Self { null: true, ..Self::default() }),
            (_, class) => return Err(unknown("class", class)),
        }
        let shape = input.list(rank, Input::length)?;
        let stated = if flags & HAS_MAXIMUM != 0 { rank } else { 0 };
        let maximum = input.list(stated, |input| input.defined(input.widths().length))?;
        for (length, most) in shape.iter().zip(&maximum) {
            if let Some(most) = most.filter(|most| most < length) {
                return Err(Error::corrupt(format!("an axis of {length} has a maximum of {most}")));
            }
        }
        Ok(Self { null: false, shape, maximum })
    }

    /// How far each axis may grow. `None` is without limit.
    pub fn max_shape(&self) -> impl Iterator<Item = Option<u64>> {
        let axes = self.shape.iter().enumerate();
        axes.map(|(axis, length)| self.maximum.get(axis).copied().unwrap_or(Some(*length)))
    }

    /// The number of elements.
    pub fn count(&self) -> Result<u64> {
        if self.null { Ok(0) } else { product(&self.shape) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, whole};

    fn parse(input: &mut Input<'_>) -> Result<Dataspace> {
        Dataspace::parse(input, &Limits::default())
    }

    #[test]
    fn a_maximum_of_all_ones_is_no_limit() {
        let space = whole(&[2, 2, 1, 1, 3, 0, 4, 0, 0xff, 0xff, 9, 0], parse);
        assert!(space.shape == [3, 4] && space.max_shape().eq([None, Some(9)]));
        assert_eq!(whole(&[1, 0, 0, 0, 0, 0, 0, 0], parse).count().unwrap(), 1);
        assert_eq!(whole(&[2, 0, 0, 2], parse).count().unwrap(), 0);
    }

    #[test]
    fn impossible_shapes_are_refused() {
        assert!(refusal(&[2, 1, 1, 1, 3, 0, 2, 0], parse).contains("maximum of 2"));
        assert!(refusal(&[2, 33, 0, 1], parse).contains("max_rank"));
        let vast = [&[2, 5, 0, 1][..], &[0xfe; 10]].concat();
        assert!(refusal(&vast, |it| parse(it)?.count()).contains("too large"));
    }
}
