//! Links a trial's program, and turns the result into a job that a back end can run.

use super::{inputs, program::POISON, trial::Trial};
use crate::backend::{Job, Promises};
use spirv_group::{Linked, Options};
use spirv_group_builtins::{Collective, Kind};

impl Trial {
    /// Links the program as a user would.
    pub fn link(&self, options: &Options) -> Result<Linked, spirv_group::Error> {
        spirv_group::link(&self.program.words(self.shape)?, options)
    }

    /// The job that runs the linked program on this trial's inputs.
    pub fn job(&self, linked: &Linked, options: &Options) -> Job {
        let program = &self.program;
        Job {
            module: linked.words.clone(),
            text: linked.text.clone(),
            uses_subgroups: !linked.report.subgroup_operations.is_empty(),
            overrides: Default::default(),
            entry_point: "main".to_owned(),
            features: linked.report.device_features.clone(),
            shape: self.shape,
            groups: self.patterns.len() as u32 / program.rounds,
            subgroup_size: program.width,
            promises: self.promises(options),
            seed: self.seed,
            input: inputs::generate(self),
            output: vec![POISON; self.output_buffer_words()],
        }
    }

    /// What the linked module assumes about subgroups.
    fn promises(&self, options: &Options) -> Promises {
        let target = &options.target;
        let calls = &self.program.calls;
        let is_polyfill = |call: &Collective| matches!(call.kind, Kind::Polyfill(_));
        // The oracle expects a result from every lane of such a shuffle, but a shuffle that reads a
        // gap between lanes has no defined result.
        let has_defined_shuffle =
            calls.iter().any(|call| call.kind.name().contains("Shuffle") && !is_polyfill(call));
        Promises {
            true_width: target.subgroup_size.is_some() || target.subgroup_size_id.is_some(),
            linear_layout: target.assume_linear_layout,
            gapless_lanes: has_defined_shuffle,
            may_understate: true,
            reconvergence: !self.program.rejoins,
            stores_undefined: calls.iter().any(is_polyfill),
        }
    }
}
