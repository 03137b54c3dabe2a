//! One input's array of one variable.

use std::sync::Arc;

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_model::{Array, DataType, Encoding, Piece, Values, grid};

use crate::ids::InputId;

/// Marks the coordinate of a dimension that combining made, for later combinations to know.
const MARK: &str = "hdfref_new_dimension";
/// Pieces that one part may be repeated into.
const MOST_REPEATS: u64 = 1 << 20;

#[derive(Clone)]
pub(crate) struct Part {
    pub(crate) input: InputId,
    pub(crate) array: Array,
}

impl Part {
    /// A part that lies in no file.
    pub(crate) fn computed(input: InputId, name: &str, dimension: &str, values: Values) -> Self {
        let array = Array::new(name.into(), vec![dimension.into()], Piece::computed(values));
        Self { input, array }
    }

    /// The elements of all `parts`, saturating.
    pub(crate) fn total(parts: &[Self]) -> u64 {
        parts.iter().map(Self::element_count).fold(0, u64::saturating_add)
    }

    /// Each of its dimensions, with its length.
    pub(crate) fn extents(&self) -> impl Iterator<Item = (&String, u64)> + Clone {
        self.array.dimensions.iter().zip(self.array.shape.iter().copied())
    }

    pub(crate) fn length(&self, dimension: &str) -> Option<u64> {
        self.extents().find(|(name, _)| *name == dimension).map(|(_, length)| length)
    }

    pub(crate) fn element_count(&self) -> u64 {
        grid::element_count(&self.array.shape).unwrap_or(u64::MAX)
    }

    /// Whether it is text spelled out along its last dimension.
    pub(crate) fn is_characters(&self) -> bool {
        self.array.dtype == DataType::FixedString(1) && !self.array.shape.is_empty()
    }

    /// Whether it labels the dimension of its name, perhaps with text in characters.
    pub(crate) fn is_coordinate(&self) -> bool {
        match self.array.dimensions.as_slice() {
            [own, _] => self.is_characters() && *own == self.array.name,
            _ => self.array.is_coordinate(),
        }
    }

    /// Whether it labels a dimension that combining made.
    pub(crate) fn is_marked(&self) -> bool {
        self.array.attributes.get(MARK).is_some()
    }

    pub(crate) fn mark(&mut self) {
        self.array.attributes.set(MARK, Values::text("true"));
    }

    /// Puts a dimension of length 1 before the others.
    pub(crate) fn gain(&mut self, dimension: &str, encodings: &mut Recent) {
        let array = &mut self.array;
        array.dimensions.insert(0, dimension.into());
        array.shape.insert(0, 1);
        let pieces = std::mem::take(&mut array.pieces).into_iter();
        array.pieces = pieces.map(|piece| piece.with_new_axis(0, 0)).collect();
        array.pieces.iter_mut().for_each(|piece| encodings.share(piece));
    }

    /// Repeats it `count` times along its first dimension, which it has just gained.
    pub(crate) fn repeat(&mut self, count: u64) -> Result<()> {
        let array = &mut self.array;
        if count.saturating_mul(array.pieces.len() as u64) > MOST_REPEATS {
            let cause = format!("it would have to be repeated for {count} steps");
            return Err(Error::new(ErrorKind::Limit, cause).in_object(&array.name));
        }
        let at = |step: u64| {
            array.pieces.iter().cloned().map(move |mut piece| {
                piece.origin.iter_mut().take(1).for_each(|first| *first = step);
                piece
            })
        };
        array.pieces = (0..count).flat_map(at).collect();
        array.shape.iter_mut().take(1).for_each(|length| *length = count);
        Ok(())
    }

    /// Lengthens `axis` to `length`, with `fill` in the new steps.
    pub(crate) fn pad(&mut self, axis: usize, length: u64, fill: &Values) {
        let array = &mut self.array;
        let (mut origin, mut shape) = (vec![0; array.shape.len()], array.shape.clone());
        let along = array.shape.iter_mut().zip(&mut origin).zip(&mut shape).nth(axis);
        if let Some(((own, start), added)) = along.filter(|((own, _), _)| **own < length) {
            (*start, *added) = (*own, length.abs_diff(*own));
            *own = length;
            array.pieces.retain(|piece| !piece.shape.contains(&0));
            array.pieces.push(Piece::filled(shape, fill.clone()).at(origin));
        }
    }

    /// Replaces its pieces with `values`, which have its shape.
    pub(crate) fn replace(&mut self, values: Values) {
        self.array.dtype = values.dtype.clone();
        self.array.pieces = vec![Piece::computed(values.reshaped(self.array.shape.clone()))];
    }
}

/// The last encoding met, so that pieces which shared one still do after the same change.
#[derive(Default)]
pub(crate) struct Recent(Option<Arc<Encoding>>);

impl Recent {
    pub(crate) fn share(&mut self, piece: &mut Piece) {
        match &self.0 {
            Some(last) if *last == piece.encoding => piece.encoding = Arc::clone(last),
            _ => self.0 = Some(Arc::clone(&piece.encoding)),
        }
    }
}
