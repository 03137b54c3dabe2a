//! What a chunking copies, and why.

/// About what one reference takes in a set.
pub(crate) const REFERENCE_BYTES: u64 = 64;

/// Why bytes cannot be referenced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// The values were worked out, and lie in no file.
    Computed,
    /// Unwritten chunks hold a value that readers would not give.
    Fill,
    /// A chunk skipped a filter.
    SkippedFilter,
    /// Chunks do not line up with one grid.
    Misaligned,
    /// A piece is encoded otherwise than the rest.
    OtherEncoding,
    /// Readers have no codec for a filter.
    NoCodec,
    /// Readers have no such type.
    NoType,
}

/// The bytes that a chunking copies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// Those of cells that are read and encoded again.
    pub copied: u64,
    /// The cells of one repeated value, which readers would otherwise get wrong.
    pub filled_cells: u64,
    /// The bytes of one such cell.
    pub filled_size: u64,
    /// The cause of most of them, and how many.
    pub cause: Option<(u64, Cause)>,
}

impl Cost {
    /// All of it. With a sidecar, filled cells `share` one copy.
    pub fn bytes(&self, share: bool) -> u64 {
        let each = self.filled_cells.saturating_mul(self.filled_size.max(REFERENCE_BYTES));
        let once =
            self.filled_cells.saturating_mul(REFERENCE_BYTES).saturating_add(self.filled_size);
        self.copied.saturating_add(if share { each.min(once) } else { each })
    }
}
