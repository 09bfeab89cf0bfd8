//! Where credentials appear in the archive.

use crate::error::Result;
use crate::model::{Filter, Kind, Session};
use crate::store::{Db, Depth, Texts};
use crate::text::{clean, find_secrets};

pub struct Finding {
    pub session: Session,
    /// 0 is the title.
    pub message: u32,
    pub place: Kind,
    pub kind: &'static str,
    /// Enough to tell one key from another, and too little to use.
    pub masked: String,
}

fn mask(secret: &str) -> String {
    const SHOWN: usize = 4;
    let start: String = secret
        .chars()
        .take(if secret.len() >= 6 * SHOWN { SHOWN } else { 0 })
        .filter(|c| *c != '-')
        .collect();
    format!("{start}******** ({} characters)", secret.chars().count())
}

pub fn find(db: &Db, filter: &Filter) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for session in db.sessions(filter, Depth::WithSubagents, None)? {
        let mut look = |message: u32, place: Kind, text: &str| {
            let text = clean(text);
            let mut secrets: Vec<_> = find_secrets(&text)
                .into_iter()
                .map(|secret| (secret.kind, &text[secret.range]))
                .collect();
            secrets.dedup();
            let finding = |(kind, secret)| Finding {
                session: session.clone(),
                message,
                place,
                kind,
                masked: mask(secret),
            };
            findings.extend(secrets.into_iter().map(finding));
        };
        [&session.header.name.value, &session.header.title.value]
            .into_iter()
            .flatten()
            .for_each(|title| look(0, Kind::Title, title));
        db.each_message(session.id(), Texts::Verified, |message| {
            look(message.number, message.kind, &message.text);
            Ok(())
        })?;
    }
    Ok(findings)
}
