//! Broadcasts, shuffles, ballots, and the other instructions that a polyfill rebuilds.

use super::{
    expected::Expected,
    group::{Member, Results},
};
use spirv_group_builtins::{Collective, Direction, Kind, LaneMask, LaneOp, Scope};

struct View<'a> {
    call: &'a Collective,
    members: &'a [Member<'a>],
    own: &'a Member<'a>,
}

fn words(mask: u128) -> Vec<u64> {
    (0..4).map(|word| u64::from((mask >> (32 * word)) as u32)).collect()
}

fn set_of(lanes: impl Iterator<Item = u32>) -> u128 {
    lanes.filter(|lane| *lane < 128).map(|lane| 1 << lane).sum()
}

impl View<'_> {
    fn operand(&self, member: &Member, which: usize) -> Vec<u64> {
        let parts = usize::from(self.call.ty.components);
        (0..parts).map(|part| member.scalar(self.call, which * parts + part)).collect()
    }

    /// `None` if that lane is not running.
    fn fetch(&self, lane: i64, which: usize) -> Option<Vec<u64>> {
        let at = self.members.binary_search_by_key(&lane, |member| member.lane.into()).ok()?;
        Some(self.operand(&self.members[at], which))
    }

    fn word(&self, at: usize) -> i64 {
        self.own.words(self.call)[at].into()
    }

    fn source(&self, direction: Direction) -> i64 {
        let lane = i64::from(self.own.lane);
        match direction {
            Direction::Index => self.word(0),
            Direction::Xor => lane ^ self.word(0),
            Direction::Up => lane - self.word(0),
            Direction::Down => lane + self.word(0),
        }
    }

    /// The bits of its own ballot that are set, below a lane.
    fn bits(&self, end: u32) -> impl Iterator<Item = u64> {
        (0..end.min(128) as usize)
            .filter(|bit| self.own.input[bit / 32] >> (bit % 32) & 1 == 1)
            .map(|bit| bit as u64)
    }

    fn ballot(&self) -> Vec<u64> {
        words(set_of(
            self.members.iter().filter(|member| member.input[0] != 0).map(|member| member.lane),
        ))
    }

    fn bit_count(&self) -> Vec<u64> {
        vec![
            self.bits(
                [self.own.extent, self.own.lane + 1, self.own.lane][self.call.operation as usize],
            )
            .count() as u64,
        ]
    }

    /// `None` where the result is undefined.
    fn polyfill(&self, op: LaneOp) -> Option<Vec<u64>> {
        let (lane, width, first) = (i64::from(self.own.lane), self.own.extent, &self.members[0]);
        let rotate = |size: i64| self.fetch(lane / size * size + (lane + self.word(0)) % size, 0);
        Some(match op {
            LaneOp::Elect => vec![(first.lane == self.own.lane).into()],
            LaneOp::AllEqual => vec![
                self.members
                    .iter()
                    .all(|other| self.operand(other, 0) == self.operand(first, 0))
                    .into(),
            ],
            LaneOp::Broadcast => self.fetch(self.word(0), 0)?,
            LaneOp::BroadcastFirst => self.operand(first, 0),
            LaneOp::Shuffle(direction) => self.fetch(self.source(direction), 0)?,
            LaneOp::QuadBroadcast => self.fetch(lane / 4 * 4 + self.word(0), 0)?,
            LaneOp::QuadSwap => self.fetch(lane ^ [1, 2, 3][self.word(0) as usize], 0)?,
            LaneOp::Rotate => rotate(self.own.width.into())?,
            LaneOp::ClusteredRotate => rotate(self.word(1))?,
            LaneOp::Ballot => self.ballot(),
            LaneOp::BitCount => self.bit_count(),
            LaneOp::InverseBallot => vec![self.bits(128).any(|bit| bit == lane as u64).into()],
            LaneOp::BitExtract => vec![self.bits(128).any(|bit| bit == self.word(0) as u64).into()],
            LaneOp::FindLowest => vec![self.bits(width).min()?],
            LaneOp::FindHighest => vec![self.bits(width).max()?],
            LaneOp::Mask(mask) => words(set_of((0..width).filter(|other| match mask {
                LaneMask::Equal => *other == self.own.lane,
                LaneMask::AtLeast => *other >= self.own.lane,
                LaneMask::Above => *other > self.own.lane,
                LaneMask::AtMost => *other <= self.own.lane,
                LaneMask::Below => *other < self.own.lane,
            }))),
            // Folds have their own rule, and the judge holds these to the header words.
            LaneOp::All | LaneOp::Any | LaneOp::Fold(_) | LaneOp::Clustered(_) => return None,
            LaneOp::Lane
            | LaneOp::Width
            | LaneOp::Members
            | LaneOp::SubgroupId
            | LaneOp::Subgroups => return None,
        })
    }

    fn result(&self, shape: [u32; 3]) -> Result<Option<Vec<u64>>, String> {
        let (call, width) = (self.call, i64::from(self.own.extent));
        let or_own = |lane, which, own| {
            self.fetch(lane, which).unwrap_or_else(|| self.operand(self.own, own))
        };
        Ok(Some(match call.kind {
            Kind::Polyfill(op) => return Ok(self.polyfill(op)),
            Kind::Broadcast(_) if call.scope == Scope::Subgroup => {
                let chosen = self.own.output[call.ty.words() as usize];
                self.fetch(chosen.into(), 0)
                    .ok_or(format!("the module chose lane {chosen}, which is not running"))?
            }
            Kind::Broadcast(axes) => {
                let strides = [1, shape[0], shape[0] * shape[1]].into_iter().take(axes.into());
                let index: u32 =
                    self.own.words(call).iter().zip(strides).map(|(at, stride)| at * stride).sum();
                self.operand(&self.members[index as usize], 0)
            }
            Kind::IntelShuffle(Direction::Up) => match self.source(Direction::Up) {
                at @ 0.. => or_own(at, 1, 1),
                at => or_own(at + width, 0, 1),
            },
            Kind::IntelShuffle(Direction::Down) => match self.source(Direction::Down) {
                at if at < width => or_own(at, 0, 0),
                at => or_own(at - width, 1, 0),
            },
            Kind::Shuffle(direction) | Kind::IntelShuffle(direction) => {
                or_own(self.source(direction), 0, 0)
            }
            Kind::Ballot => self.ballot(),
            Kind::BallotBitCount => self.bit_count(),
            Kind::Fold(_) | Kind::DivergentFold(_) | Kind::All | Kind::Any | Kind::Extension(_) => {
                return Err(format!("{call} moves nothing between lanes"));
            }
        }))
    }
}

pub fn expect(call: &Collective, shape: [u32; 3], members: &[Member]) -> Result<Results, String> {
    let undefined = vec![Expected::Anything; call.kind.result(call.ty).components.into()];
    let one = |own| {
        Ok(View { call, members, own }
            .result(shape)?
            .map_or(undefined.clone(), |bits| bits.into_iter().map(Expected::Bits).collect()))
    };
    members.iter().map(one).collect()
}
