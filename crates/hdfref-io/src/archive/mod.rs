//! Files within files: `ARCHIVE.tar::MEMBER`, `ARCHIVE.zip::MEMBER`, `FILE.gz` and `FILE.bz2`.
//!
//! A member that is stored as it is reads straight from its archive. All else is unpacked into
//! memory, and no reference can point into it.

#[cfg(feature = "archives")]
mod member;
mod names;
#[cfg(feature = "archives")]
mod open;
#[cfg(feature = "archives")]
mod tar;
#[cfg(feature = "archives")]
mod unpack;
#[cfg(feature = "archives")]
mod zip;

pub use names::{is_archive, is_packed, split};
#[cfg(feature = "archives")]
pub use open::Unpacker;
