//! What a test module contains, and how its buffers are laid out.
//!
//! The input starts with the workgroup's size. Then both buffers hold one record per invocation
//! and pattern. An output record starts with `HEADER_WORDS` words that say where the invocation is.

use spirv_group_builtins::{Collective, Family, Kind, LaneOp, Model, Operand, Scope};

/// Fills the output before a run, so that a missing store shows.
pub const POISON: u32 = 0xdead_beef;
/// Words before and after the output that nothing may write.
pub const GUARD_WORDS: usize = 4;

/// Subgroup id, lane, reported width and reported number of subgroups.
pub const HEADER_WORDS: usize = 4;
pub const LENT: &str = "lent";
/// The workgroup's extents have the ids below this.
pub const WIDTH_ID: u32 = 3;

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
    /// Keeps to what WGSL, MSL and HLSL all have.
    pub is_portable: bool,
    /// The device may assume that there are no infinities or NaNs, so it gets none.
    pub is_finite: bool,
    /// Calls that take any set of lanes get just some.
    pub has_divergence: bool,
    /// A barrier follows each such call, for devices on which parted lanes do not meet without one.
    pub rejoins: bool,
    /// No result is stored until every call is made, so each must outlast the later calls' scratch.
    /// Only for a program with no divergence.
    pub holds_results: bool,
    /// The length of every row, as a constant. Other operands that shape a body are then constants too.
    pub row_length: Option<u32>,
    /// It has a workgroup array called `LENT`, which it writes before and after the calls.
    pub lends: bool,
    /// The value of specialisation constant `WIDTH_ID`.
    pub width_constant: Option<u32>,
    /// The lanes of the clusters that polyfills take: a power of two, up to the width.
    pub cluster: u32,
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
            is_portable: false,
            is_finite: false,
            has_divergence: flavour.model() == Model::Shader,
            rejoins: true,
            holds_results: false,
            row_length: None,
            lends: false,
            width_constant: None,
            cluster: 1,
        }
    }

    pub fn is_kernel(&self) -> bool {
        self.flavour.model() == Model::Kernel
    }

    /// Whether a word of input decides which invocations make the call.
    pub fn diverges(&self, call: &Collective) -> bool {
        Self::may_diverge(call) && self.has_divergence
    }

    pub fn may_diverge(call: &Collective) -> bool {
        call.kind.takes_any_lanes() && call.scope == Scope::Subgroup
    }

    /// Only the running module knows which lanes exist, so it chooses, and writes out its choice.
    pub fn chooses_source(call: &Collective) -> bool {
        matches!(call.kind, Kind::Broadcast(_)) && call.scope == Scope::Subgroup
    }

    /// An instruction's last coordinate, where the module has it as a constant. The input repeats it.
    pub fn constant(&self, call: &Collective) -> Option<u32> {
        use LaneOp::*;
        match call.kind.lane_op()? {
            Clustered(_) | ClusteredRotate => Some(self.cluster),
            Broadcast => Some(self.cluster - 1),
            op => matches!(op, QuadBroadcast | QuadSwap).then_some(call.ty.scalar.bits() % 3),
        }
    }

    /// The same for another collective's operand.
    pub fn constant_operand(&self, call: &Collective, operand: Operand) -> Option<u32> {
        let length = self.row_length?;
        match operand {
            Operand::LENGTH => (call.kind.family() != Some(Family::Column)).then_some(length),
            Operand::STRIDE => Some(2),
            Operand::K | Operand::VALID => (length == 1).then_some(call.items),
            // A constant number of bins may not be more than the workgroup can take.
            _ if call.kind.row().noun == Some("histogram") => None,
            Operand::FIRST_BIT => Some(length % 3),
            Operand::BITS => {
                Some(if length == 5 { 12 } else { length.min(8) }.min(call.ty.scalar.bits() - 2))
            }
            _ => None,
        }
    }

    pub fn input_words(call: &Collective) -> usize {
        call.inputs().iter().map(|port| port.words()).sum()
    }

    pub fn output_words(call: &Collective) -> usize {
        call.outputs().iter().map(|port| port.words()).sum()
    }

    /// Each call has its data, its coordinates, and its switch if it diverges.
    pub fn input_offsets(&self) -> (Vec<usize>, usize) {
        let size = |call: &Collective| Self::input_words(call) + usize::from(self.diverges(call));
        offsets(0, self.calls.iter().map(size))
    }

    pub fn output_offsets(&self) -> (Vec<usize>, usize) {
        let size =
            |call: &Collective| Self::output_words(call) + usize::from(Self::chooses_source(call));
        offsets(HEADER_WORDS, self.calls.iter().map(size))
    }
}
