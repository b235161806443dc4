//! A model of a plan's time on a GPU. Its figures are estimates, and never measurements.
//!
//! It counts what a driver on a CPU hides: the sectors that each subgroup's access touches, bank
//! conflicts, dependent round trips, and the workgroups that fit on a core. docs/performance.md
//! states its assumptions.

mod banks;
mod clock;
mod compilers;
mod gpu;
mod instructions;
mod profile;
mod trace;

pub use compilers::Compilers;
pub use gpu::{Compiler, GPUS, Gpu, WIDTH};
pub use profile::Profile;

use super::{buffers::Buffers, layout::Launch, program::Program};
use clock::Clock;
use compilers::Compiled;

/// A core holds no more workgroups than this, however small they are.
const MAX_WORKGROUPS_PER_CORE: u32 = 16;
/// The workgroups of the short run that shows which code a compiler would keep.
const PILOT_WORKGROUPS: u32 = 3;
/// A scale outside this range means that the estimate of the code's weight has gone wrong.
const LEAST_SCALE: f64 = 0.4;
const GREATEST_SCALE: f64 = 2.0;

/// One step of a plan, whose buffers have been bound.
pub struct Dispatch<'a> {
    /// The module's words, and their decoded form.
    pub module: &'a [u32],
    pub program: &'a Program,
    pub launch: Launch,
}

pub struct Model<'a> {
    pub gpu: Gpu,
    pub compilers: &'a mut Compilers,
    /// The elements of the run, by which a profile divides its counts.
    pub elements: u32,
}

impl Model<'_> {
    /// Runs a dispatch in virtual time. `name` is what its profile calls it.
    pub fn time(
        &mut self,
        name: &str,
        dispatch: &Dispatch,
        buffers: &mut Buffers,
    ) -> Result<Profile, String> {
        let compiled = self.compilers.compile(self.gpu.compiler, dispatch.module)?;
        let workgroups = dispatch.launch.workgroup_count();
        let mut clock = Clock {
            gpu: &self.gpu,
            program: dispatch.program,
            launch: dispatch.launch,
            workgroups_per_core: self.workgroups_per_core(dispatch, compiled),
            scale: 1.0,
        };
        let pilot = clock.run(&mut buffers.clone(), workgroups.min(PILOT_WORKGROUPS))?;
        let weight = instructions::code_weight(dispatch.program, &pilot.tally.steps).max(1.0);
        clock.scale =
            (f64::from(compiled.instructions) / weight).clamp(LEAST_SCALE, GREATEST_SCALE);
        let timing = clock.run(buffers, workgroups)?;
        Ok(Profile::new(name, &clock, compiled, &timing, self.elements))
    }

    fn workgroups_per_core(&self, dispatch: &Dispatch, compiled: Compiled) -> u32 {
        let subgroups = dispatch.launch.invocations().div_ceil(WIDTH);
        let shared_bytes = 4 * dispatch.program.shared_scalars() as u32;
        let by_registers = compiled.resident_subgroups / subgroups;
        let by_shared_memory = self.gpu.shared_bytes / shared_bytes.max(1);
        by_registers.min(by_shared_memory).clamp(1, MAX_WORKGROUPS_PER_CORE)
    }
}
