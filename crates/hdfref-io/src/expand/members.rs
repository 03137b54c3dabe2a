//! The members of archives that a pattern matches.

use glob::Pattern;
use hdfref_core::{Limits, Result};

use super::search::{Findings, Listed};
use crate::archive::Unpacker;
use crate::{Sources, names};

/// A wildcard matches slashes too, since archives put their files in folders of any name.
pub(super) fn expand(
    sources: &Sources<'_>,
    archives: &[Listed],
    pattern: &str,
) -> Result<Findings> {
    let (session, limits, mut findings) =
        (sources.session(), Limits::default(), Findings::default());
    let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
    let wildcards = Pattern::new(pattern).ok();
    for Listed { location: archive, .. } in archives {
        let all = session.block_on(Unpacker { store: &session, limits: &limits }.names(archive))?;
        let is_named = all.iter().any(|name| name == pattern);
        for name in all {
            let matches = if is_named {
                name == pattern
            } else {
                wildcards.as_ref().is_some_and(|it| it.matches(&name))
            };
            let (folders, file) = name.rsplit_once('/').unwrap_or(("", &name));
            let is_litter = folders.split('/').any(names::is_litter_folder)
                || file.starts_with('.')
                || pattern.ends_with('*') && names::is_litter(file);
            let location = format!("{archive}::{name}");
            match (matches, is_litter && !is_named) {
                (true, false) => findings.files.push(Listed { location, stamp: None }),
                (true, true) => findings.passed_over.push(location),
                (false, _) => {}
            }
        }
    }
    Ok(findings)
}
