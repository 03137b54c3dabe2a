//! The extensible array index, for datasets with one unlimited axis.
//!
//! HDF5 format specification, appendix C: the extensible array index.

use alloc::vec::Vec;

use hdfref_core::{Error, Locate, Result};

use super::order::Sieve;
use super::pages::{Page, Pager, parse_block_prefix};
use crate::address::{Address, Extent, exact_log2, table_size};
use crate::field::{checksummed, le_u8, length, optional_address, signature, unused, version};
use crate::input::Input;
use crate::reader::Reader;

const HEADER: &str = "extensible array header";
const INDEX_BLOCK: &str = "extensible array index block";
const SECONDARY_BLOCK: &str = "extensible array secondary block";

struct Header {
    address: Address,
    /// Entries in the index block itself.
    inline_entries: u64,
    /// Entries of the smallest data block.
    least_entries: u64,
    /// Tiers in all, and those whose data blocks the index block points at itself.
    tiers: u32,
    direct_tiers: u32,
    /// Bytes of a data or secondary block before its contents.
    block_prefix: u64,
    index_block: Option<Address>,
}

/// Data blocks of one size. From tier to tier, their size and their number double in turn.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Tier {
    first: u64,
    blocks: u64,
    entries: u64,
}

fn tiers(first: u64, entries: u64) -> impl Iterator<Item = Tier> {
    (0u32..).scan(Tier { first, blocks: 1, entries }, |next, number| {
        let tier = *next;
        next.first = table_size(tier.first, tier.blocks, tier.entries);
        let doubled = if number % 2 == 0 { &mut next.entries } else { &mut next.blocks };
        *doubled = doubled.saturating_mul(2);
        Some(tier)
    })
}

/// The pages of the array at `address` that `sieve` wants.
pub(super) async fn pages<'p>(
    reader: &Reader<'_>,
    address: Address,
    sieve: Sieve<'p>,
) -> Result<Pager<'p>> {
    let bytes = reader.fetch(address.span(reader.widths().size(16, 1, 6))).await;
    let parsed = bytes.and_then(|bytes| Header::parse(&mut reader.input(&bytes), address, sieve));
    let (header, mut pager) = parsed.in_structure(HEADER, address.0)?;
    let Some(index) = header.index_block else {
        return Ok(pager);
    };
    let secondaries =
        header.read_index(reader, index, &mut pager).await.in_structure(INDEX_BLOCK, index.0)?;
    let mut queue = reader.queue(&secondaries, |(span, _)| *span);
    while let Some((&(span, tier), bytes)) = queue.next().await {
        bytes
            .and_then(|bytes| header.add_secondary(reader, &bytes, tier, &mut pager))
            .in_structure(SECONDARY_BLOCK, span.address.0)?;
    }
    Ok(pager)
}

impl Header {
    fn parse<'p>(
        input: &mut Input<'_>,
        address: Address,
        sieve: Sieve<'p>,
    ) -> Result<(Self, Pager<'p>)> {
        let widths = input.widths();
        let parameters = (
            le_u8, // element size
            le_u8, // bits of an element's number
            le_u8, // elements in the index block
            le_u8, // least elements of a data block
            le_u8, // least pointers of a secondary block
            le_u8, // bits of a page's size
        );
        let (_, _, _, parameters, _, end, _, index_block) = input.parse(checksummed((
            signature(b"EAHD"),
            version(0..=0),
            unused(1), // client
            parameters,
            unused(widths.size(0, 0, 4)), // numbers and sizes of blocks
            length(widths),               // one past the highest element set
            length(widths),               // elements
            optional_address(widths),     // index block
        )))?;
        let (entry_size, place_bits, inline_entries, least_entries, least_pointers, page_bits) =
            parameters;

        let doublings =
            u32::from(place_bits).checked_sub(exact_log2("its least block", least_entries.into())?);
        let direct_tiers =
            exact_log2("its least number of pointers", least_pointers.into())?.saturating_mul(2);
        let tiers =
            doublings.map(|it| it.saturating_add(1)).filter(|it| (direct_tiers..=65).contains(it));
        let header = Self {
            address,
            inline_entries: inline_entries.into(),
            least_entries: least_entries.into(),
            tiers: tiers.ok_or_else(|| Error::corrupt("its parameters contradict each other"))?,
            direct_tiers,
            block_prefix: widths.size(6, 1, 0).saturating_add(place_bits.div_ceil(8).into()),
            index_block,
        };
        Ok((header, Pager::new(sieve, entry_size, page_bits, end)))
    }

    /// Each tier, and whether it has a secondary block.
    fn all_tiers(&self) -> impl Iterator<Item = (Tier, bool)> {
        let indirect = (0..self.tiers).map(|number| number >= self.direct_tiers);
        tiers(self.inline_entries, self.least_entries).zip(indirect)
    }

    /// Adds what the index block holds or points at, and gives the wanted secondary blocks.
    async fn read_index(
        &self,
        reader: &Reader<'_>,
        at: Address,
        pager: &mut Pager<'_>,
    ) -> Result<Vec<(Extent, Tier)>> {
        let widths = reader.widths();
        let pointers =
            self.all_tiers().map(|(tier, indirect)| if indirect { 1 } else { tier.blocks }).sum();
        let inline_size = self.inline_entries.saturating_mul(pager.entry_size.into());
        let span =
            at.span(widths.size(10, 1, 0).saturating_add(widths.size(inline_size, pointers, 0)));
        let bytes = reader.fetch(span).await?;
        let mut input = reader.input(&bytes);
        parse_block_prefix(&mut input, b"EAIB", self.address)?;
        let prefix = input.position() as u64;
        pager.add(Page { span, signature: None, prefix, first: 0, count: self.inline_entries });
        input.skip(inline_size)?;

        let mut secondaries = Vec::new();
        for (tier, indirect) in self.all_tiers() {
            if !indirect {
                if pager.page_count(tier.entries) > 0 {
                    return Err(Error::corrupt("its pages are smaller than its first data blocks"));
                }
                self.add_data_blocks(reader, &mut input, tier, &[], pager)?;
            } else if let Some(address) = input.optional_address()?
                && pager.wants(tier.first, tier.blocks.saturating_mul(tier.entries))
            {
                let fixed =
                    self.block_prefix.saturating_add(4).saturating_add(bitmap_size(tier, pager));
                secondaries.push((address.span(widths.size(fixed, tier.blocks, 0)), tier));
            }
        }
        input.checksum().map(|()| secondaries)
    }

    fn add_secondary(
        &self,
        reader: &Reader<'_>,
        bytes: &[u8],
        tier: Tier,
        pager: &mut Pager<'_>,
    ) -> Result<()> {
        let mut input = reader.input(bytes);
        parse_block_prefix(&mut input.clone(), b"EASB", self.address)?;
        input.skip(self.block_prefix)?;
        let bitmap = input.take(bitmap_size(tier, pager))?;
        self.add_data_blocks(reader, &mut input, tier, bitmap, pager)?;
        input.checksum()
    }

    /// Adds the data blocks of `tier`, whose addresses come next in `input`.
    fn add_data_blocks(
        &self,
        reader: &Reader<'_>,
        input: &mut Input<'_>,
        tier: Tier,
        bitmap: &[u8],
        pager: &mut Pager<'_>,
    ) -> Result<()> {
        let pages = pager.page_count(tier.entries);
        for block in 0..tier.blocks {
            let first = table_size(tier.first, block, tier.entries);
            match input.optional_address()? {
                Some(at) if pages == 0 => {
                    pager.add_whole(at, b"EADB", self.block_prefix, first, tier.entries)
                }
                Some(at) if pager.wants(first, tier.entries) => {
                    reader.charge(pages.saturating_mul(Pager::WORK_FOR_A_PAGE))?;
                    let bits = (bitmap, block.saturating_mul(pages));
                    pager.add_paged(at.plus(self.block_prefix).plus(4), first, tier.entries, bits);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn bitmap_size(tier: Tier, pager: &Pager<'_>) -> u64 {
    tier.blocks.saturating_mul(pager.page_count(tier.entries).div_ceil(8))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{input, sealed};
    use proptest::prelude::*;

    proptest! {
        /// The specification gives a place's tier in closed form.
        #[test]
        fn a_place_lies_in_the_tier_of_its_logarithm(inline in 0..256u64, bits in 0..8u32, offset in 0..1u64 << 40) {
            let least = 1u64 << bits;
            let number = (offset / least + 1).ilog2();
            let tier = tiers(inline, least).nth(number as usize).unwrap();
            prop_assert_eq!((tier.blocks, tier.entries), (1 << (number / 2), least << number.div_ceil(2)));
            prop_assert!((tier.first..tier.first + tier.blocks * tier.entries).contains(&(inline + offset)));
        }
    }

    fn parse(least_entries: u8) -> Result<(Header, u64)> {
        let parameters = [8, 32, 4, least_entries, 4, 10];
        let bytes = sealed(&[b"EAHD\0\0", &parameters, &[0; 8], &[99, 0, 99, 0], &[64, 0]]);
        let order = crate::chunk::order::Order::new(&[None])?;
        let (header, pager) = Header::parse(&mut input(&bytes), Address(0), order.sieve(None))?;
        Ok((header, pager.end))
    }

    #[test]
    fn the_parameters_give_the_tiers() {
        let (header, end) = parse(16).unwrap();
        assert_eq!((header.tiers, header.direct_tiers, end), (29, 4, 99));
        assert_eq!(header.index_block, Some(Address(1064)));
        assert!(parse(0).is_err() && parse(12).is_err());
    }
}
