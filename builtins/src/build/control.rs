//! Structured control flow. A condition known at link time leaves no branch.

use super::{Body, Id, Value, module::encode};
use rspirv::spirv::{LoopControl, Op, SelectionControl};

impl Body<'_> {
    fn jump(&self, to: Id) -> Id {
        self.statement(Op::Branch, vec![to.into()]);
        self.block.get()
    }

    fn fork(&self, condition: Value, yes: Id, no: Id, merge: Id) {
        let condition = self.operand(condition);
        self.statement(Op::SelectionMerge, vec![merge.into(), SelectionControl::NONE.into()]);
        self.statement(Op::BranchConditional, vec![condition, yes.into(), no.into()]);
        self.begin(yes);
    }

    pub fn when(&self, condition: Value, then: impl FnOnce()) {
        self.update(condition, [], || {
            then();
            []
        });
    }

    /// What `then` gives where the condition holds, and `otherwise` elsewhere.
    pub fn update<const N: usize>(
        &self,
        condition: Value,
        otherwise: [Value; N],
        then: impl FnOnce() -> [Value; N],
    ) -> [Value; N] {
        match condition.known() {
            Some(0) => return otherwise,
            Some(_) => return then(),
            None => {}
        }
        let (skipped, yes, merge) = (self.block.get(), self.fresh(), self.fresh());
        self.fork(condition, yes, merge, merge);
        let values = then();
        let taken = self.jump(merge);
        self.begin(merge);
        std::array::from_fn(|i| self.phi((values[i], taken), (otherwise[i], skipped)))
    }

    pub fn branch(
        &self,
        condition: Value,
        then: impl FnOnce() -> Value,
        otherwise: impl FnOnce() -> Value,
    ) -> Value {
        match condition.known() {
            Some(0) => return otherwise(),
            Some(_) => return then(),
            None => {}
        }
        let (yes, no, merge) = (self.fresh(), self.fresh(), self.fresh());
        self.fork(condition, yes, no, merge);
        let first = (then(), self.jump(merge));
        self.begin(no);
        let second = (otherwise(), self.jump(merge));
        self.begin(merge);
        self.phi(first, second)
    }

    fn phi(&self, (a, from_a): (Value, Id), (b, from_b): (Value, Id)) -> Value {
        let operands = vec![self.operand(a), from_a.into(), self.operand(b), from_b.into()];
        self.instruction(Op::Phi, a.ty, operands)
    }

    /// Runs `step` on a counter and a state, at least once and until it says not to go on.
    ///
    /// The test is at the bottom because some SIMD back ends run a loop's whole body, masked,
    /// on the trip that fails a test at the top. A subgroup's lanes must all leave together:
    /// SwiftShader overwrites the state of those that leave early.
    pub fn repeat<const N: usize>(
        &self,
        control: LoopControl,
        (first, start): (Value, [Value; N]),
        step: impl FnOnce(Value, [Value; N]) -> (Value, [Value; N], Value),
    ) -> [Value; N] {
        let [header, inside, latch, merge] = [(); 4].map(|()| self.fresh());
        let before = self.jump(header);
        self.begin(header);
        let phis_at = self.code.borrow().len();
        let carried = |value: Value| Value::new(value.ty, self.fresh());
        let (counter, state) = (carried(first), start.map(carried));
        self.statement(Op::LoopMerge, vec![merge.into(), latch.into(), control.into()]);
        self.jump(inside);
        self.begin(inside);
        let (next, end, again) = step(counter, state);
        self.jump(latch);
        self.begin(latch);
        let again = self.operand(again);
        self.statement(Op::BranchConditional, vec![again, header.into(), merge.into()]);
        self.begin(merge);

        let mut phis = Vec::new();
        let states = (0..N).map(|i| (state[i], start[i], end[i]));
        for (phi, start, end) in states.chain([(counter, first, next)]) {
            let operands =
                vec![self.operand(start), before.into(), self.operand(end), latch.into()];
            encode(&mut phis, Op::Phi, Some(self.type_id(phi.ty)), Some(self.id(phi)), operands);
        }
        self.code.borrow_mut().splice(phis_at..phis_at, phis);
        end
    }

    /// Folds `step` over 0, `stride`, ... below `end`, which must be above 0.
    pub fn fold_range<const N: usize>(
        &self,
        end: impl Into<Value>,
        stride: impl Into<Value>,
        start: [Value; N],
        step: impl FnOnce(Value, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        self.fold_range_with(LoopControl::NONE, end.into(), stride.into(), start, step)
    }

    pub fn fold_range_with<const N: usize>(
        &self,
        control: LoopControl,
        end: Value,
        stride: Value,
        start: [Value; N],
        step: impl FnOnce(Value, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        if end.known().zip(stride.known()).is_some_and(|(end, stride)| end <= stride) {
            return step(0.into(), start);
        }
        self.repeat(control, (0.into(), start), |at, state| {
            let state = step(at, state);
            let next = self.add(at, stride);
            (next, state, self.less(next, end))
        })
    }

    /// Folds `step` over the distances 1, 2, 4, ... below `width`.
    pub fn fold_doubling(
        &self,
        width: Value,
        start: Value,
        step: impl Fn(Value, Value) -> Value,
    ) -> Value {
        if let Some(width) = width.known() {
            let distances = (0..u32::BITS).map(|bit| 1 << bit).take_while(|d| *d < width);
            return distances.fold(start, |value, distance: u32| step(distance.into(), value));
        }
        let [end] = self.repeat(LoopControl::NONE, (1.into(), [start]), |distance, [value]| {
            let value = step(distance, value);
            let next = self.add(distance, distance);
            (next, [value], self.less(next, width))
        });
        end
    }
}
