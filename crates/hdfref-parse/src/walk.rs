//! Every link of a file, a level of groups at a time.

use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;

use hdfref_core::{Error, Limits, MOST_WAITING, Result, join_all, try_join_all};

use crate::address::Address;
use crate::header::{ObjectHeader, ObjectKind};
use crate::message::{Link, Target};
use crate::reader::Reader;

/// One link that a walk met.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its path, such as `/a/b`.
    pub path: Vec<u8>,
    /// What it leads to.
    pub target: Target,
    /// What a hard link's object is, if its header could be read.
    pub kind: Option<ObjectKind>,
    /// Why the object, or the members of a group, could not be read.
    pub problem: Option<Error>,
    /// The place of each link from the start down to this one, among those of its group.
    trail: Vec<usize>,
}

/// The object `start`, whose path is `path`, and all below it, each group before its members.
///
/// Only hard links are followed. A group with several names is entered under the shallowest.
pub async fn walk(reader: &Reader<'_>, start: Address, path: &[u8]) -> Result<Vec<Entry>> {
    let mut level = vec![Entry::new(path.to_vec(), Target::Hard(start), Vec::new())];
    let (mut entries, mut entered) = (Vec::new(), BTreeSet::new());
    while !level.is_empty() {
        let mut below = Vec::new();
        let known = entries.len().saturating_add(level.len());
        for batch in level.chunks_mut(MOST_WAITING) {
            below.append(&mut enter(reader, batch, &mut entered).await?);
            let count = known.saturating_add(below.len()) as u64;
            Limits::check(
                "the number of objects",
                count,
                reader.limits.max_objects,
                "max_objects",
            )?;
            reader.charge(0)?;
        }
        entries.append(&mut level);
        level = below;
    }
    entries.sort_unstable_by(|a, b| a.trail.cmp(&b.trail));
    Ok(entries)
}

/// Identifies `entries`, and gives the members of the groups among them that are not yet `entered`.
async fn enter(
    reader: &Reader<'_>,
    entries: &mut [Entry],
    entered: &mut BTreeSet<Address>,
) -> Result<Vec<Entry>> {
    let reads: Vec<_> = entries.iter_mut().map(|entry| entry.identify(reader)).collect();
    let (headers, mut listings) = (join_all(reads).await, Vec::new());
    for (entry, header) in entries.iter_mut().zip(headers) {
        if let Some(group) = header.filter(|group| entered.insert(group.address)) {
            listings.push(entry.members(reader, group));
        }
    }
    Ok(try_join_all(listings).await?.into_iter().flatten().collect())
}

impl Entry {
    fn new(path: Vec<u8>, target: Target, trail: Vec<usize>) -> Self {
        Self { path, target, kind: None, problem: None, trail }
    }

    fn keep_problem<T>(&mut self, result: Result<T>) -> Option<T> {
        let located =
            |error: Error| error.in_object(&alloc::string::String::from_utf8_lossy(&self.path));
        result.map_err(|error| self.problem = Some(located(error))).ok()
    }

    /// Learns the object's kind, and gives a group's header.
    async fn identify<'a>(&mut self, reader: &Reader<'a>) -> Option<ObjectHeader<'a>> {
        let Target::Hard(address) = self.target else {
            return None;
        };
        let header = self.keep_problem(ObjectHeader::read(reader, address).await)?;
        self.kind = self.keep_problem(header.kind());
        (self.kind == Some(ObjectKind::Group)).then_some(header)
    }

    async fn members<'a>(
        &mut self,
        reader: &Reader<'a>,
        header: ObjectHeader<'a>,
    ) -> Result<Vec<Self>> {
        let depth = self.trail.len() as u64;
        Limits::check("the nesting of groups", depth, reader.limits.max_depth, "max_depth")?;
        let links = self.keep_problem(header.links(reader).await).unwrap_or_default();
        let parent = self.path.strip_suffix(b"/").unwrap_or(&self.path);
        let member = |(place, Link { name, target, .. })| {
            let path = [parent, b"/", &name].concat();
            reader.charge(path.len() as u64)?;
            Ok(Self::new(path, target, [&self.trail[..], &[place]].concat()))
        };
        links.into_iter().enumerate().map(member).collect()
    }
}
