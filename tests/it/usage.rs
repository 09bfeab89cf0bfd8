//! The library's sums of tokens.

use sessions::{Archive, Filter, Message, NewSession, Timestamp, Tokens, UsageBy};

use crate::support::*;

fn billed(model: &str, time: &str, input: u64) -> Message {
    let mut reply = Message::reply("Done.");
    reply.model = Some(model.into());
    reply.time = time.parse().unwrap();
    reply.usage = Tokens::new(input, 0, 0, 0);
    reply
}

fn inputs(archive: &Archive, filter: &Filter, by: UsageBy) -> Vec<(String, u64)> {
    let usage = archive.usage(filter, by).unwrap().into_iter();
    usage
        .map(|group| (group.key.unwrap(), group.tokens.input))
        .collect()
}

#[test]
fn each_request_counts_under_its_own_model_and_time() {
    let folder = tempfile::tempdir().unwrap();
    let archive = Archive::open(&folder).unwrap();
    let session = archive.create(&NewSession::default()).unwrap();
    let replies = [
        billed("small", "2026-04-01T12:00:00Z", 1),
        billed("large", "2026-04-03T12:00:00Z", 20),
        billed("small", "2026-04-05T12:00:00Z", 300),
    ];
    archive.append_all(session, replies).unwrap();

    let mut filter = Filter::default();
    assert_eq!(
        inputs(&archive, &filter, UsageBy::Model),
        [("large".into(), 20), ("small".into(), 301)]
    );
    assert_eq!(inputs(&archive, &filter, UsageBy::Day).len(), 3);
    filter.since = Some("2026-04-02T00:00:00Z".parse::<Timestamp>().unwrap());
    assert_eq!(
        inputs(&archive, &filter, UsageBy::Session),
        [(session.to_string(), 320)]
    );
    filter.model = Some("LAR".into());
    assert_eq!(
        inputs(&archive, &filter, UsageBy::Agent),
        [("sessions".into(), 20)]
    );
}

#[test]
fn the_requests_of_the_samples_add_up_to_their_sessions_tokens() {
    let sandbox = Sandbox::with_samples();
    let sessions = sandbox.json(&["list", "--subagents"]);
    let output = |session: &Value| session["tokens"]["output"].as_u64().unwrap();
    let expected: u64 = sessions.iter().map(output).sum();
    let archive = Archive::open(sandbox.archive()).unwrap();
    let usage = archive.usage(&Filter::default(), UsageBy::Agent).unwrap();
    assert!(expected > 0);
    assert_eq!(
        usage.iter().map(|group| group.tokens.output).sum::<u64>(),
        expected
    );
}
