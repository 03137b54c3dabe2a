//! Collects the chunks of a piece into pages, which leave memory once there is no room.

use hdfref_core::Result;
use hdfref_io::Scratch;

use super::handle::PageHandle;
use super::list::Manifest;
use super::page::{ChunkRef, Page, PageBuilder};

/// The chunks at which a page is closed: a megabyte of them.
const PAGE_CHUNKS: usize = 1 << 16;
/// Fewer chunks than this take less room than a page's outline would.
const FEW_CHUNKS: usize = 32;

/// Collects chunks, best in rising order. No two may have the same index, which is checked only
/// within a page: where that cannot be trusted, collect them in one [`PageBuilder`] first.
#[derive(Debug, Default)]
pub struct ManifestBuilder<'a> {
    scratch: Option<&'a Scratch>,
    closed: Vec<PageHandle>,
    open: PageBuilder,
}

impl<'a> ManifestBuilder<'a> {
    /// A builder whose pages count against `scratch`.
    pub fn new(scratch: Option<&'a Scratch>) -> Self {
        Self { scratch, ..Self::default() }
    }

    /// Adds one chunk.
    ///
    /// # Errors
    /// As [`finish`](Self::finish).
    #[inline]
    pub fn push(&mut self, chunk: ChunkRef<'_>) -> Result<()> {
        self.open.push(chunk);
        self.close_if_full()
    }

    /// Adds all the chunks of `later`. If they are many, they are a page of their own.
    ///
    /// # Errors
    /// As [`finish`](Self::finish).
    pub fn append(&mut self, later: PageBuilder) -> Result<()> {
        if later.len() > 2 * PAGE_CHUNKS {
            return later.finish()?.iter().try_for_each(|chunk| self.push(chunk));
        }
        if later.len() >= PAGE_CHUNKS / 4 {
            self.close()?;
            self.open = later;
            return self.close();
        }
        self.open.append(later);
        self.close_if_full()
    }

    #[inline]
    fn close_if_full(&mut self) -> Result<()> {
        if self.open.len() < PAGE_CHUNKS { Ok(()) } else { self.close() }
    }

    fn close(&mut self) -> Result<()> {
        let page: Page = std::mem::take(&mut self.open).finish()?;
        if !page.is_empty() {
            self.closed.push(PageHandle::new(page, self.scratch)?);
        }
        Ok(())
    }

    /// All the chunks.
    ///
    /// # Errors
    /// If two have the same index, or the temporary file has no room.
    pub fn finish(mut self) -> Result<Manifest> {
        if self.closed.is_empty() && self.open.len() < FEW_CHUNKS {
            return self.open.finish().map(Manifest::from);
        }
        self.close()?;
        Ok(self.closed.into_iter().collect())
    }
}

impl PageBuilder {
    /// Its chunks as a manifest whose pages count against `scratch`.
    ///
    /// # Errors
    /// As [`ManifestBuilder::finish`].
    pub fn into_manifest(self, scratch: Option<&Scratch>) -> Result<Manifest> {
        let mut builder = ManifestBuilder::new(scratch);
        builder.append(self).and_then(|()| builder.finish())
    }
}
