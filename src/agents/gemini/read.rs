//! Turns a replayed chat into messages.

use foldhash::HashMap;
use serde_json::Value;

use super::log::{Entry, Log, is_summary, said};
use super::{marker_of, project_hash};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::{Lenient, attachment, data_url, text_of};
use crate::agents::support::lines::{self, Passed};
use crate::agents::support::source::split_name;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{
    Agent, Compaction, Header, Kind, Message, MessageKey, Relation, Timestamp, Tokens,
};

const INJECTED: &[&str] = &["<session_context>", "<loaded_context>", "<hook_context>"];

pub fn chat(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let (mut log, mut passed) = (Log::default(), Passed::default());
    let document = if name.ends_with(".jsonl") {
        None
    } else {
        serde_json::from_str(&lines::whole(files, name)?).ok()
    };
    match document {
        Some(document) => drop(log.apply(&document)),
        None => {
            let apply = |text: &str| {
                Ok(serde_json::from_str(text)
                    .map_or(lines::Outcome::Invalid, |record| log.apply(&record)))
            };
            passed = lines::each_record(files, name, apply)?;
        }
    }
    log.end_copying();
    let mut conversation = Conversation::new(header(files, name, &log));
    conversation.note_passed(sink, files, name, passed);

    let parts = log
        .entries
        .iter()
        .flat_map(|entry| entry.message["content"].items());
    let responses: HashMap<_, _> = parts
        .map(|part| &part["functionResponse"])
        .map(|response| (response["id"].text(), response))
        .collect();
    // For each entry, its first message and the tip after its last.
    let mut placed: Vec<(Option<MessageKey>, Option<MessageKey>)> = Vec::new();
    for entry in &log.entries {
        let (message, mut first) = (&entry.message, None);
        conversation.tip = entry.parent.and_then(|parent| placed[parent].1);
        let (time, base) = (
            conversation.time(message["timestamp"].time()),
            MessageKey::of(message["id"].text()),
        );
        let parts = match message["type"].text() {
            "gemini" if !entry.is_canned => model_parts(message, time, &responses, sink),
            "user" => user_parts(entry, time, sink.evidence().is_some()),
            kind => {
                if !matches!(kind, "gemini" | "info" | "warning" | "error") {
                    conversation.header.skipped.note_unknown(kind);
                }
                vec![(
                    "said".into(),
                    Message::new(Kind::Context, time, said(message)),
                )]
            }
        };
        for (slot, mut part) in parts {
            if part.kind == Kind::Summary {
                part.compaction = Some(Compaction {
                    until: entry.kept_from.and_then(|kept| placed[kept].0),
                    ..Compaction::default()
                });
            }
            let (key, above) = (base.join(slot), conversation.tip);
            // The counts go on the first part, which every later form of the message still has.
            let usage = if first.is_none() {
                tokens(&message["tokens"])
            } else {
                Tokens::default()
            };
            conversation.push(
                sink,
                key,
                Message {
                    model: message["model"].filled(),
                    ..part
                },
            )?;
            if conversation.tip != above {
                conversation.bill(usage);
                first = first.or(Some(key));
            }
        }
        conversation.header.model = message["model"]
            .filled()
            .or(conversation.header.model.take());
        placed.push((first, conversation.tip));
    }
    conversation.tip = log.tip.and_then(|tip| placed[tip].1);
    conversation.finish(sink)
}

fn header(files: &dyn Files, name: &str, log: &Log) -> Header {
    let meta = Value::Object(log.meta.clone());
    let mut header = Header::new(
        Agent::Gemini,
        meta["sessionId"].as_str().unwrap_or(split_name(name).1),
    );
    match name
        .split_once("/chats/")
        .and_then(|(_, below)| below.rsplit('/').nth(1))
    {
        Some(parent) => header.link(Relation::Subagent, parent),
        None => {
            header.title.value = meta["summary"]
                .filled()
                .filter(|_| meta["kind"] != "subagent")
        }
    }
    // An old folder is named by a hash alone, but the project is above the files that its tools were given.
    let guess = || {
        let calls = log
            .entries
            .iter()
            .flat_map(|entry| entry.message["toolCalls"].items());
        let paths = calls.flat_map(|call| {
            ["file_path", "absolute_path", "dir_path", "path"]
                .map(|field| call["args"][field].text())
        });
        let mut folders = paths
            .flat_map(|path| std::path::Path::new(path).ancestors().take(32))
            .filter_map(|folder| folder.to_str());
        folders
            .find(|folder| meta["projectHash"] == project_hash(folder))
            .map(Into::into)
    };
    let marker = marker_of(name).and_then(|marker| lines::whole(files, &marker).ok());
    header.cwd = marker
        .map(|path| path.trim().to_owned())
        .or_else(guess)
        .or_else(|| meta["directories"][0].filled());
    header.started = meta["startTime"].time();
    header
}

fn tokens(counts: &Value) -> Tokens {
    let [input, cached, output, thoughts] =
        ["input", "cached", "output", "thoughts"].map(|name| counts[name].count());
    Tokens::new(
        input.saturating_sub(cached),
        output.saturating_add(thoughts),
        cached,
        0,
    )
}

/// Each part comes with a name for its place in the message, from which its key is made.
fn user_parts(entry: &Entry, time: Timestamp, with_data: bool) -> Vec<(String, Message)> {
    let message = &entry.message;
    if is_summary(message) {
        let text = said(message);
        let summary = text
            .trim()
            .trim_start_matches("<state_snapshot>")
            .trim_end_matches("</state_snapshot>")
            .trim();
        return vec![("said".into(), Message::new(Kind::Summary, time, summary))];
    }
    let parts = message["content"]
        .as_array()
        .map_or(std::slice::from_ref(&message["content"]), Vec::as_slice);
    let texts = parts
        .iter()
        .filter_map(|part| part.as_str().or(part["text"].as_str()));
    let (mut typed, mut injected, mut in_files) = (Vec::new(), Vec::new(), false);
    // Without a terminal, what a hook gave at the start stands in front of the first prompt, in the same part.
    for text in texts.flat_map(|text| text.split_inclusive("</hook_context>")) {
        in_files |= text
            .trim_start()
            .starts_with("--- Content from referenced files");
        let is_injected = in_files
            || INJECTED
                .iter()
                .any(|mark| text.trim_start().starts_with(mark));
        if is_injected {
            &mut injected
        } else {
            &mut typed
        }
        .push(text);
    }
    let prompt = Some(text_of(&message["displayContent"]))
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| typed.join("\n"));
    let mut found = vec![
        (
            "said".into(),
            Message::new(Kind::Prompt, time, prompt.trim()),
        ),
        (
            "context".into(),
            Message::new(Kind::Context, time, injected.concat()),
        ),
    ];
    for (index, data) in parts
        .iter()
        .map(|part| &part["inlineData"])
        .filter(|data| data.is_object())
        .enumerate()
    {
        found.push((
            format!("data {index}"),
            attachment(
                time,
                &data_url(data["mimeType"].text(), data["data"].text()),
                with_data,
            ),
        ));
    }
    found
}

fn model_parts(
    message: &Value,
    time: Timestamp,
    responses: &HashMap<&str, &Value>,
    sink: &mut dyn Sink,
) -> Vec<(String, Message)> {
    let thought = |thought: &Value| match thought["subject"].text() {
        "" => thought["description"].verbatim(),
        subject => format!("**{subject}**\n\n{}", thought["description"].text()),
    };
    let parts = message["content"].items();
    let mut thoughts: Vec<_> = message["thoughts"].items().iter().map(thought).collect();
    if thoughts.is_empty() {
        thoughts.extend(
            parts
                .iter()
                .filter(|part| part["thought"] == true)
                .map(|part| part["text"].verbatim()),
        );
    }
    let mut found = vec![
        (
            "thinking".into(),
            Message::new(Kind::Thinking, time, thoughts.join("\n\n")),
        ),
        (
            "said".into(),
            Message::new(Kind::Reply, time, said(message)),
        ),
    ];
    let mut calls: Vec<_> = message["toolCalls"].items().iter().collect();
    if calls.is_empty() {
        calls.extend(
            parts
                .iter()
                .map(|part| &part["functionCall"])
                .filter(|call| call.is_object()),
        );
    }
    let mut results = Vec::new();
    for (index, call) in calls.into_iter().enumerate() {
        let id = call["id"]
            .filled()
            .unwrap_or_else(|| format!("{}-{index}", message["id"].text()));
        found.push((
            format!("call {id}"),
            Message::call(time, call["name"].text(), &id, call["args"].verbatim()),
        ));
        let own = call["result"]
            .items()
            .iter()
            .map(|part| &part["functionResponse"])
            .find(|response| response.is_object());
        let Some(response) = own
            .or(responses.get(id.as_str()).copied())
            .map(|response| &response["response"])
        else {
            continue;
        };
        let text = response
            .get("output")
            .or(response.get("error"))
            .unwrap_or(response)
            .verbatim();
        let text = text
            .trim_start_matches("<untrusted_context>\n")
            .trim_end_matches("\n</untrusted_context>");
        let exited_badly = text.lines().rev().take(4).any(|line| {
            line.strip_prefix("Exit Code: ")
                .is_some_and(|code| code != "0")
        });
        let failed = matches!(call["status"].text(), "error" | "cancelled")
            || !response["error"].is_null()
            || exited_badly;
        results.push((
            format!("result {id}"),
            Message::result(call["timestamp"].time().unwrap_or(time), &id, text, failed),
        ));
        if let (Some(evidence), Some(before)) = (
            sink.evidence(),
            call["resultDisplay"].get("originalContent"),
        ) {
            let existed = call["resultDisplay"]["isNewFile"] != true
                && !text.starts_with("Successfully created");
            evidence
                .before_call
                .insert(id, before.as_str().filter(|_| existed).map(Into::into));
        }
    }
    found.extend(results);
    found
}
