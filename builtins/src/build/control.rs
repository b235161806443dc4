//! Structured control flow. A condition that is known at link time leaves no branch.
//!
//! After a divergent branch, no specification promises that a subgroup's lanes reconverge before
//! the next workgroup barrier. So a body that branches divergently has a barrier before its next
//! subgroup operation, and before it returns. Where it cannot have one, it uses `select` instead.

use super::{
    body::Body,
    code::{Loop, Statement, Unrolling},
    value::Value,
};

/// What one trip of a loop passes to the next.
pub struct Trip {
    pub counter: Value,
    pub state: Vec<Value>,
    /// Whether there is a next trip.
    pub repeats: Value,
}

impl Body<'_> {
    /// Returns the values of whichever arm runs.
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

    /// Returns what `update` computes where the condition holds, and `unchanged` elsewhere.
    pub fn update_if(
        &self,
        condition: Value,
        unchanged: &[Value],
        update: impl FnOnce() -> Vec<Value>,
    ) -> Vec<Value> {
        self.branch(condition, update, || unchanged.to_vec())
    }

    /// Runs `then` where the condition holds.
    pub fn when(&self, condition: Value, then: impl FnOnce()) {
        self.update_if(condition, &[], || {
            then();
            Vec::new()
        });
    }

    /// A loop over a counter and a state. It runs `trip` at least once, and returns the last state.
    ///
    /// The test is at the bottom, because some SIMD back ends run a loop's whole body, with every
    /// lane masked off, on the trip that fails a test at the top. All the lanes of a subgroup must
    /// leave the loop on the same trip.
    pub fn repeat(
        &self,
        unrolling: Unrolling,
        first_counter: Value,
        first_state: &[Value],
        trip: impl FnOnce(Value, &[Value]) -> Trip,
    ) -> Vec<Value> {
        let start = [&[first_counter], first_state].concat();
        let carried = self.fresh_like(&start);
        let mut repeats = false.into();
        let body = self.block(|| {
            let next = trip(carried[0], &carried[1..]);
            repeats = next.repeats;
            [vec![next.counter], next.state].concat()
        });
        let results = self.fresh_like(&start);
        let last_state = results[1..].to_vec();
        self.push(Statement::Loop(Loop { carried, start, body, repeats, results, unrolling }));
        last_state
    }

    /// Folds `step` over the counters 0, `stride`, 2 * `stride` and so on that are below `end`.
    /// The first step always runs, so `end` must be above 0.
    pub fn fold_range(
        &self,
        end: impl Into<Value>,
        stride: impl Into<Value>,
        start: &[Value],
        step: impl FnOnce(Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        self.fold_range_with(Unrolling::Allowed, end, stride, start, step)
    }

    /// `fold_range`, with a choice of whether the driver may unroll the loop.
    pub fn fold_range_with(
        &self,
        unrolling: Unrolling,
        end: impl Into<Value>,
        stride: impl Into<Value>,
        start: &[Value],
        step: impl FnOnce(Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let end: Value = end.into();
        let stride: Value = stride.into();
        let is_one_step =
            end.known().zip(stride.known()).is_some_and(|(end, stride)| end <= stride);
        if is_one_step {
            return step(0.into(), start);
        }
        self.repeat(unrolling, 0.into(), start, |counter, state| {
            let state = step(counter, state);
            let next = self.add(counter, stride);
            Trip { counter: next, state, repeats: self.less(next, end) }
        })
    }

    /// Folds `step` over the distances 1, 2, 4 and so on that are below `end`.
    ///
    /// If `end` is known at link time, the steps are unrolled. Otherwise they are a loop, and the
    /// step at distance 1 runs whatever `end` is.
    pub fn fold_doubling(
        &self,
        end: Value,
        start: &[Value],
        step: impl Fn(Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        if let Some(end) = end.known() {
            let powers_of_two = (0..u32::BITS).map(|bit| 1u32 << bit);
            let distances = powers_of_two.take_while(|distance| *distance < end);
            return distances.fold(start.to_vec(), |state, distance| step(distance.into(), &state));
        }
        self.repeat(Unrolling::Allowed, 1.into(), start, |distance, state| {
            let state = step(distance, state);
            let next = self.add(distance, distance);
            Trip { counter: next, state, repeats: self.less(next, end) }
        })
    }
}
