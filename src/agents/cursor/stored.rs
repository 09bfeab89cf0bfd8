//! One conversation of the editor, read back from its rows.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde_json::Value;

use super::{AGENT, rows, unpack};
use crate::agents::support::database::Tables;
use crate::agents::support::json::Lenient;
use crate::model::{Header, Relation};

pub struct Bubble {
    pub id: String,
    pub fields: Value,
}

pub struct Stored<'a> {
    pub header: Header,
    pub composer: Value,
    /// The active branch.
    pub listed: Vec<Bubble>,
    /// What a rewind has taken off that branch, oldest first. Without a time, there is no telling
    /// where a bubble belonged, and it stays in the original alone.
    pub abandoned: Vec<Bubble>,
    /// The values of all rows, by their keys.
    pub values: HashMap<&'a str, &'a str>,
}

impl<'a> Stored<'a> {
    /// `None` for a draft, which has no rows.
    pub fn of(tables: &'a Tables) -> Option<Self> {
        let all = tables.all(rows::TABLE);
        let (id, composer) = all.iter().find_map(|row| {
            let id = row["key"].text().strip_prefix(rows::COMPOSER)?;
            Some((id, unpack(&row["value"])))
        })?;
        let mut header = header_of(id, &composer, tables);
        header.skipped.invalid += u64::from(!composer.is_object());

        let prefix = rows::bubble_prefix(id);
        let mut values = HashMap::default();
        let mut bubbles = BTreeMap::new();
        for row in all {
            let key = row["key"].text();
            let Some(value) = row["value"].as_str() else {
                continue;
            };
            values.insert(key, value);
            if let Some(bubble_id) = key.strip_prefix(&prefix) {
                let fields = unpack(&row["value"]);
                if fields.is_object() {
                    let id = bubble_id.into();
                    bubbles.insert(bubble_id, Bubble { id, fields });
                } else {
                    header.skipped.invalid += 1;
                }
            }
        }

        let mut listed = Vec::new();
        for entry in composer["fullConversationHeadersOnly"].items() {
            listed.extend(bubbles.remove(entry["bubbleId"].text()));
        }
        if listed.is_empty() {
            listed = inline_bubbles(&composer);
        }
        let mut abandoned: Vec<_> = bubbles.into_values().collect();
        abandoned.retain(|bubble| bubble.fields["createdAt"].time().is_some());
        abandoned.sort_by_cached_key(|bubble| bubble.fields["createdAt"].time());
        Some(Self {
            header,
            composer,
            listed,
            abandoned,
            values,
        })
    }

    /// The texts of the summaries, each by the id of the last bubble that it covers.
    pub fn summaries(&self) -> HashMap<String, String> {
        let of_bubbles = self.listed.iter();
        let of_bubbles = of_bubbles.map(|bubble| &bubble.fields["conversationSummary"]);
        let latest = &self.composer["latestConversationSummary"]["summary"];
        let mut summaries = HashMap::default();
        for summary in of_bubbles.chain([latest]).map(unpack) {
            if let Some(last) = summary["truncationLastBubbleIdInclusive"].filled()
                && let Some(text) = summary["summary"].filled()
            {
                summaries.insert(last, text);
            }
        }
        summaries
    }

    /// True if this bubble's edit made its file.
    pub fn is_creation(&self, bubble: &Bubble) -> bool {
        let files = self.composer["originalFileStates"].as_object();
        files.into_iter().flatten().any(|(_, file)| {
            file["isNewlyCreated"] == true && file["firstEditBubbleId"] == bubble.id.as_str()
        })
    }
}

/// Old conversations hold their bubbles themselves.
fn inline_bubbles(composer: &Value) -> Vec<Bubble> {
    let mut bubbles = Vec::new();
    for (index, fields) in composer["conversation"].items().iter().enumerate() {
        bubbles.push(Bubble {
            id: fields["bubbleId"].filled().unwrap_or(index.to_string()),
            fields: fields.clone(),
        });
    }
    bubbles
}

fn header_of(id: &str, composer: &Value, tables: &Tables) -> Header {
    let entry = unpack(&tables.one(rows::HEADER)["value"]);
    let fact = |pointer: &str| {
        let mut places = [composer, &entry].into_iter();
        places.find_map(|place| place.pointer(pointer)?.filled())
    };
    let mut header = Header::new(AGENT, id);
    header.cwd = tables.one(rows::WORKSPACE)["folder"].filled();
    header.title.value = fact("/name");
    header.branch = fact("/activeBranch/branchName").or_else(|| fact("/createdOnBranch"));
    header.model = model_named(&composer["modelConfig"]);
    header.started = composer["createdAt"].time();
    if let Some(updated) = composer["lastUpdatedAt"].time() {
        header.span(updated);
    }
    if let Some(parent) = fact("/subagentInfo/parentComposerId") {
        header.link(Relation::Subagent, &parent);
    }
    header
}

/// Where the user leaves the choice to Cursor, the model is not recorded.
pub fn model_named(settings: &Value) -> Option<String> {
    settings["modelName"]
        .filled()
        .filter(|name| name != "default")
}
