//! Places inputs along an axis that is the sorted union of their labels.

use std::cmp::Ordering;
use std::collections::HashMap;

use hdfref_cf::Coding;
use hdfref_core::{Result, Setting, message};
use hdfref_model::{Scalar, Values};

use super::scene::Scene;
use crate::axes::{Axis, Cells, Placement};
use crate::blame::blame;
use crate::context::{Context, check_size};
use crate::ids::{InputId, PerInput};
use crate::options::{Overlap, Unlabelled};
use crate::report::{Cause, end_to_end};
use crate::run::Run;
use crate::table::{Part, Variable};
use crate::values::keys::{self, Key};
use crate::values::tolerance::{Tolerance, smallest_step};
use crate::words::{and_more, counted};

/// Pieces that cutting inputs apart may add, over all variables.
const MOST_CUTS: usize = 2_000_000;
/// Gaps that a note names.
const MOST_GAPS: usize = 10;

/// One input's labels. A step without one is left out.
struct Labels {
    input: InputId,
    keys: Vec<Option<Key>>,
}

impl Labels {
    fn valid(&self) -> impl DoubleEndedIterator<Item = &Key> + Clone {
        self.keys.iter().flatten()
    }
}

/// `lanes` are the other axes of the mosaic, if repeated labels may be kept along this one.
pub(super) async fn place(
    scene: Scene<'_>,
    axis: &Axis,
    lanes: Option<Cells<'_>>,
) -> Result<Placement> {
    let Scene { cx, table, kinds, tiles } = scene;
    let coordinate = axis.coordinate.map(|index| &table.variables[index]);
    let (labels, coordinate) = match (tiles.get(&axis.name), coordinate) {
        (None, Some(coordinate)) => (read(cx, coordinate).await?, Some(coordinate)),
        (tiles, _) => {
            check_size(
                &axis.name,
                axis.lengths.iter().flatten().copied().fold(0, u64::saturating_add),
            )?;
            let repeat = |(input, key): &(InputId, Key)| {
                let keys = (0..axis.lengths[*input]?).map(|_| Some(key.clone())).collect();
                Some(Labels { input: *input, keys })
            };
            (tiles.into_iter().flatten().filter_map(repeat).collect(), None)
        }
    };
    check_all_labelled(cx, axis, &labels);

    // Repeats of a label take one step each. Only inputs of one lane repeat each other.
    let mut known = HashMap::new();
    let lane = |input: InputId| match lanes.filter(|_| cx.options.overlap == Overlap::Keep) {
        Some(others) => *known.entry((kinds.series[input], others.starts(input))).or_insert(input),
        None => input,
    };
    let lanes: PerInput<InputId> = cx.inputs.ids().map(lane).collect();
    let mut placement = merge(&labels, &lanes, tolerance(cx, coordinate, &labels));
    placement.clock = coordinate.and_then(Variable::clock);

    let cut: Vec<_> = cx.inputs.ids().filter(|input| placement.runs[*input].len() > 1).collect();
    let cuts: usize = cut.iter().map(|input| placement.runs[*input].len()).sum();
    if cuts.saturating_mul(table.variables.len()) > MOST_CUTS {
        let detail = format!("sorting by it would cut {} into {cuts} parts", cx.names(&cut));
        cx.report.add(Cause::Order, &axis.name, detail, end_to_end());
        cx.check()?;
    } else if !cut.is_empty() {
        let moved = format!(": to sort by it, steps of {} are moved apart; ", cx.names(&cut));
        cx.note(message![&axis.name, moved, end_to_end()]);
    }
    note_gaps(cx, axis, &placement);
    Ok(placement)
}

async fn read(cx: &Context<'_>, coordinate: &Variable) -> Result<Vec<Labels>> {
    let values = cx.read_parts(&coordinate.parts).await?;
    let read = |(part, values): (&Part, Values)| {
        let mut keys = keys::decoded(&part.array, &values);
        forget_unwritten_zeros(&mut keys);
        Labels { input: part.input, keys }
    };
    let mut labels: Vec<Labels> = coordinate.parts.iter().zip(values).map(read).collect();
    // Where all inputs agree, nothing has to be placed by its label.
    if let [first, others @ ..] = labels.as_slice()
        && !others.is_empty()
        && others.iter().all(|other| other.keys == first.keys)
        && first.valid().next().is_some()
    {
        labels.iter_mut().for_each(|labels| carry_forward(&mut labels.keys));
    }
    let gap = |labels: &Labels| Some((labels.input, labels.keys.iter().position(Option::is_none)?));
    let (faulty, steps): (Vec<_>, Vec<_>) = labels.iter().filter_map(gap).unzip();
    let Some((first, step)) = faulty.first().zip(steps.first()) else { return Ok(labels) };
    let more = and_more(faulty.len(), 1, "input");
    let detail = format!("step {step} of {}{more} has no label", cx.name(*first));
    let is_blank = |labels: &Labels| !labels.keys.is_empty() && labels.valid().next().is_none();
    let other_way = match cx.options.unlabelled {
        Unlabelled::Drop => {
            cx.note(format!("{}: {detail}, and such steps are left out", coordinate.path));
            return Ok(labels);
        }
        _ if labels.iter().any(is_blank) => end_to_end(),
        Unlabelled::Error => message![Setting::text("unlabelled", "keep"), " keeps them"],
        Unlabelled::Keep => {
            labels.iter_mut().for_each(|labels| carry_forward(&mut labels.keys));
            return Ok(labels);
        }
    };
    let drop = message![Setting::text("unlabelled", "drop"), " leaves such steps out, and "];
    let finding = blame(cx, detail, (&faulty, "a step has no label"), coordinate.holders());
    cx.report.add(Cause::Unlabelled, &coordinate.path, finding, drop.and(other_way));
    Ok(labels)
}

/// Zeros that end a rising coordinate were never written: without a fill value, zero is HDF5's.
fn forget_unwritten_zeros(keys: &mut [Option<Key>]) {
    let zero = Some(Key::Number(Scalar::Int(0)));
    let zeros = keys.iter().rev().take_while(|key| **key == zero).count();
    let (written, rest) = keys.split_at_mut(keys.len().saturating_sub(zeros));
    if written.len() > 1 && written.is_sorted_by(|a, b| a < b) && written.last() > Some(&zero) {
        rest.fill(None);
    }
}

/// Gives each step without a label that of the step before it, so that it stays there.
fn carry_forward(keys: &mut [Option<Key>]) {
    let mut last = keys.iter().flatten().next().cloned();
    for key in keys {
        last = key.take().or(last);
        key.clone_from(&last);
    }
}

fn check_all_labelled(cx: &Context<'_>, axis: &Axis, labels: &[Labels]) {
    let users = || cx.inputs.ids().filter(|input| axis.lengths[*input] > Some(0));
    let lacks = |input: &InputId| labels.binary_search_by_key(input, |it| it.input).is_err();
    let lacking: Vec<InputId> = users().filter(lacks).collect();
    if !lacking.is_empty() {
        let how = "the dimension has no coordinate";
        let finding =
            blame(cx, format!("{how} in {}", cx.names(&lacking)), (&lacking, how), users());
        let way_out = message![end_to_end(), ", with ", Setting::text("missing", "fill")];
        cx.report.add(Cause::Order, &axis.name, finding, way_out);
    }
}

/// How far the labels that two inputs have for one step may differ.
fn tolerance(cx: &Context<'_>, coordinate: Option<&Variable>, labels: &[Labels]) -> Tolerance {
    let numbers = |labels: &'_ Labels| -> Vec<f64> {
        labels.valid().filter_map(Key::number).map(Scalar::as_f64).collect()
    };
    let step = |labels: &Labels| {
        let mut numbers = numbers(labels);
        numbers.sort_by(f64::total_cmp);
        smallest_step(numbers.into_iter())
    };
    let step = labels.iter().map(step).fold(f64::INFINITY, f64::min);
    let Some(coordinate) = coordinate.filter(|_| step.is_finite()) else { return Tolerance::EXACT };
    let mut codings = coordinate.parts.iter().filter_map(|part| Coding::of(&part.array));
    let single = codings.any(|coding| coding.decoded.is_float() && coding.decoded.size() <= 4);
    let tolerance = match coordinate.clock() {
        Some(clock) => Tolerance::of_times(clock, single),
        None => Tolerance::new(cx.options.tolerance, single, 1.0),
    };
    tolerance.within_step(step)
}

fn merge(labels: &[Labels], lanes: &PerInput<InputId>, tolerance: Tolerance) -> Placement {
    let trend = |labels: &Labels| labels.valid().next_back().cmp(&labels.valid().next());
    let count = |way: Ordering| labels.iter().filter(|labels| trend(labels) == way).count();
    let descending = count(Ordering::Less) > count(Ordering::Greater);
    let mut steps: Vec<(&Key, InputId, u64)> = Vec::new();
    for Labels { input, keys } in labels {
        steps.extend(
            keys.iter().zip(0..).filter_map(|(key, from)| Some((key.as_ref()?, *input, from))),
        );
    }
    // An axis that all inputs share keeps its order, be it sorted or not.
    let first = labels.first().map(|labels| &labels.keys);
    let shared = labels.iter().all(|l| Some(&l.keys) == first && lanes[l.input] == l.input);
    if shared {
        steps.sort_by_key(|(_, _, from)| *from);
    } else {
        steps.sort_by(|a, b| if descending { b.0.cmp(a.0) } else { a.0.cmp(b.0) });
    }

    let (mut runs, mut merged) = (lanes.map(|_| Vec::new()), Vec::new());
    let mut rest = steps.as_mut_slice();
    while let Some(&(key, ..)) = rest.first() {
        let count = rest.iter().take_while(|step| step.0.is_near(key, tolerance)).count();
        let (same, later) = rest.split_at_mut(count.max(1));
        same.sort_by_key(|(_, input, from)| (lanes[*input], *input, *from));
        let first = merged.len();
        for lane in same.chunk_by(|a, b| lanes[a.1] == lanes[b.1]) {
            for ((_, input, from), to) in lane.iter().zip(first as u64..) {
                Run::append(&mut runs[*input], Run { from: *from, to, count: 1 });
            }
            merged.resize(merged.len().max(first.saturating_add(lane.len())), key.clone());
        }
        rest = later;
    }
    let basis = format!("by its labels, {}", if descending { "falling" } else { "rising" });
    let mut placement = Placement::new(runs, basis);
    placement.labels = merged;
    placement
}

fn note_gaps(cx: &Context<'_>, axis: &Axis, placement: &Placement) {
    let gaps = crate::extent::gaps(&placement.labels);
    let between = |at: &usize| {
        let [before, after] = [0, 1].map(|step| placement.show((*at as u64).saturating_add(step)));
        format!("between {before} and {after}")
    };
    if !gaps.is_empty() {
        let named = Vec::from_iter(gaps.iter().take(MOST_GAPS).map(between)).join("; ");
        let more = and_more(gaps.len(), MOST_GAPS, "gap");
        cx.note(format!(
            "{}: its even steps have {}: {named}{more}",
            axis.name,
            counted(gaps.len(), "gap")
        ));
    }
}
