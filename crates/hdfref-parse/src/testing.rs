//! What the byte-array tests of all modules share.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use core::task::Poll;

use hdfref_core::{Limits, Result, Slice, poll_once};

use crate::address::{Address, Widths};
use crate::checksum::lookup3;
use crate::header::ObjectHeader;
use crate::input::Input;
use crate::reader::Reader;
use crate::superblock::Superblock;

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

/// The outcome of a walk over bytes that are all in memory.
pub(crate) fn at_once<T>(walk: impl Future<Output = T>) -> T {
    match poll_once(walk) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => panic!("it waits for bytes"),
    }
}

/// What `test` makes of a file's only object, whose header has these kinds and bodies of messages.
pub(crate) fn with_object<T>(
    messages: &[(u8, &[u8])],
    test: impl for<'a> FnOnce(&Reader<'a>, &ObjectHeader<'a>) -> T,
) -> T {
    let length = |bytes: &[u8]| u8::try_from(bytes.len()).unwrap();
    let framed = |(kind, body): &(u8, &[u8])| [&[*kind, length(body), 0, 0], *body].concat();
    let body = Vec::from_iter(messages.iter().flat_map(framed));
    let superblock = sealed(&[b"\x89HDF\r\n\x1a\n\x02\x02\x02\0\0\0\xff\xff\x18\0\x18\0"]);
    let bytes = [superblock, sealed(&[b"OHDR\x02\0", &[length(&body)], &body])].concat();
    let (supply, limits) = (Slice(&bytes), Limits::default());
    let superblock = at_once(Superblock::read(&supply, Address(0), &limits)).unwrap();
    let reader = Reader::new(&supply, &superblock, &limits);
    test(&reader, &at_once(ObjectHeader::read(&reader, Address(24))).unwrap())
}
