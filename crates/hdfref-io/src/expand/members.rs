//! The members of archives that a pattern matches.

use glob::Pattern;
use hdfref_core::{Limits, Result};

use super::findings::{Findings, Listed};
use super::search::has_wildcards;
use crate::archive::{self, Unpacker};
use crate::{Job, Sources, names};

pub(super) fn expand(
    sources: &Sources<'_>,
    archives: &[Listed],
    pattern: &str,
) -> Result<Findings> {
    let (session, limits, mut findings) =
        (sources.session(), Limits::default(), Findings::default());
    for Listed { location: archive, .. } in archives {
        let all = session.block_on(Unpacker { store: &session, limits: &limits }.names(archive))?;
        add_matches(&mut findings, archive, &all, pattern);
    }
    Ok(findings)
}

impl Job<'_> {
    /// The members that `input` matches if it has wildcards in one archive, and else `input` itself.
    ///
    /// # Errors
    /// If the archive cannot be listed, or nothing in it matches.
    pub async fn expand_members(self, input: &str) -> Result<Vec<String>> {
        let wild = archive::split(input).filter(|(_, pattern)| has_wildcards(pattern));
        let Some((archive, pattern)) = wild else { return Ok(vec![input.into()]) };
        let mut findings = Findings::default();
        add_matches(&mut findings, archive, &self.unpacker().names(archive).await?, pattern);
        Ok(findings.sorted(input, self.monitor)?.into_iter().map(|it| it.location).collect())
    }
}

/// A wildcard matches slashes too, since archives put their files in folders of any name.
fn add_matches(findings: &mut Findings, archive: &str, all: &[String], pattern: &str) {
    let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
    let (is_named, wildcards) =
        (all.iter().any(|name| name == pattern), Pattern::new(pattern).ok());
    for name in all {
        let matches = if is_named {
            name == pattern
        } else {
            wildcards.as_ref().is_some_and(|it| it.matches(name))
        };
        let (folders, file) = name.rsplit_once('/').unwrap_or(("", name));
        let is_litter = folders.split('/').any(names::is_litter_folder)
            || file.starts_with('.')
            || pattern.ends_with('*') && names::is_litter(file);
        let location = || format!("{archive}::{name}");
        match (matches, is_litter && !is_named) {
            (true, false) => findings.files.push(Listed { location: location(), stamp: None }),
            (true, true) => findings.passed_over.push(location()),
            (false, _) => {}
        }
    }
}
