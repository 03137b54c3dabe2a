//! The one search that serves local folders and buckets alike.

use glob::{MatchOptions, Pattern};
use hdfref_core::{Error, Result};

use super::findings::{Findings, Listed};
use crate::{Stamp, names};

const WILDCARDS: [char; 3] = ['*', '?', '['];
/// As in a shell, a wildcard passes over hidden files.
const MATCHING: MatchOptions = MatchOptions {
    case_sensitive: !cfg!(windows),
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) kind: Kind,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Kind {
    File(Option<Stamp>),
    Folder,
    LinkToFolder,
}

/// Folders to search. The path of one is empty or ends in a separator.
pub(super) trait Tree {
    /// What each of `folders` holds. Names that do not begin with `start` may be left out.
    fn entries(&mut self, folders: &[String], start: &str) -> Result<Vec<Vec<Entry>>>;

    /// Says that everything below `folders` is about to be asked for.
    fn prefetch(&mut self, _folders: &[String]) -> Result<()> {
        Ok(())
    }

    /// The same for all paths that lead to one folder.
    fn identity(&self, folder: &str) -> String {
        folder.into()
    }
}

pub(super) fn has_wildcards(text: &str) -> bool {
    text.contains(WILDCARDS)
}

pub(super) struct Search<T> {
    tree: T,
    findings: Findings,
}

impl<T: Tree> Search<T> {
    pub(super) fn new(tree: T) -> Self {
        Self { tree, findings: Findings::default() }
    }

    /// The data files in and below `folder`.
    pub(super) fn within(mut self, folder: String) -> Result<Findings> {
        self.gather(vec![folder])?;
        Ok(self.findings)
    }

    /// What `pattern`, whose parts are divided by `/`, matches. Only folders that match are listed.
    pub(super) fn matching(mut self, pattern: &str) -> Result<Findings> {
        let (mut folders, mut files) = (vec![String::new()], Vec::new());
        let mut parts = pattern.trim_end_matches('/').split('/').peekable();
        while let Some(part) = parts.next() {
            let is_last = parts.peek().is_none();
            match part {
                "**" if is_last => {}
                "**" => folders = self.descend(folders, |_, _, _| ())?.plain,
                _ if is_last || has_wildcards(part) => {
                    (folders, files) =
                        self.step(&folders, part, is_last && !pattern.ends_with('/'))?;
                }
                _ => folders.iter_mut().for_each(|folder| *folder = format!("{folder}{part}/")),
            }
        }
        self.gather(folders)?;
        // A pattern that leaves the ending open means data, if there is any.
        let is_data = |file: &Listed| !names::is_litter(last_part(&file.location));
        if pattern.ends_with('*') && files.iter().chain(&self.findings.files).any(is_data) {
            let litter = files.extract_if(.., |file| !is_data(file));
            self.findings.passed_over.extend(litter.map(|file| file.location));
        }
        self.findings.files.append(&mut files);
        Ok(self.findings)
    }

    /// The folders, and perhaps the files, that `part` matches in `folders`.
    fn step(
        &mut self,
        folders: &[String],
        part: &str,
        takes_files: bool,
    ) -> Result<(Vec<String>, Vec<Listed>)> {
        let start = part.split(WILDCARDS).next().unwrap_or_default();
        let mut listings = self.tree.entries(folders, start)?;
        for entries in &mut listings {
            entries.retain(|entry| takes_files || !matches!(entry.kind, Kind::File(_)));
        }
        let pattern = reading_of(part, listings.iter().flatten())?;
        let (mut matched, mut files) = (Vec::new(), Vec::new());
        for (folder, entries) in folders.iter().zip(listings) {
            for Entry { name, kind } in entries {
                if !pattern.matches_with(&name, MATCHING) {
                    continue;
                }
                let location = format!("{folder}{name}");
                match kind {
                    Kind::File(stamp) => files.push(Listed { location, stamp }),
                    _ if part.starts_with('*') && names::is_litter_folder(&name) => {
                        self.findings.passed_over.push(location + "/");
                    }
                    _ => matched.push(location + "/"),
                }
            }
        }
        Ok((matched, files))
    }

    fn gather(&mut self, folders: Vec<String>) -> Result<()> {
        let take = |findings: &mut Findings, location: String, stamp: Option<Stamp>| {
            if names::is_litter(last_part(&location)) {
                findings.passed_over.push(location);
            } else {
                findings.files.push(Listed { location, stamp });
            }
        };
        for store in self.descend(folders, take)?.stores {
            let location = store.trim_end_matches('/').into();
            self.findings.files.push(Listed { location, stamp: None });
        }
        Ok(())
    }

    /// Hands each file in and below `roots` to `take`. No folder is entered twice.
    fn descend(
        &mut self,
        roots: Vec<String>,
        mut take: impl FnMut(&mut Findings, String, Option<Stamp>),
    ) -> Result<Visited> {
        self.tree.prefetch(&roots)?;
        let (mut visited, mut seen) = (Visited::default(), std::collections::HashSet::new());
        let (mut level, mut links, mut at_roots) = (roots, Vec::new(), true);
        // Links come last, so that a folder goes by its own name where it can.
        while !level.is_empty() || !links.is_empty() {
            let mut folders =
                std::mem::take(if level.is_empty() { &mut links } else { &mut level });
            folders.sort_unstable();
            let again = folders.extract_if(.., |folder| !seen.insert(self.tree.identity(folder)));
            self.findings.passed_over.extend(again);
            for (entries, folder) in self.tree.entries(&folders, "")?.into_iter().zip(folders) {
                if names::is_store(|name| entries.iter().any(|entry| entry.name == name)) {
                    let list =
                        if at_roots { &mut visited.stores } else { &mut self.findings.passed_over };
                    list.push(folder);
                    continue;
                }
                for Entry { name, kind } in entries {
                    let path = format!("{folder}{name}");
                    match kind {
                        Kind::File(stamp) => take(&mut self.findings, path, stamp),
                        _ if names::is_litter_folder(&name) => {
                            self.findings.passed_over.push(path + "/");
                        }
                        Kind::Folder => level.push(path + "/"),
                        Kind::LinkToFolder => links.push(path + "/"),
                    }
                }
                visited.plain.push(folder);
            }
            at_roots = false;
        }
        Ok(visited)
    }
}

#[derive(Default)]
struct Visited {
    plain: Vec<String>,
    /// The roots that are one store each.
    stores: Vec<String>,
}

/// What `part` means among `entries`: a name as it stands, else a pattern, else one whose brackets
/// are a name's own.
fn reading_of<'e>(part: &str, entries: impl Iterator<Item = &'e Entry> + Clone) -> Result<Pattern> {
    let own_brackets = part.split('*').map(Pattern::escape).collect::<Vec<_>>().join("*");
    let readings = [Pattern::escape(part), part.into(), own_brackets];
    let mut patterns = readings.iter().filter_map(|reading| Pattern::new(reading).ok());
    let fits = |pattern: &Pattern| {
        entries.clone().any(|entry| pattern.matches_with(&entry.name, MATCHING))
    };
    patterns.find(fits).map_or_else(|| Pattern::new(part), Ok).map_err(|error| {
        Error::invalid(format!("it is no file, and as a pattern it is wrong: {}", error.msg))
    })
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
