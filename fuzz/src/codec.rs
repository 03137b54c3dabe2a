//! The filter pipeline.
//!
//! An input is the decoded size, the mask, the filters with their parameters, then a stored chunk.

use std::fs;

use hdfref_codec::{Decoder, Encoder, Filter};
use hdfref_core::Result;
use hdfref_parse::internal::{Input, Widths};

use crate::testdata;

/// Decodes a chunk to a known and to an unknown size, and encodes it again.
pub fn filters(input: &[u8]) {
    let mut input = Input::new(input, Widths::USUAL);
    let Ok((size, mask, filters)) = pipeline(&mut input) else { return };
    let (stored, mut decoder) = (input.rest(), Decoder::default());

    let loose = decoder.decode_unsized(&filters, mask, stored, 1 << 17);
    assert!(loose.map_or(0, |plain| plain.len()) <= 1 << 17);
    let (mut plain, mut again) = (vec![0x55; size], vec![0xaa; size]);
    if decoder.decode(&filters, mask, stored, &mut plain).is_err() {
        return;
    }
    Decoder::default().decode(&filters, mask, stored, &mut again).unwrap();
    assert!(plain == again, "the result depends on what a buffer held before");

    if filters.iter().all(Filter::can_encode)
        && let Ok(encoded) = Encoder::default().encode(&filters, &plain)
    {
        decoder.decode(&filters, 0, &encoded, &mut again).unwrap();
        assert!(plain == again, "encoding changed the chunk");
    }
}

fn pipeline(input: &mut Input<'_>) -> Result<(usize, u32, Vec<Filter>)> {
    let (size, mask, count) = (input.u16()?, input.u8()?, input.u8()? % 8);
    let filters = input.list(count, |input| {
        let (id, count) = (input.u16()?, input.u8()?);
        Ok(Filter::from_hdf5(id, input.list(count, Input::u32)?, ""))
    })?;
    Ok((size.into(), mask.into(), filters))
}

/// The chunks that libhdf5 wrote through each filter.
pub fn seeds() -> Vec<Vec<u8>> {
    let bytes = fs::read(testdata::path("filters/chunks.bin")).unwrap();
    let seed = |line: &str| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let number = |name: &str, at: usize| case[name][at].as_u64().unwrap() as usize;
        let filters = case["filters"].as_array().unwrap();
        let mut seed = (number("plain", 1) as u16).to_le_bytes().to_vec();
        seed.extend([0, filters.len() as u8]);
        for filter in filters {
            let params: Vec<u32> = serde_json::from_value(filter["params"].clone()).unwrap();
            seed.extend((filter["id"].as_u64().unwrap() as u16).to_le_bytes());
            seed.push(params.len() as u8);
            seed.extend(params.into_iter().flat_map(u32::to_le_bytes));
        }
        seed.extend(&bytes[number("stored", 0)..][..number("stored", 1)]);
        seed
    };
    fs::read_to_string(testdata::path("filters/chunks.jsonl")).unwrap().lines().map(seed).collect()
}
