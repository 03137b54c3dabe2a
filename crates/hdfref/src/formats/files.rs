//! The formats that hold data.

use hdfref_read as read;

use super::format::{Contents, Format, Request, Sign};
use crate::Result;

/// Arrays below this size are read while their file is open, since they will be inlined.
const KEPT_BYTES: u64 = 1 << 10;

pub(super) static HDF5: Format = Format {
    endings: &["h5", "hdf5", "nc4"],
    sign: Sign::File(|file, front| Box::pin(read::has_hdf5_signature(file, front))),
    holds_data: true,
    read: |request| Box::pin(index(request)),
    writer: None,
};

pub(super) static NETCDF3: Format = Format {
    endings: &["nc"],
    sign: Sign::File(|_, front| Box::pin(async { Ok(read::is_netcdf3(front)) })),
    holds_data: true,
    read: |request| Box::pin(index(request)),
    writer: None,
};

pub(super) static HDF4: Format = Format {
    endings: &["hdf", "hdf4", "h4"],
    sign: Sign::File(|_, front| Box::pin(async { Ok(read::is_hdf4(front)) })),
    holds_data: true,
    read: |request| Box::pin(index(request)),
    writer: None,
};

/// It stands in for its granule, so it is cached and known again as a file of data is.
pub(super) static DMRPP: Format = Format {
    endings: &["dmrpp"],
    sign: Sign::File(|_, front| Box::pin(async { Ok(read::is_dmrpp(front)) })),
    holds_data: true,
    read: |request| Box::pin(index(request)),
    writer: None,
};

async fn index(request: Request<'_>) -> Result<Contents> {
    let fills = request.is_for_reading || request.options.missing == hdfref_combine::Missing::Fill;
    let options = read::IndexOptions {
        open: read::OpenOptions { allow_outside: request.allow_outside },
        group: request.options.group.as_deref(),
        keep_below: KEPT_BYTES,
        choice: request.choice,
        memo: Some(request.memo),
        holes: if fills { read::Holes::Fill } else { read::Holes::Refuse },
    };
    read::index(request.job, request.location, &options).await.map(Into::into)
}
