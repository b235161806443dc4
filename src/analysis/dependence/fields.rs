//! How many nodes a value has. Each scalar is a *field* with its own node, unless there are too many.

use crate::module::Module;
use spirv_group_builtins::{Id, spirv::Op};
use std::ops::Range;

/// A larger array or structure is a single field, which keeps the graph linear in the module.
const MAX_FIELDS: usize = 64;

pub struct Fields {
    /// By type id.
    counts: Vec<u8>,
}

impl Fields {
    /// A type is defined after its parts, so one pass counts them all.
    pub fn new(module: &Module) -> Self {
        let mut fields = Self { counts: vec![1; module.bound as usize] };
        for ty in module.globals() {
            let repeated = |times: u32| fields.count(ty.id(2)).saturating_mul(times as usize);
            let count = match ty.op() {
                Some(Op::TypeVector | Op::TypeMatrix) => repeated(ty.word(3)),
                Some(Op::TypeArray) => repeated(module.constant(ty.id(3)).unwrap_or(0)),
                Some(Op::TypeStruct) => fields.total(ty.from(2)),
                _ => continue,
            };
            if (1..=MAX_FIELDS).contains(&count) {
                fields.counts[ty.word(1) as usize] = count as u8;
            }
        }
        fields
    }

    pub fn count(&self, ty: Id) -> usize {
        self.counts.get(ty.0 as usize).map_or(1, |count| usize::from(*count))
    }

    fn total(&self, types: &[u32]) -> usize {
        types.iter().map(|ty| self.count(Id(*ty))).sum()
    }

    /// The type and the fields of one part of a composite, whose own fields are `whole`. `None` if
    /// the part shares a field with others.
    pub fn part(
        &self,
        module: &Module,
        composite: Id,
        index: u32,
        whole: &Range<usize>,
    ) -> Option<(Id, Range<usize>)> {
        let composite = module.definition(composite)?;
        let index = index as usize;
        let is_split = whole.len() > 1;
        let (ty, offset) = match composite.op()? {
            Op::TypeStruct if is_split || composite.from(2).len() == 1 => {
                let members = composite.from(2);
                (Id(*members.get(index)?), self.total(&members[..index]))
            }
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray if is_split => {
                let element = composite.id(2);
                (element, index.saturating_mul(self.count(element)))
            }
            _ => return None,
        };
        let start = whole.start.checked_add(offset)?;
        let end = start.checked_add(self.count(ty))?;
        (end <= whole.end).then_some((ty, start..end))
    }
}
