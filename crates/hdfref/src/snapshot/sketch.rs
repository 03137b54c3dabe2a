//! The index of one file without its long lists of chunks: all that combining looks at.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hdfref_core::BoxFuture;
use hdfref_io::Job;
use hdfref_model::{
    Array, Attributes, Dimension, Group, Lineage, Manifest, Page, Piece, PieceId, SavedPage,
    Skipped, Source, Values,
};

use crate::{Error, ErrorKind, Result};

#[derive(Clone, Debug)]
pub(crate) struct Sketch {
    pub(crate) source: Arc<Source>,
    pub(super) groups: Vec<HollowGroup>,
    /// What each piece holds, in order.
    pub(crate) fillings: Vec<Filling>,
    pub(crate) skipped: Vec<Skipped>,
}

/// A group whose pieces hold nothing, so that files of one series share its arrays.
#[derive(Clone, Debug)]
pub(super) struct HollowGroup {
    pub(super) path: String,
    pub(super) attributes: Attributes,
    pub(super) dimensions: Vec<Dimension>,
    pub(super) arrays: Vec<Arc<Array>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Filling {
    pub(crate) chunks: Manifest,
    pub(crate) values: Option<Arc<Values>>,
    /// As in a [`Lineage`].
    pub(crate) twin: u32,
    /// Whether it is stored as it is, or only by its outline.
    pub(crate) is_kept: bool,
}

/// Stands in for the chunks that a stored sketch has left out, and notes that they were asked for.
#[derive(Debug, Default)]
pub(crate) struct StandIn(AtomicBool);

impl StandIn {
    pub(crate) fn of(chunks: &Manifest) -> Option<&Self> {
        Some(chunks.pages().next()?.saved::<Self>()?.0)
    }

    /// Notes that the file has to be indexed after all.
    pub(crate) fn want(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl SavedPage for StandIn {
    fn load<'a>(&'a self, _: Job<'a>) -> BoxFuture<'a, Result<Page>> {
        self.want();
        Box::pin(async {
            Err(Error::new(ErrorKind::Io, "a file has to be indexed again").with_source(Wanted))
        })
    }
}

/// What lies behind the error of a stand-in.
#[derive(Debug)]
pub(crate) struct Wanted;

impl fmt::Display for Wanted {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("its sketch has no list of these chunks")
    }
}

impl std::error::Error for Wanted {}

impl Sketch {
    /// The sketch of `groups`, which lie in `source`. It shares what it can with the one `before`.
    pub(crate) fn of<'g>(
        source: &Arc<Source>,
        groups: impl Iterator<Item = &'g Group>,
        skipped: &[Skipped],
        before: Option<&Self>,
    ) -> Self {
        let (mut earlier, mut fillings) = (before.into_iter().flat_map(Self::arrays), Vec::new());
        let mut hollow = |array: &Array| {
            fillings.extend(array.pieces.iter().map(|Piece { chunks, values, .. }| Filling {
                chunks: chunks.clone(),
                values: values.clone(),
                twin: chunks.lineage.map_or(0, |lineage| lineage.twin),
                is_kept: true,
            }));
            let same = earlier.next().filter(|earlier| have_one_form(earlier, array));
            same.cloned().unwrap_or_else(|| Arc::new(hollowed(array.clone())))
        };
        let group = |group: &Group| HollowGroup {
            path: group.path.clone(),
            attributes: group.attributes.clone(),
            dimensions: group.dimensions.clone(),
            arrays: group.arrays.iter().map(&mut hollow).collect(),
        };
        let groups = groups.map(group).collect();
        Self { source: Arc::clone(source), groups, fillings, skipped: skipped.into() }
    }

    pub(super) fn arrays(&self) -> impl Iterator<Item = &Arc<Array>> {
        self.groups.iter().flat_map(|group| &group.arrays)
    }

    /// Its groups, whole again.
    pub(crate) fn groups(&self) -> Vec<Group> {
        let mut fillings = self.fillings.iter();
        let mut filled = |hollow: &Arc<Array>| {
            let mut array = Array::clone(hollow);
            for (piece, filling) in array.pieces.iter_mut().zip(&mut fillings) {
                (piece.chunks, piece.values) = (filling.chunks.clone(), filling.values.clone());
                let root = PieceId { input: 0, piece: 0 };
                piece.chunks.lineage = Some(Lineage { root, twin: filling.twin, cuts: 0 });
            }
            array
        };
        let group = |group: &HollowGroup| Group {
            path: group.path.clone(),
            attributes: group.attributes.clone(),
            dimensions: group.dimensions.clone(),
            arrays: group.arrays.iter().map(&mut filled).collect(),
        };
        self.groups.iter().map(group).collect()
    }

    /// Gives a piece the `values` that have been read of it, if they are all of it as it is stored.
    pub(crate) fn learn(&mut self, number: usize, values: &Values) {
        let piece = self.arrays().flat_map(|array| &array.pieces).nth(number);
        let fits = |piece: &&Piece| {
            values.dtype == piece.encoding.dtype
                && hdfref_model::grid::element_count(&piece.shape).ok() == Some(values.len() as u64)
        };
        let values = piece.filter(fits).map(|piece| values.clone().reshaped(piece.shape.to_vec()));
        if let Some(Filling { values: unknown @ None, .. }) = self.fillings.get_mut(number) {
            *unknown = values.map(Arc::new);
        }
    }

    /// Whether chunks have been asked for that it has left out.
    pub(crate) fn falls_short(&self) -> bool {
        let stand_in = self.fillings.iter().find_map(|filling| StandIn::of(&filling.chunks));
        stand_in.is_some_and(|stand_in| stand_in.0.load(Ordering::Relaxed))
    }
}

fn hollowed(mut array: Array) -> Array {
    for piece in &mut array.pieces {
        (piece.chunks, piece.values) = (Manifest::default(), None);
    }
    array
}

fn have_one_form(a: &Array, b: &Array) -> bool {
    let are_alike = |(a, b): (&Piece, &Piece)| {
        (&a.origin, &a.shape, &a.skip, &a.encoding) == (&b.origin, &b.shape, &b.skip, &b.encoding)
    };
    let Array { name, dimensions, shape, dtype, type_name, attributes, pieces } = a;
    (name, dimensions, shape, dtype) == (&b.name, &b.dimensions, &b.shape, &b.dtype)
        && (type_name, attributes, pieces.len()) == (&b.type_name, &b.attributes, b.pieces.len())
        && pieces.iter().zip(&b.pieces).all(are_alike)
}
