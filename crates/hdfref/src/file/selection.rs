//! Which elements a read takes.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use hdfref_core::{Error, Result};
use hdfref_model::Span;

/// Evenly spaced indexes along one axis. It is made from an index or a range of any integer type.
///
/// An index keeps its axis, with length 1. What lies outside an axis is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    start: i128,
    end: Option<i128>,
    step: u64,
    is_index: bool,
}

impl Slice {
    /// The whole axis.
    pub const ALL: Self = Self { start: 0, end: None, step: 1, is_index: false };

    /// Every `step`-th index, from the first.
    #[must_use]
    pub fn step_by(self, step: u64) -> Self {
        Self { step, ..self }
    }

    fn between(start: i128, end: i128) -> Self {
        Self { start, end: Some(end), ..Self::ALL }
    }
}

/// What is taken along one axis: a [`Slice`], or a list of indexes in any order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pick(Picked);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Picked {
    Slice(Slice),
    List(Vec<i128>),
}

/// A [`Pick`] for each of the first axes. The axes after those are read whole.
///
/// | written | takes |
/// |---|---|
/// | `..` or `()` | everything |
/// | `5`, `2..8`, `2..=7` | along the first axis |
/// | `(0, .., 2..8)` | along each of three axes |
/// | `(Slice::ALL.step_by(7), [9, 2, 4])` | every seventh row of three columns |
/// | `&[Slice]`, `Vec<Pick>` | along as many axes as are known at run time |
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selection(Vec<Pick>);

/// What a selection takes of one axis, within which it lies.
#[derive(Clone, Debug)]
pub(crate) enum Taken {
    Span(Span),
    List(Vec<u64>),
}

impl Taken {
    pub(crate) fn count(&self) -> u64 {
        match self {
            Self::Span(span) => span.count,
            Self::List(indexes) => indexes.len() as u64,
        }
    }

    /// The spans of `axes`, unless one is a list.
    pub(crate) fn spans(axes: &[Self]) -> Option<Vec<Span>> {
        axes.iter()
            .map(|axis| if let Self::Span(span) = axis { Some(*span) } else { None })
            .collect()
    }
}

impl Selection {
    /// Whether it takes a single index of `axis`, and not a range or a list.
    pub(crate) fn is_index(&self, axis: usize) -> bool {
        matches!(self.0.get(axis), Some(Pick(Picked::Slice(slice))) if slice.is_index)
    }

    pub(crate) fn resolve(&self, shape: &[u64]) -> Result<Vec<Taken>> {
        if self.0.len() > shape.len() {
            let count = self.0.len();
            return Err(Error::invalid(format!(
                "the slice has {count} axes, and the shape is {shape:?}"
            )));
        }
        let resolve = |(axis, length): (usize, &u64)| {
            let outside = |what: String| {
                Error::invalid(format!(
                    "{what} does not lie within axis {axis} of the shape {shape:?}"
                ))
            };
            match self.0.get(axis).map_or(&Picked::Slice(Slice::ALL), |pick| &pick.0) {
                Picked::Slice(Slice { step: 0, .. }) => {
                    Err(Error::invalid("a slice's step must be at least 1"))
                }
                &Picked::Slice(Slice { start, end, step, .. }) => {
                    let end = end.unwrap_or((*length).into());
                    match (u64::try_from(start), u64::try_from(end)) {
                        (Ok(start), Ok(end)) if start <= end && end <= *length => {
                            Ok(Taken::Span(Span {
                                start,
                                count: (end - start).div_ceil(step),
                                step,
                            }))
                        }
                        _ => Err(outside(format!("{start}:{end}"))),
                    }
                }
                Picked::List(indexes) => {
                    let checked = |index: &i128| {
                        let inside = u64::try_from(*index).ok().filter(|index| index < length);
                        inside.ok_or_else(|| outside(index.to_string()))
                    };
                    indexes.iter().map(checked).collect::<Result<_>>().map(Taken::List)
                }
            }
        };
        shape.iter().enumerate().map(resolve).collect()
    }
}

macro_rules! integers {
    ($($type:ty),+) => {$(
        impl From<$type> for Slice {
            fn from(index: $type) -> Self {
                Self { is_index: true, ..(index..=index).into() }
            }
        }

        impl From<Range<$type>> for Slice {
            fn from(range: Range<$type>) -> Self {
                Self::between(range.start as i128, range.end as i128)
            }
        }

        impl From<RangeInclusive<$type>> for Slice {
            fn from(range: RangeInclusive<$type>) -> Self {
                Self::between(*range.start() as i128, *range.end() as i128 + 1)
            }
        }

        impl From<RangeFrom<$type>> for Slice {
            fn from(range: RangeFrom<$type>) -> Self {
                Self { start: range.start as i128, ..Self::ALL }
            }
        }

        impl From<RangeTo<$type>> for Slice {
            fn from(range: RangeTo<$type>) -> Self {
                (0..range.end).into()
            }
        }

        impl From<RangeToInclusive<$type>> for Slice {
            fn from(range: RangeToInclusive<$type>) -> Self {
                (0..=range.end).into()
            }
        }

        impl From<&[$type]> for Pick {
            fn from(indexes: &[$type]) -> Self {
                Self(Picked::List(indexes.iter().map(|index| *index as i128).collect()))
            }
        }

        impl From<Vec<$type>> for Pick {
            fn from(indexes: Vec<$type>) -> Self {
                indexes.as_slice().into()
            }
        }

        impl<const COUNT: usize> From<[$type; COUNT]> for Pick {
            fn from(indexes: [$type; COUNT]) -> Self {
                indexes.as_slice().into()
            }
        }
    )+};
}

integers!(i32, i64, u32, u64, usize);

impl From<RangeFull> for Slice {
    fn from(_: RangeFull) -> Self {
        Self::ALL
    }
}

impl<T: Into<Slice>> From<T> for Pick {
    fn from(slice: T) -> Self {
        Self(Picked::Slice(slice.into()))
    }
}

/// `..` alone is everything, of a scalar too.
impl<T: Into<Slice>> From<T> for Selection {
    fn from(first: T) -> Self {
        let first = Some(first.into()).filter(|slice| *slice != Slice::ALL);
        Self(first.into_iter().map(Pick::from).collect())
    }
}

impl From<Vec<Pick>> for Selection {
    fn from(picks: Vec<Pick>) -> Self {
        Self(picks)
    }
}

impl From<&[Slice]> for Selection {
    fn from(slices: &[Slice]) -> Self {
        Self(slices.iter().copied().map(Pick::from).collect())
    }
}

impl From<&Vec<Slice>> for Selection {
    fn from(slices: &Vec<Slice>) -> Self {
        slices.as_slice().into()
    }
}

impl<const RANK: usize> From<&[Slice; RANK]> for Selection {
    fn from(slices: &[Slice; RANK]) -> Self {
        slices.as_slice().into()
    }
}

macro_rules! tuples {
    ($(($($axis:ident: $type:ident),*))+) => {$(
        impl<$($type: Into<Pick>),*> From<($($type,)*)> for Selection {
            fn from(($($axis,)*): ($($type,)*)) -> Self {
                Self(vec![$($axis.into()),*])
            }
        }
    )+};
}

tuples! {
    ()
    (a: A)
    (a: A, b: B)
    (a: A, b: B, c: C)
    (a: A, b: B, c: C, d: D)
    (a: A, b: B, c: C, d: D, e: E)
    (a: A, b: B, c: C, d: D, e: E, f: F)
}
