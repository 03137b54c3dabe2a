//! The parser in a crate that has no `std`, as on a device or in a kernel. It needs only `alloc`.

#![no_std]

use hdfref_parse::{File, Result};

/// How many chunks the file in `bytes` stores, and their bytes.
pub fn count_chunks(bytes: &[u8]) -> Result<(u64, u64)> {
    let (file, mut count, mut stored) = (File::open(bytes)?, 0u64, 0u64);
    for object in file.objects()? {
        file.chunks(&object?, |chunk| {
            count += 1;
            stored = stored.saturating_add(chunk.length());
        })?;
    }
    Ok((count, stored))
}

/// `std` has one too, so this example stops compiling if the parser ever links it.
#[panic_handler]
fn halt(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
