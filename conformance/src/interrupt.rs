//! Whether the user has asked the run to stop.

use std::sync::atomic::{AtomicBool, Ordering};

static HAS_COME: AtomicBool = AtomicBool::new(false);

/// From now on an interrupt, a termination or a hang-up is only noted, so that the run can write
/// its results and remove its files.
pub fn listen() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| HAS_COME.store(true, Ordering::Relaxed))
}

pub fn has_come() -> bool {
    HAS_COME.load(Ordering::Relaxed)
}
