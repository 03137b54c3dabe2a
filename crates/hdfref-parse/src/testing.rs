//! What the byte-array tests of all modules share.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use hdfref_core::Result;

use crate::address::Widths;
use crate::checksum::lookup3;
use crate::input::Input;

/// Addresses and lengths of two bytes keep the arrays short. The base shows where it is added.
pub(crate) const WIDTHS: Widths = Widths { offset: 2, length: 2, base: 1000 };

pub(crate) fn input(bytes: &[u8]) -> Input<'_> {
    Input::new(bytes, WIDTHS)
}

/// The `fields` end to end, followed by their checksum.
pub(crate) fn sealed(fields: &[&[u8]]) -> Vec<u8> {
    let bytes = fields.concat();
    [&bytes[..], &lookup3(&bytes).to_le_bytes()].concat()
}

/// What `parser` makes of `bytes`, having checked that it refuses them with any of their end gone.
pub(crate) fn whole<'a, T>(bytes: &'a [u8], parser: impl Fn(&mut Input<'a>) -> Result<T>) -> T {
    for length in 0..bytes.len() {
        assert!(parser(&mut input(&bytes[..length])).is_err(), "{length} bytes are enough");
    }
    parser(&mut input(bytes)).unwrap()
}

/// Why `parser` refuses `bytes`.
pub(crate) fn refusal<'a, T>(
    bytes: &'a [u8],
    parser: impl FnOnce(&mut Input<'a>) -> Result<T>,
) -> String {
    parser(&mut input(bytes)).err().expect("the bytes are accepted").to_string()
}
