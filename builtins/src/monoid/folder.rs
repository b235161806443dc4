//! A monoid inside a body, with what only the call knows.

use super::factor::{Factor, Monoid};
use crate::{
    build::{Body, Value},
    catalogue::{Operator, Scalar},
};

#[derive(Clone, Debug)]
pub struct Folder {
    pub monoid: Monoid,
    pub identity: Vec<Value>,
    /// For a fold over rows or clusters, their length, which is at least 1.
    pub length: Option<Value>,
    /// For a fold over some of a row, how far apart those are, which is at least 1.
    pub stride: Option<Value>,
}

impl Folder {
    pub fn new(monoid: Monoid) -> Self {
        Self { identity: monoid.identity(), monoid, length: None, stride: None }
    }

    /// For a whole scan whose elements each start with a word that is 1 at a head.
    pub fn segmented(&self) -> Self {
        Self {
            identity: [&[0.into()], &self.identity[..]].concat(),
            ..Self::new(self.monoid.segmented())
        }
    }

    /// `left` is from the earlier invocations.
    pub fn combine(&self, b: &Body, left: &[Value], right: &[Value]) -> Vec<Value> {
        self.monoid.combine(b, left, right)
    }

    /// The element where the condition holds, and the identity elsewhere.
    pub fn only_if(&self, b: &Body, condition: Value, element: &[Value]) -> Vec<Value> {
        b.choose(condition, element, &self.identity)
    }

    /// Runs a reduction that gives every lane the result. A least number goes one word at a time,
    /// each a plain minimum among the lanes that tie so far, which costs far less than comparing
    /// whole numbers at each step.
    pub fn reduce_with(
        &self,
        b: &Body,
        element: &[Value],
        reduce: impl Fn(&Self, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let [Factor::Least { payload: None, .. }] = self.monoid.0[..] else {
            return reduce(self, element);
        };
        let (minimum, mut ties) = (Self::new(Monoid::of(Operator::UMin, Scalar::I32)), true.into());
        let least = |word: &Value| {
            let least = reduce(&minimum, &[b.select(ties, *word, u32::MAX)])[0];
            ties = b.both(ties, b.equal(*word, least));
            least
        };
        element.iter().map(least).collect()
    }
}
