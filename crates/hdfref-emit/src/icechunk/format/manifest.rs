//! A manifest: where the chunks of one box of an array lie.

use std::collections::HashMap;
use std::ops::Range;

use hdfref_core::{Budget, Error, Limits, Result};
use hdfref_model::{Page, grid};
use zrip::{DecompressContext, Dictionary};

use super::builder::{Builder, Field, Hole, Pointer, narrow};
use super::bulk::{self, BLOCK, Shared};
use super::envelope::{self, Kind};
use super::id::{Id, NodeId, ObjectId};
use super::view::{Table, malformed, required};

// The fields of a manifest, of one of its arrays, and of a reference.
const ARRAYS: u16 = 1;
const DICTIONARY: u16 = 2;
const COMPRESSION: u16 = 3;
const NODE: u16 = 0;
const REFERENCES: u16 = 1;
const POSITION: u16 = 0;
const INLINE: u16 = 1;
const OFFSET: u16 = 2;
const LENGTH: u16 = 3;
const CHUNK_FILE: u16 = 4;
const URL: u16 = 5;
const ETAG: u16 = 6;
const MODIFIED: u16 = 7;
const PACKED_URL: u16 = 8;

/// Icechunk unpacks no longer URL.
const MOST_PACKED_URL: usize = 1024;

/// What tells a reader that a file is no longer the one that was indexed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Checksum {
    None,
    Etag(String),
    /// It was not modified after this many seconds since 1970.
    Modified(u32),
}

/// What the offset of a chunk counts from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target<'a> {
    /// The chunk itself.
    Inline(&'a [u8]),
    /// A file of the repository.
    Native(ObjectId),
    /// Any other file.
    Virtual(String, Checksum),
}

/// The part of a manifest that is asked for.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub(crate) node: NodeId,
    /// The array's chunks along each axis. Any beyond these, or beyond the extents, do not count.
    pub(crate) counts: &'a [u64],
    pub(crate) extents: &'a [Range<u64>],
}

/// A target as it is stored, which is cheap to compare.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stored<'a> {
    Inline(&'a [u8]),
    Native(ObjectId),
    Virtual { url: &'a [u8], is_packed: bool, etag: Option<&'a [u8]>, modified: u32 },
}

impl<'a> Stored<'a> {
    #[inline]
    fn of(reference: &Table<'a>) -> Result<Self> {
        if let Some(id) = reference.fixed(CHUNK_FILE)? {
            return Ok(Self::Native(Id(id)));
        }
        let packed = reference.bytes(PACKED_URL)?;
        let Some(url) = packed.or(reference.bytes(URL)?) else {
            return required(reference.bytes(INLINE)).map(Self::Inline);
        };
        let (etag, modified) = (reference.bytes(ETAG)?, reference.u32(MODIFIED)?);
        Ok(Self::Virtual { url, is_packed: packed.is_some(), etag, modified })
    }

    fn size(&self) -> usize {
        match self {
            Self::Inline(bytes) => bytes.len(),
            Self::Native(_) => 0,
            Self::Virtual { url, etag, .. } => {
                url.len().saturating_add(etag.map_or(0, <[u8]>::len))
            }
        }
    }

    /// Whether both are the very same bytes of the manifest.
    #[inline]
    fn is(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Inline(a), Self::Inline(b)) => std::ptr::eq(a, b),
            (
                Self::Virtual { url, is_packed, etag, modified },
                Self::Virtual { url: b, is_packed: is_b_packed, etag: b_etag, modified: b_time },
            ) => {
                std::ptr::eq(url, b)
                    && etag.map(std::ptr::from_ref) == b_etag.map(std::ptr::from_ref)
                    && (is_packed, modified) == (is_b_packed, b_time)
            }
            (a, b) => a == b,
        }
    }

    fn target(self, unpacker: &mut Option<DecompressContext>) -> Result<Target<'a>> {
        let text = |bytes: &[u8]| String::from_utf8(bytes.into()).map_err(|_| malformed());
        let (url, is_packed, etag, modified) = match self {
            Self::Inline(bytes) => return Ok(Target::Inline(bytes)),
            Self::Native(id) => return Ok(Target::Native(id)),
            Self::Virtual { url, is_packed, etag, modified } => (url, is_packed, etag, modified),
        };
        let url = match unpacker.as_mut().filter(|_| is_packed) {
            Some(it) => {
                text(&it.decompress_with_limit(url, MOST_PACKED_URL).or(Err(malformed()))?)?
            }
            None if is_packed => return Err(malformed()),
            None => text(url)?,
        };
        let checksum = match (etag, modified) {
            (Some(etag), _) => Checksum::Etag(text(etag)?),
            (None, 0) => Checksum::None,
            (None, seconds) => Checksum::Modified(seconds),
        };
        Ok(Target::Virtual(url, checksum))
    }
}

/// Visits the linear index, the target, the offset and the length of each chunk in one `part` of the
/// manifest that has this `content`. Each target is given as `resolve` has made it, once.
pub(crate) fn decode<T>(
    content: &[u8],
    part: Part<'_>,
    limits: &Limits,
    mut resolve: impl FnMut(Target<'_>) -> Result<T>,
    mut visit: impl FnMut(u64, &T, u64, u64),
) -> Result<()> {
    let (manifest, budget) = (Table::root(content)?, Budget::new(content.len() as u64, limits));
    let mut unpacker = match (manifest.fixed(COMPRESSION)?, manifest.bytes(DICTIONARY)?) {
        (None | Some([1]), Some(dictionary)) => Some(DecompressContext::with_dict(
            Dictionary::from_bytes(dictionary).map_err(|_| malformed())?,
        )),
        _ => None,
    };
    let is_asked = |array: &Result<Table<'_>>| {
        array.as_ref().map_or(true, |array| array.id(NODE).is_ok_and(|id| id == part.node))
    };
    // Icechunk, too, takes a manifest without the array for one without its chunks.
    let Some(array) = manifest.tables(ARRAYS)?.find(is_asked) else { return Ok(()) };
    let (mut targets, mut numbers) = (Vec::new(), HashMap::new());
    let mut last: Option<(Stored<'_>, usize)> = None;
    for reference in array?.tables(REFERENCES)? {
        let reference = reference?;
        let Some(index) = linear_index(required(reference.items(POSITION))?, part)? else {
            continue;
        };
        let stored = Stored::of(&reference)?;
        if !last.is_some_and(|(last, _)| last.is(&stored)) {
            budget.charge(stored.size() as u64)?;
            let number = match last.filter(|(last, _)| *last == stored) {
                Some((_, number)) => number,
                None => *numbers.entry(stored).or_insert(targets.len()),
            };
            if number == targets.len() {
                targets.push(resolve(stored.target(&mut unpacker)?)?);
            }
            last = Some((stored, number));
        }
        let target = last.and_then(|(_, number)| targets.get(number)).ok_or_else(malformed)?;
        match stored {
            Stored::Inline(bytes) => visit(index, target, 0, bytes.len() as u64),
            _ => visit(index, target, reference.u64(OFFSET)?, reference.u64(LENGTH)?),
        }
    }
    Ok(())
}

#[inline]
fn linear_index(position: &[[u8; 4]], part: Part<'_>) -> Result<Option<u64>> {
    // zarr gives the one chunk of a scalar the number 0, or none.
    if position.len() != part.counts.len() && !part.counts.is_empty() {
        return Err(Error::corrupt("a chunk has another number of axes than its array"));
    }
    let numbers = || position.iter().map(|at| u64::from(u32::from_le_bytes(*at)));
    let is_within = numbers().zip(part.extents).all(|(at, range)| range.contains(&at));
    Ok(grid::linear_index(numbers(), part.counts).filter(|_| is_within))
}

/// Neighbouring entries of a page that have one target.
pub(crate) type Run<'a> = (Range<usize>, Target<'a>);

/// The file of the manifest `id`, which holds the chunks of `page`, in an array of `counts` of them.
pub(crate) fn encode(
    id: ObjectId,
    (node, counts): (NodeId, &[u64]),
    page: &Page,
    runs: &[Run<'_>],
) -> Result<Vec<u8>> {
    let finish = |mut builder: Builder, references: Field<'_>| {
        let array = |builder: &mut Builder, ()| builder.table(&[Field::Words(&node.0), references]);
        let arrays = builder.list([()], array);
        builder.finish(&[Field::Words(&id.0), Field::To(arrays), Field::Absent, Field::U8(0)])
    };
    let content = match runs.iter().map(shared).collect::<Option<Vec<_>>>() {
        Some(runs) => {
            let hole = Hole::default();
            let mut content = finish(Builder::default(), Field::Later(&hole));
            hole.fill(&mut content, 0);
            append_in_bulk(content, counts, page, &runs)
        }
        None => {
            let mut builder = Builder::default();
            let references = one_by_one(&mut builder, counts, page, runs);
            finish(builder, Field::To(references))
        }
    };
    envelope::seal(Kind::Manifest, &content)
}

fn shared<'a>((entries, target): &'a Run<'_>) -> Option<(Range<usize>, Shared<'a>)> {
    let Target::Virtual(url, checksum) = target else { return None };
    let (etag, modified) = match checksum {
        Checksum::None => (None, None),
        Checksum::Etag(etag) => (Some(etag.as_str()), None),
        Checksum::Modified(seconds) => (None, Some(*seconds)),
    };
    Some((entries.clone(), Shared { url, etag, modified }))
}

/// Appends the vector of references, all of which are virtual.
#[expect(clippy::arithmetic_side_effects, reason = "all sizes are bounded by that of `content`")]
fn append_in_bulk(
    mut content: Vec<u8>,
    counts: &[u64],
    page: &Page,
    runs: &[(Range<usize>, Shared<'_>)],
) -> Vec<u8> {
    content.reserve(page.len() * (42 + 4 * counts.len()));
    content.extend(narrow(page.len()).to_le_bytes());
    let (vector, mut cursor) = (content.len(), grid::Cursor::new(counts));
    content.resize(vector + 4 * page.len(), 0);
    for (entries, shared) in runs {
        for first in entries.clone().step_by(BLOCK) {
            let block = first..entries.end.min(first + BLOCK);
            let (indexes, ranges) = page.columns(block.clone());
            let grid = (&mut cursor, counts.len());
            let table = bulk::references(&mut content, grid, shared, indexes, ranges);
            let pointers = vector + 4 * block.start..vector + 4 * block.end;
            let offset = narrow(table - pointers.start).to_le_bytes();
            content.get_mut(pointers).unwrap_or_default().as_chunks_mut().0.fill(offset);
        }
    }
    content
}

fn one_by_one(builder: &mut Builder, counts: &[u64], page: &Page, runs: &[Run<'_>]) -> Pointer {
    use Field::{Absent, To, U32, U64, Words};
    let (mut cursor, mut tables) = (grid::Cursor::new(counts), Vec::new());
    for (entries, target) in runs {
        let (inline, file, url, etag, modified) = match target {
            Target::Inline(bytes) => (To(builder.bytes(bytes)), Absent, Absent, Absent, Absent),
            Target::Native(id) => (Absent, Words(&id.0), Absent, Absent, Absent),
            Target::Virtual(url, checksum) => {
                let (etag, modified) = match checksum {
                    Checksum::None => (Absent, Absent),
                    Checksum::Etag(etag) => (To(builder.text(etag)), Absent),
                    Checksum::Modified(seconds) => (Absent, U32(*seconds)),
                };
                (Absent, Absent, To(builder.text(url)), etag, modified)
            }
        };
        for chunk in page.among(entries.clone()) {
            let position = Vec::from_iter(cursor.seek(chunk.index).iter().map(|at| narrow(*at)));
            let position = To(builder.structs(position.len(), &position));
            let (offset, length) = match target {
                Target::Inline(_) => (Absent, Absent),
                _ => (U64(chunk.offset), U64(chunk.length)),
            };
            let fields = [position, inline, offset, length, file, url, etag, modified];
            tables.push(builder.table(&fields));
        }
    }
    builder.list(tables, |_, table| table)
}
