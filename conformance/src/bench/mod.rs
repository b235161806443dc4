//! Times the linked kernel beside hand-written designs, or beside an OpenCL driver's own.

pub mod kernels;
mod results;

pub use results::{Contender, Measurement, Results, Spread};

use crate::{
    backend::{Backend, Device, DeviceInfo, Fault, Job, Loaded},
    case::{Flavour, POISON},
    probe,
};
use kernels::{Compiled, Kernel};
use spirv_group::Options;
use std::{collections::BTreeSet, time::Duration};

pub const DEFAULT: &str = "no flags";
pub const TUNED: &str = "tuned";
pub const PROMISED: &str = "promised";
const OURS: [&str; 3] = [DEFAULT, TUNED, PROMISED];
/// A sample is made long enough that launching it costs next to nothing.
const SHORTEST_SAMPLE: Duration = Duration::from_millis(4);
const MAX_REPEATS: u32 = 4096;
const MAX_INVOCATIONS: u32 = 1 << 24;
/// The number of workgroups that every Vulkan device allows.
const MAX_GROUPS: u32 = 65_535;

pub struct Bench<'a> {
    device: &'a dyn Device,
    info: DeviceInfo,
    width: Option<u32>,
    compiled: Compiled,
    pub rounds: usize,
}

struct Entrant {
    contender: Contender,
    job: Job,
}

fn fault(error: impl ToString) -> Fault {
    Fault(error.to_string())
}

impl<'a> Bench<'a> {
    pub fn new(device: &'a dyn Device, width: Option<u32>, rounds: usize) -> Result<Self, Fault> {
        let info = device.info();
        // Of several widths, the one nearest a warp's.
        let width =
            width.or(info.subgroup_sizes.iter().copied().min_by_key(|size| size.abs_diff(32)));
        Ok(Self { device, info, width, compiled: Compiled::stored().map_err(fault)?, rounds })
    }

    pub fn width(&self) -> Option<u32> {
        self.width
    }

    /// Ours with no flags, tuned for the device, and with the promises too if they are true. Then the rivals.
    fn entrants(&self, kernel: Kernel) -> Result<Vec<Entrant>, Fault> {
        let shape = [kernel.invocations, 1, 1];
        let seen = probe::observe(
            &self.info,
            (self.width, spirv_group::Format::Spv),
            shape,
            &mut |job| self.device.run(job),
        )?;
        let shader = |design| {
            kernel
                .shader(&self.compiled, design, seen.lanes)
                .ok_or_else(|| fault("a stored kernel is missing"))
        };
        let (flavour, bare, rivals) = match self.info.backend {
            Backend::Opencl => {
                let bare =
                    spirv_group::read(kernel.opencl(self.width).as_bytes(), &Default::default())
                        .map_err(fault)?;
                (Flavour::Kernel64, bare.clone(), vec![("driver".to_owned(), bare)])
            }
            _ => {
                let designs = kernel
                    .designs()
                    .iter()
                    .map(|design| Ok((format!("design {design}"), shader(*design)?)));
                (Flavour::Shader, shader(0)?, designs.collect::<Result<_, Fault>>()?)
            }
        };
        let mut tuned = Options::default();
        tuned.target.tuning = self.info.tuning();
        let mut promised = tuned.clone();
        (promised.target.subgroup_size, promised.target.assume_linear_layout) =
            (Some(seen.lanes), true);
        let promised = Some((PROMISED, promised)).filter(|_| seen.is_linear && seen.lanes <= 128);

        let job = |module, features| Job {
            module,
            features,
            entry_point: "main".to_owned(),
            shape,
            subgroup_size: self.width,
            ..Job::default()
        };
        let mut entrants = Vec::new();
        for (name, options) in
            [(DEFAULT, Options::default()), (TUNED, tuned)].into_iter().chain(promised)
        {
            let linked = spirv_group::link(&bare, &options).map_err(fault)?;
            let contender = Contender {
                strategy: linked.report.sites.first().map(|site| site.strategy.clone()),
                scratch_bytes: linked.report.entry_points.first().map(|entry| entry.scratch_bytes),
                per_call: kernel.counts(flavour, seen.lanes.min(128), &options),
                ..Contender::named(name)
            };
            entrants
                .push(Entrant { contender, job: job(linked.words, linked.report.device_features) });
        }
        for (name, module) in rivals {
            let mut unchecked = Options::default();
            unchecked.keep_native.workgroup = true;
            unchecked.validation = spirv_group::Validation::Skip;
            let features =
                spirv_group::link(&module, &unchecked).map_err(fault)?.report.device_features;
            entrants
                .push(Entrant { contender: Contender::named(&name), job: job(module, features) });
        }
        Ok(entrants)
    }

    /// The job, with enough workgroups to make a sample long enough, and its buffers. Where the most
    /// workgroups are not enough, a sample is several dispatches.
    fn calibrate(
        &self,
        kernel: Kernel,
        job: &Job,
    ) -> Result<(Job, Box<dyn Loaded + 'a>, u32), Fault> {
        let (mut groups, most) = (16, MAX_GROUPS.min(MAX_INVOCATIONS / kernel.invocations));
        loop {
            let mut rng = fastrand::Rng::with_seed(1);
            let input: Vec<u32> = (0..groups * kernel.invocations).map(|_| rng.u32(..)).collect();
            let job = Job { groups, output: vec![POISON; input.len()], input, ..job.clone() };
            let mut loaded = self.device.load(&job)?;
            let time = loaded.dispatch()?.min(loaded.dispatch()?).max(Duration::from_nanos(1));
            let lack = SHORTEST_SAMPLE.div_duration_f64(time);
            if lack <= 1.0 || groups == most {
                return Ok((job, loaded, (lack.ceil() as u32).min(MAX_REPEATS)));
            }
            groups = ((f64::from(groups) * (1.5 * lack).min(1000.0)) as u32).min(most);
        }
    }

    pub fn measure(&self, kernel: Kernel) -> Result<Measurement, Fault> {
        let skip =
            |reason: String| Ok(Measurement { kernel, skipped: Some(reason), contenders: vec![] });
        if !self.info.can_launch([kernel.invocations, 1, 1], self.width) {
            return skip(format!("the device cannot launch {} invocations", kernel.invocations));
        }
        let entrants = self.entrants(kernel)?;
        if let Some(feature) =
            entrants.iter().flat_map(|e| &e.job.features).find(|f| !self.info.features.contains(*f))
        {
            return skip(format!("the device lacks {feature}"));
        }
        // They share one logical device, and so one pair of buffers.
        let features = entrants
            .iter()
            .flat_map(|own| own.job.features.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let (mut sized, mut loaded, repeats) =
            self.calibrate(kernel, &Job { features, ..entrants[0].job.clone() })?;
        let (mut runners, expected) = (Vec::new(), kernel.expected(&sized.input));
        for Entrant { mut contender, job } in entrants {
            sized.module = job.module;
            let checked = loaded.add(&sized).and_then(|module| {
                loaded.repeat(module, 1)?;
                if loaded.output()? == expected { Ok(module) } else { Err(fault("wrong results")) }
            });
            contender.error = checked.as_ref().err().map(Fault::to_string);
            runners.push((contender, checked.ok(), Vec::new()));
        }
        // Each round runs every contender once, in a new order, so that drift falls on all alike.
        let (mut order, mut rng): (Vec<usize>, _) =
            ((0..runners.len()).collect(), fastrand::Rng::with_seed(1));
        let work = sized.input.len() as f64 * f64::from(kernel.calls * repeats);
        for _ in 0..self.rounds {
            rng.shuffle(&mut order);
            for &index in &order {
                if let (_, Some(module), times) = &mut runners[index] {
                    times.push(loaded.repeat(*module, repeats)?.as_secs_f64() * 1e9 / work);
                }
            }
        }
        Ok(Measurement::new(
            kernel,
            runners.into_iter().map(|(contender, _, times)| (contender, times)).collect(),
        ))
    }
}
