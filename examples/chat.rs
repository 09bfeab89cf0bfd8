//! A chat with any OpenAI-compatible server, recorded in an archive. Give the same name again to
//! go on.
//!
//!     cargo run --example chat -- FOLDER NAME http://localhost:11434/v1 MODEL
//!
//! It sends `OPENAI_API_KEY` if that is set.

use serde_json::{Value, json};
use sessions::{Archive, Error, Kind, Message, NewSession, SessionId};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, name, url, model] = &arguments[..] else {
        return Err("usage: chat FOLDER NAME URL MODEL".into());
    };
    let archive = Archive::open(folder)?;
    let session = find_or_create(&archive, name, model)?;
    for line in std::io::stdin().lines() {
        archive.append(session, Message::prompt(line?))?;
        // This is where older messages are summarized, once there are too many.
        let context = archive.context(session)?;
        let reply = ask_model(url, model, &context)?;
        archive.append(session, Message::reply(&reply))?;
        println!("{reply}");
    }
    archive.end(session)?;
    Ok(())
}

fn find_or_create(archive: &Archive, name: &str, model: &str) -> sessions::Result<SessionId> {
    match archive.find(name) {
        Ok(session) => Ok(session.id()),
        Err(Error::NotFound(_)) => {
            let mut new = NewSession::default();
            new.name = Some(name.into());
            new.model = Some(model.into());
            archive.create(&new)
        }
        Err(error) => Err(error),
    }
}

fn ask_model(url: &str, model: &str, context: &[Message]) -> Result<String> {
    let messages: Vec<_> = context.iter().map(for_model).collect();
    let body = json!({ "model": model, "messages": messages });
    let endpoint = format!("{url}/chat/completions");
    let mut request = ureq::post(endpoint).content_type("application/json");
    if let Ok(key) = std::env::var("OPENAI_API_KEY") {
        request = request.header("Authorization", format!("Bearer {key}"));
    }
    let response = request.send(body.to_string())?;
    let answer: Value = serde_json::from_reader(response.into_body().into_reader())?;
    let reply = answer["choices"][0]["message"]["content"].as_str();
    Ok(reply.ok_or("the server sent no reply")?.into())
}

fn for_model(message: &Message) -> Value {
    let role = match message.kind {
        Kind::Reply => "assistant",
        Kind::Context | Kind::Summary => "system",
        _ => "user",
    };
    json!({ "role": role, "content": message.text })
}
