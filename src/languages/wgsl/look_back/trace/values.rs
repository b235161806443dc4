//! Numbers the values that a kernel computes, so that two which are computed alike have one number.

use rustc_hash::FxHashMap;

/// The most earlier assignments to a structure that are searched for the value of one member.
const MAX_SEARCHED_ASSIGNMENTS: usize = 256;

/// Two that are equal are equal at run time. Two that differ may or may not be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(usize);

/// One step into a structure, an array, a matrix or a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part<'a> {
    Member(&'a str),
    Index(Value),
}

/// A variable, or a part of one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Location<'a> {
    /// The token of the name in the variable's declaration.
    pub variable: usize,
    pub parts: Vec<Part<'a>>,
}

/// How a value is computed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Term<'a> {
    /// A value that is like no other, such as the result of an atomic operation.
    Unique(usize),
    /// An integer literal. `false` and `true` are 0 and 1.
    Literal(u64),
    /// What the declaration with this token holds when the kernel starts.
    Initial(usize),
    /// An operator or a function whose result follows from its operands.
    Operation(&'a str, Vec<Value>),
    PartOf(Value, Part<'a>),
    /// The value `whole` after `replacement` was assigned to one of its parts.
    Replaced {
        whole: Value,
        part: Part<'a>,
        replacement: Value,
    },
    Pointer(Location<'a>),
}

#[derive(Default)]
pub struct Values<'a> {
    terms: Vec<Term<'a>>,
    by_term: FxHashMap<Term<'a>, Value>,
}

impl<'a> Values<'a> {
    pub fn of(&mut self, term: Term<'a>) -> Value {
        *self.by_term.entry(term).or_insert_with_key(|term| {
            self.terms.push(term.clone());
            Value(self.terms.len() - 1)
        })
    }

    pub fn term(&self, value: Value) -> &Term<'a> {
        &self.terms[value.0]
    }

    pub fn unique(&mut self) -> Value {
        self.of(Term::Unique(self.terms.len()))
    }

    pub fn operation(&mut self, name: &'a str, operands: &[Value]) -> Value {
        self.of(Term::Operation(name, operands.to_vec()))
    }

    pub fn literal(&self, value: Value) -> Option<u64> {
        if let Term::Literal(number) = self.term(value) { Some(*number) } else { None }
    }

    /// What a value points to. `None` if it is no pointer.
    pub fn pointee(&self, value: Value) -> Option<Location<'a>> {
        if let Term::Pointer(location) = self.term(value) { Some(location.clone()) } else { None }
    }

    /// One part of a value. An assignment to one member leaves the others as they were.
    pub fn part_of(&mut self, mut value: Value, wanted: Part<'a>) -> Value {
        for _ in 0..MAX_SEARCHED_ASSIGNMENTS {
            let Term::Replaced { whole, part, replacement } = *self.term(value) else { break };
            match (part, wanted) {
                _ if part == wanted => return replacement,
                (Part::Member(_), Part::Member(_)) => value = whole,
                _ => break,
            }
        }
        self.of(Term::PartOf(value, wanted))
    }

    /// The value `outermost` after an assignment to the part that `parts` lead to.
    pub fn replace(&mut self, outermost: Value, parts: &[Part<'a>], assigned: Value) -> Value {
        let mut steps = Vec::new();
        let mut whole = outermost;
        for &part in parts {
            steps.push((whole, part));
            whole = self.part_of(whole, part);
        }
        steps.into_iter().rfold(assigned, |replacement, (whole, part)| {
            self.of(Term::Replaced { whole, part, replacement })
        })
    }
}
