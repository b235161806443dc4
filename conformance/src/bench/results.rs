//! The benchmark's figures, as JSON and as a table.

use super::kernels::{Kernel, Operation};
use crate::backend::{DeviceInfo, simulator::Counts};
use serde::Serialize;

/// The names of our own contenders, which say how each was linked.
pub const DEFAULT: &str = "no flags";
pub const TUNED: &str = "tuned";
pub const PROMISED: &str = "promised";
const OURS: [&str; 3] = [DEFAULT, TUNED, PROMISED];

/// A median, and the quartiles around it.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    pub median: f64,
    pub low: f64,
    pub high: f64,
}

impl Spread {
    fn of(mut samples: Vec<f64>) -> Option<Self> {
        samples.sort_by(f64::total_cmp);
        let last = samples.len().checked_sub(1)?;
        Some(Self {
            median: samples[last / 2],
            low: samples[last / 4],
            high: samples[last - last / 4],
        })
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Contender {
    pub name: String,
    /// Why it was not timed.
    pub error: Option<String>,
    /// The time for one invocation and call.
    pub nanoseconds: Option<Spread>,
    /// For one of ours: the best rival's time over its own, taken round by round.
    pub ratio: Option<Spread>,
    pub strategy: Option<String>,
    pub scratch_bytes: Option<u32>,
    pub per_call: Option<Counts>,
}

impl Contender {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn is_ours(&self) -> bool {
        OURS.contains(&&*self.name)
    }

    fn describe_time(&self) -> String {
        match self.nanoseconds {
            Some(time) => format!("{} {:.3}", self.name, time.median),
            None => format!("{}: {}", self.name, self.error.as_deref().unwrap_or("not timed")),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Measurement {
    #[serde(flatten)]
    pub kernel: Kernel,
    pub skipped: Option<String>,
    pub contenders: Vec<Contender>,
}

impl Measurement {
    pub const HEADING: &str = "operation/type/invocations/calls: \
        the best rival's time over ours (quartiles); ns per invocation and call";

    pub(super) fn skipped(kernel: Kernel, reason: String) -> Self {
        Self { kernel, skipped: Some(reason), contenders: Vec::new() }
    }

    /// `timed` has each contender with its time in each round.
    pub(super) fn new(kernel: Kernel, mut timed: Vec<(Contender, Vec<f64>)>) -> Self {
        for (contender, times) in &mut timed {
            contender.nanoseconds = Spread::of(times.clone());
        }
        let rivals = timed.iter().filter(|(contender, _)| !contender.is_ours());
        let medians = rivals.filter_map(|(rival, times)| Some((rival.nanoseconds?.median, times)));
        let best_rival = medians.min_by(|(a, _), (b, _)| a.total_cmp(b));
        let best_times = best_rival.map(|(_, times)| times.clone()).unwrap_or_default();
        for (contender, times) in timed.iter_mut().filter(|(contender, _)| contender.is_ours()) {
            let ratios = best_times.iter().zip(times).map(|(rival, ours)| rival / *ours);
            contender.ratio = Spread::of(ratios.collect());
        }
        let contenders = timed.into_iter().map(|(contender, _)| contender).collect();
        Self { kernel, skipped: None, contenders }
    }

    fn ratio(&self, name: &str) -> Option<Spread> {
        self.contenders.iter().find(|contender| contender.name == name)?.ratio
    }

    pub fn row(&self) -> String {
        let name = self.kernel.name();
        if let Some(reason) = &self.skipped {
            return format!("{name:22} skipped: {reason}");
        }
        let ratios = OURS.map(|ours| match self.ratio(ours) {
            Some(Spread { median, low, high }) => {
                format!("{ours} {median:.2} ({low:.2}-{high:.2})")
            }
            None => format!("{ours} {:16}", "-"),
        });
        let times: Vec<String> = self.contenders.iter().map(Contender::describe_time).collect();
        format!("{name:22} {} | {}", ratios.join("  "), times.join(", "))
    }
}

/// The geometric mean of the ratios of an operation's headline kernels.
#[derive(Debug, Serialize)]
pub struct Headline {
    pub operation: Operation,
    pub flags: &'static str,
    pub ratio: f64,
}

impl Headline {
    /// There is none unless every one of those kernels was timed.
    fn new(
        measurements: &[Measurement],
        operation: Operation,
        flags: &'static str,
    ) -> Option<Self> {
        let mut kernels = Kernel::all();
        kernels.retain(|kernel| kernel.operation == operation && kernel.is_headline());
        let mut sum_of_logs = 0.0;
        for kernel in &kernels {
            let measurement = measurements.iter().find(|measured| measured.kernel == *kernel)?;
            sum_of_logs += measurement.ratio(flags)?.median.ln();
        }
        Some(Self { operation, flags, ratio: (sum_of_logs / kernels.len() as f64).exp() })
    }
}

/// One device's figures.
#[derive(Debug, Serialize)]
pub struct Results {
    pub device: DeviceInfo,
    pub subgroup_size: Option<u32>,
    pub headlines: Vec<Headline>,
    pub measurements: Vec<Measurement>,
}

impl Results {
    pub fn new(
        device: DeviceInfo,
        subgroup_size: Option<u32>,
        measurements: Vec<Measurement>,
    ) -> Self {
        let headlines = Operation::ALL
            .into_iter()
            .flat_map(|operation| OURS.map(|flags| Headline::new(&measurements, operation, flags)))
            .flatten()
            .collect();
        Self { device, subgroup_size, headlines, measurements }
    }

    /// Whether one of our own kernels gave wrong results or could not run.
    pub fn has_failure(&self) -> bool {
        let mut contenders = self.measurements.iter().flat_map(|measured| &measured.contenders);
        contenders.any(|contender| contender.is_ours() && contender.error.is_some())
    }
}
