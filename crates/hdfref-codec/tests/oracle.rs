//! Chunks that libhdf5 wrote and read back (`testdata/scripts/filters.py`), whole and damaged.

use hdfref_codec::{Decoder, Filter};
use hdfref_core::ErrorKind;
use serde::{Deserialize, Deserializer};

const INDEX: &str = include_str!("../../../testdata/filters/chunks.jsonl");
const BYTES: &[u8] = include_bytes!("../../../testdata/filters/chunks.bin");

#[derive(Deserialize)]
struct Case {
    name: String,
    #[serde(deserialize_with = "pipeline")]
    filters: Vec<Filter>,
    stored: Place,
    plain: Place,
}

fn pipeline<'de, D: Deserializer<'de>>(text: D) -> Result<Vec<Filter>, D::Error> {
    #[derive(Deserialize)]
    struct Stage {
        id: u16,
        params: Vec<u32>,
        name: String,
    }
    let stages = Vec::<Stage>::deserialize(text)?.into_iter();
    Ok(stages.map(|it| Filter::from_hdf5(it.id, it.params, &it.name)).collect())
}

#[derive(Deserialize)]
struct Place(usize, usize);

impl Place {
    fn bytes(&self) -> &'static [u8] {
        &BYTES[self.0..][..self.1]
    }
}

fn cases() -> impl Iterator<Item = Case> {
    INDEX.lines().flat_map(serde_json::from_str)
}

#[test]
fn chunks_decode_to_what_libhdf5_reads() {
    assert_eq!(cases().count(), INDEX.lines().count());
    let mut decoder = Decoder::default();
    for Case { name, filters, stored, plain } in cases() {
        let (stored, plain) = (stored.bytes(), plain.bytes());
        let mut out = vec![0xAA; plain.len()];
        let outcome = decoder.decode(&filters, 0, stored, &mut out);
        if filters.iter().all(Filter::can_decode) {
            assert!(outcome.is_ok() && out == plain, "{name}: {outcome:?}");
            let unsized_ = decoder.decode_unsized(&filters, 0, stored, 1 << 20).unwrap();
            assert!(unsized_ == plain, "{name}");
            assert!(decoder.decode(&filters, 0, stored, &mut out[1..]).is_err(), "{name}");
        } else {
            assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Unsupported, "{name}");
        }
    }
}

#[test]
fn a_chunk_cut_short_is_an_error() {
    let mut decoder = Decoder::default();
    for Case { name, filters, stored, plain } in cases() {
        let front = &stored.bytes()[..stored.1 / 2];
        assert!(decoder.decode(&filters, 0, front, &mut vec![0; plain.1]).is_err(), "{name}");
    }
}

#[test]
fn damage_neither_panics_nor_spoils_the_decoder() {
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        usize::try_from(state >> 33).unwrap() % bound
    };
    let rounds = option_env!("HDFREF_MUTATIONS").map_or(100, |rounds| rounds.parse().unwrap());
    let mut decoder = Decoder::default();
    for case in cases().filter(|case| case.filters.iter().all(Filter::can_decode)) {
        let mut out = vec![0; case.plain.1];
        for _ in 0..rounds {
            let (mut filters, mut stored) = (case.filters.clone(), case.stored.bytes().to_vec());
            for _ in 0..=below(3) {
                let value = [0, 1, 2, 8, 64, 255, u32::MAX, 1 << below(32)][below(8)];
                let (params, reach) = (&mut filters[0].params, [16, 200, usize::MAX][below(3)]);
                match (below(5), below(stored.len().min(reach))) {
                    (0, at) if !params.is_empty() => {
                        let at = at % params.len();
                        params[at] = value;
                    }
                    (1 | 2, at) => stored[at] ^= 1 << below(8),
                    (_, at) => stored[at] = value.to_le_bytes()[0],
                }
            }
            let _either = decoder.decode(&filters, 0, &stored, &mut out);
            let loose = decoder.decode_unsized(&filters, 0, &stored, 20_000);
            assert!(loose.map_or(0, |plain| plain.len()) <= 20_000, "{}", case.name);
        }
        decoder.decode(&case.filters, 0, case.stored.bytes(), &mut out).unwrap();
        assert!(out == case.plain.bytes(), "{}", case.name);
    }
}
