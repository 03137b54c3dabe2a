//! The draft of a folder: its parts, one after another in a temporary file.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use hdfref_core::Result;

use super::publishing::{Draft, Folder};
use super::spool::Spool;
use super::target::Target;
use crate::lock;
use crate::remote::unique_name;
use crate::sink::contract::{Condition, FolderDraft, Revision};

pub(super) struct SpooledFolder<'a> {
    target: &'a Target<'a>,
    folder: Folder,
    spool: Spool,
    contents: Mutex<Contents>,
    /// The version of the earlier head and the names that went with it, once a part is to be kept.
    earlier: OnceLock<Option<(Option<Revision>, HashSet<String>)>>,
}

#[derive(Default)]
struct Contents {
    parts: BTreeMap<String, Range<u64>>,
    kept: HashSet<String>,
    end: u64,
}

impl<'a> SpooledFolder<'a> {
    pub(super) fn new(
        target: &'a Target<'a>,
        name: &str,
        head: &'static str,
        is_part: fn(&str) -> bool,
    ) -> Result<Self> {
        let spool = Spool::new().map_err(|error| target.failed(name, error))?;
        let folder = Folder { prefix: target.prefix.clone(), name: name.into(), head, is_part };
        Ok(Self { target, folder, spool, contents: Mutex::default(), earlier: OnceLock::new() })
    }
}

impl FolderDraft for SpooledFolder<'_> {
    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let mut contents = lock(&self.contents);
        let range = contents.end..contents.end.saturating_add(bytes.len() as u64);
        contents.end = range.end;
        contents.parts.insert(name.into(), range.clone());
        drop(contents);
        self.spool
            .write_at(range.start, bytes)
            .map_err(|it| self.target.failed(&self.folder.name, it))
    }

    fn keep(&self, name: &str) -> bool {
        let look = || {
            let folder = self.folder.clone();
            self.target.run(&self.folder.name, async move { folder.survey().await }).ok()
        };
        let is_there =
            self.earlier.get_or_init(look).as_ref().is_some_and(|it| it.1.contains(name));
        lock(&self.contents).kept.extend(is_there.then(|| name.into()));
        is_there
    }

    fn publish(self: Box<Self>, head: &[u8], condition: &Condition) -> Result<()> {
        let Self { target, folder, spool, contents, earlier } = *self;
        let Contents { parts, kept, .. } = std::mem::take(&mut *lock(&contents));
        // Parts that are kept must still be those of the head that they were kept from.
        let condition = match (condition, earlier.into_inner().flatten()) {
            (Condition::Always, Some((head, _))) if !kept.is_empty() => Condition::Unchanged(head),
            _ => condition.clone(),
        };
        let (name, head) = (folder.name.clone(), head.to_vec().into());
        let draft = Arc::new(Draft { folder, staging: unique_name(), head, spool, parts, kept });
        if let Err(error) = target.run(&name, draft.clone().stage()) {
            Target::tidy(async move { draft.unstage().await });
            return Err(error);
        }
        target.finish(&name, async move { draft.publish(&condition).await })
    }
}
