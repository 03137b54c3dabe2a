//! Cuts a plan's JSON into sections of like size, which can be spelled out side by side.

use std::ops::Range;

use hdfref_model::Piece;

use crate::plan::{Plan, Planned};

/// The work of one section, counted in references.
const SECTION: usize = 1 << 13;
/// The work that a piece and an array take, apart from their references.
const PIECE: usize = 4;
const ARRAY: usize = 64;

/// A run of the text.
pub(super) enum Stretch<'p> {
    /// All before the first array.
    Head,
    /// An array's metadata.
    Documents(&'p Planned<'p>),
    /// The references to these entries of each of these pieces.
    References(&'p Planned<'p>, &'p [Piece], Range<usize>),
    /// An array's copied chunks.
    Copies(&'p Planned<'p>),
    /// All after the last array.
    Tail,
}

#[derive(Default)]
struct Sections<'p> {
    all: Vec<Vec<Stretch<'p>>>,
    /// The work that the last one can still take.
    room: usize,
}

/// The whole text, in order.
pub(super) fn sections<'p>(plan: &'p Plan<'p>) -> Vec<Vec<Stretch<'p>>> {
    let mut sections = Sections::default();
    sections.add(Stretch::Head, ARRAY);
    for planned in &plan.arrays {
        sections.add(Stretch::Documents(planned), ARRAY);
        if !planned.layout.is_copied {
            sections.add_references(planned);
        }
        if planned.layout.cost.cause.is_some() {
            sections.add(Stretch::Copies(planned), ARRAY);
        }
    }
    sections.add(Stretch::Tail, SECTION);
    sections.all
}

impl<'p> Sections<'p> {
    fn add(&mut self, stretch: Stretch<'p>, work: usize) {
        match self.all.last_mut().filter(|_| work <= self.room) {
            Some(last) => last.push(stretch),
            None => {
                self.all.push(vec![stretch]);
                self.room = SECTION;
            }
        }
        self.room = self.room.saturating_sub(work);
    }

    /// Small pieces go together, and a large one is cut.
    fn add_references(&mut self, planned: &'p Planned<'p>) {
        let mut rest = planned.array.pieces.as_slice();
        while let Some(first) = rest.first() {
            let mut work = first.chunks.len();
            let fits = |piece: &&Piece| {
                let total = work.saturating_add(PIECE).saturating_add(piece.chunks.len());
                work = if total <= SECTION { total } else { work };
                total <= SECTION
            };
            let more = rest.iter().skip(1).take_while(fits).count();
            let pieces = rest.split_off(..=more).unwrap_or_default();
            for start in (0..work).step_by(SECTION) {
                let entries = start..start.saturating_add(SECTION).min(work);
                self.add(Stretch::References(planned, pieces, entries.clone()), entries.len());
            }
        }
    }
}
