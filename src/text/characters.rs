//! Which characters make up words, and how they are folded so that spellings of a word agree.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// In bytes. A SHA-256 in hexadecimal fits. Longer words are cut, in queries too.
pub const LONGEST_WORD: usize = 64;
/// In code points. A character can carry any number of combining marks, but no real one has more.
const LONGEST_GRAPHEME: usize = 8;

/// True for scripts that put no spaces between words. Each of their characters is a word, and a
/// query for several is a phrase.
pub fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0e00}'..='\u{0eff}' // Thai and Lao
        | '\u{1000}'..='\u{109f}' // Myanmar
        | '\u{1100}'..='\u{11ff}' // Hangul letters
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{2e80}'..='\u{9fff}' // CJK radicals, kana and ideographs
        | '\u{ac00}'..='\u{d7ff}' // Hangul syllables
        | '\u{f900}'..='\u{faff}' // CJK compatibility ideographs
        | '\u{ff66}'..='\u{ffdc}' // Half-width katakana and Hangul
        | '\u{20000}'..='\u{3ffff}' // Rare ideographs
    )
}

/// The same as [`char::is_alphanumeric`], without its slow table lookup for what tool output is
/// full of: arrows before line numbers, boxes, and ideographs.
pub fn is_alphanumeric(c: char) -> bool {
    match c {
        '\u{2190}'..='\u{21ff}' | '\u{2500}'..='\u{259f}' => false,
        '\u{4e00}'..='\u{9fff}' => true,
        _ => c.is_alphanumeric(),
    }
}

/// True for a character that can go on an identifier.
pub fn continues_identifier(c: char) -> bool {
    if c.is_ascii() {
        c == '_' || c.is_ascii_alphanumeric()
    } else {
        is_combining_mark(c) || (!is_unspaced(c) && is_alphanumeric(c))
    }
}

/// True for a byte that folding leaves as it is.
pub fn is_folded(byte: u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

/// True for what folding drops: the marks that writers of a script usually leave out. Those of other
/// scripts spell the word, and stay.
fn is_decoration(c: char) -> bool {
    matches!(c,
        '\u{0300}'..='\u{036f}' // Accents
        | '\u{0591}'..='\u{05c7}' // Hebrew points and cantillation
        | '\u{0610}'..='\u{061a}' | '\u{064b}'..='\u{065f}' | '\u{0670}' // Arabic vowel marks
        | '\u{06d6}'..='\u{06ed}' // Quranic annotations
        | '\u{0640}' // The tatweel, which only stretches an Arabic word
        | '\u{0730}'..='\u{074a}' // Syriac vowel marks
        | '\u{200c}' | '\u{200d}' // Zero-width non-joiner and joiner
        | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}' // Variation selectors
    )
}

/// Replaces `out` with the normal form of one character of a script without spaces.
pub fn fold_grapheme(grapheme: &str, out: &mut String) {
    out.clear();
    let kept = grapheme
        .nfkc()
        .filter(|c| !c.is_ascii() && !is_decoration(*c));
    out.extend(kept.take(LONGEST_GRAPHEME));
}

/// Replaces `out` with `word` in lower case, without accents or underscores.
pub fn fold_word(word: &str, out: &mut String) {
    out.clear();
    if word.is_ascii() {
        let kept = word.bytes().filter(|byte| *byte != b'_').take(LONGEST_WORD);
        out.extend(kept.map(|byte| char::from(byte.to_ascii_lowercase())));
        return;
    }
    let kept = word
        .nfkd()
        .flat_map(char::to_lowercase)
        .filter(|c| !is_decoration(*c));
    // Some of these are dropped below, so more are read than a word can hold.
    for c in kept.take(2 * LONGEST_WORD) {
        // Unicode does not decompose these letters, but people type them without their marks.
        match c {
            'ß' => out.push_str("ss"),
            'æ' => out.push_str("ae"),
            'œ' => out.push_str("oe"),
            'ø' => out.push('o'),
            'ł' => out.push('l'),
            'đ' => out.push('d'),
            'ı' => out.push('i'),
            'ς' => out.push('σ'),
            c if c.is_alphanumeric() || is_combining_mark(c) => out.push(c),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_agrees_with_unicode() {
        assert_eq!(
            ('\0'..='\u{ffff}').find(|c| is_alphanumeric(*c) != c.is_alphanumeric()),
            None
        );
    }
}
