//! Random histories on two machines, with accidents, against a model in which a session is the set
//! of the words in its prompts and summaries, and in those of its sub-agents.

mod accidents;
mod clocks;
mod expected;
mod machine;
mod regressions;

use std::collections::{BTreeMap, BTreeSet};

use strum::VariantArray;

use crate::support::*;
use expected::Contents;
use machine::Machine;

const STEPS: u32 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, VariantArray)]
enum Action {
    Start,
    Grow,
    GrowWithWrongClock,
    GrowBehindWrongClock,
    TakeOver,
    Delegate,
    Rewrite,
    Append,
    Fork,
    Compact,
    Prune,
    Undo,
    Sync,
    Erase,
    EraseSubAgent,
    Redact,
    Backup,
    ImportOldBackup,
    LoseHome,
    LoseHomeAndList,
    FlipBit,
    ZeroPage,
    RotObject,
    HoldLock,
}

/// These come up more often, since the others need something to act on.
const COMMON_ACTIONS: [Action; 5] = [
    Action::Sync,
    Action::Sync,
    Action::Delegate,
    Action::Prune,
    Action::Undo,
];

/// What the two machines share.
struct World {
    random: fastrand::Rng,
    /// Grows with each step, and within one that writes two turns.
    number: u32,
    /// The sync folder.
    address: String,
    remote: Contents,
    /// Our id of each sub-agent, by its one word.
    sub_agents: BTreeMap<String, String>,
    /// Each chat as it was last written, on either machine.
    chats: BTreeMap<String, Chat>,
}

impl World {
    /// The word of this step, which is long enough to be redacted.
    fn word(&self) -> String {
        format!("zq{}k", noise(self.number.into(), 2).replace(' ', ""))
    }
}

/// Returns `None` if the action has nothing to act on.
fn act(
    machine: &mut Machine,
    other: &mut Machine,
    action: Action,
    world: &mut World,
) -> Option<()> {
    match action {
        Action::Start => machine.start(world),
        Action::Grow => machine.grow(world)?,
        Action::GrowWithWrongClock => machine.grow_with_wrong_clock(world)?,
        Action::GrowBehindWrongClock => machine.grow_behind_wrong_clock(other, world)?,
        Action::TakeOver => machine.take_over(world)?,
        Action::Delegate => machine.delegate(world)?,
        Action::Rewrite => machine.rewrite(world)?,
        Action::Append => machine.append(world),
        Action::Fork => machine.fork(world)?,
        Action::Compact => machine.compact(world)?,
        Action::Prune => machine.prune(world),
        Action::Undo => machine.undo()?,
        Action::Sync => machine.sync(world),
        Action::Erase => machine.erase(world)?,
        Action::EraseSubAgent => machine.erase_sub_agent(world)?,
        Action::Redact => machine.redact(world)?,
        Action::Backup => machine.back_up(),
        Action::ImportOldBackup => machine.import_old_backup()?,
        Action::LoseHome => machine.lose_home(),
        Action::LoseHomeAndList => machine.lose_home_and_list(world)?,
        Action::FlipBit => machine.flip_bit(world)?,
        Action::ZeroPage => machine.zero_page(world),
        Action::RotObject => machine.rot_object(world)?,
        Action::HoldLock => machine.work_while_locked(world),
    }
    Some(())
}

/// Once both have synced, a session that both hold has the same messages on every branch, and a
/// third machine gets all that the model says the remote holds.
fn assert_convergence(machines: &mut [Machine; 2], world: &mut World, seed: u64) {
    for which in [0, 1, 0] {
        machines[which].sync(world);
    }
    let theirs = machines[1].sandbox.full_state();
    for ours in machines[0].sandbox.full_state() {
        let is_same = |other: &&SessionState| other.session["id"] == ours.session["id"];
        if let Some(other) = theirs.iter().find(is_same) {
            assert_eq!(ours.stored, other.stored, "seed {seed}");
        }
    }
    let mut newcomer = Machine::new();
    newcomer.sync(world);
    assert_eq!(newcomer.observe(), newcomer.visible(), "seed {seed}");
}

/// Returns the actions that were taken.
fn play(seed: u64) -> Vec<Action> {
    let mut machines = [Machine::new(), Machine::new()];
    let mut world = World {
        random: fastrand::Rng::with_seed(seed),
        number: 0,
        address: machines[0].sandbox.path("remote"),
        remote: Contents::default(),
        sub_agents: BTreeMap::new(),
        chats: BTreeMap::new(),
    };
    let mut taken = Vec::new();
    let mut deck = Vec::new();
    for step in 0..STEPS {
        if deck.is_empty() {
            deck = [Action::VARIANTS, &COMMON_ACTIONS].concat();
            world.random.shuffle(&mut deck);
        }
        world.number += 1;
        let which = world.random.usize(..2);
        let [machine, other] = machines.get_disjoint_mut([which, 1 - which]).unwrap();
        let action = deck.pop().unwrap();
        // The story is shown if the test fails.
        println!("seed {seed}, step {step}, machine {which}: {action:?}");
        match act(machine, other, action, &mut world) {
            Some(()) => taken.push(action),
            None => machine.start(&mut world),
        }
        machine.import();
        assert_eq!(machine.observe(), machine.visible());
        crate::stats::verified_stats(&machine.sandbox);
    }
    assert_convergence(&mut machines, &mut world, seed);
    for machine in &machines {
        machine.sandbox.assert_sound();
    }
    taken
}

#[test]
fn any_history_leaves_what_the_model_says() {
    let taken: BTreeSet<_> = (0..rounds(3, 60)).flat_map(play).collect();
    assert_eq!(
        Vec::from_iter(taken),
        Action::VARIANTS,
        "the seeds miss an action"
    );
}
