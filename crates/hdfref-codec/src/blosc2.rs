//! The Blosc2 filter: a frame that holds one Blosc chunk.
//!
//! The frame's header is MessagePack with every field at a fixed offset. With a `b2nd` layer in it,
//! the chunk's blocks are padded tiles of the array, and not runs of its bytes.

use crate::blosc::{Compressed, fill, special_value};
use crate::input::{Input, count};
use crate::output::{Fault, Output, Step, filled, grown};
use crate::stages::Stages;

const MAGIC: &[u8] = b"b2frame\0";
/// Offsets of the header's fields.
const MAGIC_AT: usize = 2;
const HEADER_LENGTH_AT: usize = 11;
const DATA_LENGTH_AT: usize = 30;
const STORED_LENGTH_AT: usize = 39;
const ELEMENT_SIZE_AT: usize = 48;
const LAYER_COUNT_AT: usize = 92;

const MAX_RANK: usize = 16;
const BAD_TILES: Fault = Fault::Corrupt("its tiles do not fit its shape");

pub(crate) fn decode(frame: &[u8], output: &mut Output<'_>, stages: &mut Stages) -> Step {
    let field = |offset| Input::at(frame, offset);
    if !field(MAGIC_AT)?.0.starts_with(MAGIC) {
        return Err(Fault::Corrupt("the chunk is not a Blosc2 frame"));
    }
    let chunks = field(field(HEADER_LENGTH_AT)?.be32()?)?.0;
    let element_size = field(ELEMENT_SIZE_AT)?.be32()?;
    let tiling =
        find_array_layer(frame)?.map(|layer| Tiling::parse(layer, element_size)).transpose()?;

    let index = Input::at(chunks, field(STORED_LENGTH_AT)?.be64()?)?.0;
    let mut entry = [0; 8];
    filled(Compressed::parse(index)?.decode(&mut Output::Fixed(&mut entry), stages), 8)?;
    if let [.., code @ 0x80..=0xFF] = entry {
        let length = match tiling {
            Some(tiling) => tiling.length,
            None => field(DATA_LENGTH_AT)?.be64()?,
        };
        fill(output.first(length)?, special_value(code & 7, element_size)?, 0);
        return Ok(length);
    }
    let chunk = Compressed::parse(Input::at(chunks, count(u64::from_le_bytes(entry)))?.0)?;
    match tiling {
        Some(tiling) => tiling.assemble(chunk, output, stages),
        None => chunk.decode(output, stages),
    }
}

/// The content of the layer that describes an array, if the frame has one.
fn find_array_layer(frame: &[u8]) -> Step<Option<Input<'_>>> {
    let mut names = Input::at(frame, LAYER_COUNT_AT)?;
    for _ in 0..names.be16()? {
        let name = names.byte().and_then(|tag| names.take(usize::from(tag & 31)))?;
        let offset = tagged(&mut names)?.be32()?;
        if name == b"b2nd" || name == b"caterva" {
            let mut layer = Input::at(frame, offset)?;
            let length = tagged(&mut layer)?.be32()?;
            return Ok(Some(Input(layer.take(length)?)));
        }
    }
    Ok(None)
}

/// Passes the byte that gives a MessagePack value's type.
fn tagged<'i, 'a>(input: &'i mut Input<'a>) -> Step<&'i mut Input<'a>> {
    input.byte().map(|_| input)
}

#[derive(Clone, Copy, Default)]
struct Axis {
    length: usize,
    tile: usize,
    /// Bytes from one index to the next, in the array and in a tile.
    stride: usize,
    tile_stride: usize,
}

struct Tiling {
    axes: [Axis; MAX_RANK],
    rank: usize,
    /// Bytes of the array and of a tile.
    length: usize,
    tile_length: usize,
    tiles: usize,
}

impl Tiling {
    fn parse(mut layer: Input<'_>, element_size: usize) -> Step<Self> {
        let [_tag, _version, rank] = layer.array()?;
        let (mut axes, rank) = ([Axis::default(); MAX_RANK], usize::from(rank));
        let used = axes.get_mut(..rank).ok_or(BAD_TILES)?;
        tagged(&mut layer)?;
        for axis in used.iter_mut() {
            axis.length = tagged(&mut layer)?.be64()?;
        }
        tagged(&mut layer)?;
        for axis in used.iter() {
            if tagged(&mut layer)?.be32()? != axis.length {
                return Err(Fault::Unsupported("a frame of several chunks"));
            }
        }
        tagged(&mut layer)?;
        for axis in used.iter_mut() {
            axis.tile = tagged(&mut layer)?.be32()?;
        }
        let (mut length, mut tile_length, mut tiles) = (element_size, element_size, 1usize);
        for axis in used.iter_mut().rev() {
            if !(1..=axis.length).contains(&axis.tile) {
                return Err(BAD_TILES);
            }
            (axis.stride, axis.tile_stride) = (length, tile_length);
            length = length.checked_mul(axis.length).ok_or(Fault::TooLong)?;
            tile_length = tile_length.saturating_mul(axis.tile);
            tiles = tiles.saturating_mul(axis.length.div_ceil(axis.tile));
        }
        Ok(Self { axes, rank, length, tile_length, tiles })
    }

    fn assemble(
        &self,
        mut chunk: Compressed<'_>,
        output: &mut Output<'_>,
        stages: &mut Stages,
    ) -> Step {
        let padded = self.tiles.checked_mul(self.tile_length);
        if chunk.block_length != self.tile_length || Some(chunk.length) != padded {
            return Err(BAD_TILES);
        }
        if self.tile_length == self.length {
            return chunk.decode(output, stages);
        }
        let out = output.first(self.length)?;
        let mut room = std::mem::take(&mut stages.tiles);
        let both = grown(&mut room, self.tile_length.saturating_mul(2))?;
        let (first, other) = both.split_at_mut(self.tile_length);
        chunk.decode_block(0, &[], first, stages)?;
        let axes = self.axes.get(..self.rank).unwrap_or_default();
        place(axes, 0, self.tiles, first, out).ok_or(BAD_TILES)?;
        for index in 1..self.tiles {
            chunk.decode_block(index, first, other, stages)?;
            place(axes, index, self.tiles, other, out).ok_or(BAD_TILES)?;
        }
        stages.tiles = room;
        Ok(self.length)
    }
}

/// Copies what lies inside the array of the tile that is number `index` of `tiles`, in C order.
fn place(axes: &[Axis], index: usize, tiles: usize, tile: &[u8], out: &mut [u8]) -> Option<()> {
    let (axis, inner) = axes.split_first()?;
    let tiles = tiles.checked_div(axis.length.div_ceil(axis.tile))?;
    let start = index.checked_div(tiles)?.checked_mul(axis.tile)?;
    let out = out.get_mut(start.checked_mul(axis.stride)?..)?;
    if inner.is_empty() {
        let length = out.len().min(tile.len());
        out.get_mut(..length)?.copy_from_slice(tile.get(..length)?);
        return Some(());
    }
    let index = index.checked_rem(tiles)?;
    let mut slices = tile.chunks(axis.tile_stride).zip(out.chunks_mut(axis.stride));
    slices.try_for_each(|(tile, out)| place(inner, index, tiles, tile, out))
}
