//! What goes wrong on a machine or its remote, and what its user does about it.

use std::path::Path;

use super::World;
use super::machine::Machine;
use crate::support::*;

fn flip_lowest_bit(path: &Path, position: usize) {
    let mut bytes = std::fs::read(path).unwrap();
    bytes[position] ^= 1;
    write(path, bytes);
}

impl Machine {
    /// A backup brings back all but the trash, and keeps out what was pruned or erased.
    pub fn lose_home(&mut self) {
        let folder = self.sandbox.path("backups");
        let backup = self.sandbox.line(&["backup", &folder, "--keep", "1"]);
        std::fs::remove_dir_all(self.sandbox.archive()).unwrap();
        self.expected.trash.clear();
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
}
