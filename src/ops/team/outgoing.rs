//! What leaves of a session: its conversation with secrets masked, and nothing that is only the
//! user's own.

use foldhash::HashMap;

use super::withholding::{NOT_SHARED, withhold_in};
use crate::agents::tools::Call;
use crate::error::Result;
use crate::model::{
    Digest, Header, Kind, Latest, Message, MessageKey, Prices, Request, Session, tool,
};
use crate::ops::usage;
use crate::store::{Db, Encoder, TextFacts};
use crate::team::{ChangeRow, HeldMessage, MessageRow, RequestRow, TermRow, vectors_of};
use crate::text::{ANALYZER_VERSION, Redactor, marker};

const LONGEST_TEXT: usize = 8 << 20;

pub struct Outgoing {
    pub session: Session,
    pub messages: Vec<Message>,
}

/// The rows that the server lacks, or has in a worse form.
#[derive(Default)]
pub struct News {
    pub messages: Vec<MessageRow>,
    pub terms: Vec<TermRow>,
    pub changes: Vec<ChangeRow>,
}

/// In how many places of a session a secret would be masked.
pub fn secrets_in(db: &Db, session: &Session) -> Result<usize> {
    let redactor = Redactor::masking();
    Outgoing::of(db, session, &redactor)?;
    Ok(redactor.masked())
}

impl Outgoing {
    pub fn of(db: &Db, session: &Session, redactor: &Redactor) -> Result<Self> {
        let mut messages = db.transcript(session.id())?.messages;
        messages.retain(|message| !matches!(message.kind, Kind::Snapshot | Kind::Title));
        withhold_in(&mut messages);
        for message in &mut messages {
            mask_message(message, redactor);
        }
        let mut session = session.clone();
        mask_header(&mut session.header, redactor);
        session.opening = session
            .opening
            .map(|opening| redactor.filter(&opening).into());
        Ok(Self { session, messages })
    }

    /// `is_parent_shared` says that what it inherited can be found in its parent.
    pub fn news(
        &self,
        held: &[HeldMessage],
        is_parent_shared: bool,
        encoder: &mut Encoder,
    ) -> News {
        let mut last_number = held.iter().map(|each| each.number).max().unwrap_or(0);
        let held: HashMap<_, _> = held.iter().map(|each| (each.key, each)).collect();
        let title = self.title();
        let mut news = News::default();
        let mut calls = HashMap::default();
        let mut prompt = None;
        for message in [&title].into_iter().chain(&self.messages) {
            let held = held.get(&message.key);
            let number = match held {
                Some(held) => held.number,
                None if message.kind == Kind::Title => 0,
                None => {
                    last_number += 1;
                    last_number
                }
            };
            let is_indexed = message.text != NOT_SHARED && !(message.inherited && is_parent_shared);
            let mut row = row_of(message, number, is_indexed);
            match message.kind {
                Kind::ToolCall => drop(calls.insert(&message.call_id, (number, message))),
                Kind::ToolResult => {
                    if let Some((number, call)) = calls.get(&message.call_id) {
                        row.call = Some(*number);
                        row.is_of_git = Call::of(call)
                            .command()
                            .is_some_and(|line| line.contains("git"));
                    }
                }
                _ => {}
            }
            if held.is_none_or(|held| replaces(&row, held)) {
                if is_indexed {
                    news.terms
                        .extend(term_rows(message, number, prompt, encoder));
                }
                news.changes.extend(change_rows(message, number));
                news.messages.push(row);
            }
            if message.kind == Kind::Prompt {
                prompt = Some(number);
            }
        }
        news
    }

    /// True if the server has no message that this copy lacks.
    pub fn includes(&self, held: &[HeldMessage]) -> bool {
        let keys: foldhash::HashSet<_> = self.messages.iter().map(|message| message.key).collect();
        held.iter()
            .all(|each| each.number == 0 || keys.contains(&each.key))
    }

    /// Its name, title and tags, as search finds them.
    fn title(&self) -> Message {
        let header = &self.session.header;
        let titles = [&header.name.value, &header.title.value]
            .into_iter()
            .flatten();
        let lines = Vec::from_iter(titles.map(String::as_str).chain(self.session.tags()));
        Message {
            key: MessageKey::of("\0title"),
            ..Message::new(Kind::Title, self.session.started(), lines.join("\n"))
        }
    }
}

fn mask_message(message: &mut Message, redactor: &Redactor) {
    let paths = message.changes.iter_mut().map(|change| &mut change.path);
    let models = message
        .requests
        .iter_mut()
        .filter_map(|request| request.model.as_mut());
    let names = [&mut message.tool, &mut message.call_id, &mut message.model];
    let texts = names.into_iter().flatten().chain([&mut message.text]);
    for text in texts.chain(paths).chain(models) {
        *text = redactor.filter(text).into();
    }
    // The cut comes after the mask, which might not know half a secret.
    if message.text.len() > LONGEST_TEXT {
        message
            .text
            .truncate(message.text.floor_char_boundary(LONGEST_TEXT));
        message.text += "\n(the rest is too long to share)";
    }
}

fn mask_header(header: &mut Header, redactor: &Redactor) {
    let masked = |text: &str| redactor.filter(text).into_owned();
    header.root = None;
    header.pinned = Latest::default();
    header.skipped = Default::default();
    header.annotations.notes.clear();
    header.annotations.tags.retain(|_, is_set| is_set.value);
    header.annotations.edit_tags(|tag| *tag = masked(tag));
    header.folders = header.folders.iter().map(|folder| masked(folder)).collect();
    let texts = [
        &mut header.title.value,
        &mut header.name.value,
        &mut header.cwd,
        &mut header.project,
        &mut header.remote,
        &mut header.branch,
        &mut header.model,
        &mut header.machine,
    ];
    for text in texts.into_iter().flatten().chain([&mut header.native_id]) {
        *text = masked(text);
    }
}

fn row_of(message: &Message, number: u32, is_indexed: bool) -> MessageRow {
    let mut rest = message.clone();
    let text = std::mem::take(&mut rest.text);
    let mut row = MessageRow {
        number,
        key: message.key,
        kind: message.kind,
        time: message.time,
        tool: message.tool.clone(),
        call: None,
        is_of_git: false,
        text,
        rest,
        // How it is indexed goes into its digest too.
        digest: Digest::of(format!("{ANALYZER_VERSION} {is_indexed}").as_bytes()),
        markers: 0,
        reader: message.reader,
        partial: message.partial,
    };
    let whole = serde_json::to_string(&row).unwrap_or_default();
    row.digest = Digest::of(whole.as_bytes());
    row.markers = marker::count_in(&whole);
    row
}

/// A machine that is behind must not bring back a redacted secret, a preview or an old reading.
fn replaces(row: &MessageRow, held: &HeldMessage) -> bool {
    let is_as_good =
        (row.markers, !row.partial, row.reader) >= (held.markers, !held.partial, held.reader);
    // A title follows its header, which may well lose a marker by a new name.
    row.digest != held.digest && (is_as_good || row.kind == Kind::Title)
}

fn term_rows(
    message: &Message,
    number: u32,
    prompt: Option<u32>,
    encoder: &mut Encoder,
) -> Vec<TermRow> {
    let document = encoder.document_of(message);
    let vectors = vectors_of(&document, message.kind.is_dialogue());
    let row = |(piece, terms)| TermRow {
        number,
        piece,
        kind: message.kind,
        length: TextFacts::length_of(document.len()),
        millis: message.time.millis(),
        tool: message.tool.clone(),
        prompt,
        terms,
    };
    vectors.into_iter().enumerate().map(row).collect()
}

fn change_rows(message: &Message, number: u32) -> impl Iterator<Item = ChangeRow> {
    message.changes.iter().map(move |change| ChangeRow {
        number,
        path: change.path.replace('\\', "/"),
        name: tool::file_name(&change.path).into(),
        change: change.change,
        time: message.time,
    })
}

pub fn request_rows(db: &Db, prices: &Prices, session: &Session) -> Result<Vec<RequestRow>> {
    let own = db.whole_requests(session.id())?;
    let count = own.len();
    let mut occurrences = HashMap::<_, usize>::default();
    let row = |(index, request): (usize, Request)| {
        let is_total = index >= count;
        let key = match request.id {
            _ if is_total => MessageKey::of("total"),
            Some(id) => id,
            None => MessageKey::of(&format!("{} {:?}", request.time.millis(), request.model)),
        };
        let seen = occurrences.entry(key).or_default();
        *seen += 1;
        let tariff = prices.tariff(request.model.as_deref().or(session.model()));
        RequestRow {
            key: key.nth(*seen - 1),
            time: request.time,
            cost: tariff
                .cost(&request, usage::extent_of(session))
                .map(|(dollars, _)| dollars),
            model: request
                .model
                .map(|model| Redactor::masking().filter(&model).into()),
            tokens: request.tokens,
            cache_write_long: request.cache_write_long,
            reported_cost: request.cost,
            is_total,
        }
    };
    Ok(usage::with_total(session, own)
        .into_iter()
        .enumerate()
        .map(row)
        .collect())
}
