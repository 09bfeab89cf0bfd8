//! Reads sources in parallel. Workers parse, hash, compress and analyze, and one writer commits
//! what they send through a channel that is bounded in bytes.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, sync_channel};

use super::reading::Rules;
use super::worker::{BATCHES_WAITING, Delivery, Worker};
pub use super::worker::{Job, state_of};
use super::{Progress, Report};
use crate::agents;
use crate::error::Result;
use crate::home::LockedHome;
use crate::model::Agent;
use crate::store::{OpenChanges, Writer};

/// More would only wait for the writer.
const MOST_WORKERS: usize = 4;

/// Returns whether a tombstone was lifted, after which its sources need another pass.
pub fn run(
    home: &LockedHome,
    rules: &Rules,
    mut jobs: Vec<Job>,
    progress: Progress,
    report: &mut Report,
) -> Result<bool> {
    // Oldest first, so that the index is roughly in the order of time, and a parent comes before
    // its forks.
    jobs.sort_by_key(|job| job.source.files.first().map(|file| file.modified));
    let total_bytes = jobs.iter().map(|job| job.source.bytes()).sum();
    let mut bytes_done = 0;
    let mut advance = |bytes| {
        bytes_done += bytes;
        progress(bytes_done, total_bytes);
    };
    let mut writer = home.store.writer()?;
    for round in rounds(jobs) {
        run_round(home, rules, round, &mut writer, report, &mut advance)?;
        writer.commit()?;
    }
    writer.link_new_sessions(Agent::fork_style)?;
    writer.commit()?;
    writer.trim_free_space()?;
    report.add(&mut writer.tally);
    report.leave_out_absent_subagents(&writer)?;
    Ok(writer.tally.lifted)
}

/// Gives each round one job of each name. Workers compare with what is committed, so two copies of
/// one file must be read in separate rounds. So must two exports of one service, whatever their
/// names, and an agent's database and its files, since each pair may hold the same conversations.
fn rounds(jobs: Vec<Job>) -> Vec<Vec<Job>> {
    let databases = jobs.iter().filter(|job| job.source.is_database);
    let with_database: Vec<Agent> = databases.map(|job| job.source.agent).collect();
    let mut rounds: Vec<Vec<Job>> = Vec::new();
    let mut next_round: foldhash::HashMap<String, usize> = foldhash::HashMap::default();
    for job in jobs {
        let must_wait = !job.source.is_database && with_database.contains(&job.source.agent);
        let name = match agents::export_format(job.source.agent) {
            Some(_) => job.source.agent.to_string(),
            None => job.source.name().to_owned(),
        };
        let index = next_round.entry(name).or_insert(usize::from(must_wait));
        rounds.resize_with(rounds.len().max(*index + 1), Vec::new);
        if let Some(round) = rounds.get_mut(*index) {
            round.push(job);
        }
        *index += 1;
    }
    rounds
}

fn run_round(
    home: &LockedHome,
    rules: &Rules,
    jobs: Vec<Job>,
    writer: &mut Writer,
    report: &mut Report,
    advance: &mut dyn FnMut(u64),
) -> Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let workers = cores.min(MOST_WORKERS).min(jobs.len());
    let queue = Mutex::new(jobs.into_iter());
    let next_job = || queue.lock().ok()?.next();
    std::thread::scope(|scope| {
        let (sender, receiver) = sync_channel(BATCHES_WAITING);
        for number in 0..workers {
            let mut worker = Worker::new(number, rules, home.store.connection()?, sender.clone());
            scope.spawn(move || {
                while let Some(job) = next_job() {
                    // The writer has stopped, and reports why.
                    if worker.work(job).is_err() {
                        break;
                    }
                }
            });
        }
        // The channel must close when the last worker ends.
        drop(sender);
        write_deliveries(writer, receiver, workers, report, advance)
    })
}

/// Owns the receiver, so that an error here closes the channel and thereby stops the workers.
fn write_deliveries(
    writer: &mut Writer,
    receiver: Receiver<Delivery>,
    workers: usize,
    report: &mut Report,
    advance: &mut dyn FnMut(u64),
) -> Result<()> {
    let mut open_by_worker = Vec::new();
    open_by_worker.resize_with(workers, OpenChanges::default);
    for delivery in receiver {
        match delivery {
            Delivery::Changes { worker, changes } => {
                for change in changes {
                    writer.apply(&mut open_by_worker[worker], change)?;
                }
                writer.commit_if_large()?;
            }
            Delivery::Progress { bytes } => advance(bytes),
            Delivery::Done {
                bytes,
                skipped,
                failures,
                unread,
                left_deleted,
            } => {
                report.left_deleted += left_deleted;
                report.skipped.add(&skipped);
                report.failures.extend(failures);
                report.unread.extend(unread);
                advance(bytes);
            }
        }
    }
    Ok(())
}
