//! Prefixes in a bucket, seen as folders.

use std::collections::{HashMap, HashSet};

use hdfref_core::{ErrorKind, Result};

use super::findings::Findings;
use super::search::{Entry, Kind, Search, Tree, has_wildcards};
use crate::remote::{Depth, Listing, spread};
use crate::{Monitor, Sources, Stamp, location, names};

pub(super) fn expand(sources: &Sources<'_>, url: &str, monitor: &dyn Monitor) -> Result<Findings> {
    let tree = Prefixes { sources, monitor, known: HashMap::new(), linked: HashSet::new() };
    let (search, key) = (Search::new(tree), location::split_root(url).1);
    let (bare, name) = (url.trim_end_matches('/'), location::file_name(key));
    let or_itself = |findings: Option<Findings>| {
        findings.filter(|it| !it.files.is_empty()).unwrap_or_else(|| Findings::only(url.into()))
    };
    if key.contains('*') {
        search.matching(url)
    } else if has_wildcards(key) {
        // Brackets and question marks may be a key's own.
        Ok(or_itself(Some(search.matching(url)?)))
    } else if names::has_store_ending(name) {
        Ok(Findings::only(bare.into()))
    } else if key.is_empty() || key.ends_with('/') {
        search.within(format!("{bare}/"))
    } else if name.contains('.') {
        Ok(Findings::only(url.into()))
    } else {
        // It may be a prefix or an object, and the right to read one needs no right to list.
        match search.within(format!("{bare}/")) {
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            below => Ok(or_itself(below.ok())),
        }
    }
}

struct Prefixes<'a> {
    sources: &'a Sources<'a>,
    monitor: &'a dyn Monitor,
    /// Folders whose entries are all here.
    known: HashMap<String, Vec<Entry>>,
    /// Folders that have their entry in the one above.
    linked: HashSet<String>,
}

impl Prefixes<'_> {
    /// Enters the object at `url` in its folder, and each folder up to `root` in the one above.
    fn enter(&mut self, root: &str, url: &str, stamp: Option<Stamp>) {
        let (mut path, mut kind) = (url, Kind::File(stamp));
        while let Some((above, name)) = path.rsplit_once('/').filter(|_| path.len() > root.len()) {
            self.known
                .entry(format!("{above}/"))
                .or_default()
                .push(Entry { name: name.into(), kind });
            if !self.linked.insert(above.into()) {
                break;
            }
            (path, kind) = (above, Kind::Folder);
        }
    }

    /// Lists all `prefixes` side by side.
    fn list(&self, prefixes: Vec<String>, depth: Depth) -> Result<Vec<Listing>> {
        let shared = &self.sources.shared;
        let list = |(index, prefix): (usize, String)| {
            let (client, address) = (shared.client(), shared.address(&prefix));
            async move {
                (index, async { client.bucket(&address).await?.list(&prefix, depth).await }.await)
            }
        };
        let (tasks, mut listings) = (prefixes.into_iter().enumerate().map(list), Vec::new());
        spread(tasks, shared.options.remote.connections, self.monitor, |it| listings.push(it))?;
        listings.sort_unstable_by_key(|(index, _)| *index);
        listings.into_iter().map(|(_, listing)| listing).collect()
    }

    fn unknown(&self, folders: &[String], start: &str) -> Vec<String> {
        let unknown = folders.iter().filter(|folder| !self.known.contains_key(*folder));
        unknown.map(|folder| format!("{folder}{start}")).collect()
    }
}

impl Tree for Prefixes<'_> {
    fn entries(&mut self, folders: &[String], start: &str) -> Result<Vec<Vec<Entry>>> {
        let prefixes = self.unknown(folders, start);
        let mut listings = self.list(prefixes, Depth::OneLevel)?.into_iter();
        let entries_of = |folder: &String| {
            if let Some(entries) = self.known.get(folder) {
                return entries.clone();
            }
            let Listing { objects, folders } = listings.next().unwrap_or_default();
            let objects = objects.into_iter().filter(|(url, stamp)| !is_marker(url, stamp));
            let all = objects.map(|(url, stamp)| (url, Kind::File(stamp)));
            all.chain(folders.into_iter().map(|url| (url, Kind::Folder)))
                .filter_map(|(url, kind)| {
                    Some(Entry { name: url.strip_prefix(folder)?.into(), kind })
                })
                .collect()
        };
        Ok(folders.iter().map(entries_of).collect())
    }

    fn prefetch(&mut self, folders: &[String]) -> Result<()> {
        let roots = self.unknown(folders, "");
        let listings = self.list(roots.clone(), Depth::All)?;
        for (root, listing) in roots.iter().zip(listings) {
            self.known.insert(root.clone(), Vec::new());
            for (url, stamp) in listing.objects {
                if url.starts_with(root) && !is_marker(&url, &stamp) {
                    self.enter(root, &url, stamp);
                }
            }
        }
        Ok(())
    }
}

/// Whether an object only stands for a folder, as consoles make them.
fn is_marker(url: &str, stamp: &Option<Stamp>) -> bool {
    let name = location::file_name(url);
    let is_empty = stamp.as_ref().is_some_and(|stamp| stamp.size == 0);
    is_empty && !names::has_data_ending(name) && !name.starts_with('.')
}
