//! Decodes one table of references.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use hdfref_core::{Error, Limits, Result};
use parquet::errors::ParquetError;

use super::columns::{Reader, RowGroup};
use super::names::BASE64_PREFIX;
use super::pages::failure;
use crate::load::Reference;

pub(super) struct Table(Vec<RowGroup>);

impl Table {
    /// Decodes the first `rows` of `file`, which must have them. The rest is padding.
    pub(super) fn decode(file: Vec<u8>, rows: usize, limits: &Limits) -> Result<Self> {
        let room = limits.max_work.saturating_mul(file.len() as u64).max(limits.max_chunk_size);
        let reader = Reader {
            file: Arc::new(file.into()),
            room: usize::try_from(room).unwrap_or(usize::MAX),
        };
        // The crate indexes by numbers from the file.
        let groups = catch_unwind(AssertUnwindSafe(|| reader.row_groups(rows)))
            .unwrap_or_else(|_| Err(failure("its pages contradict their headers")))
            .map_err(|error| match error {
                ParquetError::NYI(what) => Error::unsupported(format!("{what} is not supported"))
                    .with_remedy("write the set again with snappy or zstd, or as JSON"),
                error => malformed(error),
            })?;
        let inline = groups.iter().flat_map(|it| it.raws.rows(<[u8]>::len)).flatten();
        let inline = inline.fold(0, usize::saturating_add) as u64;
        Limits::check("the size of a table's inline chunks", inline, room, "max_chunk_size")?;
        Ok(Self(groups))
    }

    /// Visits each reference with the number of its row, until `visit` fails.
    pub(super) fn visit(
        &self,
        mut visit: impl FnMut(u64, Reference<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut numbers = 0u64..;
        for RowGroup { rows, paths, raws, offsets, sizes } in &self.0 {
            let (mut paths, mut raws) =
                (paths.rows(|it| str::from_utf8(it).ok()), raws.rows(|it| it));
            for ((offset, size), row) in
                offsets.rows().zip(sizes.rows()).take(*rows).zip(&mut numbers)
            {
                match (raws.next().flatten(), paths.next().flatten()) {
                    (Some(raw), _) => visit(row, inline(raw)?)?,
                    (None, Some(path)) => visit(row, in_file(path, offset.zip(size))?)?,
                    (None, None) => {}
                }
            }
        }
        Ok(())
    }
}

fn inline(raw: &[u8]) -> Result<Reference<'static>> {
    let bytes =
        raw.strip_prefix(BASE64_PREFIX).map_or_else(|| Ok(raw.to_vec()), |it| BASE64.decode(it));
    bytes
        .map(Reference::Inline)
        .map_err(|error| Error::corrupt(format!("malformed base64: {error}")))
}

#[inline]
fn in_file(path: Option<&str>, range: Option<(i64, i64)>) -> Result<Reference<'_>> {
    let path = path.ok_or_else(|| Error::corrupt("a path is not UTF-8"))?;
    let (offset, size) = range.ok_or_else(|| malformed("a path has no offset or no size"))?;
    let range = u64::try_from(offset).ok().zip(u64::try_from(size).ok());
    let range = range.ok_or_else(|| Error::corrupt("an offset or size is negative"))?;
    Ok(Reference::File(path.into(), (range != (0, 0)).then_some(range)))
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::corrupt(format!("malformed table of references: {cause}"))
}
