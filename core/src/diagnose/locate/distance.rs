//! Edit distance from a pattern to every substring of a text, by Myers' bit-parallel method.

/// For each end position in `text`, from 0, the fewest edits that turn `pattern`, which is not
/// empty, into a substring ending there.
pub(super) fn distances(pattern: &[u8], text: &[u8]) -> Vec<usize> {
    let words = pattern.len().div_ceil(64);
    let mut equal = vec![0u64; 256 * words];
    for (index, &byte) in pattern.iter().enumerate() {
        equal[usize::from(byte) * words + index / 64] |= 1 << (index % 64);
    }
    let last_bit = (pattern.len() - 1) % 64;
    // Each word holds the rows of the column that are one more, and one less, than the row above.
    let mut column = vec![(u64::MAX, 0u64); words];
    let mut distance = pattern.len();
    let step = |&byte: &u8| {
        let (mut carry_up, mut carry_down, mut last) = (0, 0, (0, 0));
        for ((up, down), &equal) in column.iter_mut().zip(&equal[usize::from(byte) * words..]) {
            let vertical = equal | *down;
            let equal = equal | carry_down;
            let horizontal = ((equal & *up).wrapping_add(*up) ^ *up) | equal;
            last = (*down | !(horizontal | *up), *up & horizontal);
            let (rise, fall) = (last.0 << 1 | carry_up, last.1 << 1 | carry_down);
            (carry_up, carry_down) = (last.0 >> 63, last.1 >> 63);
            (*up, *down) = (fall | !(vertical | rise), rise & vertical);
        }
        distance = distance + (last.0 >> last_bit & 1) as usize - (last.1 >> last_bit & 1) as usize;
        distance
    };
    [pattern.len()].into_iter().chain(text.iter().map(step)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_the_textbook_table() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut draw =
                |most| (0..random.usize(1..most)).map(|_| random.u8(b'a'..b'd')).collect::<Vec<_>>();
            let (pattern, text) = (draw(200), draw(300));
            let mut column: Vec<usize> = (0..=pattern.len()).collect();
            let mut expected = vec![pattern.len()];
            for &byte in &text {
                let before = column.clone();
                for row in 1..=pattern.len() {
                    let swap = before[row - 1] + usize::from(pattern[row - 1] != byte);
                    column[row] = swap.min(before[row] + 1).min(column[row - 1] + 1);
                }
                expected.push(column[pattern.len()]);
            }
            assert_eq!(super::distances(&pattern, &text), expected);
        }
    }
}
