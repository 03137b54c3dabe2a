//! Finds what to join along when the user has not said.

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_model::Values;

use super::stack::is_marked;
use crate::context::Context;
use crate::join::per_file::FILE;
use crate::layout::keys::{self, Key};
use crate::table::{Part, Table, Variable};
use crate::values::tolerance::{Tolerance, smallest_step};
use hdfref_cf::time::Clock;

/// The dimensions that differ among the inputs. None, if they only hold different variables.
pub(crate) async fn dimensions(cx: &Context<'_>, table: &Table) -> Result<Vec<String>> {
    if cx.files.len() == 1 {
        return Ok(Vec::new());
    }
    // New files go on along a dimension that an earlier combination made.
    let made = table.variables.iter().filter(|variable| {
        let marked = variable.parts.iter().filter(|part| is_marked(part)).count();
        variable.name != FILE && (1..cx.files.len()).contains(&marked)
    });
    let mut found: Vec<String> = made.map(|variable| variable.name.clone()).collect();
    let is_coordinate = |variable: &Variable| {
        variable.name != FILE && variable.parts.iter().all(Part::is_coordinate)
    };
    found.extend(differing(cx, table, is_coordinate).await?);
    if found.is_empty() {
        found = differing_lengths(table);
    }
    if found.is_empty() {
        let auxiliaries = table.auxiliaries();
        let is_label = |variable: &Variable| {
            let is_time = Clock::of(&variable.parts[0].array.attributes).is_some();
            let auxiliary =
                table.find(variable.scope, &variable.name).is_some_and(|i| auxiliaries[i]);
            variable.dimensions().is_empty() && (auxiliary || (is_time && variable.name == "time"))
        };
        // Scalars that change together, such as a time and its forecast hour, are one dimension.
        found = differing(cx, table, is_label).await?;
        found.sort_by_key(|name| name != "time");
        found.truncate(1);
    }
    if found.is_empty() {
        if table.variables.iter().any(|variable| variable.parts.len() < cx.files.len()) {
            cx.note("no dimension differs, so the inputs' variables are merged");
            return Ok(found);
        }
        let dimensions = table.scopes.iter().flat_map(|scope| &scope.dimensions);
        found.extend(dimensions.filter(|d| d.unlimited).map(|dimension| dimension.name.clone()));
    }
    let mut seen = std::collections::HashSet::new();
    found.retain(|name| seen.insert(name.clone()));
    if found.is_empty() {
        return Err(Error::new(ErrorKind::Conflict, "no dimension differs among the inputs").with_remedy(
            "name one with --concat DIM, or stack the inputs along a new one with --label DIM=SOURCE",
        ));
    }
    cx.note(&format!("joining as if given --concat {}", found.join(" --concat ")));
    Ok(found)
}

/// The names of the `candidates` whose values differ by more than a sliver of a step.
async fn differing(
    cx: &Context<'_>,
    table: &Table,
    candidate: impl Fn(&Variable) -> bool,
) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for variable in table.variables.iter().filter(|variable| candidate(variable)) {
        let values = cx.read_parts(&variable.parts).await?;
        let labels = |index: usize| keys::absolute(&variable.parts[index].array, &values[index]);
        let first = labels(0);
        let numbers = first.iter().flatten().filter_map(Key::number).map(|n| n.as_f64());
        let step = smallest_step(numbers);
        let tolerance = match Clock::of(&variable.parts[0].array.attributes) {
            _ if step.is_finite() => Tolerance::new(Some(1.0), false, 1.0).within_step(step),
            Some(_) => Tolerance::EXACT,
            None => Tolerance::new(cx.options.tolerance, true, 1.0),
        };
        let same = |(a, b): (&Option<Key>, Option<Key>)| {
            a.as_ref().zip(b.as_ref()).map_or(*a == b, |(a, b)| a.is_near(b, tolerance))
        };
        let stored = |index: usize| -> (&Values, _) {
            (&values[index], &variable.parts[index].array.attributes)
        };
        let differs = |index: usize| {
            let labels = labels(index);
            labels.len() != first.len() || !first.iter().zip(labels).all(same)
        };
        if (1..values.len()).any(|index| stored(index) != stored(0) && differs(index)) {
            found.push(variable.name.clone());
        }
    }
    Ok(found)
}

fn differing_lengths(table: &Table) -> Vec<String> {
    let mut found = Vec::new();
    for variable in &table.variables {
        let first = &variable.parts[0];
        let counted = first.array.shape.len() - usize::from(first.is_characters());
        for (name, length) in first.array.dimensions.iter().zip(&first.array.shape).take(counted) {
            if name != FILE
                && variable.parts.iter().any(|part| part.length(name).is_some_and(|l| l != *length))
            {
                found.push(name.clone());
            }
        }
    }
    found
}
