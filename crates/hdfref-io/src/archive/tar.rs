//! The headers of a tar file: POSIX's ustar and pax, and GNU's long names and large sizes.

use hdfref_core::{Error, Limits, Locate, Result, Supply, fetch};
use nom::bytes::complete::take;
use nom::{IResult, Parser};

use super::member::{self, Member, Members};

const BLOCK: u64 = 512;
/// No name, or set of pax records, is longer.
const LONGEST_EXTENSION: u64 = 1 << 20;

struct Header {
    name: Vec<u8>,
    size: u64,
    kind: u8,
}

/// What the entries before a header say of it.
#[derive(Default)]
struct Extension {
    name: Option<Vec<u8>>,
    size: Option<u64>,
    is_sparse: bool,
}

fn text(field: &[u8]) -> &[u8] {
    field.split(|byte| *byte == 0).next().unwrap_or_default()
}

/// Octal digits, or after a first bit that is set, a big-endian number.
fn number(field: &[u8]) -> Option<u64> {
    match field {
        [0x80, rest @ ..] => {
            rest.iter().try_fold(0u64, |all, byte| Some(all.checked_mul(256)? | u64::from(*byte)))
        }
        _ => u64::from_str_radix(str::from_utf8(text(field)).ok()?.trim(), 8).ok(),
    }
}

fn parse_header(block: &[u8]) -> Option<Header> {
    let field = take::<usize, _, ()>;
    let parsed: IResult<_, _, ()> = (
        field(100), // name
        field(24),  // mode, owner and group
        field(12),  // size
        field(12),  // time
        field(8),   // checksum
        field(1),   // kind
        field(100), // a link's target
        field(6),   // magic
        field(82),  // version, names of the owner and group, and device
        field(155), // the start of a long name
    )
        .parse(block);
    let (_, (name, _, size, _, checksum, kind, _, magic, _, prefix)) = parsed.ok()?;
    // The checksum counts its own field as spaces.
    let sum = |bytes: &[u8]| bytes.iter().map(|byte| u64::from(*byte)).sum::<u64>();
    if number(checksum)?.checked_add(sum(checksum))? != sum(block).checked_add(sum(&[b' '; 8]))? {
        return None;
    }
    let name = match text(prefix) {
        prefix @ [_, ..] if magic == b"ustar\0" => [prefix, b"/", text(name)].concat(),
        _ => text(name).into(),
    };
    Some(Header { name, size: number(size)?, kind: *kind.first()? })
}

impl Extension {
    /// Takes in records of the form `LENGTH KEY=VALUE`.
    fn add_records(&mut self, mut records: &[u8]) -> Option<()> {
        while !records.is_empty() {
            let digits = records.split(|byte| *byte == b' ').next()?;
            let record = records.split_off(..str::from_utf8(digits).ok()?.parse().ok()?)?;
            let entry = record.get(digits.len()..)?.strip_prefix(b" ")?.strip_suffix(b"\n")?;
            if let Some(name) =
                entry.strip_prefix(b"path=").or(entry.strip_prefix(b"GNU.sparse.name="))
            {
                self.name = Some(name.into());
            } else if let Some(size) = entry.strip_prefix(b"size=") {
                self.size = Some(str::from_utf8(size).ok()?.parse().ok()?);
            }
            self.is_sparse |= entry.starts_with(b"GNU.sparse.");
        }
        Some(())
    }
}

pub(super) async fn members(file: &dyn Supply, limits: &Limits) -> Result<Members> {
    let (mut members, mut extension, mut at) = (Members::new(), Extension::default(), 0u64);
    while at < file.size() {
        let damaged =
            move || Error::corrupt("it is not that of a tar file").in_structure("header", at);
        let block = fetch(file, at, BLOCK).await?;
        if block.iter().all(|byte| *byte == 0) {
            break;
        }
        let (Header { name, mut size, kind }, start) =
            (parse_header(&block).ok_or_else(damaged)?, at.saturating_add(BLOCK));
        match kind {
            b'L' | b'x' if size > LONGEST_EXTENSION => return Err(damaged()),
            b'L' => extension.name = Some(text(&fetch(file, start, size).await?).into()),
            b'x' => extension.add_records(&fetch(file, start, size).await?).ok_or_else(damaged)?,
            b'K' | b'g' => {}
            _ => {
                let own = std::mem::take(&mut extension);
                size = own.size.unwrap_or(size);
                let found = match kind {
                    _ if own.is_sparse || kind == b'S' => {
                        Some(Member::Unreadable("it is a sparse file"))
                    }
                    b'0' | b'7' | 0 => Some(Member::Plain(start..start.saturating_add(size))),
                    b'1' | b'2' => Some(Member::Unreadable("it is a link")),
                    _ => None,
                };
                members.extend(found.map(|it| (member::name(&own.name.unwrap_or(name)), it)));
                Limits::check(
                    "the number of members",
                    members.len() as u64,
                    limits.max_objects,
                    "max_objects",
                )?;
            }
        }
        // A file that is cut within a member is refused, and not taken for one with fewer.
        fetch(file, start.saturating_add(size), 0).await.in_structure("header", at)?;
        at = start.saturating_add(size.div_ceil(BLOCK).saturating_mul(BLOCK));
    }
    Ok(members)
}
