//! Edits a JSON settings file in place, keeping its comments and layout.

use std::fmt;

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

pub struct Settings(CstRootNode);

impl Settings {
    pub fn parse(text: &str) -> Result<Self, String> {
        CstRootNode::parse(text, &Default::default())
            .map(Self)
            .map_err(|cause| cause.to_string())
    }

    fn section(&self, name: &str, creates: bool) -> Result<Option<CstObject>, String> {
        if !creates {
            return Ok(self
                .0
                .object_value()
                .and_then(|root| root.object_value(name)));
        }
        let root = self
            .0
            .object_value_or_create()
            .ok_or("it is not a JSON object")?;
        root.object_value_or_create(name)
            .map(Some)
            .ok_or(format!("\"{name}\" is not an object"))
    }

    fn remove_if_empty(&self, name: &str, section: &CstObject) {
        if let Some(property) = self.0.object_value().and_then(|root| root.get(name))
            && section.properties().is_empty()
        {
            property.remove();
        }
    }

    /// Sets `section.key`, or removes it.
    pub fn set(&self, name: &str, key: &str, value: Option<&Value>) -> Result<(), String> {
        let Some(section) = self.section(name, value.is_some())? else {
            return Ok(());
        };
        let holds = |held: Value, value: &Value| {
            value
                .as_object()
                .into_iter()
                .flatten()
                .all(|(key, of)| held[key] == *of)
        };
        match (section.get(key), value) {
            (Some(held), Some(value))
                if held.to_serde_value().is_some_and(|held| holds(held, value)) => {}
            (Some(held), Some(value)) => held.set_value(input(value)),
            (None, Some(value)) => drop(section.append(key, input(value))),
            (Some(held), None) => {
                held.remove();
                self.remove_if_empty(name, &section);
            }
            (None, None) => {}
        }
        Ok(())
    }

    /// Makes `hook` the event's only hook whose command has this ending. The user's own hooks may share its group.
    pub fn set_hook(&self, event: &str, ending: &str, hook: Option<&Value>) -> Result<(), String> {
        let Some(events) = self.section("hooks", hook.is_some())? else {
            return Ok(());
        };
        let groups = match hook {
            Some(_) => events
                .array_value_or_create(event)
                .ok_or(format!("\"hooks.{event}\" is not a list"))?,
            None => match events.array_value(event) {
                Some(groups) => groups,
                None => return Ok(()),
            },
        };
        let (mut missing, mut has_removed) = (hook, false);
        for group in groups.elements() {
            let Some(hooks) = group
                .as_object()
                .and_then(|group| group.array_value("hooks"))
            else {
                continue;
            };
            for node in hooks.elements() {
                let held = node.to_serde_value().unwrap_or_default();
                if held["command"]
                    .as_str()
                    .is_none_or(|command| !command.ends_with(ending))
                {
                    continue;
                }
                if missing
                    .take_if(|hook| hook["command"] == held["command"])
                    .is_none()
                {
                    if hooks.elements().len() == 1 {
                        group.clone().remove()
                    } else {
                        node.remove()
                    }
                    has_removed = true;
                }
            }
        }
        if let Some(hook) = missing {
            groups.append(input(&json!({ "hooks": [hook] })));
        } else if let Some(property) = events
            .get(event)
            .filter(|_| has_removed && groups.elements().is_empty())
        {
            property.remove();
            self.remove_if_empty("hooks", &events);
        }
        Ok(())
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, of)| (key.clone(), input(of)))
                .collect(),
        ),
    }
}
