//! The names and paths of objects.

/// A name or path for messages. Bytes that are not UTF-8 become `%XX`.
pub fn text(name: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(name) {
        return text.into();
    }
    let mut text = String::new();
    for part in name.utf8_chunks() {
        text.push_str(part.valid());
        text.extend(part.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    text
}

/// `name` as one part of a path. Formats that have no paths let a name hold slashes.
pub(crate) fn without_slashes(name: &[u8]) -> Vec<u8> {
    Vec::from_iter(name.split(|byte| *byte == b'/')).join(&b"%2F"[..])
}

/// Whether `path` is `group` or lies below it.
pub(crate) fn is_within(path: &str, group: &str) -> bool {
    group == "/"
        || path.strip_prefix(group).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// `path` as seen from `root`, which it lies within.
pub(crate) fn from_root<'p>(path: &'p str, root: &str) -> &'p str {
    Some(path.strip_prefix(root.trim_end_matches('/')).unwrap_or(path))
        .filter(|it| !it.is_empty())
        .unwrap_or("/")
}

/// The path of `name` in the group at `group`.
pub(crate) fn join(group: &str, name: &str) -> String {
    [group.trim_end_matches('/'), "/", name].concat()
}

/// The group that holds the object at `path`, and the object's name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    let (group, name) = path.rsplit_once('/').unwrap_or(("", path));
    (if group.is_empty() { "/" } else { group }, name)
}

/// `group` and each group above it, the nearest first.
pub(crate) fn upwards(group: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(group), |path| (*path != "/").then(|| split(path).0))
}
