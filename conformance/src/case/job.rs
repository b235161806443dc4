//! Links a trial, and makes a job of it.

use super::{
    inputs,
    program::{GUARD_WORDS, POISON},
    trial::Trial,
};
use crate::backend::{Job, Promises};
use spirv_group::{Linked, Options};
use spirv_group_builtins::Kind;

impl Trial {
    /// Links the program as a user would.
    pub fn link(&self, options: &Options) -> Result<Linked, spirv_group::Error> {
        spirv_group::link(&self.program.words(self.shape)?, options)
    }

    pub fn job(&self, linked: &Linked, options: &Options) -> Job {
        let (target, program) = (&options.target, &self.program);
        // A shuffle from a gap has no defined result.
        let shuffles = program.calls.iter().any(|call| {
            call.kind.name().contains("Shuffle") && !matches!(call.kind, Kind::Polyfill(_))
        });
        let records = self.patterns.len() * self.invocations();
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
            promises: Promises {
                true_width: target.subgroup_size.or(target.subgroup_size_id).is_some(),
                linear_layout: target.assume_linear_layout,
                gapless_lanes: shuffles,
                may_understate: true,
                reconvergence: !program.rejoins,
                stores_undefined: program
                    .calls
                    .iter()
                    .any(|call| matches!(call.kind, Kind::Polyfill(_))),
            },
            seed: self.seed,
            input: inputs::generate(self),
            output: vec![POISON; 2 * GUARD_WORDS + records * program.output_offsets().1],
        }
    }
}
