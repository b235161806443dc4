//! Times workloads on a device, beside a copy of as many words.

use super::{
    case::Workload,
    execute::execute,
    job::{Job, copy_workload},
};
use crate::{backend::Fault, runner::Chosen};
use serde::{Deserialize, Serialize};
use spirv_group::{Options, SubgroupOps};

/// A time is the best of this many runs.
const ROUNDS: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rate {
    pub workload: String,
    pub algorithm: String,
    pub count: u32,
    pub milliseconds: f64,
    pub keys_per_second: f64,
    /// Its time over that of a copy of `count` words.
    pub copies: f64,
    /// Its speed, as a fraction of what its least traffic would allow at the copy's bandwidth.
    pub fraction: f64,
}

/// Times workloads of one size on one device.
pub struct Timer<'a> {
    device: &'a Chosen,
    width: Option<u32>,
    count: u32,
    options: Options,
    copy_seconds: f64,
}

impl<'a> Timer<'a> {
    /// Times the copy. Plans are tuned for the device and may use all that it has, with no promises.
    pub fn new(device: &'a Chosen, width: Option<u32>, count: u32) -> Result<Self, Fault> {
        let mut options = device.info.options(device.language, Options::default());
        options.target.tuning = device.info.tuning();
        let offered =
            SubgroupOps::classes().filter(|(_, name, _)| device.info.has_operations(name));
        options.target.subgroup_ops = Some(offered.map(|(class, ..)| class).collect());
        let mut timer = Self { device, width, count, options, copy_seconds: 0.0 };
        timer.copy_seconds = timer.seconds(&Job::new(copy_workload(), count, &timer.options)?)?;
        Ok(timer)
    }

    /// A wrong result is an error, and is not timed.
    fn seconds(&self, job: &Job) -> Result<f64, Fault> {
        let mut runs = vec![job.given.clone(); ROUNDS];
        let seconds = execute(self.device, &job.program, self.width, &mut runs)?;
        job.case.check(&job.given, &runs[0])?;
        Ok(seconds.into_iter().fold(f64::INFINITY, f64::min))
    }

    pub fn rate(&self, workload: Workload) -> Result<Rate, Fault> {
        let copy = copy_workload();
        let seconds = match workload.name == copy.name {
            true => self.copy_seconds,
            false => self.seconds(&Job::new(workload, self.count, &self.options)?)?,
        };
        let copies = seconds / self.copy_seconds;
        Ok(Rate {
            workload: workload.name.to_owned(),
            algorithm: (workload.case)(self.count).oracle.name.to_owned(),
            count: self.count,
            milliseconds: 1e3 * seconds,
            keys_per_second: f64::from(self.count) / seconds,
            copies,
            fraction: workload.least_words / copy.least_words / copies,
        })
    }
}
