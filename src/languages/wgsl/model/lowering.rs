//! The state while a source is lowered to its skeleton: the names in scope, and the current block.

use super::{
    known::Known,
    skeleton::{MAX_OPERANDS, Skeleton},
    types::{Space, Ty},
    uses::Model,
    value::{Held, Value},
};
use crate::{
    error::Result,
    find::Lacking,
    languages::wgsl::syntax::{Declaration, Tree},
    options::Options,
};
use rustc_hash::FxHashMap;
use spirv_group_builtins::{
    Id,
    spirv::{GlslStd450Op, MemoryAccess, Op},
};
use std::rc::Rc;

/// Whose idea of uniformity the skeleton has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Linker,
    /// That of WGSL's own analysis, which follows no arithmetic on ids, takes each composite as a
    /// whole, and trusts no memory that can be written.
    Language,
}

/// A function of the source.
pub struct Signature<'a> {
    pub id: Id,
    pub declaration: &'a Declaration,
    pub is_stub: bool,
    pub parameters: Vec<Ty>,
    pub result: Option<Ty>,
}

/// What a name stands for.
#[derive(Clone)]
pub enum Named<'a> {
    Value(Value),
    Type(Ty),
    Function(Rc<Signature<'a>>),
}

/// The labels to which statements can jump from the current one.
#[derive(Clone, Copy, Default)]
pub struct Jumps {
    pub on_break: Option<Id>,
    pub on_continue: Option<Id>,
    /// The block after the innermost loop. A `break` inside a switch does not go there.
    pub loop_end: Option<Id>,
}

pub struct Lowering<'a> {
    pub tree: &'a Tree<'a>,
    pub options: &'a Options,
    pub view: View,
    pub lacking: Option<Lacking>,
    /// The source enables an extension that is not known here, so any name may be one of its.
    pub is_extended: bool,
    pub out: Skeleton,
    pub model: Model<'a>,
    /// The string with the file's name.
    pub file: Id,
    /// The instruction set whose results follow from their operands.
    pub standard_set: Id,
    /// The instruction set whose results may be anything.
    pub unknown_set: Id,
    pub globals: FxHashMap<&'a str, Named<'a>>,
    /// Each name's declarations, the innermost last.
    pub locals: FxHashMap<&'a str, Vec<Value>>,
    /// The local names in scope, in the order of their declarations.
    pub declared: Vec<&'a str>,
    /// The current function, and the label of its current block.
    pub function: Option<Rc<Signature<'a>>>,
    pub label: Id,
    pub jumps: Jumps,
    /// Stubs, by their markers and then the ids of their types and operators.
    pub stubs: FxHashMap<Vec<u32>, Id>,
}

impl<'a> Lowering<'a> {
    pub fn word(&self, token: usize) -> &'a str {
        self.tree.text.word(token)
    }

    pub fn lookup(&self, name: &str) -> Option<Named<'a>> {
        let local = self.locals.get(name).and_then(|declarations| declarations.last());
        local.cloned().map(Named::Value).or_else(|| self.globals.get(name).cloned())
    }

    pub fn bind(&mut self, name: usize, value: Value) {
        self.model.local_types.insert(name, value.ty.clone());
        self.locals.entry(self.word(name)).or_default().push(value);
        self.declared.push(self.word(name));
    }

    pub fn scoped(&mut self, lower: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.declared.len();
        lower(self)?;
        for name in self.declared.drain(outer..) {
            self.locals.get_mut(name).and_then(Vec::pop);
        }
        Ok(())
    }

    /// Fails unless the value can have this type.
    pub fn convert(&self, value: Value, ty: &Ty, token: usize) -> Result<Value> {
        match ty.accepts(&value.ty) {
            true => Ok(value.with_type(ty)),
            false => {
                Err(self.tree.text.invalid(token, format!("expected {ty}, and found {}", value.ty)))
            }
        }
    }

    pub fn mark_line(&mut self, token: usize) {
        self.out.statement(Op::Line, &[self.file.0, self.tree.text.line(token), 0]);
    }

    pub fn begin(&mut self, label: Id) {
        self.out.statement(Op::Label, &[label.0]);
        self.label = label;
    }

    /// Ends the block with a branch to one label, and begins another.
    pub fn jump(&mut self, to: Id, next: Id) {
        self.out.statement(Op::Branch, &[to.0]);
        self.begin(next);
    }

    pub fn ids(&mut self, values: &[Value]) -> Vec<u32> {
        values.iter().map(|value| self.out.id(value).0).collect()
    }

    pub fn emit(&mut self, op: Op, ty: &Ty, operands: &[Value]) -> Value {
        let operands = self.ids(operands);
        Value::computed(ty, self.out.instruction(op, ty, &operands))
    }

    /// A value that follows from its operands in some way that does not matter. `known` is its
    /// value with any overrides at their defaults.
    pub fn derive(
        &mut self,
        ty: &Ty,
        operands: &[Value],
        known: Option<Known>,
        is_componentwise: bool,
    ) -> Value {
        if operands.iter().all(|operand| operand.held == Held::Constant) {
            return Value::constant(ty.clone(), known);
        }
        if operands.iter().all(|operand| matches!(operand.held, Held::Constant | Held::Open(_))) {
            let held = Held::Open(self.out.open_constant(ty, known.as_ref()));
            return Value { ty: ty.concrete(), known, held };
        }
        if operands.len() > MAX_OPERANDS {
            let parts: Vec<Value> = operands
                .chunks(MAX_OPERANDS)
                .map(|part| self.derive(ty, part, None, false))
                .collect();
            return self.derive(ty, &parts, None, false);
        }
        // One instruction stands for all that work a component at a time, and one for the rest.
        let stand_in = if is_componentwise { GlslStd450Op::FMin } else { GlslStd450Op::Cross };
        let head = [self.standard_set.0, stand_in as u32];
        let operands = [&head[..], &self.ids(operands)].concat();
        Value::computed(ty, self.out.instruction(Op::ExtInst, ty, &operands))
    }

    /// A value that may differ between invocations, whatever its operands.
    pub fn anything(&mut self, ty: &Ty) -> Value {
        Value::computed(ty, self.out.instruction(Op::ExtInst, ty, &[self.unknown_set.0, 0]))
    }

    pub fn pointer_type(&self, space: Space, to: &Ty) -> Ty {
        Ty::Pointer(space, to.clone().into())
    }

    /// Loads a reference. Any other value stays as it is.
    pub fn load(&mut self, value: Value) -> Value {
        let Held::Reference(mut pointer, space) = value.held else { return value };
        let mut access = MemoryAccess::NONE;
        if self.view == View::Language {
            // WGSL takes each variable as a whole, and so does the analysis after a cast.
            pointer = self.out.instruction(
                Op::Bitcast,
                &self.pointer_type(space, &value.ty),
                &[pointer.0],
            );
            match space {
                Space::Function | Space::ReadOnly => {}
                Space::Private => return self.anything(&value.ty),
                Space::Workgroup | Space::Storage => access = MemoryAccess::VOLATILE,
            }
        }
        Value::computed(
            &value.ty,
            self.out.instruction(Op::Load, &value.ty, &[pointer.0, access.bits()]),
        )
    }
}
