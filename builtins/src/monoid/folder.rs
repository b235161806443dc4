//! A monoid inside a body, together with the operands that only the call knows.

use super::factor::{Factor, Monoid};
use crate::{
    build::{Body, Value},
    catalogue::{Operator, Scalar},
};

/// What a strategy needs in order to fold values: how they combine, and over which invocations.
#[derive(Clone, Debug)]
pub struct Folder {
    pub monoid: Monoid,
    pub identity: Vec<Value>,
    /// For a fold over rows or clusters, their length, which is at least 1.
    pub length: Option<Value>,
    /// For a strided fold, the distance between the invocations of a row that are folded together,
    /// which is at least 1.
    pub stride: Option<Value>,
}

impl Folder {
    pub fn new(monoid: Monoid) -> Self {
        Self { identity: monoid.identity(), monoid, length: None, stride: None }
    }

    /// The folder for one scan over the whole group, whose elements each begin with a word that
    /// is 1 where a segment starts.
    pub fn segmented(&self) -> Self {
        let identity = [&[0.into()], &self.identity[..]].concat();
        Self { identity, ..Self::new(self.monoid.segmented()) }
    }

    /// Combines two elements. `left` must be the one from the earlier invocations.
    pub fn combine(&self, b: &Body, left: &[Value], right: &[Value]) -> Vec<Value> {
        self.monoid.combine(b, left, right)
    }

    /// The element where the condition holds, and the identity elsewhere.
    pub fn or_identity(&self, b: &Body, condition: Value, element: &[Value]) -> Vec<Value> {
        b.select_each(condition, element, &self.identity)
    }

    /// Runs `reduce`, which must give every lane the result.
    ///
    /// The least of some long numbers is found one word at a time, from the highest. Each word is
    /// a plain minimum among the lanes that have tied so far. That costs far less than comparing
    /// whole numbers at every step.
    pub fn reduce_with(
        &self,
        b: &Body,
        element: &[Value],
        reduce: impl Fn(&Self, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let [Factor::Least { payload: None, .. }] = self.monoid.factors[..] else {
            return reduce(self, element);
        };
        let minimum = Self::new(Monoid::built_in(Operator::UMin, Scalar::I32));
        let mut is_tied = Value::from(true);
        let mut least = Vec::new();
        for &word in element {
            let least_word = reduce(&minimum, &[b.select(is_tied, word, u32::MAX)])[0];
            is_tied = b.both(is_tied, b.equal(word, least_word));
            least.push(least_word);
        }
        least
    }
}
