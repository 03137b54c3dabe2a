//! Widens text that is spelled in characters to the widest on its dimension, whatever its name.

use std::collections::{HashMap, HashSet};

use hdfref_core::Result;
use hdfref_model::{DataType, Values};

use crate::table::{Part, Table, Variable};

pub(super) fn pad(table: &mut Table, joined: &[String]) -> Result<()> {
    let key =
        |variable: &Variable, name: &String| (table.definer(variable.scope, name), name.clone());
    // Characters along a dimension that has other uses are flags, one for each step.
    let mut counted = HashSet::new();
    for (variable, first) in table.variables.iter().filter_map(|it| Some((it, it.parts.first()?))) {
        let rank = first.array.shape.len().saturating_sub(first.is_characters().into());
        counted.extend(variable.dimensions().iter().take(rank).map(|name| key(variable, name)));
    }
    let (mut widths, mut texts) = (HashMap::new(), Vec::new());
    for (id, variable) in table.live() {
        let Some((name, width)) = widest(variable, joined) else { continue };
        let key = key(variable, name);
        if !counted.contains(&key) {
            let known = widths.entry(key.clone()).or_insert(width);
            *known = width.max(*known);
            texts.push((id, key));
        }
    }
    let blank = Values::zeroed(DataType::FixedString(1), Vec::new())?;
    for (id, key) in texts {
        for part in &mut table.variables[id].parts {
            part.array.dimensions.last_mut().into_iter().for_each(|name| name.clone_from(&key.1));
            let last = part.array.shape.len().saturating_sub(1);
            part.pad(last, widths.get(&key).copied().unwrap_or(0), &blank);
        }
    }
    Ok(())
}

/// The last dimension of its widest part, if all of them hold text with the same rows.
fn widest<'a>(variable: &'a Variable, joined: &[String]) -> Option<(&'a String, u64)> {
    let (_, rows) = variable.dimensions().split_last()?;
    let is_text = |part: &Part| {
        let split = part.array.dimensions.split_last();
        part.is_characters()
            && split.is_some_and(|(last, own)| own == rows && !joined.contains(last))
    };
    variable.parts.iter().all(is_text).then_some(())?;
    variable.parts.iter().filter_map(|part| part.extents().last()).max_by_key(|(_, width)| *width)
}
