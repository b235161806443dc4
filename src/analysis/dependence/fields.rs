//! How many nodes a value has: one for each scalar, unless that would be too many.

use crate::module::Module;
use spirv_group_builtins::{Id, spirv::Op};
use std::ops::Range;

/// A larger array or structure is one field.
const MAX_FIELDS: usize = 64;

/// By type id, less one.
pub struct Fields(Vec<u8>);

impl Fields {
    /// A type is defined after its parts, so one pass counts them all.
    pub fn new(module: &Module) -> Self {
        let mut this = Self(vec![0; module.bound as usize]);
        for ty in module.globals() {
            let repeat = |times: u32| this.count(ty.id(2)).saturating_mul(times as usize);
            let count = match ty.op() {
                Some(Op::TypeVector | Op::TypeMatrix) => repeat(ty.word(3)),
                Some(Op::TypeArray) => repeat(module.constant(ty.id(3)).unwrap_or(0)),
                Some(Op::TypeStruct) => {
                    ty.from(2).iter().map(|member| this.count(Id(*member))).sum()
                }
                _ => continue,
            };
            if (1..=MAX_FIELDS).contains(&count) {
                this.0[ty.word(1) as usize] = count as u8 - 1;
            }
        }
        this
    }

    pub fn count(&self, ty: Id) -> usize {
        self.0.get(ty.0 as usize).map_or(1, |less_one| usize::from(*less_one) + 1)
    }

    /// The type of one part, and its own among the whole's `fields`. `None` if it has none of its own.
    pub fn part(
        &self,
        module: &Module,
        ty: Id,
        index: u32,
        fields: &Range<usize>,
    ) -> Option<(Id, Range<usize>)> {
        let (whole, index) = (module.definition(ty)?, index as usize);
        let (inner, offset) = match whole.op()? {
            Op::TypeStruct if fields.len() > 1 || whole.words.len() == 3 => (
                whole.id(2 + index),
                whole.from(2).get(..index)?.iter().map(|own| self.count(Id(*own))).sum(),
            ),
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray if fields.len() > 1 => {
                (whole.id(2), index.saturating_mul(self.count(whole.id(2))))
            }
            _ => return None,
        };
        let start = fields.start.checked_add(offset)?;
        Some((inner, start..start + self.count(inner))).filter(|(_, own)| own.end <= fields.end)
    }
}
