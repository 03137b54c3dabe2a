//! Bounds what a few stored bytes can make a read decode or hold.

use std::collections::HashMap;

use hdfref_core::{Limits, Result};

use crate::{Elements, Piece};

/// Times `max_work`, the compression that is believed. By default it is the most that zstd reaches.
const RATIO: u64 = 512;

/// Refuses to decode `decoded` bytes of `pieces` for the sake of `wanted` bytes, if neither those nor
/// the size of their files can explain it. Chunks that share one highly compressed stream do that.
pub fn check_decoding<'a>(
    pieces: impl IntoIterator<Item = &'a Piece>,
    decoded: u64,
    wanted: u64,
    limits: &Limits,
) -> Result<()> {
    let allowed =
        |bytes: u64| bytes.saturating_mul(limits.max_work).saturating_add(limits.max_chunk_size);
    if decoded <= allowed(wanted) {
        return Ok(());
    }
    let allowed = allowed(input_size(pieces).saturating_mul(RATIO).saturating_add(wanted));
    Limits::check("the size of the chunks to decode", decoded, allowed, "max_work")
}

/// The bytes of the files that `pieces` lie in, or of their chunks where that is not known.
pub(super) fn input_size<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> u64 {
    let (mut files, mut elsewhere) = (HashMap::new(), 0u64);
    for piece in pieces {
        let in_memory =
            piece.values.as_ref().filter(|_| piece.encoding.elements == Elements::Computed);
        elsewhere =
            elsewhere.saturating_add(in_memory.map_or(0, |values| values.bytes.len() as u64));
        let mut all_known = true;
        for source in piece.chunks.places().map(|place| place.source()) {
            match source.and_then(|source| Some((&source.location, source.size?))) {
                Some(file) => files.extend([file]),
                None => all_known = false,
            }
        }
        if !all_known {
            elsewhere = elsewhere.saturating_add(piece.chunks.stored_size());
        }
    }
    files.into_values().fold(elsewhere, u64::saturating_add)
}
