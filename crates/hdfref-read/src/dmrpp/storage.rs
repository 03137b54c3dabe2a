//! The elements of DMR++ that say where a variable's values lie.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use hdfref_codec::{Codec, Decoder, Filter};
use hdfref_core::{Budget, Error, Result};
use hdfref_io::Job;
use hdfref_model::{ChunkRef, DataType, Encoding, Manifest, PageBuilder, Piece, Values, grid};

use super::attributes::element;
use super::chunk::{Chunk, ChunkGrid, integers};
use super::places::Places;
use super::xml::Node;

/// The filters that it knows, in the order that they have where that is not stated.
const FILTERS: [(&str, Codec); 3] =
    [("shuffle", Codec::Shuffle), ("deflate", Codec::Deflate), ("fletcher32", Codec::Fletcher32)];
/// Values that are compressed within the XML count this much less than it.
const INLINE_DISCOUNT: u64 = 4;
/// Chunks that one thread reads in one go.
const BATCH: usize = 1 << 10;

pub(super) struct Reader<'a> {
    pub(super) job: Job<'a>,
    pub(super) places: Places<'a>,
    pub(super) budget: Budget,
    /// Whether filters are listed in the order of writing. The first files listed them in any.
    pub(super) orders_filters: bool,
}

fn decoded(node: &Node<'_>) -> Result<Vec<u8>> {
    let text = Vec::from_iter(node.text.bytes().filter(|byte| !byte.is_ascii_whitespace()));
    BASE64_STANDARD.decode(text).map_err(|_| Error::corrupt("its inline values are not base64"))
}

impl Reader<'_> {
    pub(super) fn piece(
        &mut self,
        variable: &Node<'_>,
        dtype: DataType,
        shape: Vec<u64>,
    ) -> Result<Piece> {
        let size = grid::byte_count(&shape, dtype.size())?;
        self.budget.charge(dtype.size() as u64)?;
        if let Some(node) = variable.child("compact").or(variable.child("missingdata")) {
            return self.inline(node, dtype, shape, size).map(Piece::computed);
        }
        if dtype == DataType::String {
            return self.strings(variable, shape).map(Piece::computed);
        }
        // A variable that was never written has no chunks, but still this element.
        let Some(listed) = variable
            .child("chunks")
            .or((size == 0 || !variable.chunks.is_empty()).then_some(variable))
        else {
            return Err(Error::unsupported("DMR++ does not say where its values lie")
                .with_remedy("index the granule itself"));
        };
        if listed.child("block").is_some() || listed.get("LBChunk") == Some("true") {
            return Err(Error::unsupported("it lies in HDF4's linked blocks")
                .with_remedy("index the granule itself"));
        }
        let chunk_shape = match listed.child("chunkDimensionSizes") {
            Some(sizes) => integers(&sizes.text)
                .collect::<Option<Vec<_>>>()
                .filter(|it| it.len() == shape.len() && !it.contains(&0)),
            None => Some(shape.clone()),
        };
        let chunk_shape =
            chunk_shape.ok_or_else(|| Error::corrupt("its chunks do not suit its rank"))?;
        let filters = self.filters(listed, dtype.size())?;
        let encoding = Encoding {
            filters,
            ..Encoding::plain(element(&dtype, listed.get("fillValue"))?, &chunk_shape)
        };
        let mut piece = Piece::new(shape, Arc::new(encoding), Manifest::default());
        if size > 0 {
            piece.chunks = self.chunks(listed, &piece)?;
        }
        Ok(piece)
    }

    fn filters(&self, listed: &Node<'_>, element_size: usize) -> Result<Vec<Filter>> {
        let mut levels = integers(listed.get("deflateLevel").unwrap_or_default()).flatten();
        let mut filters = Vec::new();
        for name in listed.get("compressionType").unwrap_or_default().split_whitespace() {
            let known =
                FILTERS.iter().position(|(known, _)| *known == name).filter(|_| filters.len() < 32);
            let (place, (_, codec)) =
                known.and_then(|at| Some((at, *FILTERS.get(at)?))).ok_or_else(|| {
                    Error::unsupported(format!(
                        "its filter {} is not one of DMR++",
                        name.escape_debug()
                    ))
                })?;
            let parameter = match codec {
                Codec::Shuffle => u32::try_from(element_size).ok(),
                Codec::Deflate => u32::try_from(levels.next().unwrap_or(4).min(9)).ok(),
                _ => None,
            };
            filters.push((place, Filter::new(codec, parameter.into_iter().collect())));
        }
        if !self.orders_filters {
            filters.sort_by_key(|(place, _)| *place);
        }
        Ok(filters.into_iter().map(|(_, filter)| filter).collect())
    }

    fn chunks(&mut self, listed: &Node<'_>, piece: &Piece) -> Result<Manifest> {
        let (grid, mut page) = (ChunkGrid::of(piece)?, PageBuilder::default());
        let read = |tags: &[_]| tags.iter().map(|tag| grid.read(*tag)).collect::<Result<Vec<_>>>();
        for batch in self.job.workers.map(listed.chunks.chunks(BATCH).collect(), read) {
            for Chunk { index, href, offset, length, mask } in batch?.into_iter().flatten() {
                let place = self.places.of(href.as_deref())?;
                page.push(ChunkRef { index, place, offset, length, mask });
            }
        }
        page.into_manifest(self.job.scratch)
    }

    /// Values that the XML holds itself. Those that the granule lacks are deflated, unless scalar.
    fn inline(
        &self,
        node: &Node<'_>,
        dtype: DataType,
        shape: Vec<u64>,
        size: u64,
    ) -> Result<Values> {
        let mut bytes = decoded(node)?;
        if dtype == DataType::String && shape.is_empty() {
            return Ok(Values::strings([bytes]).reshaped(shape));
        }
        if node.tag == "missingdata" && !shape.is_empty() {
            self.job.limits.check_chunk(size)?;
            self.budget.discounted(INLINE_DISCOUNT).charge(size)?;
            bytes = Decoder::default().decode_unsized(
                &[Filter::new(Codec::Deflate, Vec::new())],
                0,
                &bytes,
                grid::to_usize(size)?,
            )?;
        }
        if bytes.len() as u64 != size || dtype == DataType::String {
            return Err(Error::corrupt("its inline values do not fill it"));
        }
        Ok(Values::new(dtype, shape, bytes))
    }

    /// Strings of any length, of which `c` says how often each repeats, and `s` how long it is if it is deflated.
    fn strings(&self, variable: &Node<'_>, shape: Vec<u64>) -> Result<Values> {
        let listed =
            variable.child("vlsa").ok_or_else(|| super::attributes::no_such_type("String"))?;
        let mut strings = Vec::new();
        for node in listed.all("v") {
            let count = if node.get("c").is_some() { node.parsed("c")? } else { 1u64 };
            let mut text = node.text.clone().into_bytes();
            if node.get("s").is_some() {
                let size = node.parsed("s")?;
                self.budget.charge(size)?;
                let deflate = [Filter::new(Codec::Deflate, Vec::new())];
                text = Decoder::default().decode_unsized(
                    &deflate,
                    0,
                    &decoded(node)?,
                    grid::to_usize(size)?,
                )?;
            }
            self.budget.charge(count.saturating_mul((text.len() as u64).saturating_add(64)))?;
            strings.extend(std::iter::repeat_n(text, grid::to_usize(count)?));
        }
        if strings.len() as u64 != grid::element_count(&shape)? {
            return Err(Error::corrupt("its inline values do not fill it"));
        }
        Ok(Values::strings(strings).reshaped(shape))
    }
}
