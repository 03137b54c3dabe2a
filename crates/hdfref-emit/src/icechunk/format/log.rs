//! A transaction log: what one snapshot changed. Icechunk's diffs and rebases go by it.

use std::ops::Range;

use hdfref_core::Result;

use super::builder::{Builder, Field, Hole};
use super::bulk;
use super::envelope::{self, Kind};
use super::id::{NodeId, ObjectId};

/// The sum of the [`weight`]s in one log. Icechunk reads none whose tables add up to 2 GiB.
pub(crate) const MOST_WEIGHT: u64 = 1 << 30;

/// The bytes that Icechunk counts for `chunks` chunks of an array with `rank` axes, at most.
pub(crate) fn weight(chunks: u64, rank: usize) -> u64 {
    chunks.saturating_mul((rank as u64).saturating_mul(4).saturating_add(48))
}

/// What has happened to the groups, or to the arrays.
#[derive(Debug, Default)]
pub(crate) struct Fates {
    pub(crate) new: Vec<NodeId>,
    pub(crate) deleted: Vec<NodeId>,
    /// Those with other Zarr metadata.
    pub(crate) updated: Vec<NodeId>,
}

/// The chunks of one array that were added, replaced or deleted.
#[derive(Debug)]
pub(crate) struct Changed<'a> {
    pub(crate) node: NodeId,
    pub(crate) counts: &'a [u64],
    /// Their linear indexes, rising.
    pub(crate) runs: Vec<Range<u64>>,
}

#[derive(Debug, Default)]
pub(crate) struct NodeChanges {
    pub(crate) groups: Fates,
    pub(crate) arrays: Fates,
}

impl NodeChanges {
    /// In the order of the log's fields.
    fn lists(&self) -> [&Vec<NodeId>; 6] {
        let Self { groups, arrays } = self;
        [
            &groups.new,
            &arrays.new,
            &groups.deleted,
            &arrays.deleted,
            &arrays.updated,
            &groups.updated,
        ]
    }
}

impl Changed<'_> {
    fn count(&self) -> usize {
        self.runs.iter().map(|run| run.size_hint().0).sum()
    }
}

/// The file of the log of the snapshot `id`.
pub(crate) fn encode(id: ObjectId, nodes: &NodeChanges, chunks: &[Changed<'_>]) -> Result<Vec<u8>> {
    let mut arrays = Vec::from_iter(chunks.iter().map(|array| (array, Hole::default())));
    arrays.sort_by_key(|(array, _)| array.node);
    let (mut builder, mut fields) = (Builder::default(), vec![Field::Words(&id.0)]);
    for mut list in nodes.lists().map(Vec::clone) {
        list.sort_unstable();
        fields.push(Field::To(builder.ids(&list)));
    }
    fields.push(Field::To(builder.list(&arrays, |builder, (array, hole)| {
        builder.table(&[Field::Words(&array.node.0), Field::Later(hole)])
    })));
    let no_moves = builder.ids::<4>(&[]);
    fields.push(Field::To(no_moves));

    let (mut head, mut distance) = (builder.finish(&fields), 0usize);
    for (array, hole) in &arrays {
        hole.fill(&mut head, distance);
        distance =
            distance.saturating_add(bulk::size_of_positions(array.count(), array.counts.len()));
    }
    envelope::seal_stream(Kind::Log, |out| {
        out.write_all(&head)?;
        arrays.iter().try_for_each(|(array, _)| {
            let indexes = array.runs.iter().cloned().flatten();
            bulk::write_positions(out, array.counts, array.count(), indexes)
        })
    })
}
