//! Shares the batches among threads.

use super::{
    attempt::{Run, Settings},
    chosen::Chosen,
    matrix::{self, Extent},
    outcome::Case,
};
use crate::backend::Fault;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Runs the matrix on one device, and returns its cases in the matrix's order.
///
/// After each module, `progress` receives the number of modules that are finished and the total number.
pub fn run(
    device: &Chosen,
    settings: &Settings,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Vec<Case>, Fault> {
    let widths = device.widths(settings.only_width, settings.quick)?;
    let extent = match (settings.quick, &settings.filter) {
        (false, _) => Extent::Full,
        // A filter names the cases that the user wants, so none of them may be left out of a sample.
        (true, Some(_)) => Extent::OneShape,
        (true, None) => Extent::Sample { seed: settings.seed },
    };
    let batches =
        matrix::batches(&device.info, &widths, device.language, extent, settings.driver_oracle);
    let run = Run::new(device, settings);
    let total_modules = batches.iter().map(|batch| batch.shapes.len()).sum();
    let next_batch = AtomicUsize::new(0);
    let finished_modules = AtomicUsize::new(0);

    // Each thread takes batches until none are left, and returns its cases with their batch's number.
    let work = || {
        let mut connection = device.connect();
        let mut results = Vec::new();
        loop {
            let number = next_batch.fetch_add(1, Ordering::Relaxed);
            let Some(batch) = batches.get(number) else { return results };
            for (shape, observation) in &batch.shapes {
                let cases = run.batch(batch, *shape, observation.as_ref(), &mut connection);
                results.push((number, cases));
                if !crate::interrupt::has_come() {
                    progress(finished_modules.fetch_add(1, Ordering::Relaxed) + 1, total_modules);
                }
            }
        }
    };
    let joined: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..settings.jobs.max(1)).map(|_| scope.spawn(work)).collect();
        threads.into_iter().map(|thread| thread.join()).collect()
    });

    let mut results = Vec::new();
    for thread_results in joined {
        results.extend(thread_results.map_err(|_| Fault("the runner itself failed".to_owned()))?);
    }
    results.sort_by_key(|(batch_number, _)| *batch_number);
    Ok(results.into_iter().flat_map(|(_, cases)| cases).collect())
}
