//! Conversions as snapshots store them. These types are a frozen format: add only new last variants.

use hdfref_model::{ByteOrder, Number, NumberKind};
use serde::{Deserialize, Serialize};

use super::numbers::{OddFloat, OddInteger, Order};
use super::steps::{Conversion, Step};

/// The stored size of an element, its plain size, and the step between them.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredConversion(usize, usize, StoredStep);

#[derive(Debug, Serialize, Deserialize)]
enum StoredStep {
    Copy,
    /// The order, the offset, the precision and whether it has a sign.
    Integer((StoredOrder, u32, u32, bool), StoredNumber),
    /// The order, the sign's bit, the exponent's and the mantissa's bits, the bias and the implied 1.
    Float((StoredOrder, u8, (u8, u8), (u8, u8), u32, bool), StoredNumber),
    TrimSpaces,
    EndAtNul,
    HeapString,
    Sequence(Box<StoredConversion>),
    ObjectReference,
    RegionReference,
    RevisedReference,
    Each(Box<StoredConversion>),
    Record(Vec<(usize, usize, StoredConversion)>),
}

/// The place in [`ORDERS`].
type StoredOrder = u8;
const ORDERS: [Order; 3] = [Order::Little, Order::Big, Order::Vax];

/// The place in [`KINDS`], the size, and whether it is big-endian.
type StoredNumber = (u8, u8, bool);
const KINDS: [NumberKind; 3] = [NumberKind::Signed, NumberKind::Unsigned, NumberKind::Float];

fn place_of<T: PartialEq>(all: [T; 3], one: &T) -> u8 {
    (0..).zip(all).find(|(_, it)| it == one).map_or(0, |(place, _)| place)
}

fn store_number(number: Number) -> StoredNumber {
    let size = u8::try_from(number.size()).unwrap_or(0);
    (place_of(KINDS, &number.kind()), size, number.order() == ByteOrder::Big)
}

fn number((kind, size, is_big): StoredNumber) -> Number {
    let order = if is_big { ByteOrder::Big } else { ByteOrder::Little };
    let number =
        KINDS.get(usize::from(kind)).and_then(|kind| Number::new(*kind, size.into(), order));
    number.unwrap_or(Number::U8)
}

fn order(place: StoredOrder) -> Order {
    ORDERS.get(usize::from(place)).copied().unwrap_or(Order::Little)
}

impl From<&Conversion> for StoredConversion {
    fn from(conversion: &Conversion) -> Self {
        let step = match &conversion.step {
            Step::Copy => StoredStep::Copy,
            Step::Integer(OddInteger { order, offset, precision, signed }, to) => {
                StoredStep::Integer(
                    (place_of(ORDERS, order), *offset, *precision, *signed),
                    store_number(*to),
                )
            }
            Step::Float(odd, to) => {
                let OddFloat { order, sign, exponent, mantissa, bias, implied_one } = *odd;
                let odd = (place_of(ORDERS, &order), sign, exponent, mantissa, bias, implied_one);
                StoredStep::Float(odd, store_number(*to))
            }
            Step::TrimSpaces => StoredStep::TrimSpaces,
            Step::EndAtNul => StoredStep::EndAtNul,
            Step::HeapString => StoredStep::HeapString,
            Step::Sequence(item) => StoredStep::Sequence(Box::new((&**item).into())),
            Step::ObjectReference => StoredStep::ObjectReference,
            Step::RegionReference => StoredStep::RegionReference,
            Step::RevisedReference => StoredStep::RevisedReference,
            Step::Each(item) => StoredStep::Each(Box::new((&**item).into())),
            Step::Record(members) => StoredStep::Record(
                members.iter().map(|(from, to, it)| (*from, *to, it.into())).collect(),
            ),
        };
        Self(conversion.stored_size, conversion.size, step)
    }
}

impl From<StoredConversion> for Conversion {
    fn from(StoredConversion(stored_size, size, step): StoredConversion) -> Self {
        let step = match step {
            StoredStep::Copy => Step::Copy,
            StoredStep::Integer((place, offset, precision, signed), to) => Step::Integer(
                OddInteger { order: order(place), offset, precision, signed },
                number(to),
            ),
            StoredStep::Float((place, sign, exponent, mantissa, bias, implied_one), to) => {
                let odd =
                    OddFloat { order: order(place), sign, exponent, mantissa, bias, implied_one };
                Step::Float(odd, number(to))
            }
            StoredStep::TrimSpaces => Step::TrimSpaces,
            StoredStep::EndAtNul => Step::EndAtNul,
            StoredStep::HeapString => Step::HeapString,
            StoredStep::Sequence(item) => Step::Sequence(Box::new((*item).into())),
            StoredStep::ObjectReference => Step::ObjectReference,
            StoredStep::RegionReference => Step::RegionReference,
            StoredStep::RevisedReference => Step::RevisedReference,
            StoredStep::Each(item) => Step::Each(Box::new((*item).into())),
            StoredStep::Record(members) => Step::Record(
                members.into_iter().map(|(from, to, it)| (from, to, it.into())).collect(),
            ),
        };
        Self { stored_size, size, step }
    }
}
