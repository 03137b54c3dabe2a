//! What a set is made of, for people.

use std::io::{self, Write};

use hdfref::{JoinedAxis, Provenance};

use crate::commands::stdout;
use crate::terminal::printable;

/// The items of one list that are shown. `--json` has all.
const SHOWN: usize = 10;

pub(super) fn write(Provenance { recipe, sources, axes, .. }: &Provenance) -> io::Result<()> {
    let mut lines = Vec::new();
    if let Some(recipe) = recipe {
        lines.push("recipe:".into());
        lines.extend(listed(recipe.inputs().iter().cloned()));
        lines.extend(
            recipe.options().map(|(name, value)| format!("  --{} {value}", name.replace('_', "-"))),
        );
    }
    for JoinedAxis { path, steps, ends, gaps, .. } in axes {
        let ends = ends.as_ref().map(|[first, last]| format!(", from {first} to {last}"));
        lines.push(format!(
            "joined along {}: {steps} steps{}",
            path.trim_start_matches('/'),
            ends.unwrap_or_default()
        ));
        lines.extend(listed(
            gaps.iter().map(|[before, after]| format!("gap between {before} and {after}")),
        ));
    }
    lines.push(format!("sources: {}", sources.len()));
    lines.extend(listed(sources.iter().cloned()));
    let mut out = stdout();
    lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    out.flush()
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> impl Iterator<Item = String> {
    let more = items.len().checked_sub(SHOWN).filter(|more| *more > 0);
    let shown = items.take(SHOWN).chain(more.map(|more| format!("and {more} more")));
    shown.map(|item| format!("  {item}"))
}
