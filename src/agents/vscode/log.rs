//! Replays the changes to a chat, and keeps the turns that they take back.

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};

use crate::agents::support::json::Lenient;
use crate::agents::support::lines::Outcome;

/// The editor's paths have a few steps. Longer ones could nest values without end.
const LONGEST_PATH: usize = 16;

/// A prompt with all that answered it.
pub struct Turn {
    pub id: String,
    /// The id of the turn before it.
    pub parent: Option<String>,
    pub request: Value,
}

pub struct Chat {
    /// Its id, title and the like.
    pub facts: Value,
    /// Those of all branches, in the order in which they were made.
    pub turns: Vec<Turn>,
    pub last_turn: Option<String>,
}

pub struct Log {
    state: Value,
    /// The id of every turn that was seen, with its parent's.
    order: Vec<(String, Option<String>)>,
    seen: HashSet<String>,
    /// The last form of each turn that has left the state.
    removed: HashMap<String, Value>,
}

impl Log {
    pub fn new() -> Self {
        Self {
            state: json!({ "requests": [] }),
            order: Vec::new(),
            seen: HashSet::default(),
            removed: HashMap::default(),
        }
    }

    pub fn replace(&mut self, state: Value) -> Outcome {
        if !state["requests"].is_array() {
            return Outcome::Invalid;
        }
        self.remove_turns_from(0);
        self.state = state;
        Outcome::Read
    }

    pub fn apply(&mut self, mut change: Value) -> Outcome {
        let value = change.get_mut("v").map(Value::take).unwrap_or_default();
        let path = change["k"].items();
        let is_on_turns = matches!(path, [only] if only == "requests");
        let applied = match change["kind"].as_u64() {
            Some(0) => return self.replace(value),
            Some(1 | 3) => {
                if is_on_turns {
                    self.remove_turns_from(0);
                }
                self.place(path).map(|place| *place = value)
            }
            Some(2) => {
                let length = change["i"].as_u64().and_then(|i| usize::try_from(i).ok());
                if is_on_turns && let Some(length) = length {
                    self.remove_turns_from(length);
                }
                self.place(path).map(|list| append(list, length, value))
            }
            _ => return Outcome::Unknown(change["kind"].verbatim()),
        };
        applied.map_or(Outcome::Invalid, |()| Outcome::Read)
    }

    /// The value at a path of keys and indexes. What is missing on the way is made, so that a
    /// damaged line does not also cost the changes that build on it.
    fn place(&mut self, path: &[Value]) -> Option<&mut Value> {
        if path.is_empty() || path.len() > LONGEST_PATH {
            return None;
        }
        let mut place = &mut self.state;
        for step in path {
            place = match step {
                Value::String(key) if place.is_object() || place.is_null() => &mut place[key],
                _ => {
                    let index = usize::try_from(step.as_u64()?).ok()?;
                    let list = place.as_array_mut()?;
                    if index == list.len() {
                        list.push(Value::Null);
                    }
                    list.get_mut(index)?
                }
            };
        }
        Some(place)
    }

    /// Notes the present turns, and takes out those from an index on. Returns the last one's id.
    fn remove_turns_from(&mut self, first_removed: usize) -> Option<String> {
        let requests = self.state.get_mut("requests")?.as_array_mut()?;
        let mut parent = None;
        for (index, request) in requests.iter_mut().enumerate() {
            let id = request["requestId"].filled();
            let id = id.unwrap_or_else(|| format!("{index} {}", request["message"]["text"]));
            if self.seen.insert(id.clone()) {
                self.order.push((id.clone(), parent));
            }
            if index >= first_removed {
                self.removed.insert(id.clone(), request.take());
            }
            parent = Some(id);
        }
        requests.truncate(first_removed);
        parent
    }

    pub fn finish(mut self) -> Chat {
        let last_turn = self.remove_turns_from(0);
        let mut turns = Vec::new();
        for (id, parent) in self.order {
            let request = self.removed.remove(&id).unwrap_or_default();
            turns.push(Turn {
                id,
                parent,
                request,
            });
        }
        Chat {
            facts: self.state,
            turns,
            last_turn,
        }
    }
}

/// With a `length`, the list is first cut to that.
fn append(list: &mut Value, length: Option<usize>, added: Value) {
    let mut items = match list.take() {
        Value::Array(items) => items,
        _ => Vec::new(),
    };
    items.truncate(length.unwrap_or(usize::MAX));
    if let Value::Array(added) = added {
        items.extend(added);
    }
    *list = Value::Array(items);
}
