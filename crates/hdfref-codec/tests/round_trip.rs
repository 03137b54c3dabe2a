//! What the encoder writes, the decoder gives back, and only into a buffer of the right length.

use hdfref_codec::{Codec, Decoder, Encoder, Filter};
use hdfref_core::ErrorKind;

fn ramp(length: usize) -> Vec<u8> {
    (0..length).map(|at| (at * at / 97).to_le_bytes()[0]).collect()
}

fn pipelines(size: u32) -> Vec<Vec<Filter>> {
    let shuffle = Filter::new(Codec::Shuffle, vec![size]);
    let check = Filter::new(Codec::Fletcher32, vec![]);
    let mut all = vec![vec![], vec![check.clone()], vec![shuffle.clone()]];
    for id in [Codec::Deflate, Codec::Zstd, Codec::Bzip2] {
        let pack = Filter::new(id, vec![3]);
        if pack.can_encode() {
            all.push(vec![pack.clone(), pack.clone()]);
            all.push(vec![shuffle.clone(), pack.clone(), check.clone()]);
            all.push(vec![check.clone(), shuffle.clone(), pack]);
        }
    }
    all
}

#[test]
fn pipelines_round_trip() {
    let (mut encoder, mut decoder) = (Encoder::default(), Decoder::default());
    for (size, length) in
        [(1, 5), (2, 0), (2, 131), (3, 100), (4, 64), (4, 40_002), (8, 7), (8, 999)]
    {
        let plain = ramp(length);
        for filters in pipelines(size) {
            let stored = encoder.encode(&filters, &plain).unwrap();
            let mut out = vec![0xAA; length];
            decoder.decode(&filters, 0, &stored, &mut out).unwrap();
            assert_eq!(out, plain, "{filters:?}");
            assert_eq!(decoder.decode_unsized(&filters, 0, &stored, length).unwrap(), plain);
        }
    }
}

#[test]
fn a_wrong_length_is_an_error() {
    let mut decoder = Decoder::default();
    for filters in pipelines(4) {
        let stored = Encoder::default().encode(&filters, &ramp(4000)).unwrap();
        for length in [0, 3999, 4001] {
            let error = decoder.decode(&filters, 0, &stored, &mut vec![0; length]).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Corrupt);
        }
        let error = decoder.decode_unsized(&filters, 0, &stored, 3999).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit, "{filters:?}");
    }
}

#[test]
fn the_mask_skips_even_an_unknown_filter() {
    let filters = [Filter::new(Codec::Shuffle, vec![2]), Filter::from_hdf5(32013, vec![], "")];
    let (mut decoder, mut out) = (Decoder::default(), [0; 4]);
    decoder.decode(&filters, 0b10, &[1, 3, 2, 4], &mut out).unwrap();
    assert_eq!(out, [1, 2, 3, 4]);
    let error = decoder.decode(&filters, 0, &[1, 3, 2, 4], &mut out).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("filter 32013 (zfp)"));
}
