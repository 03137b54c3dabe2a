//! The locations of files within files.

const ARCHIVES: [&str; 6] = [".tar", ".zip", ".tgz", ".tbz2", ".tar.gz", ".tar.bz2"];
const COMPRESSED: [&str; 4] = [".gz", ".bz2", ".tgz", ".tbz2"];

fn ends_in(endings: &[&str], location: &str) -> bool {
    let end = |ending: &str| location.get(location.len().checked_sub(ending.len())?..);
    endings.iter().any(|ending| end(ending).is_some_and(|end| end.eq_ignore_ascii_case(ending)))
}

/// The archive and the member that `location` names, if it names one.
pub fn split(location: &str) -> Option<(&str, &str)> {
    let mut cuts = location.match_indices("::").filter_map(|(at, _)| location.split_at_checked(at));
    let (archive, member) = cuts.find(|(archive, _)| is_archive(archive))?;
    Some((archive, member.strip_prefix("::")?))
}

/// Whether `location` has the name of a tar or zip file.
pub fn is_archive(location: &str) -> bool {
    ends_in(&ARCHIVES, location)
}

pub(super) fn is_compressed(location: &str) -> bool {
    ends_in(&COMPRESSED, location)
}

/// Whether only hdfref can open `location`, so that no reference may name it.
pub fn is_packed(location: &str) -> bool {
    is_compressed(location) || split(location).is_some()
}
