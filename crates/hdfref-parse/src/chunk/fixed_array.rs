//! The fixed array index, for datasets that cannot grow without limit.
//!
//! HDF5 format specification, appendix C: the fixed array index.

use hdfref_core::{Locate, Result};

use super::order::Sieve;
use super::pages::{Pager, parse_block_prefix};
use crate::address::Address;
use crate::field::{checksummed, le_u8, length, optional_address, signature, unused, version};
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
    let widths = input.widths();
    let (_, _, _, entry_size, page_bits, count, block) = input.parse(checksummed((
        signature(b"FAHD"),
        version(0..=0),
        unused(1),                // client
        le_u8,                    // entry size
        le_u8,                    // bits of a page's size
        length(widths),           // entries
        optional_address(widths), // data block
    )))?;
    Ok((Pager::new(sieve, entry_size, page_bits, count), block))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{sealed, whole};

    #[test]
    fn a_block_is_paged_once_it_outgrows_a_page() {
        let order = crate::chunk::order::Order::new(&[Some(1025)]).unwrap();
        let bytes = sealed(&[b"FAHD\0\0", &[8, 10], &[1, 4], &[32, 0]]);
        let (pager, block) = whole(&bytes, |it| parse_header(it, order.sieve(None)));
        assert_eq!((pager.end, block), (1025, Some(Address(1032))));
        assert_eq!((pager.page_count(1024), pager.page_count(1025)), (0, 2));
    }
}
