//! Types, as runs of scalars.

use rspirv::spirv::Op;
use std::collections::HashMap;

#[derive(Clone, Default)]
pub struct Type {
    /// Its scalars. A pointer is one.
    pub count: usize,
    /// Those of its first scalar. Booleans have one bit.
    pub bits: u32,
    /// A structure's members. Any other type has one: its element, or what it points to.
    pub parts: Vec<u32>,
    pub is_structure: bool,
}

#[derive(Default)]
pub struct Types(HashMap<u32, Type>);

impl Types {
    pub fn get(&self, id: u32) -> Type {
        self.0.get(&id).cloned().unwrap_or_default()
    }

    pub fn element(&self, id: u32) -> u32 {
        self.get(id).parts.first().copied().unwrap_or(0)
    }

    /// The offset and the type of one part.
    pub fn part(&self, id: u32, index: usize) -> (usize, u32) {
        let ty = self.get(id);
        match ty.is_structure {
            true => (
                ty.parts.iter().take(index).map(|part| self.get(*part).count).sum(),
                ty.parts.get(index).copied().unwrap_or(0),
            ),
            false => (index * self.get(self.element(id)).count, self.element(id)),
        }
    }

    /// Says whether the instruction declares a type. `length` gives a constant's value.
    pub fn declare(&mut self, op: Op, words: &[u32], length: impl Fn(u32) -> usize) -> bool {
        let word = |index: usize| words.get(index).copied().unwrap_or(0);
        let repeat = |times: usize| Type {
            count: self.get(word(1)).count * times,
            bits: self.get(word(1)).bits,
            parts: vec![word(1)],
            is_structure: false,
        };
        let ty = match op {
            Op::TypeBool => Type { count: 1, bits: 1, ..Type::default() },
            Op::TypeInt | Op::TypeFloat => Type { count: 1, bits: word(1), ..Type::default() },
            Op::TypeVector => repeat(word(2) as usize),
            Op::TypeArray => repeat(length(word(2))),
            Op::TypeRuntimeArray => repeat(0),
            Op::TypeStruct => {
                let parts = words.get(1..).unwrap_or_default().to_vec();
                Type {
                    count: parts.iter().map(|part| self.get(*part).count).sum(),
                    bits: self.get(word(1)).bits,
                    parts,
                    is_structure: true,
                }
            }
            Op::TypePointer => {
                Type { count: 1, bits: 64, parts: vec![word(2)], is_structure: false }
            }
            Op::TypeVoid | Op::TypeFunction => Type::default(),
            _ => return false,
        };
        self.0.insert(word(0), ty);
        true
    }
}
