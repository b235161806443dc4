//! What a test module contains, and how its buffers are laid out.
//!
//! Each input pattern has one record for each invocation, in both buffers:
//!
//! ```text
//! input:          [invocations in a workgroup] [record] [record] ...
//! input record:   [call 0's operands] [call 1's operands] ...
//!
//! output:         [guard words] [record] [record] ... [guard words]
//! output record:  [header words] [call 0's results] [call 1's results] ...
//! ```

use spirv_group_builtins::{Collective, Kind, LaneOp, Model, Operand, Scope};

/// The output buffer is filled with this before a run, so that a missing store is noticed.
pub const POISON: u32 = 0xdead_beef;
/// The number of words at each end of the output buffer that nothing may write.
pub const GUARD_WORDS: usize = 4;
/// The number of words before the input's records. There is one, which holds the workgroup's size.
pub const INPUT_PREFIX_WORDS: usize = 1;
/// The number of words in a `Header`.
pub const HEADER_WORDS: usize = 4;
/// The most lanes that a subgroup can have, since a ballot has 128 bits.
pub const MAX_LANES: u32 = 128;
/// The name of the workgroup array that a program lends to the linker with `--scratch-in`.
pub const LENT: &str = "lent";
/// The id of the specialisation constant that holds the subgroup width. Ids 0 to 2 are the extents of
/// the workgroup.
pub const WIDTH_ID: u32 = 3;

/// The start of an output record, in which an invocation reports where it is. It is written only if
/// the program has `locates_lanes`.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub subgroup_id: u32,
    pub lane: u32,
    pub reported_width: u32,
    pub reported_subgroups: u32,
}

impl Header {
    pub fn of_record(record: &[u32]) -> Self {
        Self {
            subgroup_id: record[0],
            lane: record[1],
            reported_width: record[2],
            reported_subgroups: record[3],
        }
    }
}

/// A module's execution model, with its memory model or its size of pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    Shader,
    VulkanMemoryModel,
    Kernel64,
    Kernel32,
}

/// How the module declares its workgroup size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// As literal numbers.
    Fixed,
    /// As specialisation constants in a Shader. A Kernel does not declare a size.
    Open,
    /// As literal numbers, and a second entry point of another size calls the same helper function.
    Shared,
    /// As specialisation constants, through `LocalSizeId`.
    Id,
}

/// A description of one test module.
#[derive(Clone, Debug)]
pub struct Program {
    pub flavour: Flavour,
    /// The minor version of SPIR-V: 3 means SPIR-V 1.3.
    pub minor: u8,
    pub size: Size,
    /// The collectives to test. They are called one after another, in one helper function.
    pub calls: Vec<Collective>,
    /// How many input patterns each workgroup processes. With more than one, the helper is called in a
    /// loop, and a workgroup vote decides when that loop ends.
    pub rounds: u32,
    /// The subgroup width to ask the driver for, if any.
    pub width: Option<u32>,
    /// Each invocation writes its `Header`.
    pub locates_lanes: bool,
    /// The module may use subgroup arithmetic itself, to identify its subgroup and to choose an active
    /// lane to broadcast from.
    pub has_arithmetic: bool,
    /// 64-bit inputs are assembled with shifts, because a bitcast crashes lavapipe at width 16.
    pub packs_by_shifts: bool,
    /// The module uses only what WGSL, MSL and HLSL can all express.
    pub is_portable: bool,
    /// The device may assume that there are no infinities or NaNs, so the inputs contain none.
    pub is_finite: bool,
    /// A call that any subset of lanes may make is put in a branch, which only some lanes take.
    pub has_divergence: bool,
    /// A barrier follows each such branch, for devices on which lanes do not reconverge without one.
    pub rejoins: bool,
    /// No result is stored until every call has been made. This shows whether a later call's use of
    /// scratch corrupts an earlier result. It may be set only if `has_divergence` is not.
    pub holds_results: bool,
    /// If set, every row has this constant length. The other operands that can change which body the
    /// linker chooses are then constants too.
    pub row_length: Option<u32>,
    /// If set, every strided and column call has this constant stride.
    pub stride: Option<u32>,
    /// The constant number of bits for a digit rank, which the workgroup's size limits. It is used
    /// only together with `row_length`.
    pub digit_bits: Option<u32>,
    /// The module promises that the tests' custom operator commutes, and the inputs make that true.
    pub commutes: bool,
    /// The module has a workgroup array named `LENT`, which it writes before and after each call.
    pub lends: bool,
    /// The value of the specialisation constant `WIDTH_ID`, if the module has that constant.
    pub width_constant: Option<u32>,
    /// The cluster size for polyfilled instructions. It is a power of two, and at most the width.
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

/// Lays out consecutive fields from `start`. Returns the offset of each field, and the end of the last.
fn lay_out(start: usize, sizes: impl Iterator<Item = usize>) -> (Vec<usize>, usize) {
    let mut offsets = Vec::new();
    let mut end = start;
    for size in sizes {
        offsets.push(end);
        end += size;
    }
    (offsets, end)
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
            stride: None,
            digit_bits: None,
            commutes: false,
            lends: false,
            width_constant: None,
            cluster: 1,
        }
    }

    pub fn is_kernel(&self) -> bool {
        self.flavour.model() == Model::Kernel
    }

    /// Whether the call is in a branch. An extra word of input then tells each invocation whether to
    /// take that branch.
    pub fn diverges(&self, call: &Collective) -> bool {
        Self::may_diverge(call) && self.has_divergence
    }

    /// Whether it is valid for only some of the lanes to make the call.
    pub fn may_diverge(call: &Collective) -> bool {
        call.kind.takes_any_lanes() && call.scope == Scope::Subgroup
    }

    /// Whether the module itself chooses the lane to broadcast from, and writes its choice after the
    /// result. The host cannot choose, because only the running module knows which lanes exist.
    pub fn chooses_source(call: &Collective) -> bool {
        matches!(call.kind, Kind::Broadcast(_)) && call.scope == Scope::Subgroup
    }

    /// The value of an instruction's last coordinate, if the module passes it as a constant. The input
    /// buffer holds the same value, so that the oracle can read it like any other operand.
    pub fn constant(&self, call: &Collective) -> Option<u32> {
        use LaneOp::*;
        match call.kind.lane_op()? {
            Clustered(_) | ClusteredRotate => Some(self.cluster),
            Broadcast => Some(self.cluster - 1),
            // A quad swap has three directions. This varies the choice from one type to another.
            QuadBroadcast | QuadSwap => Some(call.ty.scalar.bits() % 3),
            Elect | All | Any | AllEqual | BroadcastFirst | Ballot | InverseBallot | BitExtract
            | BitCount | FindLowest | FindHighest | Shuffle(_) | Fold(_) | Rotate | Mask(_)
            | Lane | Width | Members | SubgroupId | Subgroups => None,
        }
    }

    /// The value of an extension's operand, if the module passes it as a constant.
    ///
    /// The values are arbitrary. They are derived from `row_length` so that they vary with it.
    pub fn constant_operand(&self, call: &Collective, operand: Operand) -> Option<u32> {
        let is_stride = operand == Operand::STRIDE
            || (operand == Operand::LENGTH && call.kind.reduces_columns());
        if is_stride {
            return self.stride;
        }
        let length = self.row_length?;
        match operand {
            Operand::LENGTH => Some(length),
            Operand::K if call.kind.picks_keys() => (length <= 4).then_some(length.min(call.items)),
            Operand::K | Operand::VALID => (length == 1).then_some(call.items),
            // The linker refuses a constant range of bits that has more bins than the workgroup can
            // hold, so a histogram's range is always a run-time value.
            _ if call.kind.row().noun == Some("histogram") => None,
            Operand::FIRST_BIT => Some(length % 3),
            Operand::BITS if call.kind.row().noun == Some("digit rank") => self.digit_bits,
            Operand::BITS => {
                let wanted = if length == 5 { 12 } else { length.min(8) };
                // The first bit is at most 2, and the range must stay within the key.
                Some(wanted.min(call.ty.scalar.bits() - 2))
            }
            _ => None,
        }
    }

    /// The number of words in one invocation's operands.
    pub fn input_words(call: &Collective) -> usize {
        call.inputs().iter().map(|port| port.words()).sum()
    }

    /// The number of words in one invocation's results.
    pub fn output_words(call: &Collective) -> usize {
        call.outputs().iter().map(|port| port.words()).sum()
    }

    /// Returns where each call's words start in an input record, and the length of the record.
    ///
    /// A call has its operands, followed by the branch condition if it `diverges`.
    pub fn input_offsets(&self) -> (Vec<usize>, usize) {
        let size = |call: &Collective| Self::input_words(call) + usize::from(self.diverges(call));
        lay_out(0, self.calls.iter().map(size))
    }

    /// Returns where each call's words start in an output record, and the length of the record.
    ///
    /// A call has its results, followed by the chosen lane if it `chooses_source`.
    pub fn output_offsets(&self) -> (Vec<usize>, usize) {
        let size =
            |call: &Collective| Self::output_words(call) + usize::from(Self::chooses_source(call));
        lay_out(HEADER_WORDS, self.calls.iter().map(size))
    }

    /// Reads the header of each invocation in the first workgroup of an output buffer.
    pub fn headers(&self, output: &[u32], invocations: usize) -> Vec<Header> {
        let (_, record_words) = self.output_offsets();
        let records = output.get(GUARD_WORDS..).unwrap_or_default().chunks_exact(record_words);
        records.take(invocations).map(Header::of_record).collect()
    }
}
