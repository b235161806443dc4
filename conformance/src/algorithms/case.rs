//! What an algorithm's oracle file is made of: its cases, their inputs, and its workloads.

use super::element::{Type, Value, name_of};
use crate::{backend::Fault, case::POISON};
use fastrand::Rng;
use spirv_group::{Plan, Request};
use std::collections::BTreeMap;

/// Words, by the buffer's name.
pub type Buffers = BTreeMap<String, Vec<u32>>;

/// The capacity of a case that sets none: five of the largest tiles, and a few elements more.
pub const USUAL_CAPACITY: u32 = 5 * 8192 + 5;

/// One algorithm, as the suite knows it.
pub struct Oracle {
    /// The request's `algorithm`.
    pub name: &'static str,
    pub cases: fn() -> Vec<Case>,
    pub workloads: fn() -> Vec<Workload>,
    /// The buffers that the algorithm reads. Each may be shorter than the plan's. `count` and the
    /// source's buffers are added for it.
    pub inputs: Inputs,
    /// Does the algorithm on the host. `results` starts as a copy of `given`, and afterwards every
    /// word of it must match the device's, so a stray write is caught too.
    pub apply: fn(&Case, given: &Buffers, results: &mut Buffers) -> Result<(), Fault>,
}

pub type Inputs = fn(&Case, &mut Run) -> Result<Buffers, Fault>;

/// A request's WGSL, and the same functions on the host. Each of those gets the caller's buffers,
/// which include the ones that the source declares.
#[derive(Clone, Copy, Default)]
pub struct Source {
    pub wgsl: &'static str,
    /// The words in its `Element` and its `Value`, if the request's types are `struct`.
    pub element_words: usize,
    pub value_words: usize,
    /// Makes an element, if the algorithm's usual inputs do not suit.
    pub element: Option<fn(&mut Rng) -> Value>,
    /// The contents of the buffers that it declares in group 1, by their WGSL names.
    pub resources: Option<fn(&mut Run) -> Buffers>,
    pub identity: Value,
    pub combine: Option<fn(&Value, &Value, &Buffers) -> Value>,
    pub keep: Option<fn(&Value, &Buffers) -> bool>,
    pub less: Option<fn(&Value, &Value, &Buffers) -> bool>,
    pub load: Option<fn(usize, &Buffers) -> Value>,
}

/// A request to test.
#[derive(Clone)]
pub struct Case {
    pub name: &'static str,
    pub oracle: &'static Oracle,
    /// The request's JSON, without `algorithm` and `source`.
    fields: serde_json::Value,
    pub source: Source,
    inputs: Inputs,
}

/// How a run's elements are arranged. An algorithm may give each its own meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Random, with many edge values.
    Random,
    Equal,
    Sorted,
    Reversed,
    /// Random bits and nothing else, as benchmarks use.
    Uniform,
}

/// One run of a case's plan.
pub struct Run {
    /// What the `count` buffer holds. It may be past the capacity.
    pub count: u32,
    /// The request's `max_count`. Inputs should fill it, so that a read past `count` has an effect.
    pub capacity: usize,
    /// The elements that one workgroup takes.
    pub tile: usize,
    pub pattern: Pattern,
    pub rng: Rng,
}

/// A job to time, on a device or in the model.
#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    /// The request for this number of elements. Its `max_count` is set for it.
    pub case: fn(u32) -> Case,
    pub pattern: Pattern,
    /// The least words that any method must read and write, for each element.
    pub least_words: f64,
    /// The elements that the model runs for each of a GPU's cores. They must fill it a few times.
    pub elements_per_core: u32,
    /// The steps that share a module take the same time, so the model need run only the first.
    pub rounds_are_alike: bool,
}

impl Workload {
    pub fn new(name: &'static str, least_words: f64, case: fn(u32) -> Case) -> Self {
        Self {
            name,
            case,
            pattern: Pattern::Uniform,
            least_words,
            elements_per_core: 1 << 16,
            rounds_are_alike: false,
        }
    }
}

impl Run {
    pub fn new(plan: &Plan, count: u32, pattern: Pattern, seed: u64) -> Self {
        let capacity = plan.max_count as usize;
        Self { count, capacity, tile: plan.tile as usize, pattern, rng: Rng::with_seed(seed) }
    }

    /// The elements that the algorithm should take.
    pub fn length(&self) -> usize {
        self.capacity.min(self.count as usize)
    }

    /// Keys of any bits, in the run's pattern. `Sorted` is in the order of their bits.
    pub fn keys(&mut self, ty: Type) -> Vec<u32> {
        /// Sorted keys are this far apart, so that every digit changes.
        const GAP: u64 = 61;
        const REPEATED_KEY: u64 = 0x4009_21fb_4048_f5c3;
        let edges = ty.edges();
        ty.buffer(self.capacity, |index| {
            ty.compose(|_| match self.pattern {
                Pattern::Random if self.rng.u8(..8) == 0 => edges[self.rng.usize(..edges.len())],
                Pattern::Random | Pattern::Uniform => self.rng.u64(..),
                Pattern::Equal => REPEATED_KEY,
                Pattern::Sorted => index as u64 * GAP,
                Pattern::Reversed => !(index as u64 * GAP),
            })
        })
    }
}

impl Case {
    /// `fields` is the request's JSON, such as `{"type": "f32", "descending": true}`. With no
    /// `max_count`, the suite runs it at the usual capacity and again at that of one workgroup.
    pub fn new(oracle: &'static Oracle, name: &'static str, fields: serde_json::Value) -> Self {
        Self { name, oracle, fields, source: Source::default(), inputs: oracle.inputs }
    }

    pub fn with_source(self, source: Source) -> Self {
        Self { source, ..self }
    }

    /// Replaces the oracle's usual inputs.
    pub fn with_inputs(self, inputs: Inputs) -> Self {
        Self { inputs, ..self }
    }

    pub fn with_capacity(mut self, max_count: u32) -> Self {
        self.fields["max_count"] = max_count.into();
        self
    }

    /// A field that the request sets to a whole number.
    pub fn number(&self, field: &str) -> Option<u32> {
        self.fields[field].as_u64().map(|number| number as u32)
    }

    pub fn float(&self, field: &str) -> Option<f64> {
        self.fields[field].as_f64()
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.fields[field].as_str()
    }

    /// Whether the request sets a switch.
    pub fn is(&self, field: &str) -> bool {
        self.fields[field] == true
    }

    pub fn capacity(&self) -> u32 {
        self.number("max_count").unwrap_or(USUAL_CAPACITY)
    }

    /// The `count` in some buffers, clamped to the capacity.
    pub fn count(&self, buffers: &Buffers) -> usize {
        buffers["count"][0].min(self.capacity()) as usize
    }

    fn named_type(&self, field: &str, struct_words: usize) -> Option<Type> {
        match self.text(field)? {
            "struct" => Some(Type::words(struct_words)),
            name => Type::named(name),
        }
    }

    /// The request's `type`.
    pub fn element(&self) -> Result<Type, Fault> {
        let ty = self.named_type("type", self.source.element_words);
        ty.ok_or_else(|| Fault(format!("the oracle has no type {}", self.fields["type"])))
    }

    /// The request's `values`, if it has any.
    pub fn values(&self) -> Option<Type> {
        self.named_type("values", self.source.value_words)
    }

    /// Element `index` of a buffer, or what the source's `load` gives in its place.
    pub fn load(&self, ty: Type, given: &Buffers, buffer: &str, index: usize) -> Value {
        match self.source.load {
            Some(load) => load(index, given),
            None => ty.get(&given[buffer], index),
        }
    }

    pub fn request(&self) -> Result<Request, Fault> {
        let mut fields = self.fields.clone();
        fields["algorithm"] = self.oracle.name.into();
        fields["max_count"] = self.capacity().into();
        if !self.source.wgsl.is_empty() {
            fields["source"] = self.source.wgsl.into();
        }
        serde_json::from_value(fields).map_err(|error| Fault(format!("bad request: {error}")))
    }

    /// The start of its id in the results, such as `buffer/Sort/pairs/f32`.
    pub fn id(&self) -> String {
        let ty = name_of(&self.fields["type"]);
        format!("buffer/{}/{}/{ty}", self.algorithm(), self.name)
    }

    /// The algorithm's name, with a capital.
    pub fn algorithm(&self) -> String {
        let (first, rest) = self.oracle.name.split_at(1);
        first.to_uppercase() + rest
    }

    /// All the caller's buffers before a run. What the algorithm does not read is poisoned.
    pub fn given(&self, plan: &Plan, run: &mut Run) -> Result<Buffers, Fault> {
        let mut inputs = (self.inputs)(self, run)?;
        inputs.insert("count".to_owned(), vec![run.count]);
        let mut given = self.source.resources.map(|make| make(run)).unwrap_or_default();
        for buffer in plan.buffers.iter().filter(|buffer| !buffer.scratch) {
            let mut words = inputs.remove(&buffer.name).unwrap_or_default();
            words.resize(buffer.bytes.div_ceil(4) as usize, POISON);
            given.insert(buffer.name.clone(), words);
        }
        Ok(given)
    }

    /// All the caller's buffers after a run.
    pub fn expected(&self, given: &Buffers) -> Result<Buffers, Fault> {
        let mut results = given.clone();
        (self.oracle.apply)(self, given, &mut results)?;
        Ok(results)
    }

    /// Holds a device's buffers to the oracle. The error names the first wrong word.
    pub fn check(&self, given: &Buffers, found: &Buffers) -> Result<(), Fault> {
        for (name, expected) in self.expected(given)? {
            let found = found.get(&name).map_or(&[][..], Vec::as_slice);
            if let Some(at) = (0..expected.len()).find(|at| found.get(*at) != Some(&expected[*at]))
            {
                let found = found.get(at).map_or("nothing".to_owned(), |word| format!("{word:#x}"));
                let expected = expected[at];
                return Err(Fault(format!(
                    "word {at} of `{name}`: expected {expected:#x}, got {found}"
                )));
            }
        }
        Ok(())
    }
}

/// One of an oracle's results, to write to.
pub fn output<'a>(results: &'a mut Buffers, name: &str) -> Result<&'a mut [u32], Fault> {
    let buffer = results.get_mut(name).map(Vec::as_mut_slice);
    buffer.ok_or_else(|| Fault(format!("the plan has no buffer `{name}`")))
}

/// Buffers from their names and words.
pub fn buffers<const N: usize>(named: [(&str, Vec<u32>); N]) -> Buffers {
    named.into_iter().map(|(name, words)| (name.to_owned(), words)).collect()
}
