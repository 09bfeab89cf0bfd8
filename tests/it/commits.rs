//! The commits and pull requests that `show` lists.

use crate::support::*;

/// The hash and subject of each commit that one call is taken to have made.
fn commits_of(command: &str, output: &str, failed: bool) -> Vec<String> {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1).prompt("Commit it");
    chat.shell(command, output, failed).save();
    let shown = sandbox.show("last");
    let line = |commit: &Value| {
        let hash = commit["hash"].as_str().unwrap_or("?");
        format!("{hash} {}", text(&commit["subject"]))
    };
    items(&shown["commits"]).iter().map(line).collect()
}

#[test]
fn a_commit_is_found_however_it_was_made() {
    let long =
        "git add . && git commit -q -m \"$(cat <<'END'\nDon't (ever) \"wait\"\n\nWhy.\nEND\n)\"";
    for (command, output, commit) in [
        (
            "git commit -am One",
            "[main (root-commit) 1a2b3c4] One\n 1 file",
            "1a2b3c4 One",
        ),
        (
            "git -C a commit --amend --no-edit",
            "[detached HEAD 1a2b3c4] Two",
            "1a2b3c4 Two",
        ),
        (
            "git commit -m \"Bump $V\"",
            "[a/b 1a2b3c4] Bump 2",
            "1a2b3c4 Bump 2",
        ),
        (
            "bash -c 'git cherry-pick abc'",
            "[main 1a2b3c4] Picked",
            "1a2b3c4 Picked",
        ),
        (long, "", "? Don't (ever) \"wait\""),
        (
            "git commit -qF - <<END\nFrom stdin\n\nWhy.\nEND",
            "",
            "? From stdin",
        ),
        (
            "git commit -qm Low; git log --oneline",
            "1a2b3c4 Low\n5d6e7f8 Old",
            "1a2b3c4 Low",
        ),
    ] {
        assert_eq!(commits_of(command, output, false), [commit], "{command}");
    }
    let rejected = "[main 1a2b3c4] One\nerror: failed to push";
    let pushing = "git commit -m One && git push";
    assert_eq!(commits_of(pushing, rejected, true), ["1a2b3c4 One"]);
}

#[test]
fn what_only_looks_like_a_commit_is_none() {
    let summary = "[main 1a2b3c4] Example";
    let nested = "$(".repeat(50_000) + "git log --grep commit";
    for (command, output, failed) in [
        ("git log --grep commit", summary, false),
        ("echo 'a; git commit -m Example'", summary, false),
        ("cat <<END\ngit commit -qm Example\nEND", summary, false),
        ("cat guide.md; git commit -m Other", summary, true),
        ("git commit -qm One | tail", "nothing to commit", false),
        ("git commit -qm One", "", true),
        ("git commit -q --dry-run -m One", "", false),
        (
            "git commit -qm One",
            "The user doesn't want to proceed with this tool use",
            false,
        ),
        (&nested, summary, false),
    ] {
        assert!(commits_of(command, output, failed).is_empty(), "{command}");
    }
}

#[test]
fn show_lists_commits_and_the_pull_requests_that_were_opened() {
    let sandbox = Sandbox::new();
    let url = "https://example.com/a/b/pull/7";
    Chat::new(&sandbox, 1)
        .prompt("Ship it")
        .shell_ok("git commit -m Retry", "[main 1a2b3c4] Retry")
        .shell_ok("gh pr create --title 'Retry twice' --body x", url)
        .shell_failing("gh pr create --fill", &format!("it already exists:\n{url}"))
        .shell_ok("gh pr view 7 # create", url)
        .save();
    let shown = sandbox.show("last");
    assert_eq!(field(items(&shown["pull_requests"]), "url"), [url]);
    has_all(
        &sandbox.ok(&["show", "last"]),
        &[
            "Commits\n  1a2b3c4  Retry  (:2)\n",
            &format!("Pull requests\n  {url}  Retry twice  (:4)\n"),
        ],
    );
}
