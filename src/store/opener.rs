//! The thread on which a pool opens its connections.

use std::sync::{Arc, mpsc};

use scheduled_thread_pool::ScheduledThreadPool;

/// The thread holds on to the whole pool until a moment after it has handed a connection over. If the
/// process ended in that moment, no connection would be closed, and the WAL and its index would stay
/// behind. So dropping this waits for the thread to finish what it is doing.
pub(super) struct Opener(Arc<ScheduledThreadPool>);

impl Opener {
    pub fn start() -> Self {
        Self(Arc::new(ScheduledThreadPool::new(1)))
    }

    pub fn thread(&self) -> Arc<ScheduledThreadPool> {
        Arc::clone(&self.0)
    }
}

impl Drop for Opener {
    fn drop(&mut self) {
        let (sender, receiver) = mpsc::channel::<()>();
        self.0.execute(move || drop(sender));
        // This returns, with an error, once the sender is gone.
        let _ = receiver.recv();
    }
}
