//! The marker that makes a function a stub: a variable set to `vec2u(MAGIC, code)`.
//!
//! It lets a language with neither intrinsics nor imports call a collective, and it survives
//! without debug names. Users keep copies of headers, so the encoding is fixed for good.

use crate::module::{Function, Module};
use spirv_group_builtins::{Id, Kind, Operation, Scope, spirv::Op};
use std::collections::HashMap;

/// "SGRP".
pub const MAGIC: u32 = 0x5347_5250;

/// The opcode in bits 0 to 15, the scope in 16 to 19, and the operation in 20 to 23.
pub fn code(kind: Kind, scope: Scope, operation: Operation) -> u32 {
    kind.opcode().map_or(0, |op| op as u32) | (scope as u32) << 16 | (operation as u32) << 20
}

/// The meaning of a code. A broadcast's coordinates come from the stub's signature.
pub fn decode(wanted: u32) -> Option<(Kind, Scope, Operation)> {
    let all = Kind::all().filter(|kind| kind.opcode().is_some()).flat_map(|kind| {
        let with = move |scope| kind.operations().iter().map(move |&op| (kind, scope, op));
        kind.scopes().iter().copied().flat_map(with)
    });
    all.into_iter().find(|&(kind, scope, operation)| code(kind, scope, operation) == wanted)
}

/// The module's marker constants, with their codes.
pub struct Markers(HashMap<Id, u32>);

impl Markers {
    pub fn new(module: &Module) -> Self {
        let pairs = module.globals().filter(|g| g.is(Op::ConstantComposite) && g.words.len() == 5);
        let marked = pairs.filter(|pair| module.constant(pair.id(3)) == Some(MAGIC));
        Self(marked.filter_map(|pair| Some((pair.id(2), module.constant(pair.id(4))?))).collect())
    }

    pub fn code_in(&self, module: &Module, function: &Function) -> Option<u32> {
        if self.0.is_empty() {
            return None;
        }
        module.instructions(function.span.clone()).find_map(|instruction| {
            let stored = match instruction.op()? {
                Op::Variable => instruction.id(4),
                Op::Store => instruction.id(2),
                _ => return None,
            };
            self.0.get(&stored).copied()
        })
    }
}
