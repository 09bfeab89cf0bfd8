//! Spreads reading over the processor's cores.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Db, MOST_CONNECTIONS, Store};
use crate::error::Result;

impl Store {
    /// The result of `read` for each of `items`, in their order, from up to `most_threads` threads.
    ///
    /// This thread reads through `db`. The others have connections of their own, which may see later commits.
    pub fn read_each<I: Sync, T: Send>(
        &self,
        db: &Db,
        items: &[I],
        most_threads: usize,
        read: impl Fn(&Db, &I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let next = AtomicUsize::new(0);
        let work = |db: &Db| -> Result<Vec<_>> {
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .map_while(|index| Some(read(db, items.get(index)?).map(|value| (index, value))))
                .collect()
        };
        let helpers = self.helpers(most_threads.min(items.len()));
        let mut results = std::thread::scope(|scope| -> Result<_> {
            let helpers: Vec<_> = (0..helpers)
                .map(|_| scope.spawn(|| work(&self.connection()?)))
                .collect();
            let mut results = work(db)?;
            for helper in helpers {
                results.extend(
                    helper
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                );
            }
            Ok(results)
        })?;
        results.sort_unstable_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, value)| value).collect())
    }

    /// A busy pool gives none: callers that each held a connection and waited for another would wait forever.
    fn helpers(&self, most_threads: usize) -> usize {
        if most_threads <= 1 {
            return 0;
        }
        let pool = self.pool.state();
        let spare = (MOST_CONNECTIONS / 2).saturating_sub(pool.connections - pool.idle_connections)
            as usize;
        (std::thread::available_parallelism()
            .map_or(1, usize::from)
            .min(most_threads)
            - 1)
        .min(spare)
    }
}
