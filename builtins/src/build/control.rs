//! Structured control flow. A condition known at link time leaves no branch.
//!
//! No specification promises that a subgroup's lanes meet again after a branch has parted them,
//! short of a workgroup barrier. So after such a branch a body has a barrier before its next
//! subgroup operation, and before it returns. Elsewhere it uses `select`.

use super::{
    body::Body,
    code::{Statement, Unrolling},
    value::Value,
};

impl Body<'_> {
    pub fn branch(
        &self,
        condition: Value,
        then: impl FnOnce() -> Vec<Value>,
        otherwise: impl FnOnce() -> Vec<Value>,
    ) -> Vec<Value> {
        match condition.known() {
            Some(0) => return otherwise(),
            Some(_) => return then(),
            None => {}
        }
        let arms = [self.block(then), self.block(otherwise)];
        let results = self.fresh_like(&arms[0].values);
        self.push(Statement::If { condition, arms, results: results.clone() });
        results
    }

    /// What `then` gives where the condition holds, and `otherwise` elsewhere.
    pub fn update(
        &self,
        condition: Value,
        otherwise: &[Value],
        then: impl FnOnce() -> Vec<Value>,
    ) -> Vec<Value> {
        self.branch(condition, then, || otherwise.to_vec())
    }

    pub fn when(&self, condition: Value, then: impl FnOnce()) {
        self.update(condition, &[], || {
            then();
            Vec::new()
        });
    }

    /// Runs `step` on a counter and a state, at least once and until it says not to go on.
    ///
    /// The test is at the bottom because some SIMD back ends run a loop's whole body, masked,
    /// on the trip that fails a test at the top. A subgroup's lanes must all leave together.
    pub fn repeat(
        &self,
        unrolling: Unrolling,
        (first, start): (Value, &[Value]),
        step: impl FnOnce(Value, &[Value]) -> (Value, Vec<Value>, Value),
    ) -> Vec<Value> {
        let start = [&[first], start].concat();
        let (carried, mut again) = (self.fresh_like(&start), false.into());
        let body = self.block(|| {
            let (next, state, goes_on) = step(carried[0], &carried[1..]);
            again = goes_on;
            [vec![next], state].concat()
        });
        let results = self.fresh_like(&start);
        let state = results[1..].to_vec();
        self.push(Statement::Loop { carried, start, body, again, results, unrolling });
        state
    }

    /// Folds `step` over 0, `stride`, ... below `end`, which must be above 0.
    pub fn fold_range(
        &self,
        (end, stride): (impl Into<Value>, impl Into<Value>),
        start: &[Value],
        step: impl FnOnce(Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        self.fold_range_with(Unrolling::Allowed, (end.into(), stride.into()), start, step)
    }

    pub fn fold_range_with(
        &self,
        unrolling: Unrolling,
        (end, stride): (Value, Value),
        start: &[Value],
        step: impl FnOnce(Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        if end.known().zip(stride.known()).is_some_and(|(end, stride)| end <= stride) {
            return step(0.into(), start);
        }
        self.repeat(unrolling, (0.into(), start), |at, state| {
            let state = step(at, state);
            let next = self.add(at, stride);
            (next, state, self.less(next, end))
        })
    }

    /// Folds `step` over the distances 1, 2, 4, ... below `end`. Unless `end` is known at link
    /// time, the step at 1 runs in any case.
    pub fn fold_doubling(
        &self,
        end: Value,
        start: &[Value],
        step: impl Fn(Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        if let Some(end) = end.known() {
            let distances = (0..u32::BITS).map(|bit| 1 << bit).take_while(|d| *d < end);
            return distances.fold(start.to_vec(), |state, d: u32| step(d.into(), &state));
        }
        self.repeat(Unrolling::Allowed, (1.into(), start), |distance, state| {
            let state = step(distance, state);
            let next = self.add(distance, distance);
            (next, state, self.less(next, end))
        })
    }
}
