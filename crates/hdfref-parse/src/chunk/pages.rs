//! What the fixed and the extensible array share: blocks of entries, which may be cut into pages.
//!
//! HDF5 format specification, appendix C: data blocks and their pages.

use alloc::vec::Vec;

use hdfref_core::{Error, Result};

use super::order::Sieve;
use crate::address::{Address, Extent, table_size};
use crate::field::{address, signature, unused, version};
use crate::input::Input;
use crate::reader::Reader;

/// Entries for neighbouring places of an array index.
#[derive(Clone, Copy, Debug)]
pub(super) struct Page {
    /// The entries with their block's prefix, if any, and the checksum of both.
    pub(super) span: Extent,
    pub(super) signature: Option<&'static [u8; 4]>,
    /// Bytes before the first entry.
    pub(super) prefix: u64,
    /// The first entry's place.
    pub(super) first: u64,
    pub(super) count: u64,
}

impl Page {
    /// The entries in the page's `bytes`, once those are checked.
    pub(super) fn entries<'b>(
        &self,
        reader: &Reader<'_>,
        bytes: &'b [u8],
        entry_size: u8,
    ) -> Result<&'b [u8]> {
        let mut input = reader.input(bytes);
        if let Some(magic) = self.signature {
            input.clone().parse(signature(magic))?;
        }
        input.skip(self.prefix)?;
        let entries = input.take(self.count.saturating_mul(entry_size.into()))?;
        input.skip(input.rest().len().saturating_sub(4))?;
        input.checksum().map(|()| entries)
    }
}

/// Collects the wanted pages of one array.
pub(super) struct Pager<'p> {
    pub(super) sieve: Sieve<'p>,
    pub(super) entry_size: u8,
    /// Entries of a full page.
    pub(super) page_entries: u64,
    /// The place after the last one that was ever set.
    pub(super) end: u64,
    pub(super) pages: Vec<Page>,
}

impl<'p> Pager<'p> {
    /// A page costs one bit of the file but this much memory, which therefore counts as work.
    pub(super) const WORK_FOR_A_PAGE: u64 = size_of::<Page>() as u64;

    pub(super) fn new(sieve: Sieve<'p>, entry_size: u8, page_bits: u8, end: u64) -> Self {
        let page_entries = 1u64.checked_shl(page_bits.into()).unwrap_or(u64::MAX);
        Self { sieve, entry_size, page_entries, end, pages: Vec::new() }
    }

    /// The pages that a block of `count` entries is cut into; none if it is stored whole.
    pub(super) fn page_count(&self, count: u64) -> u64 {
        if count > self.page_entries { count.div_ceil(self.page_entries) } else { 0 }
    }

    pub(super) fn wants(&mut self, first: u64, count: u64) -> bool {
        self.sieve.wants(first, count.min(self.end.saturating_sub(first)))
    }

    pub(super) fn add(&mut self, page: Page) {
        if self.wants(page.first, page.count) {
            self.pages
                .push(Page { count: page.count.min(self.end.saturating_sub(page.first)), ..page });
        }
    }

    /// Adds a block that holds its `count` entries itself, after `prefix` bytes.
    pub(super) fn add_whole(
        &mut self,
        at: Address,
        signature: &'static [u8; 4],
        prefix: u64,
        first: u64,
        count: u64,
    ) {
        let span = at.span(table_size(prefix.saturating_add(4), count, self.entry_size.into()));
        self.add(Page { span, signature: Some(signature), prefix, first, count });
    }

    /// Adds those pages, which start `at`, whose bit is set in `bitmap` from `first_bit` on.
    pub(super) fn add_paged(
        &mut self,
        mut at: Address,
        first: u64,
        count: u64,
        (bitmap, first_bit): (&[u8], u64),
    ) {
        for page in 0..self.page_count(count) {
            let before = page.saturating_mul(self.page_entries);
            let count = count.saturating_sub(before).min(self.page_entries);
            let span = at.span(table_size(4, count, self.entry_size.into()));
            if is_set(bitmap, first_bit.saturating_add(page)) {
                self.add(Page {
                    span,
                    signature: None,
                    prefix: 0,
                    first: first.saturating_add(before),
                    count,
                });
            }
            at = at.plus(span.length);
        }
    }
}

fn is_set(bitmap: &[u8], bit: u64) -> bool {
    let byte = usize::try_from(bit / 8).ok().and_then(|index| bitmap.get(index));
    byte.is_some_and(|byte| byte & (0x80 >> (bit % 8)) != 0)
}

/// The fields that every block of an array starts with.
pub(super) fn parse_block_prefix(
    input: &mut Input<'_>,
    magic: &'static [u8; 4],
    header: Address,
) -> Result<()> {
    let client = unused(1);
    let (.., owner) =
        input.parse((signature(magic), version(0..=0), client, address(input.widths())))?;
    if owner != header {
        return Err(Error::corrupt("it belongs to another array"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, whole};

    #[test]
    fn a_block_names_its_own_array() {
        let block = b"FADB\0\0\x08\0";
        whole(block, |it| parse_block_prefix(it, b"FADB", Address(1008)));
        assert!(
            refusal(block, |it| parse_block_prefix(it, b"FADB", Address(8))).contains("another")
        );
        assert!(refusal(block, |it| parse_block_prefix(it, b"EADB", Address(8))).contains("EADB"));
    }
}
