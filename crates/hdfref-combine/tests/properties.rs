//! Cutting an array into files and combining them, at once or in a tree, gives the array again.

#![allow(clippy::unwrap_used, reason = "a failure here fails the test")]

mod common;

use common::*;
use hdfref_combine::{Edits, Input, Options, Overlap, Pair, Selections, arrange};
use hdfref_model::{DataTree, Number, Scalar, Span, Values, grid};
use proptest::prelude::*;
use proptest::sample::Index;

const NAMES: [&str; 3] = ["z", "y", "x"];

/// How one axis is shared out among files.
#[derive(Clone, Debug)]
struct Cut {
    length: u64,
    parts: Vec<Span>,
    descending: bool,
}

fn cut() -> impl Strategy<Value = Cut> {
    let blocks = prop::collection::vec(1..5u64, 1..4).prop_map(|lengths| {
        let starts =
            lengths.iter().scan(0, |end, length| Some(std::mem::replace(end, *end + length)));
        starts.zip(&lengths).map(|(start, length)| Span::new(start, *length)).collect::<Vec<_>>()
    });
    let interleaved = (2..4u64, 2..4u64)
        .prop_map(|(step, count)| (0..step).map(|start| Span { start, count, step }).collect());
    (prop_oneof![3 => blocks, 1 => interleaved], any::<bool>()).prop_map(|(parts, falls)| Cut {
        length: parts.iter().map(|part| part.count).sum(),
        // Single steps do not show which way their axis runs.
        descending: falls && parts.iter().all(|part| part.count > 1),
        parts,
    })
}

fn labels(cut: &Cut) -> Values {
    let sign = if cut.descending { -1.0 } else { 1.0 };
    numbers(
        Number::F64,
        &(0..cut.length).map(|step| sign * (step as f64 + 0.5)).collect::<Vec<_>>(),
    )
}

fn ramp(shape: &[u64]) -> Values {
    let all: Vec<f64> = (0..shape.iter().product::<u64>()).map(|value| value as f64).collect();
    numbers(Number::I32, &all).reshaped(shape.into())
}

/// The tiles of `whole`, each with its own type, chunks and order of dimensions.
fn tiles(whole: &Values, cuts: &[Cut], mut random: impl FnMut(usize) -> usize) -> Vec<Input> {
    let counts: Vec<u64> = cuts.iter().map(|cut| cut.parts.len() as u64).collect();
    let mut tile = |index| {
        let mut position = vec![0; cuts.len()];
        grid::position_of(index, &counts, &mut position);
        let part = |(cut, at): (&Cut, &u64)| cut.parts[usize::try_from(*at).unwrap()];
        let selection: Vec<Span> = cuts.iter().zip(&position).map(part).collect();
        let mut axes: Vec<usize> = (0..cuts.len()).collect();
        axes.rotate_left(if random(4) == 0 { random(cuts.len()) } else { 0 });
        let dtype = [Number::I32, Number::F32, Number::I64][random(3)].into();
        let values =
            whole.select(&selection).unwrap().transposed(&axes).unwrap().cast(&dtype).unwrap();
        let chunks: Vec<u64> = axes.iter().map(|_| random(4) as u64 + 1).collect();
        let mut arrays = vec![chunked("v", &grid::permuted(&NAMES, &axes), &values, &chunks)];
        for ((name, cut), span) in NAMES.iter().zip(cuts).zip(selection) {
            let labels = labels(cut).select(&[span]).unwrap();
            arrays.push(chunked(name, &[name], &labels, &[512]));
            arrays.push(chunked(&format!("{name}_copy"), &[name], &labels, &[3]));
        }
        file(&format!("{index}.nc"), arrays)
    };
    (0..counts.iter().product()).map(&mut tile).collect()
}

/// `v` with its dimensions in the order of the original.
fn in_order(dataset: &DataTree) -> Values {
    let found = &dataset.array("/v").unwrap().dimensions;
    let axes: Vec<usize> =
        NAMES.iter().filter_map(|name| found.iter().position(|d| d == name)).collect();
    values(dataset, "v").transposed(&axes).unwrap()
}

/// Gives a tile, by chance, the wrong names and attributes that the edits correct.
fn spoil(dataset: &mut DataTree, random: &mut impl FnMut(usize) -> usize) {
    let root = &mut dataset.groups[0];
    for name in ["units", "standard_name"] {
        root.arrays[0].attributes.set(name, Values::text(["K", "m"][random(2)]));
    }
    for (old, new) in [("v", "old"), ("z", "level")].into_iter().filter(|_| random(2) == 0) {
        let of_arrays =
            root.arrays.iter_mut().flat_map(|it| it.dimensions.iter_mut().chain([&mut it.name]));
        let names = of_arrays.chain(root.dimensions.iter_mut().map(|it| &mut it.name));
        names.filter(|name| *name == old).for_each(|name| *name = new.into());
    }
}

/// One day in a type, sign, packing, fill and valid range of its own, and the values that it means.
fn encoded(day: u8, random: &mut impl FnMut(usize) -> usize) -> (Input, Vec<Option<f64>>) {
    let big = Number::I32.with_order(hdfref_model::ByteOrder::Big);
    let number = [Number::U8, Number::I32, big, Number::F32, Number::F64][random(5)];
    let stored = [0.0, 1.0, 2.0, 3.0].map(|_| random(6) as f64);
    let mut v = vector("v", "time", number, &stored);
    let mut state = |name: &str, number: Number, choices: &[f64]| {
        let value = choices.get(random(2 * choices.len())).copied();
        value.inspect(|value| v.attributes.set(name, numbers(number, &[*value])))
    };
    let masks = ["_FillValue", "missing_value"].map(|name| state(name, number, &[0.0, 3.0]));
    let (low, high) =
        (state("valid_min", number, &[1.0, 2.0]), state("valid_max", number, &[3.0, 4.0]));
    let factor = state("scale_factor", Number::F64, &[0.5, 2.0]).unwrap_or(1.0);
    if number == Number::I32 && random(2) == 0 {
        v.attributes.set("_Unsigned", Values::text("true"));
    }
    let is_valid = |it: &f64| {
        !masks.contains(&Some(*it)) && low <= Some(*it) && high.is_none_or(|high| *it <= high)
    };
    let meant = stored.map(|it| Some(it).filter(is_valid).map(|it| it * factor));
    let units = Values::text(&format!("hours since 2000-01-0{}", day + 1));
    let time = with(vector("time", "time", Number::I32, &[0.0, 1.0, 2.0, 3.0]), "units", units);
    (file(&format!("{day}.nc"), vec![v, time]), meant.into())
}

fn source(seeds: &[Index]) -> impl FnMut(usize) -> usize {
    let mut seeds = seeds.iter().cycle();
    move |below| seeds.next().unwrap().index(below)
}

fn shuffle<T>(items: &mut [T], random: &mut impl FnMut(usize) -> usize) {
    (1..items.len()).for_each(|last| items.swap(last, random(last + 1)));
}

fn in_a_tree(
    mut inputs: Vec<Input>,
    options: &Options,
    random: &mut impl FnMut(usize) -> usize,
) -> DataTree {
    for level in 0..3 {
        let branch = inputs.split_off(random(inputs.len()));
        let set = Input::new(format!("/data/set{level}.json"), join(branch, options));
        inputs.insert(random(inputs.len() + 1), set);
    }
    join(inputs, options)
}

fn assert_same(tree: &DataTree, at_once: &DataTree) {
    assert_eq!(tree.arrays().count(), at_once.arrays().count());
    for (_, array) in at_once.arrays() {
        let [a, b] = [tree, at_once].map(|dataset| values(dataset, &array.name));
        assert!(a.shape == b.shape && a.same_as(&b), "{}: {a:?} and {b:?}", array.name);
    }
    for attribute in at_once.groups[0].attributes.iter() {
        let found = tree.groups[0].attributes.get(&attribute.name).unwrap();
        assert!(found.same_as(&attribute.values), "{}", attribute.name);
    }
    assert_eq!(tree.groups[0].attributes.len(), at_once.groups[0].attributes.len());
}

fn seeds() -> impl Strategy<Value = Vec<Index>> {
    prop::collection::vec(any::<Index>(), 97)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn tiles_in_any_order_make_the_original(cuts in prop::collection::vec(cut(), 1..4), seeds in seeds()) {
        let random = &mut source(&seeds);
        let whole = ramp(&cuts.iter().map(|cut| cut.length).collect::<Vec<_>>());
        let mut inputs = tiles(&whole, &cuts, &mut *random);
        shuffle(&mut inputs, random);
        let options = if random(2) == 0 { along(&NAMES[..cuts.len()]) } else { along(&[]) };
        let dataset = join(inputs, &options);
        let found = in_order(&dataset);
        prop_assert!(found.shape == whole.shape && found.same_as(&whole));
        for (name, cut) in NAMES.iter().zip(&cuts) {
            let copy = values(&dataset, &format!("{name}_copy"));
            prop_assert!(values(&dataset, name).same_as(&labels(cut)) && copy.same_as(&labels(cut)));
        }
    }

    #[test]
    fn edited_tiles_give_any_selection_of_the_original(cuts in prop::collection::vec(cut(), 1..4), seeds in seeds()) {
        let random = &mut source(&seeds);
        let whole = ramp(&cuts.iter().map(|cut| cut.length).collect::<Vec<_>>());
        let mut inputs = tiles(&whole, &cuts, &mut *random);
        inputs.iter_mut().for_each(|input| spoil(&mut input.dataset, random));
        let pair = |key: &str, value: &str| Pair(key.into(), value.into());
        let edits = Edits {
            rename: &[pair("old", "v"), pair("level", "z")],
            set_attr: &[pair("v:units", "K")],
            drop_attr: &["v:standard_*".into()],
            ..Edits::default()
        };
        edits.apply(&mut inputs, false).unwrap();
        shuffle(&mut inputs, random);

        let (mut spans, mut sel, mut isel) = (Vec::new(), Vec::new(), Vec::new());
        for (name, cut) in NAMES.iter().zip(&cuts) {
            let length = usize::try_from(cut.length).unwrap();
            let first = random(length);
            let (last, step) = (first + random(length - first), random(3));
            let label = |at: usize| labels(cut).scalars().nth(at).unwrap();
            match step {
                0 => sel.push(pair(name, &format!("{}..{}", label(first), label(last)))),
                _ => isel.push(pair(name, &format!("-{}:{}:{step}", length - first, last + 1))),
            }
            let step = step.max(1) as u64;
            spans.push(Span { start: first as u64, count: (last - first) as u64 / step + 1, step });
        }
        let (options, selections) = (along(&NAMES[..cuts.len()]), Selections { sel: &sel, isel: &isel });
        let combined = with_job(async |job| arrange(job, None, inputs, &options, selections).await).unwrap();
        combined.dataset.arrays().for_each(|(_, array)| array.validate().unwrap());
        let (found, wanted) = (in_order(&combined.dataset), whole.select(&spans).unwrap());
        prop_assert!(found.shape == wanted.shape && found.same_as(&wanted));
        let steps = |runs: &Vec<hdfref_combine::Run>| runs.iter().map(|run| run.target().end).max();
        prop_assert_eq!(combined.dimensions[0].runs.iter().filter_map(steps).max(), Some(spans[0].count));
    }

    #[test]
    fn any_mendable_differences_together_keep_every_value(count in 2..5u8, seeds in seeds()) {
        let random = &mut source(&seeds);
        let (inputs, wanted): (Vec<_>, Vec<_>) = (0..count).map(|day| encoded(day, random)).unzip();
        let dataset = join(inputs, &along(&["time"]));
        let array = dataset.array("/v").unwrap();
        let (coding, stored) = (hdfref_cf::Coding::of(array).unwrap(), values(&dataset, "v"));
        let found = coding.numbers(&stored).map(|it| coding.valid(it).map(Scalar::as_f64));
        prop_assert_eq!(found.collect::<Vec<_>>(), wanted.concat());
    }

    #[test]
    fn overlapping_tiles_make_the_original(mut cuts in prop::collection::vec(cut(), 1..4), seeds in seeds()) {
        let random = &mut source(&seeds);
        for cut in &mut cuts {
            let start = random(usize::try_from(cut.length).unwrap()) as u64;
            cut.parts.push(Span::new(start, (cut.length - start).min(3)));
        }
        let whole = ramp(&cuts.iter().map(|cut| cut.length).collect::<Vec<_>>());
        let mut inputs = tiles(&whole, &cuts, &mut *random);
        shuffle(&mut inputs, random);
        let overlap = [Overlap::First, Overlap::Last][random(2)];
        let found = in_order(&join(inputs, &Options { overlap, ..along(&NAMES[..cuts.len()]) }));
        prop_assert!(found.shape == whole.shape && found.same_as(&whole));
    }

    #[test]
    fn a_tree_equals_combining_at_once(cut in cut(), seeds in seeds()) {
        let random = &mut source(&seeds);
        let mut inputs = tiles(&ramp(&[cut.length]), &[cut], &mut *random);
        for (index, input) in inputs.iter_mut().enumerate() {
            input.dataset.groups[0].arrays.push(scalar("orbit", index as f64));
            input.dataset.groups[0].attributes.set("gain", numbers(Number::F32, &[random(2) as f64]));
        }
        shuffle(&mut inputs, random);
        let options = Options { per_file: vec!["orbit".into()], ..along(&["z"]) };
        assert_same(&in_a_tree(inputs.clone(), &options, random), &join(inputs, &options));
    }

    #[test]
    fn so_it_does_along_a_new_dimension(count in 1..9u32, seeds in seeds()) {
        let random = &mut source(&seeds);
        let member = |number: u32| {
            let v = vector("v", "x", Number::F32, &[number.into(), random(9) as f64]);
            let mut input = file(&format!("member{}.nc", number * 3), vec![v, scalar("seed", random(9) as f64)]);
            let attributes = &mut input.dataset.groups[0].attributes;
            attributes.set("angles", numbers(Number::F64, &[1.0, random(2) as f64]));
            if random(3) > 0 {
                attributes.set("site", Values::text(["north", "south"][random(2)]));
            }
            input
        };
        let mut inputs: Vec<Input> = (0..count).map(member).collect();
        shuffle(&mut inputs, random);
        let options = along(&["member"]);
        assert_same(&in_a_tree(inputs.clone(), &options, random), &join(inputs, &options));
    }
}
