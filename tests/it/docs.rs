//! The manual says what the product does. `SESSIONS_WRITE_DOCS=1 cargo test docs` rewrites the
//! generated pages.

use std::path::PathBuf;

use crate::support::*;

fn assert_current(page: &str, generated: &str) {
    let path = repository().join(page);
    if std::env::var_os("SESSIONS_WRITE_DOCS").is_some() {
        write(&path, generated);
    }
    assert!(
        read(&path) == generated,
        "{page} is stale: run SESSIONS_WRITE_DOCS=1 cargo test docs"
    );
}

fn help(sandbox: &Sandbox, command: &str) -> String {
    let mut arguments: Vec<_> = command.split_whitespace().collect();
    arguments.push("-h");
    sandbox.ok(&arguments)
}

fn fenced(text: &str) -> String {
    format!("```text\n{}\n```\n", text.trim_end())
}

/// The commands that the top help lists.
fn command_names(top: &str) -> Vec<&str> {
    let listing = top.split("Options:").next().unwrap();
    listing
        .lines()
        .filter_map(|line| line.strip_prefix("  "))
        .filter_map(|line| line.split(' ').next())
        .filter(|name| !name.is_empty())
        .collect()
}

/// A command's help without the sections that the page already has.
fn own_sections(help: &str, page: &str) -> String {
    let mut sections = Vec::new();
    for section in help.split("\n\n") {
        if section.starts_with("Filters:") && page.contains(section) {
            sections.push("Filters: as for search");
        } else if !section.starts_with("Everywhere:") {
            sections.push(section);
        }
    }
    sections.join("\n\n")
}

#[test]
fn the_command_reference_is_the_help() {
    let sandbox = Sandbox::new();
    let top = sandbox.ok(&["help"]);
    let mut page = format!(
        "# Commands\n\nGenerated from `sessions help`. The [guide](guide/README.md) goes by task, and \
         [scripting](scripting.md) has the JSON and the exit codes.\n\n{}",
        fenced(&top)
    );
    let mut commands = command_names(&top);
    assert!(commands.len() > 30);
    commands.extend(["memory list", "memory add", "memory show", "memory rm"]);
    for command in commands {
        let own = own_sections(&help(&sandbox, command), &page);
        page += &format!("\n## {command}\n\n{}", fenced(&own));
    }
    assert_current("docs/commands.md", &page);
}

#[test]
fn the_schema_reference_is_the_migrations() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["import"]);
    let version = query::<usize>(&sandbox.database(), "PRAGMA user_version");
    let migrations = contents(&repository().join("migrations"));
    assert_eq!(version, migrations.len());
    let mut page = format!(
        "# Schema\n\nGenerated from `migrations/`. This is version {version}, as \
         `PRAGMA user_version` says. Any `sqlite3` from 3.43 on reads the file; leave the writing \
         to `sessions`.\n"
    );
    for (name, sql) in migrations {
        page += &format!(
            "\n## {}\n\n```sql\n{}```\n",
            name.display(),
            String::from_utf8(sql).unwrap()
        );
    }
    assert_current("docs/schema.md", &page);
}

/// Every page of the manual, and those at the top of the repository.
fn pages() -> Vec<PathBuf> {
    let mut pages = files_under(&repository().join("docs"));
    pages.retain(|path| has_extension(path, "md"));
    for name in ["README.md", "CHANGELOG.md", "DEVELOPERS.md"] {
        pages.push(repository().join(name));
    }
    pages
}

fn without_trailing_spaces(text: &str) -> String {
    text.lines()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}

/// An example is a shell line, and below it what that prints.
fn check_example(sandbox: &Sandbox, example: &str) {
    let (line, shown) = example.split_once('\n').unwrap_or((example, ""));
    let script = format!("sessions() {{ $S \"$@\"; }}; exec 2>&1; {line}");
    let printed = sandbox.shell(&script).ok().replace(&sandbox.path(""), "~/");
    snapbox::assert_data_eq!(
        without_trailing_spaces(&printed),
        without_trailing_spaces(shown)
    );
}

/// Each page's `console` blocks run in order in a copy of the sample home. `...` is any lines, and
/// `[..]` any text.
#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn console_examples_print_what_the_docs_show() {
    let mut commands = 0;
    for page in pages() {
        let source = read(&page);
        if !source.contains("```console") {
            continue;
        }
        let sandbox = Sandbox::with_samples();
        if !source.contains("## The first run") {
            sandbox.ok(&["import"]);
        }
        for rest in source.split("```console").skip(1) {
            let block = rest.split("```").next().unwrap();
            for example in block.split("\n$ ").skip(1) {
                check_example(&sandbox, example);
                commands += 1;
            }
        }
    }
    assert!(commands > 20);
}

#[test]
fn links_between_pages_lead_somewhere() {
    for page in pages() {
        for rest in read(&page).split("](").skip(1) {
            let link = rest.split([')', '#']).next().unwrap();
            assert!(
                link.starts_with("https://")
                    || page.with_file_name(link).exists()
                    || link.is_empty(),
                "{page:?}: {link}"
            );
        }
    }
}
