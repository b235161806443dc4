//! The extents of the workgroups that run each function.

use super::{linear::Extents, term::Term};
use crate::{analysis::calls::Graph as CallGraph, module::Module};
use spirv_group_builtins::{EntryShape, Id, spirv::Decoration};

/// The extents of a workgroup of which nothing is known. They take the first three unknowns.
const UNKNOWN: Extents = [Term::unknown(0), Term::unknown(1), Term::unknown(2)];

/// A specialisation constant. Shaders often declare the `SpecId` of a size a second time, so as to
/// have a name for it, and both declarations then count as the same constant.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OpenConstant {
    SpecId(u32),
    Expression(Id),
}

impl OpenConstant {
    fn new(module: &Module, id: Id) -> Self {
        match module.decoration(id, Decoration::SpecId) {
            Some(decoration) => Self::SpecId(decoration.word(3)),
            None => Self::Expression(id),
        }
    }
}

pub struct Workgroups {
    /// By function number.
    pub extents: Vec<Extents>,
    /// The constants that are some entry point's extent. They take the unknowns after `UNKNOWN`'s.
    open_extents: Vec<OpenConstant>,
}

/// Adds one more size of workgroup in which a function runs.
fn meet(known: &mut Option<Extents>, new: Extents) {
    let old = known.unwrap_or(new);
    let agreed = |axis: usize| if old[axis] == new[axis] { new[axis] } else { UNKNOWN[axis] };
    *known = Some([0, 1, 2].map(agreed));
}

impl Workgroups {
    /// `functions` has each function after those that it calls.
    pub fn new(module: &Module, calls: &CallGraph, functions: &[usize]) -> Self {
        let mut workgroups = Self { extents: vec![], open_extents: vec![] };
        let mut found: Vec<Option<Extents>> = vec![None; module.functions.len()];
        for (entry, shape) in module.entry_points.iter().zip(module.shapes().unwrap_or_default()) {
            let extents = match shape {
                EntryShape::Fixed(extents) => extents.map(|extent| Term::number(extent.into())),
                EntryShape::Constants(constants) if constants.len() == 3 => [0, 1, 2].map(|axis| {
                    workgroups.add_extent(module, constants[axis].id).unwrap_or(UNKNOWN[axis])
                }),
                EntryShape::Constants(_) | EntryShape::Unknown => UNKNOWN,
            };
            if let Some(function) = module.function_number(entry.function()) {
                meet(&mut found[function], extents);
            }
        }
        for &caller in functions.iter().rev() {
            let extents = found[caller].unwrap_or(UNKNOWN);
            for &callee in calls.callees(caller) {
                meet(&mut found[callee], extents);
            }
        }
        workgroups.extents = found.into_iter().map(|known| known.unwrap_or(UNKNOWN)).collect();
        workgroups
    }

    fn add_extent(&mut self, module: &Module, constant: Id) -> Option<Term> {
        if let Some(fixed) = module.constant(constant).filter(|extent| *extent > 0) {
            return Some(Term::number(fixed.into()));
        }
        let has_room = UNKNOWN.len() + self.open_extents.len() < Term::MAX_UNKNOWNS;
        if has_room && self.open_extent(module, constant).is_none() {
            self.open_extents.push(OpenConstant::new(module, constant));
        }
        self.open_extent(module, constant)
    }

    /// The unknown that stands for a specialisation constant, if that is some workgroup's extent.
    pub fn open_extent(&self, module: &Module, constant: Id) -> Option<Term> {
        let wanted = OpenConstant::new(module, constant);
        let position = self.open_extents.iter().position(|extent| *extent == wanted)?;
        Some(Term::unknown(UNKNOWN.len() + position))
    }
}
