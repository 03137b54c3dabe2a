//! Tells what a file is from its first bytes.
//!
//! HDF5 format specification, II.A, for the signature and the user block.

use alloc::format;
use alloc::vec::Vec;
use core::iter::successors;

use hdfref_core::{Error, ErrorKind, Limits, Result, Supply, fetch, try_join_all};

use crate::address::Address;
use crate::netcdf3;
use crate::superblock::{SIGNATURE, Superblock};

/// The smallest user block, and enough to recognise other formats by.
const FIRST_BYTES: u64 = 512;

/// A file that can be read, with what all else in it depends on.
#[derive(Clone, Debug)]
pub enum Format {
    /// HDF5, which includes NetCDF-4.
    Hdf5(Superblock),
    /// NetCDF classic, 64-bit offset or CDF-5.
    Netcdf3(netcdf3::Header),
}

impl Format {
    /// Recognises a file, reads its header and checks that it is whole.
    pub async fn read(supply: &dyn Supply, limits: &Limits) -> Result<Self> {
        let first = fetch(supply, 0, supply.size().min(FIRST_BYTES)).await?;
        if is_netcdf3(&first) {
            return netcdf3::Header::read(supply, limits).await.map(Self::Netcdf3);
        }
        let start = match first.starts_with(SIGNATURE) {
            true => Address(0),
            false => after_user_block(supply).await?.ok_or_else(|| unknown_format(&first))?,
        };
        Superblock::read(supply, start, limits).await.map(Self::Hdf5)
    }
}

/// Whether a file that starts with `first` is NetCDF-3.
pub fn is_netcdf3(first: &[u8]) -> bool {
    matches!(first, [b'C', b'D', b'F', 1 | 2 | 5, ..])
}

/// Whether a file that starts with `first` has a superblock, there or behind a user block.
pub async fn has_hdf5_signature(supply: &dyn Supply, first: &[u8]) -> Result<bool> {
    Ok(first.starts_with(SIGNATURE) || after_user_block(supply).await?.is_some())
}

/// Where a superblock lies behind a user block, whose size is a power of two.
async fn after_user_block(supply: &dyn Supply) -> Result<Option<Address>> {
    let length = SIGNATURE.len() as u64;
    let places: Vec<u64> = successors(Some(FIRST_BYTES), |place| place.checked_mul(2))
        .take_while(|place| place.saturating_add(length) <= supply.size())
        .collect();
    let fetches: Vec<_> = places.iter().map(|place| fetch(supply, *place, length)).collect();
    let found = try_join_all(fetches).await?;
    Ok(places
        .into_iter()
        .zip(found)
        .find(|(_, bytes)| **bytes == *SIGNATURE)
        .map(|(at, _)| Address(at)))
}

/// The error for a file that starts with `first` and is neither HDF5 nor NetCDF.
pub fn unknown_format(first: &[u8]) -> Error {
    if first.is_empty() {
        return Error::new(ErrorKind::Truncated, "the file is empty (0 bytes)");
    }
    if SIGNATURE.starts_with(first) || b"CDF".starts_with(first) {
        let cause = format!("the file is truncated: it ends after {} bytes", first.len());
        return Error::new(ErrorKind::Truncated, cause);
    }
    match describe(first) {
        Some((what, remedy)) => {
            Error::new(ErrorKind::UnknownFormat, format!("this is {what}, not HDF5 or NetCDF"))
                .with_remedy(remedy)
        }
        None => Error::new(ErrorKind::UnknownFormat, "this is not an HDF5 or NetCDF file"),
    }
}

fn describe(first: &[u8]) -> Option<(&'static str, &'static str)> {
    const DOWNLOAD: &str = "a download probably saved an error or login page: fetch it again";
    let text = first.strip_prefix(b"\xef\xbb\xbf").unwrap_or(first).trim_ascii_start();
    let mentions = |word: &[u8]| text.windows(word.len()).any(|at| at.eq_ignore_ascii_case(word));
    let grib_edition = |at: &[u8]| matches!(at, [b'G', b'R', b'I', b'B', _, _, _, 1 | 2]);
    Some(match first {
        [0x0e, 0x03, 0x13, 0x01, ..] => ("an HDF4 file", "read it with the hdfref crate"),
        [0x1f, 0x8b, ..] => ("a gzip archive", "unpack it, or give it the ending .gz"),
        [b'B', b'Z', b'h', ..] => ("a bzip2 archive", "unpack it, or give it the ending .bz2"),
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
            ("a zip archive", "name a member, as in FILE.zip::a.nc")
        }
        _ if first.get(257..262) == Some(b"ustar") => {
            ("a tar archive", "name a member, as in FILE.tar::a.nc")
        }
        [0x89, b'H', b'D', b'F', ..] => {
            ("an HDF5 file altered by a text-mode transfer", "copy it again in binary mode")
        }
        _ if first.starts_with(b"GRIB") || first.windows(8).any(grib_edition) => {
            ("a GRIB file", "convert it with grib_to_netcdf or wgrib2")
        }
        _ if text.starts_with(b"version https://git-lfs") => {
            ("a Git LFS pointer", "fetch the real file with `git lfs pull`")
        }
        _ if text.starts_with(b"<") && mentions(b"html") => ("an HTML page", DOWNLOAD),
        _ if text.starts_with(b"<") => ("an XML document", DOWNLOAD),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::at_once;
    use alloc::string::ToString;
    use hdfref_core::Slice;

    #[test]
    fn a_superblock_is_sought_only_at_powers_of_two() {
        let found = |at: usize| {
            let bytes = [&alloc::vec![0; at][..], SIGNATURE].concat();
            at_once(after_user_block(&Slice(&bytes))).unwrap()
        };
        assert_eq!([512, 1536, 2048].map(found), [Some(Address(512)), None, Some(Address(2048))]);
    }

    #[test]
    fn other_files_are_named_for_what_they_are() {
        assert_eq!(unknown_format(b"\x89HD").kind(), ErrorKind::Truncated);
        assert!(unknown_format(b"\x89HDF\n\x1a\n").to_string().contains("text-mode"));
        assert!(unknown_format(b"\xef\xbb\xbf <!DOCTYPE HTML>").to_string().contains("HTML page"));
    }
}
