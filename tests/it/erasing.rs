//! `delete --permanent`: after an interruption, inside the trash, and on other machines.

use std::path::{Path, PathBuf};

use crate::support::*;

/// One word, which the analyzer leaves as it is.
pub const SECRET: &str = "zqxwvbkjpfmhgdtk";
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

/// The files that hold [`SECRET`], as it stands or inside a zstd frame. The index drops the start
/// that a term shares with its neighbour, so only its end is looked for.
pub fn traces(folder: &Path) -> Vec<PathBuf> {
    let holds_secret =
        |bytes: &[u8]| memchr::memmem::find(bytes, &SECRET.as_bytes()[4..]).is_some();
    let mut names = Vec::new();
    for (name, bytes) in contents(folder) {
        let mut plain = bytes.clone();
        for start in memchr::memmem::find_iter(&bytes, ZSTD_MAGIC) {
            // Decoding fails at whatever follows the frame, and what came before that still counts.
            let _ = zstd::stream::copy_decode(&bytes[start..], &mut plain);
        }
        if holds_secret(&plain) {
            names.push(name);
        }
    }
    names
}

#[track_caller]
pub fn assert_no_trace(folder: &Path) {
    assert_eq!(traces(folder), Vec::<PathBuf>::new());
}

/// Saves a sub-agent of `chat`. No two may share a number.
pub fn save_sub_agent(chat: &Chat, number: u32, prompt: &str) -> Chat {
    let file = format!("subagents/agent-a{number}.jsonl");
    let empty = Chat {
        path: chat.path.with_extension("").join(file),
        lines: Vec::new(),
        tip: None,
        ..chat.clone()
    };
    let record = json!({
        "type": "user",
        "uuid": format!("{number:08}-2222-4222-8222-000000000000"),
        "isSidechain": true,
        "agentId": format!("a{number}"),
        "message": { "role": "user", "content": prompt },
    });
    empty.add(record).save()
}

/// Our id of the sub-agent whose prompt this is.
pub fn sub_agent_id(sandbox: &Sandbox, prompt: &str) -> String {
    let sessions = sandbox.json(&["list", "--subagents"]);
    let is_wanted =
        |session: &&Value| session["relation"] == "subagent" && session["title"] == prompt;
    let found = sessions.iter().find(is_wanted);
    text(&found.unwrap_or_else(|| panic!("{sessions:?}"))["id"]).into()
}

/// An archived session, whose sub-agent alone knows [`SECRET`] and has lost its file.
pub struct Family {
    pub chat: Chat,
    pub sub_agent_id: String,
}

impl Family {
    pub fn saved(sandbox: &Sandbox, number: u32) -> Self {
        let chat = Chat::saved(sandbox, number, "supervise");
        let sub_agent = save_sub_agent(&chat, number, SECRET);
        let sub_agent_id = sub_agent_id(sandbox, SECRET);
        sub_agent.lose();
        Self { chat, sub_agent_id }
    }

    /// Leaves both in the archive and in the trash.
    pub fn copy_to_trash(&self, sandbox: &Sandbox) {
        let export = sandbox.path("family.jsonl");
        let bundle = sandbox.ok(&["export", &self.chat.id, "--format", "jsonl"]);
        write(export.as_ref(), bundle);
        sandbox.ok(&["delete", &self.chat.id]);
        sandbox.ok(&["import", "--mine", &export]);
    }
}

fn erase(sandbox: &Sandbox, session: &str) -> Ran {
    let ran = sandbox.run(&["delete", session, "--permanent", "--yes"]);
    assert_eq!(ran.code, 0, "{ran:?}");
    ran
}

pub fn erase_everywhere(sandbox: &Sandbox, session: &str) {
    sandbox.ok(&["delete", session, "--permanent", "--everywhere", "--yes"]);
}

fn count_with_sub_agents(sandbox: &Sandbox) -> usize {
    sandbox.ids(&["list", "--subagents"]).len()
}

/// Stops an erasure just after its transaction: the trash is out of its sight, and a trigger
/// makes it fail before it turns to the database.
fn interrupt_erasure(sandbox: &Sandbox, session: &str) {
    let trash = sandbox.archive().join("trash");
    let parked = sandbox.home.join("parked");
    std::fs::rename(&trash, &parked).unwrap();
    let stop = "CREATE TRIGGER stop BEFORE UPDATE ON meta
        WHEN new.key = 'scrub_owed' AND new.value NOT LIKE '%files%'
        BEGIN SELECT raise(ABORT, 'interrupted'); END";
    execute(&sandbox.database(), stop);
    let ran = sandbox.run(&["delete", session, "--permanent", "--yes"]);
    ran.fails("interrupted");
    execute(&sandbox.database(), "DROP TRIGGER stop");
    std::fs::rename(&parked, &trash).unwrap();
}

#[test]
fn the_next_command_finishes_an_interrupted_erasure() {
    let commands: [&[&str]; 5] = [
        &["list"],
        &["list", "--no-import"],
        &["import"],
        &["check"],
        &["delete", "SUB-AGENT", "--permanent", "--yes"],
    ];
    for command in commands {
        let sandbox = Sandbox::new();
        let family = Family::saved(&sandbox, 1);
        family.copy_to_trash(&sandbox);
        interrupt_erasure(&sandbox, &family.sub_agent_id);
        assert_eq!(traces(&sandbox.archive()).len(), 2, "database and trash");
        let line = command.join(" ").replace("SUB-AGENT", &family.sub_agent_id);
        sandbox.ok(&Vec::from_iter(line.split(' ')));
        assert_no_trace(&sandbox.archive());
        let notes = "SELECT count(*) FROM meta WHERE key = 'scrub_owed'";
        assert_eq!(query::<u32>(&sandbox.database(), notes), 0, "{line}");
    }
}

#[test]
fn undo_brings_nothing_back_of_an_interrupted_erasure() {
    let sandbox = Sandbox::new();
    let family = Family::saved(&sandbox, 1);
    family.copy_to_trash(&sandbox);
    interrupt_erasure(&sandbox, &family.sub_agent_id);
    sandbox.ok(&["undo"]);
    assert_eq!(count_with_sub_agents(&sandbox), 1);
    assert_no_trace(&sandbox.archive());
}

#[test]
fn a_rerun_says_that_the_session_is_gone() {
    let sandbox = Sandbox::new();
    let chat = Chat::saved(&sandbox, 1, SECRET);
    let id = text(&sandbox.show(&chat.id)["id"]).to_owned();
    lacks(&erase(&sandbox, &id).err, "already gone");
    for name in [&id, &id[..8], &chat.id] {
        has(&erase(&sandbox, name).err, &format!("{id} is already gone"));
    }
    let too_short = sandbox.run(&["delete", &id[..2], "--permanent", "--yes"]);
    too_short.fails("an exact name");
}

#[test]
fn a_sub_agent_leaves_its_supervisors_bundle_and_the_rest_stays() {
    for is_in_archive_too in [false, true] {
        let sandbox = Sandbox::new();
        let family = Family::saved(&sandbox, 1);
        let sibling = save_sub_agent(&family.chat, 2, "sibling");
        if is_in_archive_too {
            family.copy_to_trash(&sandbox);
        } else {
            sandbox.ok(&["prune", "--keep-last", "0"]);
        }
        sibling.lose();
        family.chat.lose();
        erase(&sandbox, &family.sub_agent_id);
        assert_no_trace(&sandbox.archive());
        sandbox.ok(&["undo"]);
        assert_eq!(count_with_sub_agents(&sandbox), 2);
        assert_eq!(sandbox.ids(&["search", "sibling"]), [&*family.chat.id]);
        assert_no_trace(&sandbox.archive());
        sandbox.assert_sound();
    }
}

#[test]
fn a_damaged_bundle_is_named_and_gives_no_erased_session_back() {
    let sandbox = Sandbox::new();
    let family = Family::saved(&sandbox, 1);
    family.copy_to_trash(&sandbox);
    let path = files_under(&sandbox.archive().join("trash")).remove(0);
    let mut lines = zstd::decode_all(&std::fs::read(&path).unwrap()[..]).unwrap();
    lines.extend(b"{damaged\n");
    write(&path, zstd::encode_all(&lines[..], 0).unwrap());
    let ran = erase(&sandbox, &family.sub_agent_id);
    has(&ran.err, path.to_str().unwrap());
    sandbox.run(&["undo"]).fails("damaged");
    assert_eq!(count_with_sub_agents(&sandbox), 1);
}

/// Two machines that hold a [`Family`] of the first, and one more session.
struct Pair {
    one: Sandbox,
    two: Sandbox,
    remote: PathBuf,
    family: Family,
}

impl Pair {
    fn synced() -> Self {
        let one = Sandbox::new();
        Chat::saved(&one, 2, "bystander");
        let pair = Self {
            family: Family::saved(&one, 1),
            remote: one.home.join("remote"),
            one,
            two: Sandbox::new(),
        };
        pair.sync(&pair.one);
        pair.sync(&pair.two);
        assert_eq!(traces(&pair.remote).len(), 1);
        pair
    }

    fn sync(&self, machine: &Sandbox) -> Ran {
        let ran = machine.run(&["sync", self.remote.to_str().unwrap()]);
        assert_eq!(ran.code, 0, "{ran:?}");
        ran
    }
}

#[test]
fn an_erasure_stays_on_its_machine_unless_told_otherwise() {
    let pair = Pair::synced();
    let id = &pair.family.chat.id;
    let refused = pair.one.run(&["delete", id, "--everywhere", "--yes"]);
    refused.fails("--permanent");
    erase(&pair.one, id);
    pair.sync(&pair.one);
    pair.sync(&pair.two);
    assert_no_trace(&pair.one.archive());
    assert_eq!(count_with_sub_agents(&pair.two), 3);

    erase_everywhere(&pair.one, id);
    pair.sync(&pair.one);
    assert_no_trace(&pair.remote);
    pair.family.copy_to_trash(&pair.two);
    has(&pair.sync(&pair.two).err, "Erased 2 sessions");
    assert_no_trace(&pair.two.archive());
    assert_no_trace(&pair.remote);
    assert_eq!(count_with_sub_agents(&pair.two), 1);
    for machine in [&pair.one, &pair.two] {
        has(&pair.sync(machine).err, "Received 0 objects, sent 0");
        machine.assert_sound();
    }
}

#[test]
fn every_sync_removes_what_a_machine_that_knows_no_erasures_sends_again() {
    let pair = Pair::synced();
    // What that machine would send: all that it had, and a sub-agent that nobody else has seen.
    let old = Sandbox::new();
    pair.sync(&old);
    save_sub_agent(&Chat::saved(&old, 1, "supervise"), 9, SECRET);
    old.ok(&["sync", &old.path("resent")]);
    assert_eq!(traces(&old.home.join("resent")).len(), 2);

    erase_everywhere(&pair.one, &pair.family.chat.id);
    pair.sync(&pair.one);
    for machine in [&pair.one, &pair.two, &Sandbox::new(), &pair.one] {
        copy_tree(&old.home.join("resent"), &pair.remote);
        pair.sync(machine);
        assert_no_trace(&pair.remote);
        assert_no_trace(&machine.archive());
        assert_eq!(count_with_sub_agents(machine), 1);
    }
}

#[test]
fn an_erasure_that_the_remote_has_lost_is_sent_again() {
    let pair = Pair::synced();
    erase_everywhere(&pair.one, &pair.family.sub_agent_id);
    pair.sync(&pair.one);
    let path = files_under(&pair.remote.join("sessions-v2/erasures")).remove(0);
    write(&path, vec![0; path.metadata().unwrap().len() as usize]);
    pair.sync(&pair.one);
    lacks(&pair.sync(&pair.two).err, "damaged");
    assert_no_trace(&pair.two.archive());
    assert_eq!(count_with_sub_agents(&pair.two), 2);
}

#[test]
fn someone_elses_archive_erases_nothing() {
    let pair = Pair::synced();
    erase_everywhere(&pair.one, &pair.family.chat.id);
    let backup = pair.one.line(&["backup", &pair.one.path("backups")]);
    let export = pair.one.path("export.jsonl");
    let bundle = pair.one.ok(&["export", "--all", "--format", "jsonl"]);
    write(export.as_ref(), bundle);
    let archive = sessions::Archive::open(pair.two.archive()).unwrap();
    let report = archive.import([backup, export], sessions::ImportAs::Foreign);
    assert!(report.unwrap().failures.is_empty());
    pair.sync(&pair.two);
    assert_eq!(pair.two.ids(&["search", SECRET]), [&*pair.family.chat.id]);
    assert_eq!(traces(&pair.remote).len(), 1);
}
