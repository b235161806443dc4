//! Whether the user has asked the run to stop.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

/// Set by the signal handler, and never cleared.
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Installs a handler for interrupt, termination and hang-up signals. The handler only records the
/// signal, so that the run can still write its results and remove its temporary files.
pub fn listen() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))
}

/// Stops the run as a signal would, once a time limit has passed.
pub fn raise_after(limit: Duration) {
    thread::spawn(move || {
        thread::sleep(limit);
        INTERRUPTED.store(true, Ordering::Relaxed);
    });
}

/// Whether one of the signals has arrived since `listen` was called, or the time limit has passed.
pub fn has_come() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}
