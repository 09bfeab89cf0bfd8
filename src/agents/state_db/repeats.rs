//! Finds where one list goes on from another, in time that is linear in their lengths.

/// The greatest number of items with which `earlier` ends and `later` begins.
///
/// This is the search of Knuth, Morris and Pratt, for `later` in `earlier`.
pub fn longest_overlap<T: PartialEq>(earlier: &[T], later: &[T]) -> usize {
    // For each start of `later`, the length of the longest shorter start that it ends with.
    let mut fallbacks = vec![0; later.len()];
    for index in 1..later.len() {
        fallbacks[index] = advance(later, &fallbacks, fallbacks[index - 1], &later[index]);
    }
    let mut matched = 0;
    for item in earlier {
        matched = advance(later, &fallbacks, matched, item);
    }
    matched
}

/// How much of `wanted` is matched once `item` follows a match of its first `matched` items.
fn advance<T: PartialEq>(wanted: &[T], fallbacks: &[usize], mut matched: usize, item: &T) -> usize {
    while wanted.get(matched) != Some(item) {
        if matched == 0 {
            return 0;
        }
        matched = fallbacks[matched - 1];
    }
    matched + 1
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn it_finds_what_trying_every_length_finds(earlier in "[ab]{0,12}", later in "[ab]{0,12}") {
            let wanted = (0..=later.len()).rfind(|length| earlier.ends_with(&later[..*length]));
            prop_assert_eq!(Some(longest_overlap(earlier.as_bytes(), later.as_bytes())), wanted);
        }
    }
}
