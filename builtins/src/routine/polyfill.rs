//! The subgroup instructions and built-ins that are no fold or shuffle as they stand.

use crate::{
    build::{Body, LaneCount, Value},
    catalogue::{Class, Kind, LaneMask, LaneOp, Scalar, Type},
    plan::{PickPlan, Resources, Routine},
    subgroup::masks,
};
use rspirv::spirv::Op;
use std::rc::Rc;

/// Each step is there if the operation needs it.
#[derive(Debug)]
pub struct Polyfill {
    pub op: LaneOp,
    /// An unsigned minimum of words, which finds the first running lane.
    pub minimum: Option<Rc<dyn Routine>>,
    pub pick: Option<PickPlan>,
    pub all: Option<Rc<dyn Routine>>,
    pub lane_count: Option<LaneCount>,
}

impl Polyfill {
    fn first_lane(&self, b: &Body) -> Value {
        self.minimum.as_ref().map_or(0.into(), |minimum| minimum.emit(b, &[b.lane()])[0])
    }

    fn fetch(&self, b: &Body, data: &[Value], source: Value) -> Vec<Value> {
        self.pick.as_ref().map_or(data.to_vec(), |pick| pick.emit(b, data, source, data))
    }

    fn all_equal(&self, b: &Body, data: &[Value]) -> Vec<Value> {
        let same = |(own, first): (&Value, Value)| match own.ty.scalar.class() {
            Class::Float => b.apply(Op::FOrdEqual, Type::BOOL, &[*own, first]),
            Class::Bool => b.equal(b.convert(*own, Scalar::I32), b.convert(first, Scalar::I32)),
            Class::Integer => b.equal(*own, first),
        };
        let pairs = data.iter().zip(self.fetch(b, data, self.first_lane(b)));
        let agrees = [pairs.map(same).fold(true.into(), |all, one| b.both(all, one))];
        self.all.as_ref().map_or(agrees.to_vec(), |all| all.emit(b, &agrees))
    }
}

fn mask(b: &Body, mask: LaneMask, width: Value) -> Vec<Value> {
    let (lane, next) = (b.lane(), b.add(b.lane(), 1));
    let (first, end) = match mask {
        LaneMask::Equal => (lane, next),
        LaneMask::AtLeast => (lane, width),
        LaneMask::Above => (next, width),
        LaneMask::AtMost => (0.into(), next),
        LaneMask::Below => (0.into(), lane),
    };
    masks::range(b, first, end)
}

impl Routine for Polyfill {
    fn resources(&self) -> Resources {
        let steps = [
            ("first", self.minimum.as_ref().map(|step| step.resources())),
            ("lanes", self.pick.as_ref().map(|step| step.resources())),
            ("vote", self.all.as_ref().map(|step| step.resources())),
        ];
        let steps = steps.into_iter().filter_map(|(role, step)| Some((role, step?)));
        steps.fold(
            Resources::new("polyfill").counting(self.lane_count.as_ref()),
            |resources, (role, step)| resources.part(role, step),
        )
    }

    fn emit(&self, b: &Body, inputs: &[Value]) -> Vec<Value> {
        let (data, operands) =
            inputs.split_at(inputs.len() - Kind::Polyfill(self.op).coordinates());
        let width = || self.lane_count.as_ref().map_or(0.into(), |lane_count| lane_count.bound(b));
        let in_width = || masks::within(b, data, 0.into(), width());
        let rotate = |size: Value| {
            let (lane, place) = (b.lane(), b.rem(b.lane(), size));
            self.fetch(b, data, b.add(b.sub(lane, place), b.rem(b.add(lane, operands[0]), size)))
        };
        let subgroup = || b.div(b.index(), b.width());
        vec![match self.op {
            LaneOp::AllEqual => return self.all_equal(b, data),
            LaneOp::BroadcastFirst => return self.fetch(b, data, self.first_lane(b)),
            LaneOp::QuadBroadcast => {
                return self.fetch(b, data, b.add(b.mask(b.lane(), !3), operands[0]));
            }
            LaneOp::QuadSwap => return self.fetch(b, data, b.xor(b.lane(), b.add(operands[0], 1))),
            LaneOp::Rotate => return rotate(b.width()),
            LaneOp::ClusteredRotate => return rotate(b.max(operands[1], 1)),
            LaneOp::Mask(which) => return mask(b, which, width()),
            LaneOp::Elect => b.equal(b.lane(), self.first_lane(b)),
            LaneOp::InverseBallot => masks::contains(b, data, b.lane()),
            LaneOp::BitExtract => masks::contains(b, data, operands[0]),
            LaneOp::FindLowest => masks::lowest(b, &in_width()),
            LaneOp::FindHighest => masks::highest(b, &in_width()),
            LaneOp::Width => b.width(),
            LaneOp::Members => {
                b.min(b.width(), b.sub(b.invocations(), b.mul(subgroup(), b.width())))
            }
            LaneOp::SubgroupId => subgroup(),
            LaneOp::Subgroups => b.div_ceil(b.invocations(), b.width()),
            LaneOp::Lane => b.lane(),
            // These are planned as folds and moves.
            LaneOp::All | LaneOp::Any | LaneOp::Fold(_) | LaneOp::Clustered(_) => {
                return Vec::new();
            }
            LaneOp::Broadcast | LaneOp::Shuffle(_) | LaneOp::Ballot | LaneOp::BitCount => {
                return Vec::new();
            }
        }]
    }
}
