//! The table that lists an array's written chunks: a Vdata of positions, tags and references.
//!
//! HDF4 specification, "Extended Tags and Special Elements", on chunked data storage.

use alloc::vec::Vec;

use byteorder::{BigEndian, ByteOrder};
use hdfref_core::{Error, Result, try_join_all};
use nom::number::complete::be_u16;

use super::descriptor::{Id, plain_tag, tag};
use super::reader::{Hdf4Reader, Stream};
use super::special::Chunked;
use super::vset::Vdata;
use crate::address::to_usize;
use crate::input::Input;

/// One written chunk.
#[derive(Clone, Debug)]
pub struct TabledChunk {
    /// Its position in the grid of chunks.
    pub position: Vec<u64>,
    /// Its bytes.
    pub stream: Stream,
}

impl Hdf4Reader<'_> {
    /// The written chunks of an array whose positions are `wanted`, in the order of writing.
    ///
    /// # Errors
    /// If the table, or the header of one of these chunks, is damaged.
    pub async fn chunks(
        &self,
        array: &Chunked,
        wanted: &(dyn Fn(&[u64]) -> bool + Sync),
    ) -> Result<Vec<TabledChunk>> {
        let table = self.parse((tag::VDATA, array.table), "chunk table", Vdata::parse).await?;
        let record_size = array.shape.len().saturating_add(1).saturating_mul(4);
        if table.record_size != record_size as u64 || table.is_by_column {
            return Err(Error::corrupt("its table of chunks does not suit its rank"));
        }
        if table.records == 0 {
            return Ok(Vec::new());
        }
        let bytes = self.bytes((tag::RECORDS, array.table)).await?;
        let records = bytes.get(..to_usize(table.records)?.saturating_mul(record_size));
        let records = records.ok_or_else(|| Error::corrupt("its table of chunks is cut short"))?;
        let mut reads = Vec::new();
        for record in records.chunks_exact(record_size) {
            let (position, id) = parse_record(&mut Input::plain(record), array.shape.len())?;
            if id.0 != tag::NULL && wanted(&position) {
                reads.push((position, id));
            }
        }
        let read = async |(position, id)| {
            Ok(TabledChunk { position, stream: self.stream(&self.element(id).await?).await? })
        };
        let mut chunks = try_join_all(reads.into_iter().map(read)).await?;
        chunks.retain(|chunk| !chunk.stream.runs.is_empty());
        Ok(chunks)
    }
}

fn parse_record(input: &mut Input<'_>, rank: usize) -> Result<(Vec<u64>, Id)> {
    let (position, _) = input.take(rank.saturating_mul(4))?.as_chunks::<4>();
    let (tag, reference) = input.parse((be_u16, be_u16))?;
    let position = position.iter().map(|at| BigEndian::read_u32(at).into()).collect();
    Ok((position, (plain_tag(tag), reference)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::whole;

    #[test]
    fn a_record_is_a_position_and_an_element() {
        let record = [0, 0, 0, 2, 0, 0, 1, 0, 0, 61, 0, 9];
        assert_eq!(whole(&record, |it| parse_record(it, 2)), ([2, 256].into(), (61, 9)));
    }
}
