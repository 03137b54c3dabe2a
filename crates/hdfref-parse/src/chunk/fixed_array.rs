//! The fixed array index, for datasets that cannot grow without limit.

use hdfref_core::{Locate, Result};

use super::order::Sieve;
use super::pages::{Pager, parse_block_prefix};
use crate::address::Address;
use crate::input::Input;
use crate::reader::Reader;

const HEADER: &str = "fixed array header";
const BLOCK: &str = "fixed array data block";

/// The pages of the array at `header` that `sieve` wants.
pub(super) async fn pages<'p>(
    reader: &Reader<'_>,
    header: Address,
    sieve: Sieve<'p>,
) -> Result<Pager<'p>> {
    let bytes = reader.fetch(header.span(reader.widths().size(12, 1, 1))).await;
    let parsed = bytes.and_then(|bytes| parse_header(&mut reader.input(&bytes), sieve));
    let (mut pager, block) = parsed.in_structure(HEADER, header.0)?;
    if let Some(block) = block {
        add_block(reader, &mut pager, header, block).await.in_structure(BLOCK, block.0)?;
    }
    Ok(pager)
}

fn parse_header<'p>(
    input: &mut Input<'_>,
    sieve: Sieve<'p>,
) -> Result<(Pager<'p>, Option<Address>)> {
    input.signature(b"FAHD")?;
    input.version(0..=0)?;
    input.skip(1)?;
    let pager = Pager::new(sieve, input.u8()?, input.u8()?, input.length()?);
    let block = input.optional_address()?;
    input.checksum().map(|()| (pager, block))
}

async fn add_block(
    reader: &Reader<'_>,
    pager: &mut Pager<'_>,
    header: Address,
    block: Address,
) -> Result<()> {
    let (prefix, count) = (reader.widths().size(6, 1, 0), pager.end);
    let bitmap_size = pager.page_count(count).div_ceil(8);
    if bitmap_size == 0 {
        pager.add_whole(block, b"FADB", prefix, 0, count);
        return Ok(());
    }
    let size = prefix.saturating_add(bitmap_size).saturating_add(4);
    let bytes = reader.fetch(block.span(size)).await?;
    let mut input = reader.input(&bytes);
    parse_block_prefix(&mut input, b"FADB", header)?;
    let bitmap = input.take(bitmap_size)?;
    input.checksum()?;
    reader.charge(pager.page_count(count).saturating_mul(Pager::WORK_FOR_A_PAGE))?;
    pager.add_paged(block.plus(size), 0, count, (bitmap, 0));
    Ok(())
}
