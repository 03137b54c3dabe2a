//! What stored numbers mean, and how the numbers of several inputs come to mean the same.

pub(crate) mod coding;
pub(crate) mod compare;
pub(crate) mod meaning;
pub(crate) mod rebase;
pub(crate) mod tolerance;
mod types;
pub(crate) mod unify;
