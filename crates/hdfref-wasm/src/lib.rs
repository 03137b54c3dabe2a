//! The WebAssembly half of hdfref's npm package. Only `js/src` calls it.
//!
//! Each operation is a [`Task`] that JavaScript polls. Between polls, JavaScript fetches the ranges
//! that the task asked its [`Host`] for. So there is no executor, and a trap reaches the caller.

#[cfg(feature = "files")]
mod file;
mod host;
mod js;
#[cfg(feature = "references")]
mod references;
mod task;
#[cfg(feature = "files")]
mod values;

use std::sync::Arc;

use hdfref::OpenOptions;
use hdfref::internal::Environment;
use hdfref::internal::io::location;
use wasm_bindgen::prelude::*;

#[cfg(feature = "files")]
pub use crate::file::File;
pub use crate::host::{Host, Reader};
#[cfg(feature = "references")]
pub use crate::references::references;
pub use crate::task::Task;

/// `url` without its credentials and signature.
#[wasm_bindgen]
pub fn recordable(url: &str) -> String {
    location::recordable(url)
}

/// An environment in which `readers` are the only files.
fn environment(readers: Vec<Reader>) -> hdfref::Result<Arc<Environment<'static>>> {
    let mut environment = OpenOptions::new().environment()?;
    for reader in readers {
        if reader.is_blocking() {
            environment.sources.mount_reader(&reader.name(), reader)?;
        } else {
            environment.sources.mount_async(&reader.name(), reader.length());
        }
    }
    Ok(Arc::new(environment))
}
