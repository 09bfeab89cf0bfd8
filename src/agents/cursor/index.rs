//! The editor's list of conversations, and the folders that they belong to.

use std::cell::OnceCell;
use std::path::Path;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::unpack;
use crate::agents::support::database::Database;
use crate::agents::support::json::{Lenient, json_file};
use crate::agents::support::uri::path_of;
use crate::agents::{Walk, is_safe_id};
use crate::error::Result;

/// Below the editor's `User` folder, with a folder for each workspace.
const WORKSPACES: &str = "workspaceStorage";

pub struct Index<'a> {
    root: &'a Path,
    headers: HashMap<String, Value>,
    /// The folders of old conversations, which only the workspaces' own databases tell.
    old_folders: OnceCell<HashMap<String, String>>,
}

impl<'a> Index<'a> {
    /// The list is one row in earlier versions, and a table in later ones.
    pub fn read(database: &Database, tables: &[String], root: &'a Path) -> Result<Self> {
        let has_table = |name: &str| tables.iter().any(|table| table == name);
        let mut headers = HashMap::default();
        if has_table("ItemTable") {
            for header in composers_in(database, "composer.composerHeaders")? {
                headers.insert(header["composerId"].verbatim(), header);
            }
        }
        if has_table("composerHeaders") {
            for row in database.rows("SELECT * FROM composerHeaders", [])? {
                if let Value::Object(mut header) = unpack(&row["value"]) {
                    header
                        .entry("workspaceIdentifier")
                        .or_insert_with(|| json!({ "id": row["workspaceId"] }));
                    headers.insert(row["composerId"].verbatim(), header.into());
                }
            }
        }
        Ok(Self {
            root,
            headers,
            old_folders: OnceCell::new(),
        })
    }

    pub fn header(&self, id: &str) -> Option<&Value> {
        self.headers.get(id)
    }

    /// The part of a conversation's entry whose change is worth a new reading.
    pub fn state(&self, id: &str) -> Value {
        let header = self.header(id).unwrap_or(&Value::Null);
        json!([
            header["name"],
            header["lastUpdatedAt"],
            header["conversationCheckpointLastUpdatedAt"],
            header["workspaceIdentifier"]["id"],
        ])
    }

    pub fn folder(&self, id: &str, composer: &Value) -> Option<String> {
        let named = self.header(id).into_iter().chain([composer]);
        for workspace in named.map(|entry| &entry["workspaceIdentifier"]) {
            let uri = &workspace["uri"];
            let folder = (uri["external"].as_str().map(path_of))
                .or_else(|| uri["fsPath"].filled())
                .or_else(|| self.folder_of_workspace(workspace["id"].text()));
            // A window without a folder has an id too, and nothing more is to be found of it.
            if folder.is_some() || workspace["id"].is_string() {
                return folder;
            }
        }
        let old_folders = self.old_folders.get_or_init(|| self.read_old_folders());
        old_folders.get(id).cloned()
    }

    fn folder_of_workspace(&self, workspace: &str) -> Option<String> {
        if !is_safe_id(workspace) {
            return None;
        }
        let folder = self.root.join(WORKSPACES).join(workspace);
        let description = json_file(&folder.join("workspace.json"));
        description["folder"].as_str().map(path_of)
    }

    fn read_old_folders(&self) -> HashMap<String, String> {
        let mut folders = HashMap::default();
        let workspaces = self.root.join(WORKSPACES);
        for workspace in Walk::new(&workspaces).list("").folders {
            let path = workspaces.join(&workspace).join("state.vscdb");
            let Some(folder) = self
                .folder_of_workspace(&workspace)
                .filter(|_| path.is_file())
            else {
                continue;
            };
            // A workspace that cannot be read costs its conversations their folder, and no more.
            let composers = Database::open(&path)
                .and_then(|database| composers_in(&database, "composer.composerData"));
            for composer in composers.unwrap_or_default() {
                folders.insert(composer["composerId"].verbatim(), folder.clone());
            }
        }
        folders
    }
}

/// The list in one row of `ItemTable`. Its other rows hold the login, and are never read.
fn composers_in(database: &Database, key: &str) -> Result<Vec<Value>> {
    let rows = database.rows("SELECT value FROM ItemTable WHERE key = ?", [key])?;
    let mut list = rows
        .first()
        .map_or(Value::Null, |row| unpack(&row["value"]));
    match list.get_mut("allComposers").map(Value::take) {
        Some(Value::Array(composers)) => Ok(composers),
        _ => Ok(Vec::new()),
    }
}
