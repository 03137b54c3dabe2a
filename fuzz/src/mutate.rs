//! Mutations that suit formats which are full of addresses.

/// libFuzzer's own mutator: given a buffer, the bytes in use and the most, it gives the new size.
pub type Mutator = fn(&mut [u8], usize, usize) -> usize;

const WINDOW: usize = 48;
/// Values at which sums and products of fields overflow.
const EXTREMES: [u64; 8] =
    [u64::MAX, u64::MAX - 1, 1 << 63, (1 << 63) - 1, 1 << 40, 1 << 32, (1 << 32) - 1, 1 << 31];

/// An insertion shifts all that follows away from its address, so most mutations keep the length.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32, usual: Mutator) -> usize {
    let is_text = data.first() == Some(&b'{');
    let (choice, place) = (seed % 16, (seed / 16) as usize);
    if is_text || size < WINDOW || size > most || choice < 2 {
        return usual(data, size, most);
    }
    let start = place % (size - 8);
    let window = &mut data[start..size.min(start + WINDOW)];
    if choice == 2 {
        let width = [4, 8][place / size % 2];
        let value = EXTREMES[place / size / 2 % EXTREMES.len()].to_le_bytes();
        window[..width].copy_from_slice(&value[..width]);
    } else {
        usual(window, window.len(), window.len());
    }
    size
}
