//! Lays out an axis as the sorted union of the inputs' labels.

use std::collections::HashMap;

use hdfref_core::Result;
use hdfref_model::{Scalar, Values};

use super::keys::{self, Key};
use super::{Axis, Cells, Layout, Run, Setting};
use crate::context::{Context, check_size};
use crate::report::{Cause, and_more, counted};
use crate::table::{Part, Variable};
use crate::values::coding::Coding;
use crate::values::tolerance::{Tolerance, smallest_step};
use crate::{Overlap, Unlabelled};
use hdfref_cf::time::Clock;

/// Pieces that cutting inputs apart may add, over all variables.
const MOST_CUTS: usize = 2_000_000;
const END_TO_END: &str = "--order-by name, given or VAR puts whole inputs end to end";

/// One input's labels. A step without one is left out.
struct Labels {
    input: usize,
    keys: Vec<Option<Key>>,
}

impl Labels {
    fn valid(&self) -> impl DoubleEndedIterator<Item = &Key> + Clone {
        self.keys.iter().flatten()
    }
}

/// `lanes` are the other axes of the mosaic, if repeated labels may be kept along this one.
pub(super) async fn lay_out(
    setting: &Setting<'_>,
    axis: &Axis,
    lanes: Option<Cells<'_>>,
) -> Result<Layout> {
    let Setting { cx, table, kinds, tiles } = *setting;
    let coordinate = axis.coordinate.map(|index| &table.variables[index]);
    let (labels, coordinate) = match (tiles.get(&axis.name), coordinate) {
        (None, Some(coordinate)) => (read(cx, coordinate).await?, Some(coordinate)),
        (tiles, _) => {
            check_size(
                &axis.name,
                axis.lengths.iter().flatten().copied().fold(0, u64::saturating_add),
            )?;
            let repeat = |(input, key): &(usize, Key)| {
                let keys = (0..axis.lengths[*input]?).map(|_| Some(key.clone())).collect();
                Some(Labels { input: *input, keys })
            };
            (tiles.into_iter().flatten().filter_map(repeat).collect(), None)
        }
    };
    check_all_labelled(cx, axis, &labels);

    // Repeats of a label take one step each. Only inputs of one lane repeat each other.
    let mut known = HashMap::new();
    let lane = |input: usize| match lanes.filter(|_| cx.options.overlap == Overlap::Keep) {
        Some(Cells(others)) => {
            let starts: Vec<_> = others.iter().map(|other| other.layout.start(input)).collect();
            *known.entry((kinds.series[input], starts)).or_insert(input)
        }
        None => input,
    };
    let lanes: Vec<usize> = (0..cx.files.len()).map(lane).collect();
    let mut layout = merge(&labels, &lanes, tolerance(cx, coordinate, &labels));
    layout.clock = coordinate.and_then(|c| Clock::of(&c.parts[0].array.attributes));

    let cut: Vec<usize> = (0..cx.files.len()).filter(|i| layout.runs[*i].len() > 1).collect();
    let cuts: usize = cut.iter().map(|input| layout.runs[*input].len()).sum();
    if cuts.saturating_mul(table.variables.len()) > MOST_CUTS {
        let detail = format!("sorting by it would cut {} into {cuts} parts", cx.names(&cut));
        cx.report.add(Cause::Order, &axis.name, detail, END_TO_END);
        cx.report.check()?;
    } else if !cut.is_empty() {
        cx.note(&format!(
            "{}: to sort by it, steps of {} are moved apart; {END_TO_END}",
            axis.name,
            cx.names(&cut)
        ));
    }
    note_gaps(cx, axis, &layout);
    Ok(layout)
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
    if labels.len() > 1
        && labels.iter().all(|l| l.keys == labels[0].keys)
        && labels[0].valid().next().is_some()
    {
        labels.iter_mut().for_each(|labels| carry_forward(&mut labels.keys));
    }
    let faulty: Vec<usize> =
        (0..labels.len()).filter(|i| labels[*i].keys.contains(&None)).collect();
    let Some(first) = faulty.first().map(|index| &labels[*index]) else { return Ok(labels) };
    let step = first.keys.iter().position(Option::is_none).unwrap_or(0);
    let detail = format!(
        "step {step} of {}{} has no label",
        cx.name(first.input),
        and_more(faulty.len(), "input")
    );
    let blank =
        labels.iter().any(|labels| !labels.keys.is_empty() && labels.valid().next().is_none());
    let (path, drop) = (&coordinate.path, "--unlabelled drop leaves such steps out");
    match cx.options.unlabelled {
        Unlabelled::Drop => cx.note(&format!("{path}: {detail}, and such steps are left out")),
        _ if blank => {
            cx.report.add(Cause::Unlabelled, path, detail, &format!("{drop}, and {END_TO_END}"))
        }
        Unlabelled::Keep => labels.iter_mut().for_each(|labels| carry_forward(&mut labels.keys)),
        Unlabelled::Error => {
            cx.report.add(
                Cause::Unlabelled,
                path,
                detail,
                &format!("{drop}, and --unlabelled keep keeps them"),
            );
        }
    }
    Ok(labels)
}

/// Zeros that end a rising coordinate were never written: without a fill value, zero is HDF5's.
fn forget_unwritten_zeros(keys: &mut [Option<Key>]) {
    let zero = Some(Key::Number(Scalar::Int(0)));
    let written = keys.iter().rposition(|key| *key != zero).map_or(0, |last| last + 1);
    if written > 1 && keys[..written].is_sorted_by(|a, b| a < b) && keys[written - 1] > zero {
        keys[written..].fill(None);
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
    let lacks = |input: &usize| {
        axis.lengths[*input].is_some_and(|length| length > 0)
            && labels.binary_search_by_key(input, |labels| labels.input).is_err()
    };
    let lacking: Vec<usize> = (0..cx.files.len()).filter(lacks).collect();
    if !lacking.is_empty() {
        let detail = format!("{} has the dimension, but no coordinate for it", cx.names(&lacking));
        cx.report.add(
            Cause::Order,
            &axis.name,
            detail,
            &format!("{END_TO_END}, with --missing fill"),
        );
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
    let tolerance = match Clock::of(&coordinate.parts[0].array.attributes) {
        Some(clock) => Tolerance::of_times(clock, single),
        None => Tolerance::new(cx.options.tolerance, single, 1.0),
    };
    tolerance.within_step(step)
}

fn merge(labels: &[Labels], lanes: &[usize], tolerance: Tolerance) -> Layout {
    let trend = |labels: &Labels| labels.valid().next_back().cmp(&labels.valid().next()) as i64;
    let descending = labels.iter().map(trend).sum::<i64>() < 0;
    let mut steps: Vec<(&Key, usize, u64)> = Vec::new();
    for Labels { input, keys } in labels {
        steps.extend(
            keys.iter().zip(0..).filter_map(|(key, from)| Some((key.as_ref()?, *input, from))),
        );
    }
    // An axis that all inputs share keeps its order, be it sorted or not.
    let shared = labels.iter().all(|l| l.keys == labels[0].keys && lanes[l.input] == l.input);
    if shared {
        steps.sort_by_key(|(_, _, from)| *from);
    } else {
        steps.sort_by(|a, b| if descending { b.0.cmp(a.0) } else { a.0.cmp(b.0) });
    }

    let (mut runs, mut merged) = (vec![Vec::new(); lanes.len()], Vec::new());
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
            merged.resize(merged.len().max(first + lane.len()), key.clone());
        }
        rest = later;
    }
    let basis = format!("by its labels, {}", if descending { "falling" } else { "rising" });
    let mut layout = Layout::new(runs, basis);
    layout.labels = merged;
    layout
}

/// Tells of steps that are missing from an axis whose others are evenly spaced, as months are too.
fn note_gaps(cx: &Context<'_>, axis: &Axis, layout: &Layout) {
    let numbers: Vec<f64> =
        layout.labels.iter().filter_map(Key::number).map(Scalar::as_f64).collect();
    let steps: Vec<f64> = numbers.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    let mut sorted = steps.clone();
    sorted.sort_by(f64::total_cmp);
    let Some(usual) = sorted.get(steps.len().saturating_sub(1) / 2).filter(|usual| **usual > 0.0)
    else {
        return;
    };
    let even = steps.iter().filter(|step| (*step / usual - 1.0).abs() < 0.11).count();
    let gaps: Vec<u64> =
        (0..).zip(&steps).filter(|(_, step)| **step > usual * 1.5).map(|(at, _)| at).collect();
    if let Some(first) = gaps
        .first()
        .filter(|_| even >= 2 && even * 10 >= (steps.len() - gaps.len()) * 9 && even > gaps.len())
    {
        cx.note(&format!(
            "{}: its even steps have {}, the first between {} and {}",
            axis.name,
            counted(gaps.len(), "gap"),
            layout.show(*first),
            layout.show(first + 1),
        ));
    }
}
