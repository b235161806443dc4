//! What a test module contains, and how its buffers are laid out.
//!
//! The input starts with the workgroup's size. Then both buffers hold one record per invocation
//! and pattern. An output record starts with `HEADER_WORDS` words that say where the invocation is.

use spirv_group_builtins::{Collective, Kind, Model, Scope};

/// Subgroup id, lane, reported width and reported number of subgroups.
pub const HEADER_WORDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    Shader,
    VulkanMemoryModel,
    Kernel64,
    Kernel32,
}

/// How the module gives its workgroup size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Fixed,
    /// Specialisation constants in a Shader; nothing in a Kernel.
    Open,
    /// Fixed, beside a second entry point of another size that calls the same helper.
    Shared,
    /// Specialisation constants through `LocalSizeId`.
    Id,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub flavour: Flavour,
    pub minor: u8,
    pub size: Size,
    /// They run back to back in one helper function.
    pub calls: Vec<Collective>,
    /// How many patterns a workgroup takes, in a loop that a workgroup vote ends.
    pub rounds: u32,
    pub width: Option<u32>,
    /// Writes the header words.
    pub locates_lanes: bool,
    /// May use subgroup arithmetic to choose a running lane to broadcast from.
    pub has_arithmetic: bool,
    /// Builds 64-bit inputs with shifts, since the bitcast crashes lavapipe at width 16.
    pub packs_by_shifts: bool,
}

impl Flavour {
    pub fn model(self) -> Model {
        match self {
            Self::Shader | Self::VulkanMemoryModel => Model::Shader,
            Self::Kernel64 | Self::Kernel32 => Model::Kernel,
        }
    }
}

/// Where each call's words start in a record, and the record's length.
fn offsets(start: usize, sizes: impl Iterator<Item = usize>) -> (Vec<usize>, usize) {
    let mut end = start;
    let starts = sizes.map(|size| {
        end += size;
        end - size
    });
    (starts.collect(), end)
}

impl Program {
    pub fn new(flavour: Flavour, calls: Vec<Collective>, width: Option<u32>) -> Self {
        let locates_lanes = calls.iter().any(|call| call.scope == Scope::Subgroup);
        Self {
            flavour,
            minor: 3,
            size: Size::Fixed,
            calls,
            rounds: 1,
            width,
            locates_lanes,
            has_arithmetic: true,
            packs_by_shifts: false,
        }
    }

    pub fn is_kernel(&self) -> bool {
        self.flavour.model() == Model::Kernel
    }

    /// Whether a word of input decides which invocations make the call.
    pub fn diverges(&self, call: &Collective) -> bool {
        Self::may_diverge(call) && !self.is_kernel()
    }

    pub fn may_diverge(call: &Collective) -> bool {
        matches!(call.kind, Kind::DivergentFold(_) | Kind::Ballot) && call.scope == Scope::Subgroup
    }

    /// Only the running module knows which lanes exist, so it chooses, and writes out its choice.
    pub fn chooses_source(call: &Collective) -> bool {
        matches!(call.kind, Kind::Broadcast(_)) && call.scope == Scope::Subgroup
    }

    /// Each call has its data, its coordinates, and its switch if it diverges.
    pub fn input_offsets(&self) -> (Vec<usize>, usize) {
        let size = |call: &Collective| {
            let operands: u32 = call.parameters().iter().map(|ty| ty.words()).sum();
            operands as usize + usize::from(self.diverges(call))
        };
        offsets(0, self.calls.iter().map(size))
    }

    pub fn output_offsets(&self) -> (Vec<usize>, usize) {
        let size = |call: &Collective| {
            call.kind.result(call.ty).words() as usize + usize::from(Self::chooses_source(call))
        };
        offsets(HEADER_WORDS, self.calls.iter().map(size))
    }
}
