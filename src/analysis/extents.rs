//! The extents of the workgroups that run each function.
//!
//! An extent that is not fixed gets a large prime to stand for it. What is a multiple of that prime
//! is then a multiple of the extent, and no constant of the shader's is.

use super::calls::Graph;
use crate::module::Module;
use spirv_group_builtins::{EntryShape, Id, spirv::Decoration};

pub type Extents = [i64; 3];

/// One for each axis, and then some for specialisation constants. Three multiply within 63 bits.
const STAND_INS: [i64; 9] = [
    1_048_583, 1_048_589, 1_048_601, 1_048_609, 1_048_613, 1_048_627, 1_048_633, 1_048_661,
    1_048_681,
];
const UNKNOWN: Extents = [STAND_INS[0], STAND_INS[1], STAND_INS[2]];

pub fn is_stand_in(number: i64) -> bool {
    number.unsigned_abs() >= STAND_INS[0] as u64
        && STAND_INS.iter().any(|prime| number % prime == 0)
}

/// Shaders often declare a size's `SpecId` twice, so as to have a name for it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OpenConstant {
    SpecId(u32),
    Expression(Id),
}

pub struct Workgroups {
    /// By function number.
    pub extents: Vec<Extents>,
    open: Vec<OpenConstant>,
}

fn open_constant(module: &Module, id: Id) -> OpenConstant {
    let decoration = module.decoration(id, Decoration::SpecId);
    decoration.map_or(OpenConstant::Expression(id), |own| OpenConstant::SpecId(own.word(3)))
}

impl Workgroups {
    /// `order` has each function after those that it calls.
    pub fn new(module: &Module, calls: &Graph, order: &[usize]) -> Self {
        let mut this = Self { extents: vec![], open: vec![] };
        let mut found: Vec<Option<Extents>> = vec![None; module.functions.len()];
        let meet = |known: &mut Option<Extents>, new: Extents| {
            let old = known.unwrap_or(new);
            *known =
                Some([0, 1, 2].map(|at| if old[at] == new[at] { new[at] } else { UNKNOWN[at] }));
        };
        for (entry, shape) in module.entry_points.iter().zip(module.shapes().unwrap_or_default()) {
            let extents = match shape {
                EntryShape::Fixed(extents) => extents.map(i64::from),
                EntryShape::Constants(all) if all.len() == 3 => {
                    [0, 1, 2].map(|axis| this.extent(module, all[axis].id).unwrap_or(UNKNOWN[axis]))
                }
                EntryShape::Constants(_) | EntryShape::Unknown => UNKNOWN,
            };
            module.function_number(entry.function()).inspect(|at| meet(&mut found[*at], extents));
        }
        for &function in order.iter().rev() {
            let own = found[function].unwrap_or(UNKNOWN);
            calls.callees(function).iter().for_each(|callee| meet(&mut found[*callee], own));
        }
        this.extents = found.into_iter().map(|own| own.unwrap_or(UNKNOWN)).collect();
        this
    }

    fn extent(&mut self, module: &Module, id: Id) -> Option<i64> {
        let fixed = module.constant(id).map(i64::from);
        if fixed.is_none()
            && self.stand_in(module, id).is_none()
            && self.open.len() + 3 < STAND_INS.len()
        {
            self.open.push(open_constant(module, id));
        }
        fixed.or(self.stand_in(module, id))
    }

    /// For a specialisation constant that is some workgroup's extent.
    pub fn stand_in(&self, module: &Module, id: Id) -> Option<i64> {
        let wanted = open_constant(module, id);
        self.open.iter().position(|own| *own == wanted).map(|at| STAND_INS[3 + at])
    }
}
