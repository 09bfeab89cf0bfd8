//! Spreads reading over the processor's cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use super::{Db, MOST_CONNECTIONS, Store};
use crate::error::Result;

impl Store {
    /// The result of `read` for each of `items`, in their order, from up to `most_threads` threads.
    ///
    /// This thread reads through `db`. The others have connections of their own, which may see
    /// later commits.
    pub fn read_each<I: Sync, T: Send>(
        &self,
        db: &Db,
        items: &[I],
        most_threads: usize,
        read: impl Fn(&Db, &I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        // Each thread takes the next item that is free, and keeps its index beside the result.
        let next_index = AtomicUsize::new(0);
        let read_until_done = |db: &Db| -> Result<Vec<(usize, T)>> {
            let mut results = Vec::new();
            loop {
                let index = next_index.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(index) else {
                    return Ok(results);
                };
                results.push((index, read(db, item)?));
            }
        };
        let extra_threads = self.extra_threads(most_threads.min(items.len()));
        let mut results = thread::scope(|scope| -> Result<_> {
            let mut threads = Vec::new();
            for _ in 0..extra_threads {
                threads.push(scope.spawn(|| read_until_done(&self.connection()?)));
            }
            let mut results = read_until_done(db)?;
            for thread in threads {
                match thread.join() {
                    Ok(theirs) => results.extend(theirs?),
                    Err(payload) => panic::resume_unwind(payload),
                }
            }
            Ok(results)
        })?;
        results.sort_unstable_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, value)| value).collect())
    }

    /// How many threads to start beside this one. With half of the pool in use there are none,
    /// because callers that each held a connection and waited for another would wait forever.
    fn extra_threads(&self, most_threads: usize) -> usize {
        if most_threads <= 1 {
            return 0;
        }
        let pool = self.pool.state();
        let connections_in_use = pool.connections - pool.idle_connections;
        let spare_connections = (MOST_CONNECTIONS / 2).saturating_sub(connections_in_use);
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let wanted = cores.min(most_threads) - 1;
        wanted.min(spare_connections as usize)
    }
}
