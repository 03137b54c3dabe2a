//! Cutting an array into files and combining them, at once or in a tree, gives the array again.

#![allow(clippy::unwrap_used, reason = "a failure here fails the test")]

mod common;

use common::*;
use hdfref_combine::{Input, Options, Overlap};
use hdfref_model::{Dataset, Number, Span, Values, grid};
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
fn in_order(dataset: &Dataset) -> Values {
    let found = &dataset.array("/v").unwrap().dimensions;
    let axes: Vec<usize> =
        NAMES.iter().filter_map(|name| found.iter().position(|d| d == name)).collect();
    values(dataset, "v").transposed(&axes).unwrap()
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
) -> Dataset {
    for level in 0..3 {
        let branch = inputs.split_off(random(inputs.len()));
        let set = Input::new(format!("/data/set{level}.json"), join(branch, options));
        inputs.insert(random(inputs.len() + 1), set);
    }
    join(inputs, options)
}

fn assert_same(tree: &Dataset, at_once: &Dataset) {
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
