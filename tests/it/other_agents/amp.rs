use super::views::*;
use crate::support::*;

const THREAD: &str = ".local/share/amp/threads/T-0199c822-6a00-7000-8000-4d1f0c3b7a55.json";

fn sample() -> Sandbox {
    Sandbox::with_agent_samples(&[".local/share/amp"])
}

#[test]
fn a_thread_is_read_without_the_login_beside_it() {
    let sandbox = sample();
    write(
        &sandbox.home.join(".local/share/amp/secrets.json"),
        "planted-login",
    );
    assert_eq!(
        rows(
            &sandbox,
            "SELECT agent, title, cwd, branch, model FROM sessions"
        ),
        ["amp | Mill upkeep | /home/dev/mill | repairs | claude-opus-4-6"]
    );
    assert_eq!(said(&sandbox, "prompt"), ["Oil the mill."]);
    assert_eq!(commands(&sandbox), ["./turn | 1"]);
    assert_eq!(changes(&sandbox), ["/home/dev/mill/gears.txt | modified"]);
    assert_eq!(usage(&sandbox), "2 | 10 | 80 | 1400 | 180");
    sandbox.assert_archive_lacks("planted-login");
    has_all(
        &handed_over(&sandbox, "last"),
        &["Oil the mill.", "squeak", "are oiled"],
    );
}

#[test]
fn an_unfinished_reply_is_completed_and_an_edited_prompt_branches() {
    let sandbox = sample();
    let whole = read_json(&sandbox.home.join(THREAD));
    rewrite(&sandbox, THREAD, |thread| {
        thread["messages"][2]["content"][1]["run"] = json!({ "status": "in-progress" });
        thread["messages"][3]["content"][0]["text"] = "The ge".into();
        thread["messages"][3]["state"]["type"] = "streaming".into();
    });
    assert_eq!(said(&sandbox, "reply"), ["The ge"]);
    rewrite(&sandbox, THREAD, |thread| *thread = whole);
    assert_eq!(said(&sandbox, "reply"), ["The gears are oiled."]);
    assert_eq!(sandbox.texts("last", "tool_result").len(), 3);
    assert_eq!(usage(&sandbox), "2 | 10 | 80 | 1400 | 180");

    rewrite(&sandbox, THREAD, |thread| {
        thread["messages"] = json!([{ "role": "user", "messageId": 0, "content": "x" }]);
        thread["messages"][0]["content"] = json!([{ "type": "text", "text": "Paint it." }]);
        thread["messages"][0]["meta"] = json!({ "sentAt": 1_760_000_090_000_u64 });
    });
    assert_eq!(said(&sandbox, "prompt"), ["Oil the mill.", "Paint it."]);
}

#[test]
#[ignore = "needs other people's files"]
fn a_public_thread_is_read() {
    let sandbox = Sandbox::with_public_sample("amp");
    assert_eq!(said(&sandbox, "prompt").len(), 1);
    assert_eq!(said(&sandbox, "tool_result").len(), 4);
    assert_eq!(usage(&sandbox), "3 | 5 | 555 | 39744 | 7226");
}
