//! A plan while an algorithm puts it together: buffers and steps, whose sizes are formulas.

use crate::{
    context::{Context, Signature},
    element::Type,
    error::{Error, refuse},
    formula::Formula,
    kernel::Kernel,
    plan::{Buffer, Capacity, Indirect, MAX_COUNT},
};
use std::collections::BTreeMap;

/// The workgroups along X that every device allows in a dispatch.
pub const MAX_WORKGROUPS: u32 = 65_535;
/// Below this, kernels can add two counts and a tile without overflow, and a count has a bit to spare.
pub const MAX_CAPACITY: u32 = 1 << 30;

/// The buffers and steps of a plan whose kernels have yet to be linked.
#[derive(Debug)]
pub struct Draft {
    /// The elements that one workgroup takes.
    pub(crate) tile: u32,
    pub(crate) capacities: BTreeMap<String, Capacity>,
    pub(crate) buffers: Vec<Buffer>,
    pub steps: Vec<Dispatch>,
    /// What the kernels call in the user's source.
    pub signatures: Vec<Signature>,
}

/// A step whose kernel has yet to be linked.
#[derive(Debug)]
pub struct Dispatch {
    pub kernel: Kernel,
    pub(crate) grid: Grid,
    /// The plan's buffer for each of the kernel's variables, where their names differ.
    pub(crate) buffers: BTreeMap<String, String>,
}

/// How many workgroups a step has, all along X.
#[derive(Clone, Debug)]
pub enum Grid {
    Direct(Formula),
    Indirect(Indirect),
}

impl Grid {
    pub(crate) fn one_workgroup() -> Self {
        Self::Direct(1.into())
    }
}

impl Dispatch {
    /// Binds one of the kernel's variables to a buffer with another name.
    pub(crate) fn bind(&mut self, variable: &str, buffer: &str) -> &mut Self {
        self.buffers.insert(variable.to_owned(), buffer.to_owned());
        self
    }
}

/// The capacity that bounds `count`.
pub fn max_count() -> Formula {
    Formula::Capacity(MAX_COUNT.to_owned())
}

impl Draft {
    /// A draft with the caller's buffer `count`, and the scratch `sizes` that `tile::counts` reads.
    pub(crate) fn new(context: &Context, tile: u32) -> Self {
        let mut draft = Self {
            tile,
            capacities: BTreeMap::new(),
            buffers: Vec::new(),
            steps: Vec::new(),
            signatures: Vec::new(),
        };
        draft.count_buffer("count", MAX_COUNT, context.request.max_count);
        // The two capacities, and then room for the two clamped counts.
        draft.scratch("sizes", 16).initial_formulas = vec![max_count(), 0.into()];
        draft
    }

    /// Adds a capacity that bounds no buffer of the caller's.
    pub(crate) fn capacity(&mut self, name: &str, value: u32) -> Formula {
        self.capacities.insert(name.to_owned(), Capacity { value, most: MAX_CAPACITY });
        Formula::Capacity(name.to_owned())
    }

    fn count_buffer(&mut self, buffer: &str, capacity: &str, value: u32) -> Formula {
        self.buffer(buffer, 4).capacity = Some(capacity.to_owned());
        self.capacity(capacity, value)
    }

    /// Adds a second count of the caller's, such as that of the segments, and gives its capacity.
    /// Steps bind the buffer to the variable `second_count`.
    pub(crate) fn second_count(&mut self, buffer: &str, capacity: &str, value: u32) -> Formula {
        let formula = self.count_buffer(buffer, capacity, value);
        for sizes in self.buffers.iter_mut().filter(|buffer| buffer.name == "sizes") {
            sizes.initial_formulas[1] = formula.clone();
        }
        formula
    }

    /// The same for a count that `max_count` bounds too, unless the request gives it a capacity.
    pub(crate) fn second_count_or_same(
        &mut self,
        buffer: &str,
        capacity: &str,
        value: Option<u32>,
    ) -> Formula {
        match value {
            Some(value) => self.second_count(buffer, capacity, value),
            None => self.second_count(buffer, MAX_COUNT, self.capacities[MAX_COUNT].value),
        }
    }

    /// Adds a buffer of the caller's.
    pub(crate) fn buffer(&mut self, name: &str, bytes: impl Into<Formula>) -> &mut Buffer {
        self.buffers.push_mut(Buffer {
            name: name.to_owned(),
            bytes: 0,
            bytes_formula: Some(bytes.into()),
            capacity: None,
            scratch: false,
            initial: Vec::new(),
            initial_formulas: Vec::new(),
        })
    }

    /// Adds a buffer of the caller's with an element for each of `count`. No binding may be empty.
    pub(crate) fn column(&mut self, name: &str, element: &Type) -> &mut Buffer {
        self.buffer(name, max_count().at_least(1) * element.bytes)
    }

    /// Adds a buffer that may hold anything before a run.
    pub(crate) fn scratch(&mut self, name: &str, bytes: impl Into<Formula>) -> &mut Buffer {
        let buffer = self.buffer(name, bytes);
        buffer.scratch = true;
        buffer
    }

    /// Adds a buffer that brings some numbers to kernels, whose text then does not depend on them.
    pub(crate) fn numbers(&mut self, name: &str, numbers: Vec<Formula>) {
        let bytes = 4 * numbers.len() as u32;
        self.scratch(name, bytes).initial_formulas = numbers;
    }

    pub(crate) fn step(&mut self, kernel: Kernel, grid: Grid) -> &mut Dispatch {
        self.steps.push_mut(Dispatch { kernel, grid, buffers: BTreeMap::new() })
    }

    /// Notes a function that the kernels call in the user's source. The linker checks it.
    pub(crate) fn calls(&mut self, name: &'static str, parameters: &[&str], result: &str) {
        let parameters = parameters.iter().map(|ty| (*ty).to_owned()).collect();
        self.signatures.push(Signature { name, parameters, result: result.to_owned() });
    }

    /// Says that a dispatch may have this many workgroups.
    pub(crate) fn require_workgroups(&mut self, workgroups: &Formula) -> Result<(), Error> {
        self.require(workgroups, MAX_WORKGROUPS)
    }

    /// Says that the kernels are right only while a formula is at most `bound`. It lowers the `most`
    /// of each capacity that the formula names, leaving all of them the same room to grow.
    pub(crate) fn require(&mut self, formula: &Formula, bound: u32) -> Result<(), Error> {
        let names = formula.capacities();
        let holds = |value_of: &dyn Fn(&str, Capacity) -> u32| {
            let capacity = |name: &str| Some(value_of(name, *self.capacities.get(name)?));
            formula.evaluate(&capacity).is_some_and(|value| value <= bound.into())
        };
        if !holds(&|_, capacity| capacity.value) {
            let largest = names.iter().max_by_key(|name| self.capacities[**name].value);
            let culprit = largest.copied().unwrap_or(MAX_COUNT);
            let limit = greatest(|value| {
                holds(&|name, capacity| if name == culprit { value } else { capacity.value })
            });
            return refuse_capacity(culprit, limit);
        }
        let grown =
            |capacity: Capacity, room| capacity.value.saturating_add(room).min(capacity.most);
        let room = greatest(|room| holds(&|_, capacity| grown(capacity, room)));
        for (name, capacity) in &mut self.capacities {
            if names.contains(&&**name) {
                capacity.most = grown(*capacity, room);
            }
        }
        Ok(())
    }

    /// Appends another plan's steps.
    ///
    /// `inner` must have been drafted with the value of `capacity` as its `max_count`. `buffers` gives
    /// this plan's buffer for each of its caller's buffers whose name differs. Its scratch is added
    /// here, under names that start with `prefix`.
    #[cfg_attr(not(test), expect(dead_code, reason = "no algorithm nests a plan yet"))]
    pub(crate) fn nest(
        &mut self,
        prefix: &str,
        mut inner: Self,
        capacity: &Formula,
        buffers: &[(&str, &str)],
    ) -> Result<(), Error> {
        for (name, bounds) in inner.capacities {
            if name == MAX_COUNT {
                self.require(capacity, bounds.most)?;
            } else {
                self.capacities.entry(name.clone()).or_insert(bounds);
                self.require(&Formula::Capacity(name), bounds.most)?;
            }
        }

        let mut renamed: BTreeMap<String, String> =
            buffers.iter().map(|&(inner, outer)| (inner.to_owned(), outer.to_owned())).collect();
        for mut buffer in inner.buffers.into_iter().filter(|buffer| buffer.scratch) {
            let name = format!("{prefix}.{}", buffer.name);
            renamed.insert(std::mem::replace(&mut buffer.name, name.clone()), name);
            for formula in buffer.bytes_formula.iter_mut().chain(&mut buffer.initial_formulas) {
                formula.substitute(MAX_COUNT, capacity);
            }
            self.buffers.push(buffer);
        }

        let rename = |buffer: &mut String| {
            if let Some(outer) = renamed.get(buffer) {
                buffer.clone_from(outer);
            }
        };
        for step in &mut inner.steps {
            step.buffers.values_mut().for_each(rename);
            for (variable, outer) in &renamed {
                step.buffers.entry(variable.clone()).or_insert_with(|| outer.clone());
            }
            match &mut step.grid {
                Grid::Direct(workgroups) => workgroups.substitute(MAX_COUNT, capacity),
                Grid::Indirect(arguments) => rename(&mut arguments.buffer),
            }
        }
        self.steps.append(&mut inner.steps);
        self.signatures.append(&mut inner.signatures);
        Ok(())
    }
}

pub fn refuse_capacity<T>(name: &str, limit: u32) -> Result<T, Error> {
    refuse(format!("--{} is past this plan's limit of {limit}", name.replace('_', "-")))
}

/// The greatest number up to `MAX_CAPACITY` for which a test holds, given that it holds for all below.
fn greatest(holds: impl Fn(u32) -> bool) -> u32 {
    let bits = (0..=MAX_CAPACITY.ilog2()).rev().map(|bit| 1 << bit);
    bits.fold(0, |found, bit| {
        let larger = found + bit;
        if larger <= MAX_CAPACITY && holds(larger) { larger } else { found }
    })
}

#[cfg(test)]
mod tests {
    use crate::{
        choices::{Algorithm, Element},
        context::{Context, Device, Source, Vendor},
        draft::{Draft, Grid, max_count},
        kernel::Kernel,
        plan::{Capacity, MAX_COUNT},
        request::Request,
    };

    fn draft_for(max_count: u32) -> Draft {
        let device = Device {
            vendor: Vendor::AnyGpu,
            invocations: 256,
            shared_bytes: 16 << 10,
            buffer_bytes: 128 << 20,
            storage_buffers: None,
        };
        let request = Request::new(Algorithm::Scan, Element::U32, max_count);
        Draft::new(&Context { request: &request, device, source: &Source::default() }, 1)
    }

    #[test]
    fn a_nested_plan_has_its_own_scratch_and_bounds_the_outer_capacity() {
        let mut inner = draft_for(10);
        inner.require(&max_count(), 50).unwrap();
        inner.scratch("state", max_count() * 4);
        inner.step(Kernel::new(64), Grid::Direct(max_count())).bind("keys", "input");

        let mut outer = draft_for(1000);
        let hundreds = max_count().div_ceil(100);
        outer.nest("inner", inner, &hundreds, &[("input", "totals")]).unwrap();
        assert_eq!(outer.capacities[MAX_COUNT], Capacity { value: 1000, most: 5000 });
        let state = outer.buffers.iter().find(|buffer| buffer.name == "inner.state").unwrap();
        assert_eq!(state.bytes_formula, Some(hundreds * 4));
        let bound = &outer.steps[0].buffers;
        assert_eq!(bound["keys"], "totals");
        assert_eq!(bound["sizes"], "inner.sizes");
    }
}
