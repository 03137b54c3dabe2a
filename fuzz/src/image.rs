//! A file without its runs of zeros, so that mutations land on bytes that matter.
//!
//! It is a list of runs: a 16-bit count of zeros, a 16-bit count of bytes, and those bytes.

/// Nothing expands past this.
const LARGEST: usize = 1 << 20;
/// Shorter runs of zeros are the upper bytes of fields, and stay.
const SHORTEST_GAP: usize = 24;
const LONGEST_RUN: usize = u16::MAX as usize;

pub(crate) fn expand(mut image: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    while let Some((&[a, b, c, d], rest)) = image.split_first_chunk()
        && file.len() < LARGEST
    {
        let (zeros, length) = (u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d]));
        let bytes;
        (bytes, image) = rest.split_at(rest.len().min(length.into()));
        file.resize(file.len() + usize::from(zeros), 0);
        file.extend_from_slice(bytes);
    }
    file
}

pub(crate) fn squeeze(mut file: &[u8]) -> Vec<u8> {
    let mut image = Vec::new();
    while !file.is_empty() {
        let zeros = file.iter().take(LONGEST_RUN).take_while(|byte| **byte == 0).count();
        let rest = &file[zeros..];
        let gap = rest.windows(SHORTEST_GAP).position(|bytes| bytes == [0; SHORTEST_GAP]);
        let length = gap.map_or(rest.len(), |start| start + 8).min(LONGEST_RUN);
        image.extend([zeros, length].into_iter().flat_map(|count| (count as u16).to_le_bytes()));
        image.extend_from_slice(&rest[..length]);
        file = &rest[length..];
    }
    image
}

#[test]
fn a_squeezed_file_expands_to_itself() {
    for file in crate::testdata::files().iter().filter(|file| file.len() < LARGEST) {
        assert!(expand(&squeeze(file)) == *file);
    }
}
