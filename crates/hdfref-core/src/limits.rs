//! Bounds on what a file may ask of its reader.

use alloc::format;

use crate::{Error, ErrorKind, Result, Setting, message};

/// Adjustable bounds, set above what real files bring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Nesting of groups, types, links and virtual datasets.
    pub max_depth: u64,
    /// Dimensions of one array.
    pub max_rank: u64,
    /// Objects and links in one file.
    pub max_objects: u64,
    /// Bytes of one attribute's value.
    pub max_attribute_size: u64,
    /// Bytes of one decoded chunk.
    pub max_chunk_size: u64,
    /// Bytes of structure that one operation may visit, for each byte of the file.
    pub max_work: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_depth: 128,
            max_rank: 32,
            max_objects: 10_000_000,
            max_attribute_size: 256 << 20,
            max_chunk_size: 1 << 30,
            max_work: 64,
        }
    }
}

impl Limits {
    /// Refuses an `amount` of `what` above `limit`, naming the `option` that raises it.
    #[inline]
    pub fn check(what: &str, amount: u64, limit: u64, option: &'static str) -> Result<()> {
        if amount <= limit { Ok(()) } else { Err(refusal(what, amount, limit, option)) }
    }

    /// Refuses a chunk that decodes to `size` bytes, if that is too many.
    #[inline]
    pub fn check_chunk(&self, size: u64) -> Result<()> {
        Self::check("the size of a decoded chunk", size, self.max_chunk_size, "max_chunk_size")
    }
}

#[cold]
fn refusal(what: &str, amount: u64, limit: u64, option: &'static str) -> Error {
    let cause = format!("{what} is {amount}, past the limit of {limit}");
    Error::new(ErrorKind::Limit, cause)
        .with_remedy(message!["raise it with ", Setting::named(option)])
}
