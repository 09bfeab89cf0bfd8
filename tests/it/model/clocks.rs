//! Turns that are written by a wrong clock, and what they must not win.

use chrono::Duration;

use super::World;
use super::expected::Words;
use super::machine::Machine;

const DECADES_IN_HOURS: i64 = 500_000;

impl Machine {
    /// A time in the future does not make a session later than one that is started after it.
    pub fn grow_with_wrong_clock(&mut self, world: &mut World) -> Option<()> {
        let chat = self.any_chat(world)?;
        let hours = world.random.choice([-1, 1, DECADES_IN_HOURS])?;
        self.add_turn(chat, Duration::hours(hours), world);
        self.import();

        let id = self.create(&["new"]);
        self.sandbox.ok(&["append", &id, "today"]);
        self.held().insert(id.clone(), Words::new());
        assert_eq!(self.sandbox.show("last")["native_id"], id);
        let prune = ["prune", "--keep-last", "1", "--dry-run"];
        assert!(
            !self.sandbox.ids(&prune).contains(&id),
            "{id} is the latest"
        );
        Some(())
    }

    /// Both machines go on from the same message. The other's turn comes first, but by its clock
    /// it is the later one.
    pub fn grow_behind_wrong_clock(&mut self, other: &mut Self, world: &mut World) -> Option<()> {
        let chat = self.any_chat(world)?;
        other.add_turn(other.copy_of(&chat), Duration::hours(1), world);
        other.import();
        other.sync(world);
        self.sync(world);
        self.import();
        world.number += 1;
        self.add_turn_and_resume(chat, world);
        Some(())
    }
}
