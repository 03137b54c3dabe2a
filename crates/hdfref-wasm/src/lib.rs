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

use hdfref::{DataType, Values};
use wasm_bindgen::prelude::*;

pub use crate::file::File;
pub use crate::host::{Host, Reader};
#[cfg(feature = "references")]
pub use crate::references::references;
pub use crate::task::Task;

/// The dates of the numbers in `bytes`, which are little-endian doubles or 64-bit integers.
#[wasm_bindgen]
pub fn dates(bytes: Vec<u8>, is_whole: bool, units: &str, calendar: &str) -> Option<Vec<JsValue>> {
    let dtype = DataType::from_numpy(if is_whole { "<i8" } else { "<f8" }).ok()?;
    let numbers = Values::from_bytes(dtype, &[bytes.len() as u64 / 8], bytes).ok()?;
    Some(numbers.dates_by(units, calendar)?.iter().map(js::text_or_null).collect())
}

/// `url` without its credentials and signature.
#[wasm_bindgen]
pub fn recordable(url: &str) -> String {
    hdfref::without_secrets(url)
}
