//! A chat with any OpenAI-compatible server, recorded in an archive. Give the same name again to go on.
//!
//!     cargo run --example chat -- FOLDER NAME http://localhost:11434/v1 MODEL
//!
//! It sends `OPENAI_API_KEY` if that is set.

use serde_json::{Value, json};
use sessions::{Archive, Error, Kind, Message, NewSession};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, name, url, model] = &arguments[..] else {
        return Err("usage: chat FOLDER NAME URL MODEL".into());
    };
    let archive = Archive::open(folder)?;
    let session = match archive.find(name) {
        Err(Error::NotFound(_)) => {
            let mut new = NewSession::default();
            (new.name, new.model) = (Some(name.clone()), Some(model.clone()));
            archive.create(&new)?
        }
        found => found?.id(),
    };
    for line in std::io::stdin().lines() {
        archive.append(session, Message::prompt(line?))?;
        // This is where older messages are summarized, once there are too many.
        let messages: Vec<_> = archive.context(session)?.iter().map(for_model).collect();
        let mut request =
            ureq::post(format!("{url}/chat/completions")).content_type("application/json");
        if let Ok(key) = std::env::var("OPENAI_API_KEY") {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let response = request.send(json!({ "model": model, "messages": messages }).to_string())?;
        let answer: Value = serde_json::from_reader(response.into_body().into_reader())?;
        let reply = answer["choices"][0]["message"]["content"]
            .as_str()
            .ok_or("the server sent no reply")?;
        archive.append(session, Message::reply(reply))?;
        println!("{reply}");
    }
    Ok(archive.end(session)?)
}

fn for_model(message: &Message) -> Value {
    let role = match message.kind {
        Kind::Reply => "assistant",
        Kind::Context | Kind::Summary => "system",
        _ => "user",
    };
    json!({ "role": role, "content": message.text })
}
