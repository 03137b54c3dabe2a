//! The codings that only HDF4 has. None marks its own end, so the first parameter of each is the
//! decoded length, and the second the bytes of an element.

use crate::Filter;
use crate::bits::{Bits, store};
use crate::input::Input;
use crate::output::{Fault, Output, Step};

/// Runs of one byte and stretches of any bytes, each after a byte that says which and how long.
pub(crate) fn run_length(filter: &Filter, input: &[u8], output: &mut Output<'_>) -> Step {
    const IS_RUN: u8 = 0x80;
    const SHORTEST_RUN: usize = 3;
    let (mut input, mut out) = (Input(input), output.first(filter.count(0))?);
    while !out.is_empty() {
        let code = input.byte()?;
        let least = if code & IS_RUN == 0 { 1 } else { SHORTEST_RUN };
        let length = usize::from(code & !IS_RUN).wrapping_add(least).min(out.len());
        let part = out.split_off_mut(..length).ok_or(Fault::TooLong)?;
        match code & IS_RUN {
            0 => part.copy_from_slice(input.take(length)?),
            _ => part.fill(input.byte()?),
        }
    }
    Ok(filter.count(0))
}

/// A field of each number's bits. The further parameters are whether its sign is extended, whether
/// the other bits are ones, its highest bit and its width.
pub(crate) fn bit_field(filter: &Filter, input: &[u8], output: &mut Output<'_>) -> Step {
    let (size, highest, width) = (filter.count(1), filter.param(4), filter.param(5));
    let end = highest
        .checked_add(1)
        .filter(|end| matches!(size, 1..=8) && (*end as usize).div_ceil(8) <= size);
    let (end, lowest) =
        end.and_then(|end| Some((end, end.checked_sub(width)?))).ok_or(Fault::BAD_PARAMETERS)?;
    if width == 0 {
        return Err(Fault::BAD_PARAMETERS);
    }
    let (above, below) = (u64::MAX.unbounded_shl(end), !u64::MAX.unbounded_shl(lowest));
    let padding = if filter.param(3) == 0 { 0 } else { u64::MAX };
    let mut bits = Bits::new(input);
    for element in output.first(filter.count(0))?.chunks_mut(size) {
        let field = bits.read(width)? << lowest;
        let top =
            if filter.param(2) == 0 { padding } else { (field >> highest & 1).wrapping_neg() };
        store(top & above | field | padding & below, true, element);
    }
    Ok(filter.count(0))
}

/// Prefix codes from splay trees, of which the third parameter says how many take turns.
pub(crate) fn skipping_huffman(filter: &Filter, input: &[u8], output: &mut Output<'_>) -> Step {
    const MOST_TREES: usize = 1024;
    let count = Some(filter.count(2))
        .filter(|it| (1..=MOST_TREES).contains(it))
        .ok_or(Fault::BAD_PARAMETERS)?;
    let (mut trees, mut bits) = (vec![SplayTree::new(); count], Bits::new(input));
    for turn in output.first(filter.count(0))?.chunks_mut(count) {
        for (byte, tree) in turn.iter_mut().zip(&mut trees) {
            *byte = tree.decode(&mut bits)?;
        }
    }
    Ok(filter.count(0))
}

/// Nodes 0 to 255 are inner ones, 0 being the root, and node 256 + n stands for the byte n.
#[derive(Clone)]
struct SplayTree {
    children: [[u16; 2]; 256],
    parents: [u8; 512],
}

#[expect(clippy::indexing_slicing, reason = "a parent is a byte, and a node is below 512")]
impl SplayTree {
    fn new() -> Self {
        let mut tree = Self { children: [[0; 2]; 256], parents: [0; 512] };
        for parent in 0..=u8::MAX {
            let left = u16::from(parent) << 1;
            tree.adopt(parent, false, left);
            tree.adopt(parent, true, left | 1);
        }
        tree
    }

    fn adopt(&mut self, parent: u8, on_right: bool, node: u16) {
        self.children[usize::from(parent)][usize::from(on_right)] = node;
        self.parents[usize::from(node)] = parent;
    }

    fn child(&self, parent: u8, on_right: bool) -> u16 {
        self.children[usize::from(parent)][usize::from(on_right)]
    }

    fn decode(&mut self, bits: &mut Bits<'_>) -> Step<u8> {
        let mut node = 0;
        while let Ok(inner) = u8::try_from(node) {
            node = self.child(inner, bits.read(1)? == 1);
        }
        let [byte, _] = node.to_le_bytes();
        // The leaf changes places with its uncle, then its new parent with its own, up to the root.
        while let parent @ 1.. = self.parents[usize::from(node)] {
            let grandparent = self.parents[usize::from(parent)];
            let uncle_is_right = self.child(grandparent, false) == u16::from(parent);
            let (uncle, is_right) =
                (self.child(grandparent, uncle_is_right), self.child(parent, false) != node);
            self.adopt(grandparent, uncle_is_right, node);
            self.adopt(parent, is_right, uncle);
            if grandparent == 0 {
                break;
            }
            node = grandparent.into();
        }
        Ok(byte)
    }
}

/// Szip's samples, with its own four parameters next. Newer files put before them whether they are
/// coded at all, and their length.
pub(crate) fn szip(
    filter: &Filter,
    input: &[u8],
    output: &mut Output<'_>,
    scratch: &mut Vec<u8>,
) -> Step {
    const HAS_PREFIX: u32 = 0x1_0000;
    let (mut input, length) = (Input(input), filter.count(0));
    if filter.param(2) & HAS_PREFIX != 0 {
        let (is_plain, stored) = (input.byte()? == 1, input.be32()?);
        input = Input(input.take(stored)?);
        if is_plain {
            return output.copy(input.take(length)?);
        }
    }
    let parameters = [2, 3, 4, 5].map(|at| filter.param(at));
    crate::szip::decode_samples(parameters, input.0, output.first(length)?, scratch)
}

#[cfg(test)]
mod tests {
    use crate::{Codec, Decoder, Filter};

    fn decode(codec: Codec, params: &[u32], stored: &[u8]) -> Option<Vec<u8>> {
        Decoder::default().decode_unsized(&[Filter::new(codec, params.into())], 0, stored, 99).ok()
    }

    #[test]
    fn runs_and_stretches_stop_at_the_length() {
        let stored = [0x81, 7, 0x01, 8, 9, 0xff, 1];
        assert_eq!(decode(Codec::RunLength, &[8], &stored).unwrap(), [7, 7, 7, 7, 8, 9, 1, 1]);
        assert_eq!(decode(Codec::RunLength, &[8], &stored[..4]), None);
    }

    #[test]
    fn a_field_is_padded_or_has_its_sign_extended() {
        let fields = |sign, ones, highest| {
            decode(Codec::BitField, &[4, 2, sign, ones, highest, 4], &[0x9_5])
        };
        assert_eq!(fields(0, 0, 5).unwrap(), [0, 0x24, 0, 0x14]);
        assert_eq!(fields(1, 1, 5).unwrap(), [0xff, 0xe7, 0, 0x17]);
        assert_eq!((fields(0, 0, 16), fields(0, 0, 2)), (None, None));
    }

    #[test]
    fn a_fresh_tree_codes_a_byte_as_a_one_and_its_bits() {
        assert_eq!(
            decode(Codec::SkippingHuffman, &[2, 1, 2], &[0xd2, 0xc0, 0xc0]).unwrap(),
            [0xa5, 3]
        );
    }
}
