//! Stage 2: decides which dimensions are joined, and refuses options that cannot apply.
//!
//! They are those that the user names. Else they are found from what differs among the inputs,
//! by the surest sign there is: coordinates, then lengths, then scalar coordinates.

use std::collections::HashSet;

use hdfref_core::{Error, ErrorKind, Result, Setting, message};

use crate::context::Context;
use crate::options::OrderBy;
use crate::pattern;
use crate::table::{FILE, MADE_UP, Part, Table, Variable};
use crate::values::keys::{self, Key};
use crate::values::tolerance::{Tolerance, smallest_step};
use crate::words::list;

pub(super) struct Chosen {
    pub(super) table: Table,
    /// The names of the joined dimensions. None, if the inputs only hold different variables.
    pub(super) joined: Vec<String>,
}

pub(super) async fn run(cx: &Context<'_>, mut table: Table) -> Result<Chosen> {
    let labelled = cx.options.labels.iter().map(|label| &label.dimension);
    let named = once_each(cx.options.concat.iter().chain(labelled).cloned().collect());
    check_options(cx, &table, &named)?;
    let are_named = !named.is_empty();
    let joined = if are_named { named } else { detect(cx, &table).await? };
    if joined.is_empty() && cx.inputs.len() > 1 && cx.options.order_by.is_some() {
        let cause = message![Setting::named("order_by"), " has no joined dimension to order"];
        return Err(
            Error::invalid(cause).with_remedy(message!["name one with ", Setting::named("concat")])
        );
    }
    for name in joined.iter().filter(|name| !are_named && name.starts_with(MADE_UP)) {
        rename_where_alike(&mut table, name);
    }
    Ok(Chosen { table, joined })
}

/// Groups share a made-up `name` by chance. Where its lengths do not differ, it is not joined.
fn rename_where_alike(table: &mut Table, name: &str) {
    let mut lengths = table.scopes.map(|_| HashSet::new());
    for variable in table.variables.iter() {
        let own = variable.parts.iter().filter_map(|part| part.length(name));
        lengths[table.definer(variable.scope, name)].extend(own);
    }
    let mut spare = (0..u64::MAX).map(|number| format!("{MADE_UP}{number}"));
    let free = spare.find(|other| !table.scopes.iter().any(|scope| scope.defines(other)));
    let Some(free) = free.filter(|_| lengths.iter().any(|own| own.len() > 1)) else { return };
    let rename = |own: &mut String| {
        if own == name {
            own.clone_from(&free)
        }
    };
    let is_alike = table.variables.map(|it| lengths[table.definer(it.scope, name)].len() == 1);
    for (variable, _) in table.variables.iter_mut().zip(is_alike).filter(|(_, is)| *is) {
        variable.parts.iter_mut().flat_map(|part| &mut *part.array.dimensions).for_each(rename);
    }
    for (scope, _) in table.scopes.iter_mut().zip(lengths).filter(|(_, own)| own.len() == 1) {
        scope.dimensions.iter_mut().for_each(|dimension| rename(&mut dimension.name));
    }
}

fn once_each(mut names: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    names
}

fn check_options(cx: &Context<'_>, table: &Table, named: &[String]) -> Result<()> {
    let options = cx.options;
    if options.tolerance.is_some_and(|tolerance| !(0.0..1.0).contains(&tolerance)) {
        let rule = " is a fraction, at least 0 and less than 1";
        return Err(Error::invalid(message![Setting::named("tolerance"), rule]));
    }
    if let Some(name) = named.iter().find(|name| name.is_empty() || name.contains(['/', ','])) {
        let error = Error::invalid(format!("{name:?} is not the name of a dimension"));
        let concat = Setting::named("concat");
        return Err(error.with_remedy(message!["give ", concat, " each alone, without its group"]));
    }
    let order = match &options.order_by {
        Some(OrderBy::Variable(name)) => std::slice::from_ref(name),
        _ => &[],
    };
    let all = [
        ("per_file", &*options.per_file),
        ("assume_same", &options.assume_same),
        ("order_by", order),
    ];
    for (option, wanted) in all.iter().flat_map(|(it, all)| all.iter().map(move |one| (it, one))) {
        // An earlier combination has renamed a coordinate that it kept for each file.
        let renamed = (*option == "per_file").then(|| format!("{wanted}_by_*"));
        let selects = |variable: &Variable| {
            renamed.iter().chain([wanted]).any(|it| pattern::selects(it, &variable.path))
        };
        if !table.variables.iter().any(selects) {
            let cause = message![Setting::text(option, wanted), ": no input has such a variable"];
            let paths: Vec<&str> = table.variables.iter().map(|v| v.path.as_str()).collect();
            return Err(Error::invalid(cause).with_remedy(format!("choose from {}", list(&paths))));
        }
    }
    Ok(())
}

async fn detect(cx: &Context<'_>, table: &Table) -> Result<Vec<String>> {
    let count = cx.inputs.len();
    if count == 1 {
        return Ok(Vec::new());
    }
    // New files go on along a dimension that an earlier combination made.
    let made = table.variables.iter().filter(|variable| {
        let marked = variable.parts.iter().filter(|part| part.is_marked()).count();
        variable.name != FILE && (1..count).contains(&marked)
    });
    let mut found: Vec<String> = made.map(|variable| variable.name.clone()).collect();
    let is_coordinate = |variable: &&Variable| {
        variable.name != FILE
            && !variable.is_per_file
            && variable.parts.iter().all(Part::is_coordinate)
    };
    found.extend(differing(cx, table.variables.iter().filter(is_coordinate).collect()).await?);
    if found.is_empty() {
        found = differing_lengths(table);
    }
    if found.is_empty() {
        let auxiliaries = table.auxiliaries();
        let labels = table.live().filter(|(id, variable)| {
            let is_time = variable.name == "time" && variable.clock().is_some();
            variable.dimensions().is_empty() && (auxiliaries[*id] || is_time)
        });
        // Scalars that change together, such as a time and its forecast hour, are one dimension.
        found = differing(cx, labels.map(|(_, variable)| variable).collect()).await?;
        found.sort_by_key(|name| name != "time");
        found.truncate(1);
    }
    if found.is_empty() {
        if table.variables.iter().any(|variable| variable.parts.len() < count) {
            cx.note("no dimension differs, so the inputs' variables are merged");
            return Ok(found);
        }
        let dimensions = table.scopes.iter().flat_map(|scope| &scope.dimensions);
        found.extend(dimensions.filter(|d| d.unlimited).map(|dimension| dimension.name.clone()));
    }
    if found.is_empty() {
        let error = Error::new(ErrorKind::Conflict, "no dimension differs among the inputs");
        return Err(error.with_remedy(message![
            "name one with ",
            Setting::text("concat", "DIM"),
            ", or stack the inputs along a new one with ",
            Setting::pair("label", "DIM", "SOURCE")
        ]));
    }
    let found = once_each(found);
    cx.note(message!["joining as if given ", Setting::each("concat", &found)]);
    Ok(found)
}

/// The names of the `candidates` whose values differ by more than a sliver of a step.
async fn differing(cx: &Context<'_>, candidates: Vec<&Variable>) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for variable in candidates {
        let values = cx.read_parts(&variable.parts).await?;
        let mut each = variable.parts.iter().map(|part| &part.array).zip(&values);
        let Some((array, stored)) = each.next() else { continue };
        let first = keys::absolute(array, stored);
        let step =
            smallest_step(first.iter().flatten().filter_map(Key::number).map(|n| n.as_f64()));
        let tolerance = match variable.clock() {
            _ if step.is_finite() => Tolerance::new(Some(1.0), false, 1.0).within_step(step),
            Some(_) => Tolerance::EXACT,
            None => Tolerance::new(cx.options.tolerance, true, 1.0),
        };
        let same = |(a, b): (&Option<Key>, Option<Key>)| {
            a.as_ref().zip(b.as_ref()).map_or(*a == b, |(a, b)| a.is_near(b, tolerance))
        };
        let differs = each.any(|(other, values)| {
            (values, &other.attributes) != (stored, &array.attributes) && {
                let labels = keys::absolute(other, values);
                labels.len() != first.len() || !first.iter().zip(labels).all(same)
            }
        });
        found.extend(differs.then(|| variable.name.clone()));
    }
    Ok(found)
}

fn differing_lengths(table: &Table) -> Vec<String> {
    let mut found = Vec::new();
    for Variable { parts, .. } in table.variables.iter() {
        let Some(first) = parts.first() else { continue };
        let counted = first.array.shape.len().saturating_sub(first.is_characters().into());
        let differs = |(name, length): &(&String, u64)| {
            *name != FILE
                && parts.iter().any(|part| part.length(name).is_some_and(|l| l != *length))
        };
        found.extend(first.extents().take(counted).filter(differs).map(|(name, _)| name.clone()));
    }
    found
}
