//! Edits a JSON settings file in place, keeping its comments and layout.

use std::fmt;

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

const HOOKS: &str = "hooks";

pub struct Settings(CstRootNode);

impl Settings {
    pub fn parse(text: &str) -> Result<Self, String> {
        CstRootNode::parse(text, &Default::default())
            .map(Self)
            .map_err(|cause| cause.to_string())
    }

    pub fn get(&self, section: &str, key: &str) -> Option<Value> {
        self.section(section)?.get(key)?.to_serde_value()
    }

    /// Sets `section.key`. Only what differs is written, so comments in the rest stay.
    pub fn set(&self, section: &str, key: &str, value: &Value) -> Result<(), String> {
        set_field(&self.section_or_new(section)?, key, value);
        Ok(())
    }

    pub fn remove(&self, section: &str, key: &str) {
        if let Some(object) = self.section(section)
            && let Some(property) = object.get(key)
        {
            property.remove();
            self.remove_if_empty(section, &object);
        }
    }

    /// Makes `hook` the event's only hook whose command is ours.
    pub fn set_hook(
        &self,
        event: &str,
        is_ours: impl Fn(&str) -> bool,
        hook: &Value,
    ) -> Result<(), String> {
        let groups = self
            .section_or_new(HOOKS)?
            .array_value_or_create(event)
            .ok_or_else(|| format!("\"{HOOKS}.{event}\" is not a list"))?;
        let mut is_present = false;
        remove_hooks(&groups, |command| {
            if !is_present && hook["command"] == command {
                is_present = true;
                return false;
            }
            is_ours(command)
        });
        if !is_present {
            groups.append(input(&json!({ HOOKS: [hook] })));
        }
        Ok(())
    }

    /// Removes the event's hooks whose command is ours.
    pub fn remove_hook(&self, event: &str, is_ours: impl Fn(&str) -> bool) {
        let Some(groups) = self
            .section(HOOKS)
            .and_then(|events| events.array_value(event))
        else {
            return;
        };
        let had_groups = !groups.elements().is_empty();
        remove_hooks(&groups, is_ours);
        if had_groups && groups.elements().is_empty() {
            self.remove(HOOKS, event);
        }
    }

    fn section(&self, name: &str) -> Option<CstObject> {
        self.0.object_value()?.object_value(name)
    }

    fn section_or_new(&self, name: &str) -> Result<CstObject, String> {
        let root = self
            .0
            .object_value_or_create()
            .ok_or("it is not a JSON object")?;
        root.object_value_or_create(name)
            .ok_or_else(|| format!("\"{name}\" is not an object"))
    }

    fn remove_if_empty(&self, name: &str, section: &CstObject) {
        if let Some(property) = self.0.object_value().and_then(|root| root.get(name))
            && section.properties().is_empty()
        {
            property.remove();
        }
    }
}

/// Removes hooks by their command. The user's own hooks may share a group with ours, so a group
/// goes only with its last hook.
fn remove_hooks(groups: &CstArray, mut is_unwanted: impl FnMut(&str) -> bool) {
    for group in groups.elements() {
        let Some(hooks) = group.as_object().and_then(|group| group.array_value(HOOKS)) else {
            continue;
        };
        for hook in hooks.elements() {
            let fields = hook.to_serde_value().unwrap_or_default();
            if !fields["command"].as_str().is_some_and(&mut is_unwanted) {
                continue;
            }
            if hooks.elements().len() == 1 {
                group.clone().remove();
            } else {
                hook.remove();
            }
        }
    }
}

fn set_field(object: &CstObject, key: &str, value: &Value) {
    let Some(property) = object.get(key) else {
        object.append(key, input(value));
        return;
    };
    if property.to_serde_value().as_ref() == Some(value) {
        return;
    }
    let (Some(held), Some(fields)) = (object.object_value(key), value.as_object()) else {
        property.set_value(input(value));
        return;
    };
    for (key, field) in fields {
        set_field(&held, key, field);
    }
    for property in held.properties() {
        let name = property.name().and_then(|name| name.decoded_value().ok());
        if name.is_some_and(|name| !fields.contains_key(&name)) {
            property.remove();
        }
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
                .map(|(key, field)| (key.clone(), input(field)))
                .collect(),
        ),
    }
}
