//! Decides the order of whole inputs along an axis.

use hdfref_core::{Result, Setting, message};
use hdfref_io::location;
use hdfref_model::{Scalar, Span};

use super::scene::Scene;
use crate::axes::{Axes, Axis, Cells};
use crate::blame::blame;
use crate::ids::{AxisId, Id, InputId};
use crate::options::OrderBy;
use crate::report::Cause;
use crate::table::Variable;
use crate::values::keys::{self, Key};

pub(super) struct Order {
    /// Each input with what it sorts by, sorted.
    pub(super) inputs: Vec<(Key, InputId)>,
    /// Whether inputs that sort alike hold the same steps.
    pub(super) ties_are_duplicates: bool,
    /// What gave the order, in words.
    pub(super) basis: String,
}

pub(super) async fn of(scene: Scene<'_>, axes: &Axes, id: AxisId) -> Result<Order> {
    let (cx, axis) = (scene.cx, &axes.all[id]);
    let inputs: Vec<_> = cx.inputs.ids().filter(|it| axis.lengths[*it] > Some(0)).collect();
    let by = |key: &dyn Fn(InputId) -> Key| inputs.iter().map(|it| (key(*it), *it)).collect();
    let (mut sorted, ties_are_duplicates, basis): (Vec<_>, _, _) =
        match (&cx.options.order_by, guide(scene, axes, id)) {
            (Some(OrderBy::Variable(path)), _) => {
                (by_variable(scene, path, &inputs).await?, true, format!("by {path}"))
            }
            (Some(OrderBy::Name), _) => {
                let first = |input| name_keys(scene, input).min().unwrap_or(Key::Text(Vec::new()));
                (by(&first), false, "by name".into())
            }
            (None, Some(guide)) => {
                let mut mosaic = axes.mosaic(guide);
                mosaic.sort_by_key(|other| *other != guide);
                let (guides, guide) = (axes.each(mosaic), &axes.all[guide]);
                check_sets_stay_whole(scene, axis, guide, &inputs);
                (by(&|it| place_key(Cells(&guides), it)), true, format!("as along {}", guide.name))
            }
            (given, _) => {
                if given.is_none() && inputs.len() > 1 {
                    let kept = ": with no coordinate, the inputs keep the order given; ";
                    cx.note(message![&axis.name, kept, Setting::named("order_by"), " changes it"]);
                }
                (by(&|_| Key::Number(Scalar::Int(0))), false, "as given".into())
            }
        };
    sorted.sort();
    note_inputs_within_sets(scene, axis, &sorted).await?;
    Ok(Order { inputs: sorted, ties_are_duplicates, basis })
}

/// The axis whose order an axis without labels follows: that of the features whose samples it
/// holds, or the one of the same name in a group above, or else the first that has labels.
fn guide(scene: Scene<'_>, axes: &Axes, id: AxisId) -> Option<AxisId> {
    let (table, axis) = (scene.table, &axes.all[id]);
    // The first joined dimension of a variable, and the one that its attribute `name` names.
    let link = |variable: &Variable, name: &str| {
        let other =
            axes.seen_from(table, variable.scope, variable.first()?.attributes.text(name)?)?;
        Some((axes.of(table, variable).first()?.1, other))
    };
    let links = |name| table.variables.iter().filter_map(move |variable| link(variable, name));
    let features = links("sample_dimension").find(|(_, samples)| *samples == id).map(|it| it.0);
    let above = || axes.seen_from(table, table.scopes[axis.scope].parent?, &axis.name);
    // Samples that each name their feature are tied to it in any order.
    let is_sorted = |other: &AxisId| {
        !axes.all[*other].placement.labels.is_empty()
            && !links("instance_dimension").any(|link| link == (id, *other))
    };
    let others = features.into_iter().chain(above()).chain(axes.all.ids().filter(is_sorted));
    let is_placed = |other: &Axis| other.mosaic != axis.mosaic && other.placement.length() > 0;
    { others }.find(|other| is_placed(&axes.all[*other]))
}

/// Sorts by where `input` starts along the `guides`, and then by where it ends.
fn place_key(guides: Cells<'_>, input: InputId) -> Key {
    let runs = || guides.0.iter().map(|axis| &axis.placement.runs[input]);
    let starts = runs().map(|runs| runs.first().map(|run| run.to));
    let ends = runs().map(|runs| runs.last().map(|run| run.target().end));
    let mut key: Vec<u8> =
        starts.chain(ends).flat_map(|step| step.unwrap_or(u64::MAX).to_be_bytes()).collect();
    if runs().any(Vec::is_empty) {
        // It lies nowhere, and so is no duplicate of another that does not either.
        key.extend(input.index().to_be_bytes());
    }
    Key::Text(key)
}

/// An earlier combination does not say which of its steps along `axis` go with which along `guide`.
fn check_sets_stay_whole(scene: Scene<'_>, axis: &Axis, guide: &Axis, inputs: &[InputId]) {
    let cx = scene.cx;
    let is_cut =
        |it: &&InputId| cx.inputs[**it].is_combined() && guide.placement.runs[**it].len() > 1;
    if let Some(set) = inputs.iter().find(is_cut) {
        let (set, guide) = (cx.name(*set), &guide.name);
        let detail = format!("it follows {guide}, along which another input lies within {set}");
        cx.report.add(Cause::Order, &axis.name, detail, "combine the original files again");
    }
}

/// Nothing can go between the files of an earlier combination.
async fn note_inputs_within_sets(
    scene: Scene<'_>,
    axis: &Axis,
    order: &[(Key, InputId)],
) -> Result<()> {
    let Scene { cx, kinds, .. } = scene;
    for (first, set) in order.iter().filter(|(_, input)| cx.inputs[*input].is_combined()) {
        let last = match &cx.options.order_by {
            Some(OrderBy::Name) => name_keys(scene, *set).max(),
            Some(OrderBy::Variable(path)) => last_start(scene, path, *set).await?,
            _ => None,
        };
        let inside = |(key, input): &&(Key, InputId)| {
            first < key && Some(key) < last.as_ref() && kinds.series[*input] == kinds.series[*set]
        };
        if let Some((_, input)) = order.iter().find(inside) {
            let (name, input, set) = (&axis.name, cx.name(*input), cx.name(*set));
            cx.note(format!(
                "{name}: {input} starts within {set}, but goes after it; combine the original \
                 files to sort them all"
            ));
        }
    }
    Ok(())
}

/// For each file of `input`: its name, and then its folder.
fn name_keys(scene: Scene<'_>, input: InputId) -> impl Iterator<Item = Key> {
    let origin = &scene.cx.inputs[input];
    let own = origin.sources.is_empty().then(|| origin.location());
    let locations = origin.sources.iter().map(|source| source.location.as_str()).chain(own);
    locations.map(|it| Key::natural(&format!("{}\0{it}", location::file_name(it))))
}

async fn by_variable(
    scene: Scene<'_>,
    path: &str,
    inputs: &[InputId],
) -> Result<Vec<(Key, InputId)>> {
    let Scene { cx, table, .. } = scene;
    let parts = table.search(path).map_or(&[][..], |id| &table.variables[id].parts);
    let mut firsts = cx.inputs.map(|_| None);
    parts.iter().zip(keys::first(cx, parts).await?).for_each(|(it, key)| firsts[it.input] = key);
    let lacking: Vec<_> = inputs.iter().copied().filter(|it| firsts[*it].is_none()).collect();
    if !lacking.is_empty() {
        let how = "it has no valid value";
        let detail = format!("{how} in {}", cx.names(&lacking));
        let finding = blame(cx, detail, (&lacking, how), inputs.iter().copied());
        let way_out = message![Setting::named("order_by"), " another variable, name or given"];
        cx.report.add(Cause::Order, path, finding, way_out);
    }
    Ok(inputs.iter().filter_map(|input| Some((firsts[*input].take()?, *input))).collect())
}

/// The first valid value in the last step of the variable at `path` in `input`.
async fn last_start(scene: Scene<'_>, path: &str, input: InputId) -> Result<Option<Key>> {
    let Scene { cx, table, .. } = scene;
    let part = table.search(path).and_then(|id| table.variables[id].part(input));
    let Some(part) = part.filter(|part| part.element_count() > 0) else { return Ok(None) };
    let mut selection = Span::all(&part.array.shape);
    selection.iter_mut().take(1).for_each(|span| *span = Span::new(span.last(), 1));
    Ok(keys::absolute(&part.array, &cx.read(part, &selection).await?).into_iter().flatten().next())
}
