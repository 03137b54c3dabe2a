//! What the formats that are features start with.

use hdfref_core::{Error, Result};

/// The bytes that are enough to know them by.
pub(crate) const FRONT: u64 = 2048;

/// Whether a file that starts with `front` is HDF4.
pub fn is_hdf4(front: &[u8]) -> bool {
    front.starts_with(b"\x0e\x03\x13\x01")
}

/// Whether a file that starts with `front` is XML that declares the namespace of DMR++.
pub fn is_dmrpp(front: &[u8]) -> bool {
    const NAMESPACE: &[u8] = b"http://xml.opendap.org/dap/dmrpp/";
    let text = front.strip_prefix(b"\xef\xbb\xbf").unwrap_or(front).trim_ascii_start();
    text.starts_with(b"<") && text.windows(NAMESPACE.len()).any(|at| at == NAMESPACE)
}

/// Refuses a file of one of these formats, for a build that has not read it.
pub(crate) fn check_built(front: &[u8]) -> Result<()> {
    let (format, feature) = match front {
        _ if is_hdf4(front) => ("HDF4", "hdf4"),
        _ if is_dmrpp(front) => ("DMR++", "dmrpp"),
        _ => return Ok(()),
    };
    let error = Error::unsupported(format!("this is {format}, which is not in this build"));
    Err(error.with_remedy(format!("build hdfref with the feature `{feature}`")))
}
