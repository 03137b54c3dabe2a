//! A sink in memory.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use hdfref_core::{Error, ErrorKind, Locate, Result};

use super::contract::{Condition, FileDraft, FolderDraft, Revision, Sink};
use crate::lock;

/// Objects in memory, for outputs that never touch a disk.
#[derive(Debug)]
pub struct MemorySink {
    root: String,
    published: Mutex<Published>,
}

#[derive(Debug, Default)]
struct Published {
    /// Each with the number of the step that published it.
    objects: BTreeMap<String, (u64, Arc<[u8]>)>,
    steps: u64,
}

impl Published {
    fn revision(&self, name: &str) -> Option<Revision> {
        self.objects.get(name).map(|(step, _)| Revision(step.to_string()))
    }

    fn insert(&mut self, name: String, bytes: Arc<[u8]>) {
        self.steps = self.steps.wrapping_add(1);
        self.objects.insert(name, (self.steps, bytes));
    }
}

impl MemorySink {
    /// An empty sink, whose objects are recorded as lying below the path or URL `root`.
    pub fn new(root: &str) -> Self {
        Self { root: root.trim_end_matches('/').into(), published: Mutex::default() }
    }

    /// The bytes of each object, by its name.
    pub fn objects(&self) -> BTreeMap<String, Arc<[u8]>> {
        let published = lock(&self.published);
        published
            .objects
            .iter()
            .map(|(name, (_, bytes))| (name.clone(), Arc::clone(bytes)))
            .collect()
    }
}

impl Sink for MemorySink {
    fn location(&self, name: &str) -> String {
        format!("{}/{name}", self.root)
    }

    fn revision(&self, name: &str) -> Result<Option<Revision>> {
        Ok(lock(&self.published).revision(name))
    }

    fn read(&self, name: &str) -> Result<Option<(Revision, Vec<u8>)>> {
        let published = lock(&self.published);
        Ok(published.revision(name).zip(published.objects.get(name).map(|(_, it)| it.to_vec())))
    }

    fn draft_file(&self, _: &str) -> Result<Box<dyn FileDraft + '_>> {
        Ok(Box::new(Buffer { sink: self, bytes: Mutex::default() }))
    }

    fn draft_folder(
        &self,
        name: &str,
        head: &'static str,
        is_part: fn(&str) -> bool,
    ) -> Result<Box<dyn FolderDraft + '_>> {
        let prefix = format!("{name}/");
        Ok(Box::new(Buffers { sink: self, prefix, head, is_part, parts: Mutex::default() }))
    }
}

struct Buffer<'a> {
    sink: &'a MemorySink,
    bytes: Mutex<Vec<u8>>,
}

impl FileDraft for Buffer<'_> {
    fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        let mut all = lock(&self.bytes);
        let mut write = || {
            let start = usize::try_from(offset).ok()?;
            let end = start.checked_add(bytes.len())?;
            let length = all.len().max(end);
            let more = length.saturating_sub(all.len());
            all.try_reserve(more).ok()?;
            all.resize(length, 0);
            all.get_mut(start..end).map(|room| room.copy_from_slice(bytes))
        };
        write().ok_or_else(|| Error::new(ErrorKind::Limit, "the output does not fit in memory"))
    }

    fn publish(self: Box<Self>, name: &str, condition: &Condition) -> Result<()> {
        let mut published = lock(&self.sink.published);
        condition.check(published.revision(name).as_ref()).in_file(&self.sink.location(name))?;
        let bytes = self.bytes.into_inner().unwrap_or_else(PoisonError::into_inner);
        published.insert(name.into(), bytes.into());
        Ok(())
    }
}

struct Buffers<'a> {
    sink: &'a MemorySink,
    prefix: String,
    head: &'static str,
    is_part: fn(&str) -> bool,
    parts: Mutex<Vec<(String, Arc<[u8]>)>>,
}

impl FolderDraft for Buffers<'_> {
    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        lock(&self.parts).push((format!("{}{name}", self.prefix), bytes.into()));
        Ok(())
    }

    fn keep(&self, name: &str) -> bool {
        let name = format!("{}{name}", self.prefix);
        let earlier = lock(&self.sink.published).objects.get(&name).map(|it| Arc::clone(&it.1));
        earlier.map(|bytes| lock(&self.parts).push((name, bytes))).is_some()
    }

    fn publish(self: Box<Self>, head: &[u8], condition: &Condition) -> Result<()> {
        self.put(self.head, head)?;
        let (mut published, head) =
            (lock(&self.sink.published), [&self.prefix, self.head].concat());
        condition.check(published.revision(&head).as_ref()).in_file(&self.sink.location(&head))?;
        published
            .objects
            .retain(|name, _| !name.strip_prefix(&self.prefix).is_some_and(self.is_part));
        lock(&self.parts).drain(..).for_each(|(name, bytes)| published.insert(name, bytes));
        Ok(())
    }
}
