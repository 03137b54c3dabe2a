//! Masking and packing, against the rules of the NetCDF User's Guide.

#![allow(clippy::unwrap_used, reason = "a failure here fails the test")]

use hdfref_cf::{Coding, Mask, dates, decode, mask};
use hdfref_model::{Attribute, Attributes, ByteOrder, Number, NumberKind, Scalar, Values};

fn short() -> Number {
    Number::new(NumberKind::Signed, 2, ByteOrder::Little).unwrap()
}

fn numbers(number: Number, items: &[f64]) -> Values {
    Values::numbers(number, items.iter().map(|item| Scalar::Float(*item))).unwrap()
}

fn attributes<const N: usize>(all: [(&str, Values); N]) -> Attributes {
    all.into_iter().map(|(name, values)| Attribute { name: name.into(), values }).collect()
}

#[test]
fn unsigned_packed_numbers_become_floats() {
    let attributes = attributes([
        ("_Unsigned", Values::text("true")),
        ("_FillValue", numbers(short(), &[-1.0])),
        ("scale_factor", numbers(Number::F32, &[0.5])),
    ]);
    let decoded = decode(numbers(short(), &[3.0, -1.0, -2.0]), &attributes).unwrap();
    assert_eq!(decoded, numbers(Number::F32, &[1.5, f64::NAN, 32_767.0]));
}

#[test]
fn nat_has_no_date() {
    let attributes = attributes([("units", Values::text("hours since 2020-02-28"))]);
    let found = dates(&numbers(Number::I64, &[25.0, i64::MIN as f64]), &attributes);
    assert_eq!(found.unwrap(), [Some("2020-02-29 01:00:00".into()), None]);
}

#[test]
fn a_valid_range_is_brought_to_stored_numbers() {
    let range = |limits: Values, unsigned: &str| {
        let attributes = attributes([
            ("valid_range", limits),
            ("_Unsigned", Values::text(unsigned)),
            ("scale_factor", numbers(Number::F64, &[0.25])),
        ]);
        let range = Coding::new(&short().into(), &attributes).unwrap().range;
        [range.low, range.high].map(|limit| limit?.as_integer())
    };
    assert_eq!(range(numbers(short(), &[0.0, 100.0]), ""), [Some(0), Some(100)]);
    assert_eq!(range(numbers(short(), &[0.0, -6.0]), "true"), [Some(0), Some(65_530)]);
    assert_eq!(range(numbers(short(), &[0.0, -6.0]), ""), [None, None]);
    assert_eq!(range(numbers(Number::F64, &[-1.1, 100.0]), ""), [Some(-5), Some(400)]);
    assert_eq!(range(numbers(Number::F64, &[0.0, 30_000.0]), ""), [Some(0), Some(30_000)]);
}

#[test]
fn masks_say_why_and_leave_integers_alone() {
    let attributes = attributes([
        ("missing_value", numbers(short(), &[-1.0])),
        ("valid_max", numbers(short(), &[9.0])),
    ]);
    let stored = numbers(short(), &[3.0, -1.0, -32_767.0, 10.0]);
    let masks = vec![Mask::Data, Mask::Missing, Mask::Unwritten, Mask::Invalid];
    assert_eq!(mask(stored.clone(), &attributes).unwrap(), (stored, masks));
}

#[test]
fn a_fill_value_takes_the_place_of_the_default_fill() {
    let attributes = attributes([("_FillValue", numbers(short(), &[-1.0]))]);
    let (_, masks) = mask(numbers(short(), &[-32_767.0, -1.0]), &attributes).unwrap();
    assert_eq!(masks, [Mask::Data, Mask::Missing]);
}
