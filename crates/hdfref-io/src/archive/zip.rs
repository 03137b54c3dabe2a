//! The central directory of a zip file, with its 64-bit forms: PKWARE's APPNOTE, 4.3 and 4.5.3.

use hdfref_core::{Error, ErrorKind, Limits, Result, Supply, fetch};
use nom::bytes::complete::{tag, take};
use nom::number::complete::{le_u16, le_u32, le_u64};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::member::{self, Member, Members};

type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

const END: &[u8] = b"PK\x05\x06";
/// The end record with the longest comment, and the locator before it.
const LONGEST_END: u64 = 20 + 22 + 0xffff;
const IS_ENCRYPTED: u16 = 1;
/// The id of the extra field that holds the numbers which 32 bits do not.
const WIDE_NUMBERS: u16 = 1;

fn damaged<E>(_: E) -> Error {
    Error::corrupt("its directory of members is damaged")
}

fn unused<'a>(count: usize) -> impl Parser<&'a [u8], Output = &'a [u8], Error = ()> {
    take(count)
}

pub(super) async fn members(file: &dyn Supply, limits: &Limits) -> Result<Members> {
    let length = file.size().min(LONGEST_END);
    let tail = fetch(file, file.size().saturating_sub(length), length).await?;
    let at = tail.windows(END.len()).rposition(|it| it == END).ok_or_else(|| {
        Error::new(
            ErrorKind::Truncated,
            "the file is truncated, or no zip file: it has no directory of members",
        )
    })?;
    let (before, end) = tail.split_at(at);
    let narrow = || le_u32.map(u64::from);
    let (_, mut directory) =
        preceded(unused(12), (narrow(), narrow())).parse(end).map_err(damaged)?;
    let locator = before.last_chunk::<20>().map_or(&[][..], |it| it);
    if let Ok((_, (_, _, wide_end))) = (tag(&b"PK\x06\x07"[..]), unused(4), le_u64).parse(locator) {
        let record = fetch(file, wide_end, 56).await?;
        let start = (tag(&b"PK\x06\x06"[..]), unused(36));
        (_, directory) = preceded(start, (le_u64, le_u64)).parse(&record[..]).map_err(damaged)?;
    }
    let (size, offset) = directory;
    Limits::check(
        "the size of a directory of members",
        size,
        limits.max_chunk_size,
        "max_chunk_size",
    )?;
    let bytes = fetch(file, offset, size).await?;
    let (mut rest, mut members) = (&bytes[..], Members::new());
    while !rest.is_empty() {
        let (name, found);
        (rest, (name, found)) = entry(rest).map_err(damaged)?;
        members.extend((!name.ends_with(b"/")).then(|| (member::name(name), found)));
        Limits::check(
            "the number of members",
            members.len() as u64,
            limits.max_objects,
            "max_objects",
        )?;
    }
    Ok(members)
}

fn entry(input: &[u8]) -> Parsed<'_, (&[u8], Member)> {
    let (input, (_, _, flags, method, _, checksum, sizes, lengths, _, header)) = (
        tag(&b"PK\x01\x02"[..]),
        unused(4),                // versions
        le_u16,                   // flags
        le_u16,                   // method
        unused(4),                // time
        le_u32,                   // checksum
        (le_u32, le_u32),         // stored and plain size
        (le_u16, le_u16, le_u16), // lengths of the name, the extra fields and the comment
        unused(8),                // disk and attributes
        le_u32,                   // the member's own header
    )
        .parse(input)?;
    let (input, (name, mut extra, _)) =
        (take(lengths.0), take(lengths.1), take(lengths.2)).parse(input)?;
    let mut numbers = [sizes.1, sizes.0, header].map(u64::from);
    while let Parsed::Ok((rest, (id, mut field))) =
        (le_u16, le_u16.flat_map(take::<u16, _, ()>)).parse(extra)
    {
        for number in
            numbers.iter_mut().filter(|it| id == WIDE_NUMBERS && **it == u64::from(u32::MAX))
        {
            (field, *number) = le_u64(field)?;
        }
        extra = rest;
    }
    let [_, stored_size, header] = numbers;
    let member = match flags & IS_ENCRYPTED {
        0 => Member::Zipped { header, stored_size, method, checksum },
        _ => Member::Unreadable("it is encrypted"),
    };
    Ok((input, (name, member)))
}

/// The first byte of the member whose own header lies at `header`.
pub(super) async fn start(file: &dyn Supply, header: u64) -> Result<u64> {
    let bytes = fetch(file, header, 30).await?;
    let mut lengths = preceded((tag(&b"PK\x03\x04"[..]), unused(22)), (le_u16, le_u16));
    let (_, (name, extra)) = lengths.parse(&bytes[..]).map_err(damaged)?;
    Ok([30, name.into(), extra.into()].into_iter().fold(header, u64::saturating_add))
}
