//! The three heaps.
//!
//! HDF5 format specification, III.D, III.E and III.G.

mod doubling;
mod fractal;
mod global;
mod local;

pub use fractal::FractalHeap;
pub use global::{Collection, HeapId};
pub(crate) use local::{LocalHeap, Strings};
