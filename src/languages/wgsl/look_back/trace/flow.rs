//! What is known at one point of a kernel, and how that is merged where branches meet.

use super::values::{Term, Value, Values};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Something that a branch has tested: that a value is, or is not, a certain number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Guard {
    value: Value,
    number: u64,
    is_equal: bool,
}

impl Guard {
    /// What follows if a condition has this outcome.
    fn new(values: &Values, mut condition: Value, mut outcome: bool) -> Self {
        while let Term::Operation("!", operands) = values.term(condition) {
            condition = operands[0];
            outcome = !outcome;
        }
        if let Term::Operation(operator @ ("==" | "!="), operands) = values.term(condition)
            && let Some(number) = values.literal(operands[1])
        {
            return Self { value: operands[0], number, is_equal: (*operator == "==") == outcome };
        }
        Self { value: condition, number: 0, is_equal: !outcome }
    }

    fn contradicts(self, other: Self) -> bool {
        if self.value != other.value {
            false
        } else if self.number == other.number {
            self.is_equal != other.is_equal
        } else {
            self.is_equal && other.is_equal
        }
    }
}

/// The tests that hold on every path to a point.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Guards(BTreeSet<Guard>);

impl Guards {
    /// Whether the two points cannot both be reached.
    pub fn exclude(&self, other: &Self) -> bool {
        self.0.iter().any(|ours| other.0.iter().any(|theirs| ours.contradicts(*theirs)))
    }
}

/// The default is a point that no path reaches.
#[derive(Clone, Default)]
pub struct Flow {
    pub is_reached: bool,
    pub guards: Guards,
    /// The value of each variable that has been assigned, by the token of its declaration.
    pub variables: FxHashMap<usize, Value>,
    /// For each tile number, the look-backs that some path has made with it, as indices of `Trace::visits`.
    pub used_tiles: FxHashMap<Value, BTreeSet<usize>>,
}

impl Flow {
    /// A measure of the work that it takes to copy or to merge this.
    pub fn size(&self) -> usize {
        let visits: usize = self.used_tiles.values().map(BTreeSet::len).sum();
        self.guards.0.len() + self.variables.len() + visits
    }

    pub fn value_of(&self, variable: usize, values: &mut Values) -> Value {
        let assigned = self.variables.get(&variable).copied();
        assigned.unwrap_or_else(|| values.of(Term::Initial(variable)))
    }

    /// Keeps only the paths on which a condition has this outcome.
    pub fn assume(&mut self, values: &Values, condition: Value, outcome: bool) {
        let guard = Guard::new(values, condition, outcome);
        match values.literal(guard.value) {
            Some(number) => self.is_reached &= (number == guard.number) == guard.is_equal,
            None => _ = self.guards.0.insert(guard),
        }
    }

    /// The point where several meet. `decisions` stands for the conditions that chose between them.
    pub fn merge(mut arrivals: Vec<Self>, decisions: Value, values: &mut Values) -> Self {
        arrivals.retain(|arrival| arrival.is_reached);
        let merge_two = |first: Self, second| first.merge_with(&second, decisions, values);
        arrivals.into_iter().reduce(merge_two).unwrap_or_default()
    }

    fn merge_with(&self, other: &Self, decisions: Value, values: &mut Values) -> Self {
        let mut merged = self.clone();
        merged.guards.0.retain(|guard| other.guards.0.contains(guard));
        for (tile, visits) in &other.used_tiles {
            merged.used_tiles.entry(*tile).or_default().extend(visits);
        }
        for &variable in self.variables.keys().chain(other.variables.keys()) {
            let ours = self.value_of(variable, values);
            let theirs = other.value_of(variable, values);
            if ours == theirs {
                continue;
            }
            let either = values.operation("either", &[decisions, ours, theirs]);
            merged.variables.insert(variable, either);
            // The variable holds a used tile only if one path both used that tile and kept it there.
            let kept = [self.used_tiles.get(&ours), other.used_tiles.get(&theirs)];
            for visits in kept.into_iter().flatten() {
                merged.used_tiles.entry(either).or_default().extend(visits);
            }
        }
        merged
    }
}
