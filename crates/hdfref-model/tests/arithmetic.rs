//! Chunk arithmetic against a naive model that counts.

#![cfg(test)]

use std::convert::Infallible;

use hdfref_model::{ChunkRef, PageBuilder, Place, Span, grid};
use proptest::collection::vec;
use proptest::prelude::*;

/// Every position of `shape` in C order, by nested loops.
fn positions(shape: &[u64]) -> Vec<Vec<u64>> {
    shape.iter().fold(vec![Vec::new()], |outer, length| {
        outer
            .iter()
            .flat_map(|start| (0..*length).map(move |at| [start.as_slice(), &[at]].concat()))
            .collect()
    })
}

fn indexes(span: Span) -> Vec<u64> {
    (0..span.count).map(|nth| span.start + nth * span.step).collect()
}

fn picked(selection: &[Span]) -> Vec<Vec<u64>> {
    let element = |nths: Vec<u64>| {
        selection.iter().zip(nths).map(|(span, nth)| span.start + nth * span.step).collect()
    };
    positions(&Span::shape(selection)).into_iter().map(element).collect()
}

fn span() -> impl Strategy<Value = Span> {
    (0..9u64, 0..6u64, 1..5u64).prop_map(|(start, count, step)| Span { start, count, step })
}

proptest! {
    #[test]
    fn linear_indexes_count_positions_in_c_order(shape in vec(0..5u64, 0..5)) {
        let all = positions(&shape);
        prop_assert_eq!(grid::element_count(&shape)?, all.len() as u64);
        let strides = grid::byte_strides(&shape, 3, None);
        for (index, position) in (0..).zip(&all) {
            prop_assert_eq!(grid::linear_index(position.iter().copied(), &shape), Some(index));
            prop_assert_eq!(grid::offset(position.iter().copied(), &strides), 3 * index);
            let mut found = vec![0; shape.len()];
            grid::position_of(index, &shape, &mut found);
            prop_assert_eq!(&found, position);
        }
        let mut visited = Vec::new();
        let Ok(()) = grid::for_each_position::<Infallible>(&Vec::from_iter(shape.iter().map(|length| 0..*length)), |position| {
            visited.push(position.to_vec());
            Ok(())
        });
        prop_assert_eq!(visited, all);
    }

    #[test]
    fn a_cursor_follows_any_series(shape in vec(1..5u64, 0..4), series in vec(any::<prop::sample::Index>(), 0..20)) {
        let all = positions(&shape);
        let mut cursor = grid::Cursor::new(&shape);
        for index in series.iter().map(|index| index.index(all.len())) {
            prop_assert_eq!(cursor.seek(index as u64), &all[index]);
        }
    }

    #[test]
    fn overflow_is_noticed_exactly(axes in vec((any::<u64>(), 0..64u32, any::<u64>()), 0..3)) {
        let shape: Vec<u64> = axes.iter().map(|(length, shift, _)| (length >> shift).max(1)).collect();
        let position: Vec<u64> = axes.iter().zip(&shape).map(|((.., at), length)| at % length).collect();
        let count = shape.iter().map(|length| u128::from(*length)).product::<u128>();
        let index = position.iter().zip(&shape).fold(0, |index, (at, length)| index * u128::from(*length) + u128::from(*at));
        prop_assert_eq!(grid::element_count(&shape).ok(), u64::try_from(count).ok());
        prop_assert_eq!(grid::linear_index(position, &shape), u64::try_from(index).ok());
        prop_assert!(shape.is_empty() || grid::linear_index(shape.clone(), &shape).is_none());
    }

    #[test]
    fn chunks_just_cover_an_axis(length in 0..50u64, chunk in 1..9u64) {
        let starts = (0..length).filter(|at| at % chunk == 0).count() as u64;
        prop_assert_eq!(grid::chunk_counts(&[length], &[chunk]), [starts]);
    }

    #[test]
    fn a_span_within_a_chunk_keeps_the_indexes_that_lie_in_it(span in span(), low in 0..30u64, length in 0..9u64) {
        let inside: Vec<u64> = indexes(span).into_iter().filter(|at| (low..low + length).contains(at)).map(|at| at - low).collect();
        let before = indexes(span).into_iter().filter(|at| *at < low).count() as u64;
        let found = span.within(low, length).map(|(part, before)| (indexes(part), before));
        prop_assert_eq!(found, (!inside.is_empty()).then_some((inside, before)));
    }

    #[test]
    fn a_split_selection_picks_the_same_elements_in_order(selection in vec(span(), 0..4), most in 1..40u64) {
        let parts: Vec<_> = Span::split(&selection, most).map(|part| picked(&part)).collect();
        prop_assert!(parts.iter().all(|part| !part.is_empty() && part.len() as u64 <= most));
        prop_assert_eq!(parts.concat(), picked(&selection));
    }

    #[test]
    fn chunks_appended_in_parts_come_out_by_index(
        runs in vec((0..4u64, 0..4u64, any::<bool>(), 0..2usize), 0..6),
    ) {
        let places = [0, 1].map(|byte| Place::Memory(vec![byte].into()));
        let (mut all, mut expected) = (PageBuilder::default(), Vec::new());
        for (block, count, masked, place) in runs {
            let mut part = PageBuilder::default();
            for index in block * 3..block * 3 + count {
                let (place, mask) = (&places[place], masked.into());
                part.push(ChunkRef { index, place, offset: index * 7, length: 1, mask });
                expected.push((index, place.clone(), index * 7, mask));
            }
            all.append(part);
        }
        expected.sort_by_key(|chunk| chunk.0);
        let is_distinct = expected.windows(2).all(|pair| pair[0].0 != pair[1].0);
        let fields = |it: ChunkRef<'_>| (it.index, it.place.clone(), it.offset, it.mask);
        let found = all.finish().ok().map(|chunks| chunks.iter().map(fields).collect());
        prop_assert_eq!(found, is_distinct.then_some(expected));
    }
}
