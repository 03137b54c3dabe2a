//! The work that one operation may do, in proportion to the size of its input.

use alloc::format;
use alloc::sync::Arc;
use core::num::NonZeroU64;
use core::sync::atomic::{AtomicUsize, Ordering};

use crate::limits::Limits;
use crate::{Error, ErrorKind, Result, Setting, message};

/// Work is counted in units of this many bytes, so that 32 bits count far enough.
const UNIT: NonZeroU64 = NonZeroU64::new(64).expect("it is not zero");
/// Added to an input's size, so that small ones may share their structures freely.
const ALLOWANCE: u64 = 1 << 20;

/// Bytes that may still be visited or made. Clones draw on the same budget.
#[derive(Clone, Debug)]
pub struct Budget {
    units_left: Arc<AtomicUsize>,
    unit: NonZeroU64,
    max_work: u64,
}

impl Budget {
    /// The full budget for an input of `size` bytes.
    pub fn new(size: u64, limits: &Limits) -> Self {
        let bytes = size.saturating_add(ALLOWANCE).saturating_mul(limits.max_work);
        let units = usize::try_from(bytes / UNIT).unwrap_or(usize::MAX);
        Self { units_left: Arc::new(units.into()), unit: UNIT, max_work: limits.max_work }
    }

    /// The same budget, for work of which `bytes` count as one.
    pub fn discounted(&self, bytes: u64) -> Self {
        let unit = NonZeroU64::new(UNIT.get().saturating_mul(bytes)).unwrap_or(UNIT);
        Self { unit, ..self.clone() }
    }

    /// Counts `bytes` against it. Once that fails, it always does.
    pub fn charge(&self, bytes: u64) -> Result<()> {
        let units = usize::try_from(bytes.div_ceil(self.unit.get())).unwrap_or(usize::MAX);
        let spend = |left: usize| Some(left.saturating_sub(units));
        match self.units_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend) {
            Ok(left) if left > units => Ok(()),
            _ => Err(self.spent()),
        }
    }

    #[cold]
    fn spent(&self) -> Error {
        let limit = self.max_work;
        let cause =
            format!("the work to read it is past the limit of {limit} times the file's size");
        Error::new(ErrorKind::Limit, cause)
            .with_remedy(message!["raise it with ", Setting::named("max_work")])
    }
}
