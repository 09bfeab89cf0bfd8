//! A summarizer's endpoint that is busy, small, behind a proxy or cut short.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use crate::support::*;

/// The head and the body of an HTTP request.
pub fn read_request(stream: &TcpStream) -> String {
    let mut reader = BufReader::new(stream);
    let mut request = String::new();
    let mut length = 0;
    for line in reader.by_ref().lines() {
        let line = line.unwrap();
        if line.is_empty() {
            break;
        }
        if let Some(value) = line.to_lowercase().strip_prefix("content-length: ") {
            length = value.parse().unwrap();
        }
        request += &format!("{line}\n");
    }
    reader.take(length).read_to_string(&mut request).unwrap();
    request
}

/// Serves on loopback, also as a proxy that leads to itself. Returns its address, and the bodies
/// of the requests.
fn serve(
    mut answer: impl FnMut(&Value) -> (u16, Value) + Send + 'static,
) -> (String, Receiver<Value>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let (log, requests) = channel();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = stream.unwrap();
            let mut request = read_request(&stream);
            if request.starts_with("CONNECT") {
                write!(stream, "HTTP/1.1 200 OK\r\n\r\n").unwrap();
                request = read_request(&stream);
            }
            let request: Value = serde_json::from_str(request.lines().last().unwrap()).unwrap();
            let (status, body) = answer(&request);
            // Not every test looks at the requests.
            let _ = log.send(request);
            let body = body.to_string();
            let head = format!("HTTP/1.1 {status} X\r\nContent-Length: {}", body.len());
            write!(stream, "{head}\r\nRetry-After: 0\r\n\r\n{body}").unwrap();
        }
    });
    (address, requests)
}

fn completion(content: impl Into<Value>, finish_reason: &str) -> (u16, Value) {
    let message = json!({ "content": content.into() });
    let choice = json!({ "message": message, "finish_reason": finish_reason });
    (200, json!({ "choices": [choice] }))
}

fn refusal(status: u16, message: &str) -> (u16, Value) {
    (status, json!({ "error": { "message": message } }))
}

fn compact_at(sandbox: &Sandbox, address: &str) -> Ran {
    sandbox.configure(&format!("[summarizer]\nurl = '{address}/v1'"));
    sandbox.run(&["compact", "chat", "--keep", "0"])
}

/// Compacts a short session. The last of the answers is given again and again.
fn compact_with(mut answers: Vec<(u16, Value)>) -> (Ran, Vec<String>, Vec<Value>) {
    let sandbox = Sandbox::new();
    sandbox.record("chat", &["a", "b"]);
    let (address, requests) = serve(move |_| match answers.len() {
        1 => answers[0].clone(),
        _ => answers.remove(0),
    });
    let ran = compact_at(&sandbox, &address);
    let summaries = sandbox.texts("chat", "summary");
    (ran, summaries, requests.try_iter().collect())
}

#[test]
fn a_busy_endpoint_is_asked_again_but_not_for_ever() {
    let (_, summaries, _) = compact_with(vec![
        refusal(429, "slow down"),
        refusal(503, "loading"),
        completion("Fine.", "stop"),
    ]);
    assert_eq!(summaries, ["Fine."]);

    let (ran, summaries, requests) = compact_with(vec![refusal(429, "slow down")]);
    ran.fails("slow down");
    assert_eq!((summaries.len(), requests.len()), (0, 5));
}

#[test]
fn an_answer_is_capped_and_one_that_was_cut_off_is_refused() {
    let (ran, summaries, requests) = compact_with(vec![
        refusal(400, "Use 'max_completion_tokens' instead."),
        completion("The goal is to", "length"),
    ]);
    ran.fails("raise summarizer.max_output_tokens");
    assert!(summaries.is_empty());
    assert_eq!(requests[0]["max_tokens"], 4096);
    assert_eq!(requests[1]["max_tokens"], Value::Null);
    assert_eq!(requests[1]["max_completion_tokens"], 4096);
}

#[test]
fn reasoning_is_no_part_of_a_summary() {
    let parts = json!([{ "type": "thinking", "text": "Hm." }, { "type": "text", "text": "Fine." }]);
    let about_the_tag = "We strip `</think>` now.";
    for (content, summary) in [
        (parts, "Fine."),
        (json!("Hm.\n</think>\n\nFine."), "Fine."),
        (json!(about_the_tag), about_the_tag),
    ] {
        assert_eq!(compact_with(vec![completion(content, "stop")]).1, [summary]);
    }
}

#[test]
fn a_model_with_a_small_window_gets_to_read_everything() {
    const WINDOW: usize = 1500;
    for refuses in [false, true] {
        let sandbox = Sandbox::new();
        let turns: Vec<_> = (0..12)
            .map(|turn| format!("turn{turn}. {}", "word ".repeat(400)))
            .collect();
        sandbox.record(
            "chat",
            &turns.iter().map(String::as_str).collect::<Vec<_>>(),
        );
        let (log, read) = channel();
        let (address, _) = serve(move |request| {
            let words: Vec<_> = text(&request["messages"][0]["content"])
                .split(' ')
                .collect();
            if refuses && words.len() > WINDOW {
                return refusal(400, "This model's maximum context length is 1500 tokens.");
            }
            let kept = &words[words.len().saturating_sub(WINDOW)..];
            log.send(kept.join(" ")).unwrap();
            let (status, mut answer) = completion("Fine.", "stop");
            answer["usage"] = json!({ "prompt_tokens": kept.len() });
            (status, answer)
        });
        compact_at(&sandbox, &address).ok();
        let read: String = read.try_iter().collect();
        for turn in 0..turns.len() {
            has(&read, &format!("turn{turn}."));
        }
    }
}

#[test]
fn a_proxy_is_used_for_every_host_but_this_one() {
    let (proxy, _) = serve(|_| completion("By proxy.", "stop"));
    let (local, _) = serve(|_| completion("Directly.", "stop"));
    for (address, summary) in [("http://model.invalid", "By proxy."), (&local, "Directly.")] {
        let mut sandbox = Sandbox::new();
        sandbox.set("http_proxy", &proxy);
        sandbox.record("chat", &["a", "b"]);
        compact_at(&sandbox, address).ok();
        assert_eq!(sandbox.texts("chat", "summary"), [summary]);
    }
}
