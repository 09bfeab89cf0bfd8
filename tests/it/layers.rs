//! The shape of the source: front ends stay above the service layer, and no two files of a folder
//! import each other.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::support::*;

const FRONT_ENDS: [&str; 8] = [
    "cli", "picker", "reader", "terminal", "web", "mcp", "hook", "render",
];
const BELOW_THE_ARCHIVE: [&str; 6] = ["store", "team", "ops", "search", "bundle", "home"];

/// The segments of a path from the root of the crate.
type ItemPath = Vec<String>;

/// For each file, by the path of its module, the paths in this crate that it names.
type Sources = BTreeMap<ItemPath, BTreeSet<ItemPath>>;

#[test]
fn front_ends_name_nothing_below_the_archive() {
    let sources = sources();
    for layer in FRONT_ENDS.iter().chain(&BELOW_THE_ARCHIVE) {
        assert!(sources.contains_key(&path(layer)), "{layer} has moved");
    }
    let found = reaches_past_the_archive(&sources);
    assert!(found.is_empty(), "\n{}\n", found.join("\n"));
}

/// `Archive`'s fields are private, so a method is the only other way down.
#[test]
fn the_archive_hands_out_neither_its_home_nor_the_store() {
    let leak = Regex::new(r"pub(\(crate\))? fn (\w+)[^{]*->[^{]*\b(Home|LockedHome|Store|Db)\b");
    let leak = leak.unwrap();
    let mut found = Vec::new();
    for file in files_under(&repository().join("src/archive")) {
        for method in leak.captures_iter(&read(&file)) {
            found.push(format!("{} returns a {}", &method[2], &method[3]));
        }
    }
    assert!(found.is_empty(), "\n{}\n", found.join("\n"));
}

#[test]
fn no_two_sibling_files_import_each_other() {
    let found = circles(&sources());
    assert!(found.is_empty(), "\n{}\n", found.join("\n"));
}

#[test]
fn the_checks_see_through_braces_and_re_exports_but_not_into_comments_and_strings() {
    let files = [
        ("cli", "mod a; mod b; mod c; pub use b::Thing;"),
        (
            "cli::a",
            "use crate::{model::Kind, store::{self, Db as D}}; use super::{Thing, c};",
        ),
        (
            "cli::b",
            "fn f() { super::a::g('\"'); super::super::ops::run(); }",
        ),
        (
            "cli::c",
            "// crate::home\nconst A: &str = \"super::a\"; use crate::archive::search;",
        ),
    ];
    let sources: Sources = files
        .into_iter()
        .map(|(module, code)| (path(module), paths_in(&path(module), code)))
        .collect();
    assert_eq!(
        reaches_past_the_archive(&sources),
        [
            "cli::a names store",
            "cli::a names store::Db",
            "cli::b names ops::run"
        ]
    );
    assert_eq!(circles(&sources), ["cli::a and cli::b import each other"]);
}

fn reaches_past_the_archive(sources: &Sources) -> Vec<String> {
    let is_in = |layers: &[&str], path: &ItemPath| {
        path.first()
            .is_some_and(|top| layers.contains(&top.as_str()))
    };
    let mut found = Vec::new();
    for (module, paths) in sources {
        for named in paths {
            if is_in(&FRONT_ENDS, module) && is_in(&BELOW_THE_ARCHIVE, named) {
                found.push(format!("{} names {}", module.join("::"), named.join("::")));
            }
        }
    }
    found
}

fn circles(sources: &Sources) -> Vec<String> {
    let mut imports = BTreeSet::new();
    for (module, paths) in sources {
        for named in paths {
            imports.insert((module.as_slice(), defining_file(sources, named)));
        }
    }
    let mut found = Vec::new();
    for &(one, other) in &imports {
        if one < other && folder_of(one) == folder_of(other) && imports.contains(&(other, one)) {
            let names = [one.join("::"), other.join("::")];
            found.push(format!("{} import each other", names.join(" and ")));
        }
    }
    found
}

fn folder_of(module: &[String]) -> Option<&[String]> {
    module.split_last().map(|(_, folder)| folder)
}

/// The module of the file that an item is in, also where a folder's `mod.rs` re-exports it.
fn defining_file<'a>(sources: &'a Sources, item: &'a [String]) -> &'a [String] {
    let mut module = item;
    while !sources.contains_key(module) {
        match folder_of(module) {
            Some(folder) => module = folder,
            None => return module,
        }
    }
    let name = item.get(module.len());
    let re_export = sources[module].iter().find(|named| {
        named.starts_with(module) && named.len() > module.len() + 1 && named.last() == name
    });
    match re_export {
        Some(named) if sources.contains_key(&named[..=module.len()]) => {
            defining_file(sources, named)
        }
        _ => module,
    }
}

fn path(text: &str) -> ItemPath {
    text.split("::").map(String::from).collect()
}

fn sources() -> Sources {
    let root = repository().join("src");
    let unit_tests = Regex::new(r"(?s)#\[cfg\(test\)\]\s*mod \w+ \{.*?\n\}").unwrap();
    let mut sources = Sources::new();
    for file in files_under(&root) {
        let name = file.strip_prefix(&root).unwrap().to_str().unwrap();
        let name = name.replace('\\', "/");
        let Some(name) = name.strip_suffix(".rs") else {
            continue;
        };
        let module = match name.trim_end_matches("/mod") {
            "lib" => ItemPath::new(),
            name => path(&name.replace('/', "::")),
        };
        // A unit test may set up its data through any layer.
        let paths = paths_in(&module, &unit_tests.replace_all(&read(&file), ""));
        sources.insert(module, paths);
    }
    sources
}

/// Words and punctuation, without comments and literals.
fn tokens(code: &str) -> Vec<&str> {
    static TOKEN: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
        let comment = r"//[^\n]*|/\*.*?\*/";
        let raw_string = r###"b?r##".*?"##|b?r#".*?"#|b?r"[^"]*""###;
        let quoted = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'"#;
        Regex::new(&format!(r"(?s){comment}|{raw_string}|{quoted}|(\w+|::|\S)")).unwrap()
    });
    let matches = TOKEN.captures_iter(code);
    matches
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect()
}

/// Every path that starts at `crate`, `super`, `self` or one of the file's own modules.
fn paths_in(module: &[String], code: &str) -> BTreeSet<ItemPath> {
    let tokens = tokens(code);
    let mut starts = vec!["crate", "super", "self"];
    for pair in tokens.windows(2) {
        if let ["mod", child] = pair {
            starts.push(child);
        }
    }
    let mut paths = BTreeSet::new();
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        rest = match rest {
            [start, "::", ..] if starts.contains(start) => {
                read_tree(module.to_vec(), rest, &mut paths)
            }
            // The inside of some other path.
            ["::", word, after @ ..] if *word != "<" => after,
            _ => &rest[1..],
        };
    }
    paths
}

/// Reads one path, or a tree of them in braces, and returns the tokens after it.
fn read_tree<'a>(
    mut path: ItemPath,
    tokens: &'a [&'a str],
    paths: &mut BTreeSet<ItemPath>,
) -> &'a [&'a str] {
    let mut rest = &tokens[1..];
    match tokens[0] {
        "{" => {
            while rest[0] != "}" {
                rest = read_tree(path.clone(), rest, paths);
                rest = rest.strip_prefix(&[","]).unwrap_or(rest);
            }
            return &rest[1..];
        }
        "crate" => path.clear(),
        "super" => path.truncate(path.len().saturating_sub(1)),
        "self" | "*" | "<" => {}
        segment => path.push(segment.into()),
    }
    match rest {
        ["::", after @ ..] => read_tree(path, after, paths),
        ["as", _, after @ ..] | after => {
            paths.insert(path);
            after
        }
    }
}
