//! The signals that ask the process to end, such as the one that Ctrl-C sends.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use signal_hook::consts::TERM_SIGNALS;
use signal_hook::{SigId, flag};

/// What [`raise_flag_once`] has registered.
static HANDLERS: Mutex<Vec<SigId>> = Mutex::new(Vec::new());

fn handlers() -> MutexGuard<'static, Vec<SigId>> {
    HANDLERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A signal only raises the flag. Once that is up, a signal has its usual effect again.
pub fn raise_flag_once(is_signalled: &Arc<AtomicBool>) -> io::Result<()> {
    for &signal in TERM_SIGNALS {
        let usual_effect = flag::register_conditional_default(signal, is_signalled.clone())?;
        let raising = flag::register(signal, is_signalled.clone())?;
        handlers().extend([usual_effect, raising]);
    }
    Ok(())
}

/// For a process that only waits for its child. Ctrl-C reaches both, and if it ended this one, the
/// shell would take the console back from a child that is still using it.
#[cfg(not(unix))]
pub fn ignore_interrupts() -> io::Result<()> {
    for handler in handlers().drain(..) {
        signal_hook::low_level::unregister(handler);
    }
    flag::register(signal_hook::consts::SIGINT, Arc::default())?;
    Ok(())
}
