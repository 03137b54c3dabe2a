//! What every sink offers.

use std::io;

use hdfref_core::Result;

pub use crate::condition::{Condition, Revision};

/// Objects by name below one root: a folder, a bucket's prefix, or memory. Names are parted by `/`.
pub trait Sink: Send + Sync {
    /// The path or URL of the object `name`, as references and messages give it.
    fn location(&self, name: &str) -> String;

    /// The version of the object `name`, if there is one.
    ///
    /// # Errors
    /// If the sink cannot tell.
    fn revision(&self, name: &str) -> Result<Option<Revision>>;

    /// That version together with its bytes.
    ///
    /// # Errors
    /// If the sink cannot give them.
    fn read(&self, name: &str) -> Result<Option<(Revision, Vec<u8>)>>;

    /// Starts an object that will lie beside `name`, or be it.
    ///
    /// # Errors
    /// If nothing can be written there.
    fn draft_file(&self, name: &str) -> Result<Box<dyn FileDraft + '_>>;

    /// Starts the objects below `name`, of which the one called `head` describes the rest.
    ///
    /// Those that `is_part` knows by name go with the head that is replaced. All others stay.
    ///
    /// # Errors
    /// If nothing can be written there.
    fn draft_folder(
        &self,
        name: &str,
        head: &'static str,
        is_part: fn(&str) -> bool,
    ) -> Result<Box<dyn FolderDraft + '_>>;
}

/// An object that nobody sees yet. Dropping it removes it.
pub trait FileDraft: Send + Sync {
    /// Writes `bytes` at `offset`. Several threads may write at once, each its own bytes.
    ///
    /// # Errors
    /// If the sink cannot take them.
    fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()>;

    /// Makes it the object `name`, in one step.
    ///
    /// # Errors
    /// [`Condition::lost_race`], or whatever keeps the sink from doing it.
    fn publish(self: Box<Self>, name: &str, condition: &Condition) -> Result<()>;
}

/// A folder of objects that nobody sees yet. Dropping it removes them.
pub trait FolderDraft: Send + Sync {
    /// Adds the part `name`.
    ///
    /// # Errors
    /// If the sink cannot take it, or has a part that it cannot tell from this one.
    fn put(&self, name: &str, bytes: &[u8]) -> Result<()>;

    /// Takes over the part `name` from the folder that it will replace. Gives whether it could.
    fn keep(&self, name: &str) -> bool;

    /// Puts it in its place with `head`, in one step. The condition is about the earlier head.
    ///
    /// # Errors
    /// [`Condition::lost_race`], or whatever keeps the sink from doing it.
    fn publish(self: Box<Self>, head: &[u8], condition: &Condition) -> Result<()>;
}

/// Writes to a draft from a position of its own.
pub struct DraftWriter<'a> {
    draft: &'a dyn FileDraft,
    offset: u64,
}

impl<'a> DraftWriter<'a> {
    /// A writer whose first byte goes to `offset`.
    pub fn at(draft: &'a dyn FileDraft, offset: u64) -> Self {
        Self { draft, offset }
    }
}

impl io::Write for DraftWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.draft.write_at(self.offset, bytes).map_err(io::Error::other)?;
        self.offset = self.offset.saturating_add(bytes.len() as u64);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
