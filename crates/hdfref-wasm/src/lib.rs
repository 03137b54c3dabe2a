//! The WebAssembly half of hdfref's npm package. Only `js/src` calls it.
//!
//! Each operation is a [`Task`] that JavaScript polls. Between polls, JavaScript fetches the ranges
//! that the task asked its [`Host`] for. So there is no executor, and a trap reaches the caller.

mod file;
mod host;
mod js;
#[cfg(feature = "references")]
mod references;
mod task;
mod values;

use wasm_bindgen::prelude::*;

pub use crate::file::File;
pub use crate::host::{Host, Reader};
#[cfg(feature = "references")]
pub use crate::references::references;
pub use crate::task::Task;

/// `url` without its credentials and signature.
#[wasm_bindgen]
pub fn recordable(url: &str) -> String {
    hdfref::without_secrets(url)
}
