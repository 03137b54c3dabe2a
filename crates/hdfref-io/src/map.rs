//! Memory maps, and the fault that comes when a mapped file shrinks.

use std::fs::File;

use memmap2::{Mmap, MmapOptions};

/// A mapped file.
pub(crate) struct Mapped {
    map: Option<Mmap>,
    #[cfg(target_os = "linux")]
    made: std::time::Instant,
}

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        self.map.as_deref().unwrap_or_default()
    }
}

/// Taking a large map down is a tenth of indexing it, so another thread does that meanwhile.
#[cfg(target_os = "linux")]
impl Drop for Mapped {
    #[expect(unsafe_code, reason = "advice on a map is a system call")]
    fn drop(&mut self) {
        const LARGE: usize = 64 << 20;
        // Unmapping all at once would keep the other threads from growing their heaps.
        const STEP: usize = 8 << 20;
        // Faults take time, so a young map has few pages, which cost less than a thread.
        let was_brief = self.made.elapsed().as_millis() < 5;
        let Some(map) = self.map.take_if(|map| map.len() >= LARGE && !was_brief) else { return };
        let release = move || {
            for start in (0..map.len()).step_by(STEP) {
                let length = STEP.min(map.len().saturating_sub(start));
                // SAFETY: the range lies within a read-only map that nothing borrows any more.
                let _ = unsafe {
                    map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, length)
                };
            }
        };
        // If no thread can be had, the map is dropped here.
        drop(std::thread::Builder::new().spawn(release));
    }
}

/// The first `size` bytes of `file`, unless its file system or the address space refuses.
#[expect(unsafe_code, reason = "a map cannot be made without it")]
pub(crate) fn map(file: &File, size: u64) -> Option<Mapped> {
    let size = usize::try_from(size).ok()?;
    // SAFETY: the map is read-only, and is made only for callers who asked for one and so accept
    // that another process may change the file. Every access to it is bounds-checked.
    let map = unsafe { MmapOptions::new().len(size).map(file) }.ok()?;
    Some(Mapped {
        map: Some(map),
        #[cfg(target_os = "linux")]
        made: std::time::Instant::now(),
    })
}

/// Asks that the map behind a large, fresh `buffer` be made of huge pages, as NumPy does for arrays.
///
/// Faulting in small ones takes a quarter of a large read.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "advice on a map is a system call")]
pub(crate) fn prefer_huge_pages(buffer: &[u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    // Allocators give a buffer of this size a map of its own.
    const LEAST: usize = 32 << 20;
    let aligned = buffer.get(buffer.as_ptr().align_offset(HUGE_PAGE)..).unwrap_or_default();
    let pages = aligned.as_chunks::<HUGE_PAGE>().0.as_flattened();
    if buffer.len() >= LEAST {
        // SAFETY: the range lies within `buffer`, and this advice changes neither its content nor
        // its protection. A kernel without huge pages refuses it, which does no harm.
        unsafe {
            libc::madvise(pages.as_ptr().cast_mut().cast(), pages.len(), libc::MADV_HUGEPAGE)
        };
    }
}

/// Makes a fault in a mapped file end the process with a message and exit code 1.
///
/// This sets the process's `SIGBUS` handler, so it is for programs and not for libraries. Windows
/// needs none, because it refuses to shrink a mapped file.
#[cfg_attr(unix, expect(unsafe_code, reason = "a fault in a map arrives as a signal"))]
pub fn exit_if_a_mapped_file_shrinks() {
    #[cfg(unix)]
    {
        extern "C" fn report(_signal: libc::c_int) {
            const MESSAGE: &[u8] =
                b"error: an input file shrank or became unreadable while it was \
                being read; try again once nothing is writing to it\n";
            // SAFETY: `write` and `_exit` are async-signal-safe, and the message is static.
            unsafe {
                libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
                libc::_exit(1);
            }
        }
        // SAFETY: `report` has the type of a handler, and never returns to the faulting access.
        unsafe { libc::signal(libc::SIGBUS, report as *const () as libc::sighandler_t) };
    }
}
