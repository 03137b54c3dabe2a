//! What the inputs' numbers mean, and how those of several inputs come to mean the same.

pub(crate) mod compare;
pub(crate) mod keys;
pub(crate) mod meaning;
pub(crate) mod recode;
pub(crate) mod tolerance;
pub(crate) mod types;
pub(crate) mod unify;
