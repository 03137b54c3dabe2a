//! The superblock, versions 0 to 3, and its extension.

use alloc::format;

use hdfref_core::{Error, ErrorKind, Limits, Locate, Result, Supply, fetch};

use crate::address::{Address, Widths};
use crate::cache_image::CacheImage;
use crate::format::check_length;
use crate::header::ObjectHeader;
use crate::input::{Input, unknown};
use crate::message::MessageKind;
use crate::reader::Reader;
use crate::shared::SharedHeaps;

pub(crate) const SIGNATURE: &[u8; 8] = b"\x89HDF\r\n\x1a\n";
const NAME: &str = "superblock";
/// No superblock is longer, even with the widest addresses.
const LONGEST: u64 = 256;
const OPEN_FOR_SWMR: u8 = 0x04;

/// The parameters of an HDF5 file.
#[derive(Clone, Debug)]
pub struct Superblock {
    /// The superblock's version.
    pub version: u8,
    /// How addresses and lengths are written.
    pub widths: Widths,
    /// The root group's header.
    pub root: Address,
    pub(crate) ranks: TreeRanks,
    pub(crate) cache_image: CacheImage,
    pub(crate) shared_heaps: SharedHeaps,
}

/// Half the most children that each kind of version 1 B-tree node has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TreeRanks {
    pub(crate) symbols: u16,
    pub(crate) groups: u16,
    pub(crate) chunks: u16,
}

/// The fields that only opening needs.
struct Opening {
    /// The file's length, unless a writer may not have reached it yet.
    length: Option<u64>,
    driver_info: Option<Address>,
    extension: Option<Address>,
}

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

    fn parse(bytes: &[u8], start: Address) -> Result<(Self, Opening)> {
        let mut input = Input::new(bytes, Widths::USUAL);
        input.skip(SIGNATURE.len())?;
        let version = input.version(0..=3)?;
        input.skip(if version < 2 { 4 } else { 0 })?;
        let widths =
            Widths { offset: width(&mut input)?, length: width(&mut input)?, base: start.0 };
        let read = input.position();
        let mut input = Input::new(bytes, widths);
        input.skip(read)?;

        let flags = input.u8()?;
        let mut ranks = TreeRanks { symbols: 4, groups: 16, chunks: 32 };
        if version < 2 {
            (ranks.symbols, ranks.groups) = (input.u16()?, input.u16()?);
            input.skip(4)?;
        }
        if version == 1 {
            ranks.chunks = input.u16()?;
            input.skip(2)?;
        }
        // A file can be given a user block afterwards, which leaves its stated base behind.
        let stated_base = input.uint(widths.offset)?;
        let extension = input.optional_address()?;
        let end = input.defined(widths.offset)?;
        let length = end.map(|end| start.plus(end.saturating_sub(stated_base)).0);
        let mut driver_info = None;
        if version < 2 {
            driver_info = input.optional_address()?;
            input.length()?;
        }
        let root = input.address()?;
        if version >= 2 {
            input.checksum()?;
        }
        let (cache_image, shared_heaps) = Default::default();
        let opening = Opening {
            length: length.filter(|_| version < 3 || flags & OPEN_FOR_SWMR == 0),
            driver_info,
            extension: extension.filter(|_| version >= 2),
        };
        Ok((Self { version, widths, root, ranks, cache_image, shared_heaps }, opening))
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
            self.ranks = message.parse(&reader, |input| {
                input.version(0..=0)?;
                Ok(TreeRanks { chunks: input.u16()?, groups: input.u16()?, symbols: input.u16()? })
            })?;
        }
        if let Some(message) = header.find(MessageKind::CACHE_IMAGE) {
            self.cache_image = CacheImage::read(&reader, message).await?;
        }
        if let Some(message) = header.find(MessageKind::SHARED_TABLE) {
            let heaps = SharedHeaps::read(&Reader::new(supply, self, limits), message).await?;
            self.shared_heaps = heaps;
        }
        Ok(())
    }
}

fn width(input: &mut Input<'_>) -> Result<u8> {
    match input.u8()? {
        width @ (2 | 4 | 8 | 16 | 32) => Ok(width),
        other => Err(unknown("size of addresses or lengths", other)),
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
