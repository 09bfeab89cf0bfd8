//! What Markdown and diffs look like.

use regex::Regex;

use super::code::{Change, changes};
use super::{Sheet, has_match, markdown_rows};

fn shown(text: &str, width: usize) -> Vec<String> {
    let rows = markdown_rows(text, width).into_iter();
    rows.map(|row| row.to_string().trim_end().into()).collect()
}

#[test]
fn markup_becomes_layout() {
    let text = "# Plan\nUse **one** `lock`\nsee [it](http://x.y)\n\n\
        9. the first of the two steps\n   - inner\n10. last\n\n> said\n\n```sh\nls  -l\n```";
    let rows = [
        "Plan",
        "",
        "Use one lock",
        "see it (http://x.y)",
        "",
        "9. the first of the",
        "   two steps",
        "   • inner",
        "10. last",
        "",
        "▎ said",
        "",
        "│ ls  -l",
    ];
    assert_eq!(shown(text, 20), rows);
}

#[test]
fn code_that_does_not_fit_goes_on_further_in() {
    let code = "```\nif ready {\n    send(first, second);\n}\n```";
    let rows = [
        "│ if ready {",
        "│     send(first,",
        "│       second);",
        "│ }",
    ];
    assert_eq!(shown(code, 20), rows);
}

#[test]
fn a_table_wraps_its_cells_and_then_becomes_a_list() {
    let table = "| Name | Use |\n|-|-|\n| 连接池 | holds the open sockets |";
    let rows = [
        "Name   │ Use",
        "───────┼───────────────",
        "连接池 │ holds the open",
        "       │ sockets",
    ];
    assert_eq!(shown(table, 23), rows);
    assert_eq!(
        shown(table, 16)[..2],
        ["• Name: 连接池", "  Use: holds the"]
    );
}

#[test]
fn no_row_is_too_wide_and_no_letter_is_lost() {
    let text = "连接池泄漏👩‍💻 cafe\u{301} a_very_long_identifier_without_spaces ".repeat(3);
    let nested = format!("{}{text}", "> ".repeat(40));
    for width in 4..50 {
        assert!(
            markdown_rows(&nested, width)
                .iter()
                .all(|row| row.width() <= width)
        );
        let letters = shown(&text, width).concat().replace(' ', "");
        assert_eq!(letters, text.replace(' ', ""));
    }
}

#[test]
fn a_control_that_is_spelt_as_an_entity_is_dropped() {
    let text = "a&#27;[2Jb&#7;&#x202e;c [d](e&#27;f)";
    assert_eq!(shown(text, 40), ["a[2Jbc d (ef)"]);
}

#[test]
fn a_match_is_marked_across_styles_and_rows() {
    let sought = Regex::new("two three").unwrap();
    let mut sheet = Sheet::new(8, Some(&sought));
    super::markdown::write(&mut sheet, "one **two** three fourteen");
    let marked: Vec<_> = sheet.into_rows().iter().map(has_match).collect();
    assert_eq!(marked, [true, true, false]);
}

#[test]
fn a_removed_sql_comment_is_no_heading() {
    let diff = changes("--- a.sql\n+++ a.sql\n--- old\n+new");
    let kinds: Vec<_> = diff.into_iter().map(|(change, _)| change).collect();
    let heading = Change::Heading;
    assert_eq!(kinds, [heading, heading, Change::Removed, Change::Added]);
}
