//! Opens an HDF5 file: its superblock, its driver's information and the superblock's extension.
//!
//! HDF5 format specification, II.B and II.C.

use alloc::format;

use hdfref_core::{Error, ErrorKind, Limits, Locate, Result, Supply, fetch};

use crate::address::{Address, check_length};
use crate::cache_image::{self, CacheImage};
use crate::field::{le_u16, version};
use crate::header::ObjectHeader;
use crate::message::MessageKind;
use crate::reader::Reader;
use crate::shared_table::{self, SharedHeaps};
use crate::superblock::{Superblock, TreeRanks};

const NAME: &str = "superblock";
/// No superblock is longer, even with the widest addresses.
const LONGEST: u64 = 256;

impl Superblock {
    pub(crate) async fn read(supply: &dyn Supply, start: Address, limits: &Limits) -> Result<Self> {
        let size = supply.size();
        let bytes = fetch(supply, start.0, size.saturating_sub(start.0).min(LONGEST)).await?;
        let (mut superblock, opening) = match Self::parse(&bytes, start) {
            Err(_) if bytes.len() < 96 => {
                let cause = format!("the file is truncated: it ends after {size} bytes");
                return Err(Error::new(ErrorKind::Truncated, cause));
            }
            parsed => parsed.in_structure(NAME, start.0)?,
        };
        let whole = check_length(opening.length.unwrap_or_default(), size);
        if let Some(address) = opening.driver_info
            && let Ok(driver) = fetch(supply, address.plus(8).0, 8).await
        {
            check_driver(&driver, whole.is_ok())?;
        }
        whole?;
        if let Some(extension) = opening.extension {
            superblock.extend(supply, extension, limits).await?;
        }
        Ok(superblock)
    }

    /// Takes in the superblock extension.
    async fn extend(&mut self, supply: &dyn Supply, at: Address, limits: &Limits) -> Result<()> {
        let plain = self.clone();
        let reader = Reader::new(supply, &plain, limits);
        let header = ObjectHeader::read(&reader, at).await?;
        if let Some(message) = header.find(MessageKind::DRIVER_INFO) {
            check_driver(message.bytes.get(1..9).unwrap_or_default(), true)?;
        }
        if let Some(message) = header.find(MessageKind::TREE_RANKS) {
            let ranks = (version(0..=0), le_u16, le_u16, le_u16);
            let (_, chunks, groups, symbols) =
                message.parse(&reader, |input| input.parse(ranks))?;
            self.ranks = TreeRanks { chunks, groups, symbols };
        }
        if let Some(message) = header.find(MessageKind::CACHE_IMAGE)
            && let Some(image) = message.parse(&reader, CacheImage::parse_place)?
        {
            let parse = |bytes: &[u8]| CacheImage::parse(&mut reader.input(bytes), image.address);
            let parsed = reader.fetch(image).await.and_then(|bytes| parse(&bytes));
            self.cache_image = parsed.in_structure(cache_image::NAME, image.address.0)?;
        }
        if let Some(message) = header.find(MessageKind::SHARED_TABLE) {
            // The table may lie in the cache image.
            let reader = Reader::new(supply, self, limits);
            let (table, count) = message.parse(&reader, SharedHeaps::parse_place)?;
            let parse = |bytes: &[u8]| SharedHeaps::parse(&mut reader.input(bytes), count);
            let parsed = reader.fetch(table).await.and_then(|bytes| parse(&bytes));
            self.shared_heaps = parsed.in_structure(shared_table::NAME, table.address.0)?;
        }
        Ok(())
    }
}

/// Refuses one part of a file that libhdf5 spread over several.
fn check_driver(name: &[u8], whole: bool) -> Result<()> {
    let driver = match name {
        b"NCSAfami" if !whole => "family",
        b"NCSAmult" => "multi",
        _ => return Ok(()),
    };
    Err(Error::unsupported(format!("this is one part of a file split by the {driver} driver"))
        .with_remedy("join the parts with h5repart or h5repack"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{at_once, sealed};
    use alloc::string::ToString;
    use hdfref_core::Slice;

    #[test]
    fn a_file_must_be_as_long_as_its_superblock_says() {
        // Widths of 2, no extension, 200 bytes in all, and the root at 24.
        let mut bytes = sealed(&[b"\x89HDF\r\n\x1a\n\x02\x02\x02\0\0\0\xff\xff\xc8\0\x18\0"]);
        let mut open = |size| {
            bytes.resize(size, 0);
            at_once(Superblock::read(&Slice(&bytes), Address(0), &Limits::default()))
        };
        assert!(open(200).is_ok());
        assert!(open(199).unwrap_err().to_string().contains("should have 200 bytes"));
    }

    #[test]
    fn one_part_of_a_split_file_is_refused() {
        assert!(check_driver(b"NCSAfami", true).is_ok());
        assert!(
            check_driver(b"NCSAfami", false).is_err() && check_driver(b"NCSAmult", true).is_err()
        );
    }
}
