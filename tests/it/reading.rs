//! What a program reads through the library, and which agents the filters take.

use sessions::{Archive, ErrorKind, ExportFormat, ExportOptions, Message, NewSession, Parent};

use crate::support::*;

#[test]
fn the_library_exports_what_the_command_does_and_masks_unless_told() {
    let sandbox = Sandbox::new();
    let archive = Archive::open(sandbox.archive()).unwrap();
    let id = archive.create(&NewSession::default()).unwrap();
    let prompt = Message::prompt(format!("use {}", api_key()));
    archive.append(id, prompt).unwrap();
    let export = |format, keep_secrets| {
        let mut options = ExportOptions::default();
        options.format = format;
        options.keep_secrets = keep_secrets;
        let mut out = Vec::new();
        let outcome = archive.export(id, &options, &mut out);
        outcome.map(|()| String::from_utf8(out).unwrap())
    };
    let id = id.to_string();

    for (format, name) in [(ExportFormat::Markdown, "md"), (ExportFormat::Text, "txt")] {
        let masked = export(format, false).unwrap();
        assert_eq!(masked, sandbox.ok(&["export", &id, "--format", name]));
        lacks(&masked, &api_key());
        has(&export(format, true).unwrap(), &api_key());
    }

    let refusal = export(ExportFormat::JsonLines, false).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Invalid);
    has(&refusal.to_string(), "secrets cannot be masked");
    assert_eq!(
        export(ExportFormat::JsonLines, true).unwrap(),
        sandbox.ok(&["export", &id, "--format", "jsonl"])
    );
}

#[test]
fn the_library_gives_the_facts_that_the_command_lists() {
    let sandbox = Sandbox::with_samples();
    let listed = sandbox.json(&["list", "--subagents"]);
    let archive = Archive::open(sandbox.archive()).unwrap();
    for object in &listed {
        let session = archive.find(text(&object["id"])).unwrap();
        assert_eq!(session.model(), object["model"].as_str());
        assert_eq!(session.folder(), object["cwd"].as_str());
        let parent = || text(&object["parent"]).parse().unwrap();
        let expected = match object["relation"].as_str() {
            Some("fork") => Some(Parent::ForkOf(parent())),
            Some(_) => Some(Parent::SubagentOf(parent())),
            None => None,
        };
        assert_eq!(session.parent(), expected);
    }
    for relation in ["fork", "subagent"] {
        let is_sampled = listed.iter().any(|object| object["relation"] == relation);
        assert!(is_sampled, "no sample is a {relation}");
    }
}

#[test]
fn an_unknown_agent_is_a_filter_only_if_the_archive_holds_it() {
    let sandbox = Sandbox::new();
    sandbox.record("later", &["from an agent of the future"]);
    sandbox.record("ours", &["recorded here"]);
    let rename_agent = "UPDATE sessions SET agent = 'next-agent' WHERE name = 'later'";
    execute(&sandbox.database(), rename_agent);

    let listed = sandbox.json(&["list", "--agent", "Next-Agent"]);
    assert_eq!(field(&listed, "title"), ["later"]);
    assert!(sandbox.ids(&["list", "--agent", "codex"]).is_empty());
    for wrong in ["other-agent", "no name"] {
        sandbox.run(&["list", "--agent", wrong]).fails(&format!(
            "invalid value '{wrong}' for '--agent <AGENT>': choose from claude, codex, gemini"
        ));
    }
}
