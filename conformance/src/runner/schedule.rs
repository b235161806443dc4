//! Shares the batches among threads.

use super::{
    attempt::{Run, Settings},
    chosen::Chosen,
    matrix::{self, Extent},
    outcome::Case,
};
use crate::backend::Fault;
use std::sync::atomic::{AtomicUsize, Ordering};

/// `progress` gets the number of modules that are done, and of all.
pub fn run(
    device: &Chosen,
    settings: &Settings,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Vec<Case>, Fault> {
    let widths = device.widths(settings.only_width, settings.quick)?;
    let extent = match (settings.quick, &settings.filter) {
        (false, _) => Extent::Full,
        (true, Some(_)) => Extent::OneShape,
        (true, None) => Extent::Sample { seed: settings.seed },
    };
    let batches =
        matrix::batches(&device.info, &widths, device.language, extent, settings.driver_oracle);
    let (run, all) =
        (Run::new(device, settings), batches.iter().map(|batch| batch.shapes.len()).sum());
    let (next, finished) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        let (mut connection, mut done) = (device.connect(), Vec::new());
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let Some(batch) = batches.get(number) else { return done };
            for (shape, seen) in &batch.shapes {
                done.push((number, run.batch(batch, *shape, seen.as_ref(), &mut connection)));
                (!crate::interrupt::has_come())
                    .then(|| progress(finished.fetch_add(1, Ordering::Relaxed) + 1, all));
            }
        }
    };
    let mut done: Vec<(usize, Vec<Case>)> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..settings.jobs.max(1)).map(|_| scope.spawn(work)).collect();
        let joined = threads
            .into_iter()
            .map(|thread| thread.join().map_err(|_| Fault("the runner itself failed".to_owned())));
        joined.collect::<Result<Vec<_>, _>>().map(|all| all.into_iter().flatten().collect())
    })?;
    done.sort_by_key(|(number, _)| *number);
    Ok(done.into_iter().flat_map(|(_, cases)| cases).collect())
}
