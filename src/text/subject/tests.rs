use super::subject_of;

fn subject(prompts: &[&str], reply: Option<&str>, branch: Option<&str>) -> String {
    let prompts: Vec<String> = prompts.iter().map(|prompt| prompt.to_string()).collect();
    subject_of(&prompts, reply, branch).unwrap()
}

#[test]
fn a_prompt_loses_what_only_leads_up_to_its_request() {
    for (prompt, expected) in [
        (
            "Implement the following plan:\n\n# Plan: Split the importer\nIt is slow.",
            "Split the importer",
        ),
        (
            "Implement the following plan:\r\n\r\n# Split the importer\r\n",
            "Split the importer",
        ),
        ("# Task\n\nRotate the log files", "Rotate the log files"),
        (
            "Ok, can you please rotate the log files?",
            "rotate the log files?",
        ),
        (
            "You are an expert in Go.\n\nRotate the log files",
            "Rotate the log files",
        ),
        ("Hi!\n\nRotate the log files", "Rotate the log files"),
        (
            "Low severity\n\nThe lock is dropped early.\n\nMore.",
            "Low severity The lock is dropped early.",
        ),
        (
            "Why does this command print a warning:\n```\nmake all\n```",
            "Why does this command print a warning: make all",
        ),
        (
            "Rotate the log files every single night.\n\nUse cron.",
            "Rotate the log files every single night.",
        ),
        ("solve the okapi puzzle", "solve the okapi puzzle"),
        ("hello world", "hello world"),
        ("#12 crashes on start", "#12 crashes on start"),
    ] {
        assert_eq!(subject(&[prompt], None, None), expected);
    }
}

#[test]
fn the_first_prompt_with_a_subject_is_taken() {
    for (prompts, expected) in [
        (
            &["181", "do both please", "cache the tax rates"][..],
            "cache the tax rates",
        ),
        (&["hello", "walrus"], "walrus"),
        (&["はい", "ログを整理して"], "ログを整理して"),
        (
            &["fix lint errors", "cache the tax rates"],
            "fix lint errors",
        ),
        (&["/review 167", "cache the tax rates"], "/review 167"),
        (&["/review", "181"], "/review 181"),
        (&["/review", "2"], "/review"),
        (
            &["/brainstorm", "a cache for tax rates"],
            "/brainstorm: a cache for tax rates",
        ),
        (&["/etc/hosts is empty"], "/etc/hosts is empty"),
    ] {
        assert_eq!(
            subject(prompts, Some("Noted, working now."), None),
            expected
        );
    }
}

#[test]
fn without_any_the_reply_serves_and_then_the_prompt() {
    let reply = "Both caches are now warm.";
    assert_eq!(subject(&["do both please"], Some(reply), None), reply);
    assert_eq!(subject(&["yes"], Some("Done."), None), "yes");
    assert_eq!(subject(&[], Some("Done."), None), "Done.");
    assert_eq!(subject_of(&[" ".into()], None, None), None);
}

#[test]
fn a_chore_is_told_apart_by_its_branch() {
    for (prompt, branch, expected) in [
        (
            "can you review the changes?",
            "tax",
            "review the changes? (tax)",
        ),
        ("/triage", "tax", "/triage (tax)"),
        ("/triage", "main", "/triage"),
        ("review PR 227", "tax", "review PR 227"),
        ("cache the rates", "tax", "cache the rates"),
    ] {
        assert_eq!(subject(&[prompt], None, Some(branch)), expected);
    }
}
