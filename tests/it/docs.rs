//! The manual says what the product does. `SESSIONS_WRITE_DOCS=1 cargo test docs` rewrites the generated pages.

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

#[test]
fn the_command_reference_is_the_help() {
    let sandbox = Sandbox::new();
    let help =
        |command: &str| sandbox.ok(&command.split_whitespace().chain(["-h"]).collect::<Vec<_>>());
    let (top, fenced) = (help(""), |text: &str| {
        format!("```text\n{}\n```\n", text.trim_end())
    });
    let mut page = format!(
        "# Commands\n\nGenerated from `sessions --help`. The [guide](guide.md) goes by task, and \
         [scripting](scripting.md) has the JSON and the exit codes.\n\n{}",
        fenced(&top)
    );
    let listed = top
        .split("Options:")
        .next()
        .unwrap()
        .lines()
        .filter_map(|line| line.strip_prefix("  "));
    let names: Vec<_> = listed
        .filter_map(|line| line.split(' ').next())
        .filter(|name| !name.is_empty())
        .collect();
    assert!(names.len() > 30);
    for command in
        names
            .into_iter()
            .chain(["memory list", "memory add", "memory show", "memory rm"])
    {
        let text = help(command);
        let own = text
            .split("\n\n")
            .filter(|section| !section.starts_with("Everywhere:"));
        let is_repeated = |section: &str| section.starts_with("Filters:") && page.contains(section);
        let own: Vec<_> = own
            .map(|section| {
                if is_repeated(section) {
                    "Filters: as for search"
                } else {
                    section
                }
            })
            .collect();
        page += &format!("\n## {command}\n\n{}", fenced(&own.join("\n\n")));
    }
    assert_current("docs/commands.md", &page);
}

#[test]
fn the_schema_reference_is_the_migrations() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["import"]);
    let (version, migrations) = (
        query::<usize>(&sandbox.database(), "PRAGMA user_version"),
        contents(&repository().join("migrations")),
    );
    assert_eq!(version, migrations.len());
    let mut page = format!(
        "# Schema\n\nGenerated from `migrations/`. This is version {version}, as `PRAGMA user_version` says. Any \
         `sqlite3` from 3.43 on reads the file; leave the writing to `sessions`.\n"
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

/// Each page's `console` blocks run in order in a copy of the sample home. `...` is any lines, and `[..]` any text.
#[test]
fn console_examples_print_what_the_docs_show() {
    let mut commands = 0;
    for page in ["README.md", "docs/guide.md", "docs/scripting.md"] {
        let (sandbox, source) = (Sandbox::with_samples(), read(&repository().join(page)));
        for block in source
            .split("```console")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap())
        {
            for example in block.split("\n$ ").skip(1) {
                let (line, shown) = example.split_once('\n').unwrap_or((example, ""));
                let printed = sandbox
                    .shell(&format!("sessions() {{ $S \"$@\"; }}; exec 2>&1; {line}"))
                    .ok();
                let tidy = |text: &str| {
                    text.lines()
                        .map(|line| format!("{}\n", line.trim_end()))
                        .collect::<String>()
                };
                snapbox::assert_data_eq!(
                    tidy(&printed.replace(&sandbox.path(""), "~/")),
                    tidy(shown)
                );
                commands += 1;
            }
        }
    }
    assert!(commands > 20);
}

#[test]
fn links_between_pages_lead_somewhere() {
    let pages = [
        files_under(&repository().join("docs")),
        vec![
            repository().join("README.md"),
            repository().join("DEVELOPERS.md"),
        ],
    ];
    for page in pages
        .concat()
        .iter()
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
    {
        for link in read(page)
            .split("](")
            .skip(1)
            .map(|rest| rest.split([')', '#']).next().unwrap())
        {
            assert!(
                link.starts_with("https://")
                    || page.with_file_name(link).exists()
                    || link.is_empty(),
                "{page:?}: {link}"
            );
        }
    }
}
