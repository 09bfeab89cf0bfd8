//! What goes wrong on a machine or its remote, and what its user does about it.

use std::path::Path;

use super::World;
use super::machine::{Backup, Machine};
use crate::support::*;

fn flip_lowest_bit(path: &Path, position: usize) {
    let mut bytes = std::fs::read(path).unwrap();
    bytes[position] ^= 1;
    write(path, bytes);
}

/// Returns what the page belonged to, such as `table texts`.
fn zero_any_root_page(database: &Path, world: &mut World) -> String {
    let trees = "FROM sqlite_schema WHERE rootpage > 1";
    let count: u32 = query(database, &format!("SELECT count(*) {trees}"));
    let chosen = world.random.u32(..count);
    let tree = format!("{trees} ORDER BY name LIMIT 1 OFFSET {chosen}");
    let name = query(database, &format!("SELECT type || ' ' || name {tree}"));
    let page: u32 = query(database, &format!("SELECT rootpage {tree}"));
    let page_size: u32 = query(database, "PRAGMA page_size");
    let start = ((page - 1) * page_size) as usize;
    let mut bytes = std::fs::read(database).unwrap();
    bytes[start..][..page_size as usize].fill(0);
    write(database, bytes);
    name
}

impl Machine {
    fn run_backup(&self) -> Ran {
        let folder = self.sandbox.path("backups");
        self.sandbox.run(&["backup", &folder, "--keep", "1"])
    }

    /// Returns the backup's path.
    fn new_backup(&mut self) -> String {
        let path = self.run_backup().ok().trim_end().to_owned();
        self.latest_backup = Some(Backup {
            path: path.clone(),
            held: self.held().clone(),
        });
        path
    }

    pub fn back_up(&mut self) {
        self.new_backup();
    }

    /// It brings back what has been pruned since, but not what has been erased.
    pub fn import_old_backup(&mut self) -> Option<()> {
        let backup = self.latest_backup.as_ref()?;
        self.sandbox.ok(&["import", "--mine", &backup.path]);
        self.expected.bring_back(&backup.held);
        Some(())
    }

    fn remove_home(&mut self) {
        std::fs::remove_dir_all(self.sandbox.archive()).unwrap();
        self.expected.trash.clear();
    }

    /// A backup brings back all but the trash, and keeps out what was pruned or erased.
    pub fn lose_home(&mut self) {
        let backup = self.new_backup();
        self.remove_home();
        self.sandbox.ok(&["import", "--mine", &backup]);
    }

    /// A command reads the agent's files anew before the backup is found. Prunes are forgotten
    /// then. The import names the erased sessions that are back, and the user erases them again.
    pub fn lose_home_and_list(&mut self, world: &World) -> Option<()> {
        if self.transcripts.is_empty() {
            return None;
        }
        let backup = self.new_backup();
        self.remove_home();
        self.sandbox.ok(&["list"]);
        self.expected.tombstones.clear();
        let ran = self.sandbox.run(&["import", "--mine", &backup]);
        assert_eq!(ran.code, 0, "{ran:?}");

        let erased = &self.expected.erased;
        for (chat, words) in &self.delegated {
            for word in words.intersection(erased) {
                let id = &world.sub_agents[word];
                if !erased.contains(chat) {
                    has(&ran.err, id);
                }
                self.run_erase(id, word);
            }
        }
        for chat in self.transcripts.keys().filter(|id| erased.contains(*id)) {
            has(&ran.err, text(&self.sandbox.show(chat)["id"]));
            self.run_erase(chat, chat);
        }
        Some(())
    }

    /// A backup of an altered text is refused, and costs no sound one. The bit is then put right.
    pub fn flip_bit(&mut self, world: &mut World) -> Option<()> {
        let words: Vec<_> = self.visible().into_values().flatten().collect();
        let word = world.random.choice(words)?;
        let sound = self.new_backup();
        let database = self.sandbox.database();
        let sql = format!("SELECT min(id) FROM texts WHERE body = '{word}'");
        let id: u32 = query(&database, &sql);
        let set_text = |body: &str| {
            let sql = format!("UPDATE texts SET body = '{body}' WHERE id = {id}");
            execute(&database, &sql);
        };
        // The two cases of a letter differ in one bit.
        set_text(&word.replacen('z', "Z", 1));
        self.run_backup().fails("no backup was made");
        assert!(Path::new(&sound).exists(), "the sound backup is gone");
        self.sandbox.ok(&["check", "--deep", "--db", &sound]);
        set_text(&word);
        Some(())
    }

    /// A repair that exits with 0 has lost nothing, and one after damage to an index always does.
    /// After any other, the backup brings the rest.
    pub fn zero_page(&mut self, world: &mut World) {
        let backup = self.new_backup();
        let tree = zero_any_root_page(&self.sandbox.database(), world);
        println!("zeroed a page of the {tree}");
        let ran = self.sandbox.run(&["check", "--repair"]);
        if ran.code == 0 {
            return;
        }
        assert_eq!(ran.code, 3, "{ran:?}");
        assert!(tree.starts_with("table"), "{ran:?}");
        if tree == "table tombstones" {
            // Pruned sessions now count as deleted. Only a new home takes prunes from a backup.
            assert_eq!(self.observe(), self.visible());
            self.remove_home();
        }
        self.sandbox.ok(&["import", "--mine", &backup]);
    }

    /// The machine that has an object's content sends it again.
    pub fn rot_object(&mut self, world: &mut World) -> Option<()> {
        self.sync(world);
        self.import();
        let mut whole = self.expected.contents.held.clone();
        whole.retain(|id, words| world.remote.held.get(id) == Some(words));
        let session = self.sandbox.show(&world.random.choice(whole)?.0);
        let folder = Path::new(&world.address).join("sessions-v1");
        let objects = files_under(&folder.join(text(&session["id"])));
        let object = world.random.choice(objects)?;
        flip_lowest_bit(&object, object.metadata().unwrap().len() as usize / 2);
        self.sync(world);
        Some(())
    }

    fn end_session(&self, id: &str) -> Ran {
        let event = json!({ "hook_event_name": "SessionEnd", "session_id": id });
        self.sandbox.feed(&["hook"], &event.to_string())
    }

    /// While another process imports, a search says that it may be behind. What a hook could not
    /// archive then, the next hook of any session does.
    pub fn work_while_locked(&mut self, world: &mut World) {
        let path = self.sandbox.archive().join("sessions.db.lock");
        let lock = std::fs::File::create(path).unwrap();
        lock.lock().unwrap();
        let missed = Chat::new(&self.sandbox, world.number).id;
        self.start(world);
        let search = self.sandbox.run(&["search", "--exact", &world.word()]);
        has(&search.err, "Another import is running");
        has(&self.end_session(&missed).err, "not archived yet");
        lock.unlock().unwrap();

        self.end_session(&Chat::new(&self.sandbox, 0).id).ok();
        let archived = self.sandbox.ids(&["list", "--no-import"]);
        assert!(archived.contains(&missed), "the hooks archived nothing");
    }
}
