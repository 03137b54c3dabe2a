//! Bounds the depth and the work of virtual datasets whose sources are virtual too.

use std::sync::atomic::{AtomicU64, Ordering};

use hdfref_core::{Error, Limits, Result};
use hdfref_parse::internal::Address;

use crate::file::Context;
use crate::holes::Holes;

/// The virtual datasets that led to the one at hand.
pub(crate) enum Nesting<'n> {
    /// None. It counts the work of all below, which shared sources could multiply.
    Outermost(AtomicU64, Holes),
    Within {
        location: &'n str,
        address: Address,
        outer: &'n Nesting<'n>,
    },
}

impl<'n> Nesting<'n> {
    pub(crate) fn outermost(holes: Holes) -> Self {
        Self::Outermost(AtomicU64::new(0), holes)
    }

    pub(super) fn holes(&self) -> Holes {
        match self {
            Self::Within { outer, .. } => outer.holes(),
            Self::Outermost(_, holes) => *holes,
        }
    }

    pub(super) fn enter(&'n self, context: &'n Context<'_>, entered: Address) -> Result<Self> {
        let (mut level, mut depth, here) = (self, 1u64, context.file.location());
        while let Self::Within { location, address, outer } = level {
            if (*location, *address) == (here, entered) {
                return Err(Error::corrupt("a virtual dataset is among its own sources"));
            }
            (level, depth) = (outer, depth.saturating_add(1));
        }
        // Each level holds several walks on the stack, so it gets an eighth of the usual depth.
        let limit = context.job.limits.max_depth.div_ceil(8);
        Limits::check("the nesting of virtual datasets", depth, limit, "max_depth")?;
        Ok(Self::Within { location: here, address: entered, outer: self })
    }

    pub(super) fn spend(&self, objects: u64, limits: &Limits) -> Result<()> {
        match self {
            Self::Within { outer, .. } => outer.spend(objects, limits),
            Self::Outermost(spent, _) => {
                let spent = spent.fetch_add(objects, Ordering::Relaxed).saturating_add(objects);
                Limits::check(
                    "the work of a virtual dataset, in objects,",
                    spent,
                    limits.max_objects,
                    "max_objects",
                )
            }
        }
    }
}
