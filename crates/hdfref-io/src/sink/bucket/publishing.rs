//! Replaces a folder in a bucket, where stock readers find its parts by fixed names.
//!
//! 1. The new head and parts are staged in a hidden folder.
//! 2. One conditional write replaces the head with a [`Pending`] that names them. That publishes.
//! 3. The parts are written to their places, and then the head. Each write is conditional.
//!
//! Between 2 and the end of 3 there is no head that a stock reader takes, so none reads a mix. If a
//! run dies there, ours read the staged parts, and the next run to write finishes step 3 for it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use hdfref_core::{Error, ErrorKind, Result, message};

use super::spool::Spool;
use crate::remote::{Prefix, each};
use crate::sink::contract::{Condition, Revision};
use crate::sink::pending::Pending;

/// Times that a step is tried while other runs get in its way.
const MOST_TRIES: usize = 8;
/// After this long, what another run has staged and not published counts as abandoned.
const ABANDONED: Duration = Duration::from_hours(24);

#[derive(Clone)]
pub(super) struct Folder {
    pub(super) prefix: Arc<Prefix>,
    pub(super) name: String,
    pub(super) head: &'static str,
    pub(super) is_part: fn(&str) -> bool,
}

pub(super) struct Draft {
    pub(super) folder: Folder,
    pub(super) staging: String,
    pub(super) head: Bytes,
    pub(super) spool: Spool,
    pub(super) parts: BTreeMap<String, Range<u64>>,
    pub(super) kept: HashSet<String>,
}

impl Draft {
    fn names(&self) -> Vec<String> {
        self.parts.keys().cloned().chain([self.folder.head.into()]).collect()
    }

    fn bytes(&self, name: &str) -> Result<Bytes> {
        self.parts.get(name).map_or_else(|| Ok(self.head.clone()), |it| self.spool.read(it.clone()))
    }

    fn staged(&self, name: &str) -> String {
        self.folder.path(&format!("{}/{name}", self.staging))
    }

    pub(super) async fn stage(self: Arc<Self>) -> Result<()> {
        let draft = &*self;
        let stage = |name: String| async move {
            draft
                .folder
                .prefix
                .put(&draft.staged(&name), draft.bytes(&name)?, &Condition::Always)
                .await
        };
        each(self.names(), stage).await.map(drop)
    }

    pub(super) async fn unstage(&self) -> Result<()> {
        self.folder.prefix.delete(self.names().iter().map(|name| self.staged(name)).collect()).await
    }

    pub(super) async fn publish(&self, condition: &Condition) -> Result<()> {
        // After any other failure the write may yet land, so what it names has to stay.
        let Some((pending, revision, present)) = self.commit(condition).await? else {
            let _ = self.unstage().await;
            return Err(Condition::lost_race());
        };
        let settled = self.folder.settle(&pending, &revision, Some((self, &present))).await;
        settled.map(drop).map_err(|error| {
            let cause = message!["only hdfref can read the new set so far: ", error.cause()];
            Error::new(ErrorKind::Io, cause).with_remedy("run again to finish it")
        })
    }

    /// Step 2, unless `condition` does not hold. Gives the names that were there before, too.
    async fn commit(
        &self,
        condition: &Condition,
    ) -> Result<Option<(Pending, Revision, HashSet<String>)>> {
        let (folder, head) = (&self.folder, self.folder.path(self.folder.head));
        for _ in 0..MOST_TRIES {
            let (mut before, text) = folder.prefix.get(&head, 0).await?.unzip();
            if condition.check(before.as_ref()).is_err() {
                break;
            }
            if let Some((unfinished, revision)) =
                text.and_then(|it| folder.pending(&it)).zip(before.clone())
            {
                let Some(finished) = folder.settle(&unfinished, &revision, None).await? else {
                    continue;
                };
                before = Some(finished);
            }
            let listing = folder.prefix.list(&folder.name).await?;
            let is_obsolete =
                |(name, time): &&(String, std::time::SystemTime)| match is_staged(name) {
                    true => {
                        !name.starts_with(&self.staging)
                            && time.elapsed().is_ok_and(|age| age > ABANDONED)
                    }
                    false => {
                        (folder.is_part)(name)
                            && !self.parts.contains_key(name)
                            && !self.kept.contains(name)
                    }
                };
            let mut obsolete =
                Vec::from_iter(listing.iter().filter(is_obsolete).map(|it| it.0.clone()));
            obsolete.sort_unstable();
            let parts = self.parts.keys().cloned().collect();
            let pending = Pending { staging: self.staging.clone(), parts, obsolete };
            let text = serde_json::json!({ Pending::KEY: pending }).to_string();
            if let Some(revision) =
                folder.prefix.put(&head, text.into(), &Condition::Unchanged(before)).await?
            {
                return Ok(Some((pending, revision, listing.into_iter().map(|it| it.0).collect())));
            }
        }
        Ok(None)
    }
}

impl Folder {
    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.name)
    }

    /// The version of the head, and the names of the objects that went with it.
    pub(super) async fn survey(&self) -> Result<(Option<Revision>, HashSet<String>)> {
        let head = self.prefix.revision(&self.path(self.head)).await?;
        Ok((head, self.prefix.list(&self.name).await?.into_iter().map(|it| it.0).collect()))
    }

    /// What `head` says is pending. One that names more than parts is not ours to act on.
    fn pending(&self, head: &[u8]) -> Option<Pending> {
        let pending =
            serde_json::from_slice::<HashMap<String, Pending>>(head).ok()?.remove(Pending::KEY)?;
        let is_ours = |name: &String| (self.is_part)(name) || is_staged(name);
        let is_sound = is_staged(&pending.staged(""))
            && pending.parts.iter().chain(&pending.obsolete).all(is_ours);
        is_sound.then_some(pending)
    }

    /// Step 3, for the `own` draft or else from the staged objects. Gives the version of the new
    /// head, unless another run has finished it first.
    async fn settle(
        &self,
        pending: &Pending,
        revision: &Revision,
        own: Option<(&Draft, &HashSet<String>)>,
    ) -> Result<Option<Revision>> {
        let place = |(name, before): (String, Option<Revision>)| async move {
            let bytes = match own {
                Some((draft, _)) => Some(draft.bytes(&name)?),
                None => {
                    self.prefix.get(&self.path(&pending.staged(&name)), 0).await?.map(|it| it.1)
                }
            };
            let Some(bytes) = bytes else { return Ok((name, None)) };
            let written =
                self.prefix.put(&self.path(&name), bytes, &Condition::Unchanged(before)).await?;
            Ok((name, written))
        };
        let (mut left, mut obsolete) = (pending.parts.clone(), pending.obsolete.clone());
        for round in 0..MOST_TRIES {
            let look = |name: String| async move {
                let is_new = round == 0 && own.is_some_and(|(_, present)| !present.contains(&name));
                let before =
                    if is_new { None } else { self.prefix.revision(&self.path(&name)).await? };
                Ok((name, before))
            };
            // A later run writes its parts only once this head is gone. So if it is still there
            // after the look, our conditions keep us from undoing that run's work, however late.
            let looked = each(left, look).await?;
            if self.prefix.revision(&self.path(self.head)).await?.as_ref() != Some(revision) {
                return Ok(None);
            }
            self.prefix.delete(obsolete.drain(..).map(|name| self.path(&name)).collect()).await?;
            let placed = each(looked, place).await?.into_iter();
            left = placed.filter_map(|(name, written)| written.is_none().then_some(name)).collect();
            if left.is_empty()
                && let (_, Some(finished)) =
                    place((self.head.into(), Some(revision.clone()))).await?
            {
                let staged = pending.parts.iter().map(String::as_str).chain([self.head]);
                let staged = staged.map(|name| self.path(&pending.staged(name))).collect();
                let _ = self.prefix.delete(staged).await;
                return Ok(Some(finished));
            }
        }
        Err(Error::new(ErrorKind::Io, "its parts cannot be put in their places")
            .with_remedy(format!("if nothing else writes it, remove its {}", self.head)))
    }
}

/// Whether `name` lies in the hidden folder of some run.
fn is_staged(name: &str) -> bool {
    let id = name.strip_prefix(".hdfref-").and_then(|rest| rest.split_once('/'));
    id.is_some_and(|(id, _)| id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
