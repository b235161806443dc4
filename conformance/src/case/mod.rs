//! Cases: a program of collectives, its inputs, and the results that they must give.

mod assembly;
pub mod inputs;
mod number;
pub mod oracle;
mod program;

pub use program::{Flavour, Program, Size};

use crate::backend::{Job, Promises};
use inputs::Pattern;
use spirv_group::{Linked, Options, SubgroupOps};

/// Fills the output before a run, so that a missing store shows.
pub const POISON: u32 = 0xdead_beef;
/// Words before and after the output that nothing may write.
pub const GUARD_WORDS: usize = 4;

/// A program at one shape, with one workgroup of input per pattern.
#[derive(Clone, Debug)]
pub struct Trial {
    pub program: Program,
    pub shape: [u32; 3],
    pub patterns: Vec<Pattern>,
    pub seed: u64,
}

impl Trial {
    pub fn invocations(&self) -> usize {
        self.shape.iter().product::<u32>() as usize
    }

    /// Links the program as a user would.
    pub fn link(&self, options: &Options) -> Result<Linked, spirv_group::Error> {
        spirv_group::link(&self.program.words(self.shape)?, options)
    }

    pub fn job(&self, linked: &Linked, options: &Options) -> Job {
        let (target, program) = (&options.target, &self.program);
        let has_arithmetic =
            target.subgroup_ops.is_none_or(|ops| ops.contains(SubgroupOps::ARITHMETIC));
        // A shuffle from a gap has no defined result.
        let shuffles = program.calls.iter().any(|call| call.kind.name().contains("Shuffle"));
        let is_native =
            has_arithmetic && !target.no_extended_types && options.emit == Default::default();
        let records = self.patterns.len() * self.invocations();
        Job {
            module: linked.words.clone(),
            entry_point: "main".to_owned(),
            features: linked.report.device_features.clone(),
            shape: self.shape,
            groups: self.patterns.len() as u32 / program.rounds,
            subgroup_size: program.width,
            promises: Promises {
                true_width: target.subgroup_size.is_some(),
                linear_layout: target.assume_linear_layout,
                gapless_lanes: shuffles || !is_native,
            },
            seed: self.seed,
            input: inputs::generate(self),
            output: vec![POISON; 2 * GUARD_WORDS + records * program.output_offsets().1],
        }
    }
}
