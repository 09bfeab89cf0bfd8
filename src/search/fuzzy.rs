//! Finds titles by words that are typed with letters left out.

const MOST_WORDS: usize = 8;
const LONGEST_WORD: usize = 60;
/// How many letters of a title may be passed over for each one that was typed.
const GAP_PER_LETTER: usize = 2;

/// The positions of the titles that hold each word's letters in order and close together, best
/// first. Both must be in lower case.
pub fn fuzzy(wanted: &str, titles: &[String]) -> Vec<usize> {
    let words: Vec<Vec<char>> = wanted
        .split_whitespace()
        .take(MOST_WORDS)
        .map(|word| word.chars().take(LONGEST_WORD).collect())
        .collect();
    let mut found = Vec::new();
    for (position, title) in titles.iter().enumerate() {
        let title: Vec<char> = title.chars().collect();
        let gaps: Option<usize> = words.iter().map(|word| smallest_gap(word, &title)).sum();
        if let Some(gaps) = gaps {
            found.push((gaps, position));
        }
    }
    found.sort_unstable();
    found.into_iter().map(|(_, position)| position).collect()
}

/// The fewest letters of `title` that lie between those of `word`, if that is few enough.
fn smallest_gap(word: &[char], title: &[char]) -> Option<usize> {
    let widest = word.len() * (1 + GAP_PER_LETTER);
    let gap_from = |start: usize| {
        let mut stretch = title[start..].iter().take(widest).enumerate();
        let mut end = 0;
        for wanted in word {
            end = stretch.find(|(_, letter)| *letter == wanted)?.0 + 1;
        }
        Some(end - word.len())
    };
    (0..title.len())
        .filter(|start| title.get(*start) == word.first())
        .filter_map(gap_from)
        .min()
}

#[cfg(test)]
mod tests {
    use super::fuzzy;

    #[test]
    fn letters_must_be_in_order_and_close_and_the_closest_come_first() {
        let titles = [
            "a long-running gain",
            "fix the login page",
            "lgn",
            "large heavy design",
            "angle",
        ]
        .map(String::from);
        assert_eq!(fuzzy("lgn", &titles), [2, 1, 0]);
        assert_eq!(fuzzy("pge lgn", &titles), [1]);
        assert!(fuzzy("lgn walrus", &titles).is_empty());
    }
}
