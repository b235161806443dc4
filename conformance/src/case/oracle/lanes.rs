//! The expected results of broadcasts, shuffles, ballots, and the other instructions that a polyfill
//! rebuilds.

use super::{
    expected::Expected,
    group::{Member, Results, ballot_words},
};
use crate::case::program::MAX_LANES;
use spirv_group_builtins::{Collective, Direction, Kind, LaneMask, LaneOp, Operation, Scope};

/// The bits of each component of a value.
type Value = Vec<u64>;

/// The number of lanes in a quad.
const QUAD_LANES: i64 = 4;
/// What a horizontal, a vertical and a diagonal quad swap xor with the lane number.
const QUAD_SWAP_MASKS: [i64; 3] = [1, 2, 3];

/// Which of a call's data operands to read. Only Intel's up and down shuffles have a second.
#[derive(Clone, Copy)]
enum DataOperand {
    First,
    Second,
}

/// One call, as one of its members sees it. Lane numbers are `i64` here, so that moving below lane 0
/// or adding a large distance cannot wrap.
struct View<'a> {
    call: &'a Collective,
    members: &'a [Member<'a>],
    caller: &'a Member<'a>,
}

pub fn expect(call: &Collective, shape: [u32; 3], members: &[Member]) -> Result<Results, String> {
    let components = usize::from(call.kind.result(call.ty).components);
    let mut results = Vec::new();
    for caller in members {
        let view = View { call, members, caller };
        results.push(match view.result(shape)? {
            Some(value) => value.into_iter().map(Expected::Bits).collect(),
            None => vec![Expected::Anything; components],
        });
    }
    Ok(results)
}

impl View<'_> {
    /// The caller's result, or `None` if it is undefined.
    fn result(&self, shape: [u32; 3]) -> Result<Option<Value>, String> {
        let call = self.call;
        Ok(Some(match call.kind {
            Kind::Polyfill(op) => return Ok(self.polyfill(op)),
            Kind::Broadcast(_) if call.scope == Scope::Subgroup => self.subgroup_broadcast()?,
            Kind::Broadcast(axes) => self.workgroup_broadcast(shape, axes.into()),
            Kind::IntelShuffle(Direction::Up) => self.intel_shuffle_up(),
            Kind::IntelShuffle(Direction::Down) => self.intel_shuffle_down(),
            Kind::Shuffle(direction) | Kind::IntelShuffle(direction) => self
                .value_in_lane(self.source_lane(direction))
                .unwrap_or_else(|| self.value(self.caller)),
            Kind::Ballot => self.ballot(),
            Kind::BallotBitCount => self.bit_count(),
            Kind::Fold(_) | Kind::DivergentFold(_) | Kind::All | Kind::Any | Kind::Extension(_) => {
                return Err(format!("{call} moves nothing between lanes"));
            }
        }))
    }

    /// The result of one of the driver's own subgroup instructions, or `None` if it is undefined.
    fn polyfill(&self, op: LaneOp) -> Option<Value> {
        let lane = i64::from(self.caller.lane);
        let first = &self.members[0];
        let boolean = |condition: bool| vec![u64::from(condition)];
        Some(match op {
            LaneOp::Elect => boolean(self.caller.lane == first.lane),
            LaneOp::AllEqual => {
                boolean(self.members.iter().all(|member| self.value(member) == self.value(first)))
            }
            LaneOp::Broadcast => self.value_in_lane(self.coordinate(0))?,
            LaneOp::BroadcastFirst => self.value(first),
            LaneOp::Shuffle(direction) => self.value_in_lane(self.source_lane(direction))?,
            LaneOp::QuadBroadcast => {
                let quad_start = lane - lane % QUAD_LANES;
                self.value_in_lane(quad_start + self.coordinate(0))?
            }
            LaneOp::QuadSwap => {
                self.value_in_lane(lane ^ QUAD_SWAP_MASKS[self.coordinate(0) as usize])?
            }
            LaneOp::Rotate => self.rotate(self.caller.width.into())?,
            LaneOp::ClusteredRotate => self.rotate(self.coordinate(1))?,
            LaneOp::Ballot => self.ballot(),
            LaneOp::BitCount => self.bit_count(),
            LaneOp::InverseBallot => boolean(self.ballot_has_bit(lane)),
            LaneOp::BitExtract => boolean(self.ballot_has_bit(self.coordinate(0))),
            LaneOp::FindLowest => vec![self.set_bits_below(self.caller.true_width).min()?],
            LaneOp::FindHighest => vec![self.set_bits_below(self.caller.true_width).max()?],
            LaneOp::Mask(mask) => self.lane_mask(mask),
            // These are folds, which `folds` handles.
            LaneOp::All | LaneOp::Any | LaneOp::Fold(_) | LaneOp::Clustered(_) => return None,
            // These built-ins are not called. They fill in the headers, which the judge reads.
            LaneOp::Lane
            | LaneOp::Width
            | LaneOp::Members
            | LaneOp::SubgroupId
            | LaneOp::Subgroups => return None,
        })
    }

    fn data_operand(&self, member: &Member, operand: DataOperand) -> Value {
        let components = usize::from(self.call.ty.components);
        let start = operand as usize * components;
        (start..start + components).map(|position| member.scalar(self.call, position)).collect()
    }

    /// A member's first data operand.
    fn value(&self, member: &Member) -> Value {
        self.data_operand(member, DataOperand::First)
    }

    /// The member in a lane, or `None` if that lane is inactive or does not exist.
    fn member_in_lane(&self, lane: i64) -> Option<&Member<'_>> {
        let position =
            self.members.binary_search_by_key(&lane, |member| member.lane.into()).ok()?;
        Some(&self.members[position])
    }

    fn value_in_lane(&self, lane: i64) -> Option<Value> {
        Some(self.value(self.member_in_lane(lane)?))
    }

    /// One of the words that follow the caller's data.
    fn coordinate(&self, number: usize) -> i64 {
        self.caller.coordinates(self.call)[number].into()
    }

    /// The lane that a shuffle reads.
    fn source_lane(&self, direction: Direction) -> i64 {
        let lane = i64::from(self.caller.lane);
        let operand = self.coordinate(0);
        match direction {
            Direction::Index => operand,
            Direction::Xor => lane ^ operand,
            Direction::Up => lane - operand,
            Direction::Down => lane + operand,
        }
    }

    /// The module chose the source lane itself, and wrote its number after the result.
    fn subgroup_broadcast(&self) -> Result<Value, String> {
        let chosen = self.caller.output[self.call.ty.words() as usize];
        self.value_in_lane(chosen.into())
            .ok_or_else(|| format!("the module chose lane {chosen}, which is not running"))
    }

    fn workgroup_broadcast(&self, shape: [u32; 3], axes: usize) -> Value {
        let strides = [1, shape[0], shape[0] * shape[1]];
        let id = &self.caller.coordinates(self.call)[..axes];
        let index: u32 =
            id.iter().zip(strides).map(|(coordinate, stride)| coordinate * stride).sum();
        self.value(&self.members[index as usize])
    }

    /// The operands are `previous` and `current`. A source below lane 0 continues into `previous`.
    fn intel_shuffle_up(&self) -> Value {
        let previous = DataOperand::First;
        let current = DataOperand::Second;
        let source = self.source_lane(Direction::Up);
        let shuffled = if source >= 0 {
            self.operand_in_lane(source, current)
        } else {
            self.operand_in_lane(source + i64::from(self.caller.true_width), previous)
        };
        shuffled.unwrap_or_else(|| self.data_operand(self.caller, current))
    }

    /// The operands are `current` and `next`. A source past the last lane continues into `next`.
    fn intel_shuffle_down(&self) -> Value {
        let current = DataOperand::First;
        let next = DataOperand::Second;
        let width = i64::from(self.caller.true_width);
        let source = self.source_lane(Direction::Down);
        let shuffled = if source < width {
            self.operand_in_lane(source, current)
        } else {
            self.operand_in_lane(source - width, next)
        };
        shuffled.unwrap_or_else(|| self.data_operand(self.caller, current))
    }

    fn operand_in_lane(&self, lane: i64, operand: DataOperand) -> Option<Value> {
        Some(self.data_operand(self.member_in_lane(lane)?, operand))
    }

    /// Reads a later lane of the caller's cluster, wrapping round at the end of the cluster.
    fn rotate(&self, cluster_size: i64) -> Option<Value> {
        let lane = i64::from(self.caller.lane);
        let cluster_start = lane - lane % cluster_size;
        self.value_in_lane(cluster_start + (lane + self.coordinate(0)) % cluster_size)
    }

    fn ballot(&self) -> Value {
        let voters = self.members.iter().filter(|member| member.input[0] != 0);
        ballot_words(voters.map(|member| member.lane))
    }

    /// The numbers of the set bits below `end`, in the ballot that the caller passed as its operand.
    fn set_bits_below(&self, end: u32) -> impl Iterator<Item = u64> {
        let ballot = self.caller.input;
        let is_set =
            move |bit: &u32| ballot[(bit / u32::BITS) as usize] >> (bit % u32::BITS) & 1 == 1;
        (0..end.min(MAX_LANES)).filter(is_set).map(u64::from)
    }

    fn ballot_has_bit(&self, wanted: i64) -> bool {
        self.set_bits_below(MAX_LANES).any(|bit| bit == wanted as u64)
    }

    fn bit_count(&self) -> Value {
        let end = match self.call.operation {
            Operation::Reduce => self.caller.true_width,
            Operation::InclusiveScan => self.caller.lane + 1,
            Operation::ExclusiveScan => self.caller.lane,
        };
        vec![self.set_bits_below(end).count() as u64]
    }

    fn lane_mask(&self, mask: LaneMask) -> Value {
        let lane = self.caller.lane;
        let is_in_mask = |other: &u32| match mask {
            LaneMask::Equal => *other == lane,
            LaneMask::AtLeast => *other >= lane,
            LaneMask::Above => *other > lane,
            LaneMask::AtMost => *other <= lane,
            LaneMask::Below => *other < lane,
        };
        ballot_words((0..self.caller.true_width).filter(is_in_mask))
    }
}
