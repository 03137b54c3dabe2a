//! Where things lie in a repository.

use hdfref_core::{Error, Result, Setting, message};

use super::format::ObjectId;
use crate::zarr::names::escape;

/// The file that describes the rest.
pub(super) const REPO: &str = "repo";
/// The folders beside it.
pub const FOLDERS: [&str; 6] = [CHUNKS, LEDGERS, LOGS, MANIFESTS, BACKUPS, SNAPSHOTS];
pub(super) const BACKUPS: &str = "overwritten";
pub(super) const CHUNKS: &str = "chunks";
pub(super) const LEDGERS: &str = "hdfref";
pub(super) const LOGS: &str = "transactions";
pub(super) const MANIFESTS: &str = "manifests";
pub(super) const SNAPSHOTS: &str = "snapshots";

pub(super) fn file(folder: &str, id: ObjectId) -> String {
    format!("{folder}/{id}")
}

/// The file of a branch or a tag in version 1 of the format, which has no `repo`.
pub(super) fn reference_of_version_1(kind: &str, name: &str) -> String {
    format!("refs/{kind}.{name}/ref.json")
}

/// The location of the file `name` of the repository at `repository`.
pub(super) fn member(repository: &str, name: &str) -> String {
    format!("{repository}/{name}")
}

/// The id of the repository's own file of chunks that lies at `location`, if one does.
pub(super) fn native(repository: &str, location: &str) -> Option<ObjectId> {
    let name = location.strip_prefix(repository)?.strip_prefix('/')?;
    name.strip_prefix(CHUNKS)?.strip_prefix('/')?.parse().ok()
}

/// The path of the group that a user has named.
pub(super) fn group_path(text: &str) -> Result<String> {
    let names = Vec::from_iter(text.split('/').filter(|name| !name.is_empty()));
    match names.iter().find(|name| escape(name) != **name) {
        None => Ok(format!("/{}", names.join("/"))),
        Some(name) => Err(Error::invalid(message![
            Setting::named("into"),
            format!(": Zarr cannot call a group {name:?}")
        ])),
    }
}

/// The path of what has the path or key `inner` within `group`.
pub(super) fn below(group: &str, inner: &str) -> String {
    match inner.trim_start_matches('/') {
        "" => group.into(),
        inner => format!("{}/{inner}", group.trim_end_matches('/')),
    }
}

/// The key of `path` within `group`, if it is that group or lies below it.
pub(super) fn within<'p>(group: &str, path: &'p str) -> Option<&'p str> {
    let rest = path.strip_prefix(group.trim_end_matches('/'))?;
    rest.strip_prefix('/').or(rest.is_empty().then_some(rest))
}

/// The paths of the groups above `path`, from the root down.
pub(super) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    let cuts = path.match_indices('/').filter(move |_| path != "/");
    cuts.filter_map(|(at, _)| path.get(..at.max(1)))
}
