//! The benchmark's figures, as JSON and as a table.

use super::{
    OURS,
    kernels::{Element, Kernel, Operation},
};
use crate::backend::{DeviceInfo, simulator::Counts};
use serde::Serialize;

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
    /// Per invocation and call.
    pub nanoseconds: Option<Spread>,
    /// For ours: the best rival's time over ours, round by round.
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
}

#[derive(Debug, Serialize)]
pub struct Measurement {
    #[serde(flatten)]
    pub kernel: Kernel,
    pub skipped: Option<String>,
    pub contenders: Vec<Contender>,
}

impl Measurement {
    pub const HEADING: &str = "operation/type/invocations/calls: the best rival's time over ours (quartiles); ns per invocation and call";

    pub(super) fn new(kernel: Kernel, mut timed: Vec<(Contender, Vec<f64>)>) -> Self {
        timed
            .iter_mut()
            .for_each(|(contender, times)| contender.nanoseconds = Spread::of(times.clone()));
        let rivals = timed.iter().filter(|(contender, _)| !contender.is_ours());
        let rivals =
            rivals.filter_map(|(contender, times)| Some((contender.nanoseconds?.median, times)));
        let best = rivals
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, times)| times.clone())
            .unwrap_or_default();
        for (contender, times) in timed.iter_mut().filter(|(contender, _)| contender.is_ours()) {
            contender.ratio =
                Spread::of(best.iter().zip(&*times).map(|(rival, ours)| rival / ours).collect());
        }
        Self {
            kernel,
            skipped: None,
            contenders: timed.into_iter().map(|(contender, _)| contender).collect(),
        }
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
        let times = self.contenders.iter().map(|contender| match contender.nanoseconds {
            Some(time) => format!("{} {:.3}", contender.name, time.median),
            None => {
                format!("{}: {}", contender.name, contender.error.as_deref().unwrap_or("not timed"))
            }
        });
        format!("{name:22} {} | {}", ratios.join("  "), times.collect::<Vec<_>>().join(", "))
    }
}

/// The geometric mean of ratios over u32 and f32, 1 and 16 calls, at 256 invocations.
#[derive(Debug, Serialize)]
pub struct Headline {
    pub operation: Operation,
    pub flags: &'static str,
    pub ratio: f64,
}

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
        let headline = |operation: Operation, flags| {
            let counts = |kernel: Kernel| {
                kernel.operation == operation
                    && kernel.invocations == 256
                    && [Element::U32, Element::F32].contains(&kernel.element)
            };
            let ratios = measurements
                .iter()
                .filter(|one| counts(one.kernel))
                .filter_map(|one| one.ratio(flags));
            let logs: Vec<f64> = ratios.map(|ratio| ratio.median.ln()).collect();
            let is_whole =
                logs.len() == Kernel::all().into_iter().filter(|kernel| counts(*kernel)).count();
            is_whole.then(|| Headline {
                operation,
                flags,
                ratio: (logs.iter().sum::<f64>() / logs.len() as f64).exp(),
            })
        };
        let operations = <Operation as clap::ValueEnum>::value_variants().iter();
        let headlines =
            operations.flat_map(|operation| OURS.map(|flags| headline(*operation, flags)));
        Self { device, subgroup_size, headlines: headlines.flatten().collect(), measurements }
    }
}
