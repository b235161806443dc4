//! One function under construction.

use super::{Id, Module, Region, Value, module::encode, value::Source};
use crate::{Scalar, Setting, Target, Type, setup::Fact};
use rspirv::{
    dr::Operand,
    spirv::{BuiltIn, FunctionControl, Op},
};
use std::{
    cell::{Cell, RefCell, RefMut},
    collections::{BTreeMap, BTreeSet},
};

/// What a set of functions needs from the entry points that reach it.
#[derive(Debug, Default)]
pub struct Usage {
    /// Built-in variables that the functions read.
    pub inputs: BTreeSet<Id>,
    pub privates: BTreeSet<Id>,
    /// Built-ins that the entry point must copy to Private variables.
    pub mirrors: BTreeSet<BuiltIn>,
    pub needs_stored_shape: bool,
    /// Values that set-up must compute.
    pub facts: BTreeSet<Fact>,
    /// By region and element type: an array's variable, or its member of `block`, and its length.
    pub arrays: BTreeMap<(Region, Scalar), (Id, u32)>,
    /// The one variable that holds all regions, where the host lays out its shared memory.
    pub block: Option<Id>,
    /// Workgroup barriers written so far.
    pub barriers: u32,
}

/// Methods take `&self` so that calls nest as the expressions that they build do.
pub struct Body<'a> {
    pub setting: &'a Setting,
    pub target: &'a Target,
    /// Strategies that can work in passes keep each scratch array within this many words.
    pub budget: u32,
    module: RefCell<&'a mut Module>,
    usage: RefCell<&'a mut Usage>,
    pub(super) code: RefCell<Vec<u32>>,
    /// The label of the block being written.
    pub(super) block: Cell<Id>,
}

impl<'a> Body<'a> {
    pub fn new(
        module: &'a mut Module,
        usage: &'a mut Usage,
        setting: &'a Setting,
        budget: u32,
    ) -> Self {
        Self {
            setting,
            target: &setting.target,
            budget,
            block: Cell::new(Id(0)),
            module: RefCell::new(module),
            usage: RefCell::new(usage),
            code: RefCell::default(),
        }
    }

    pub fn module(&self) -> RefMut<'_, &'a mut Module> {
        self.module.borrow_mut()
    }

    pub fn usage(&self) -> RefMut<'_, &'a mut Usage> {
        self.usage.borrow_mut()
    }

    /// Writes a whole function. `write` gets the parameters and gives the value to return.
    pub fn function(
        self,
        name: &str,
        result: Id,
        parameters: &[Id],
        write: impl FnOnce(&Self, &[Id]) -> Option<Id>,
    ) -> Id {
        let signature: Vec<u32> = [result].iter().chain(parameters).map(|id| id.0).collect();
        let signature = self.module().intern(Op::TypeFunction, None, &signature);
        let id =
            self.raw(Op::Function, result, vec![FunctionControl::NONE.into(), signature.into()]);
        let parameters: Vec<Id> =
            parameters.iter().map(|ty| self.raw(Op::FunctionParameter, *ty, vec![])).collect();
        self.begin(self.fresh());
        match write(&self, &parameters) {
            Some(value) => self.statement(Op::ReturnValue, vec![value.into()]),
            None => self.statement(Op::Return, vec![]),
        }
        self.statement(Op::FunctionEnd, vec![]);
        self.module().name(id, name);
        self.module().out.functions.extend(self.code.take());
        id
    }

    /// What was written, for use inside a function of the host's.
    pub fn into_instructions(self) -> Vec<u32> {
        self.code.take()
    }

    pub(super) fn fresh(&self) -> Id {
        self.module().fresh()
    }

    pub(super) fn begin(&self, label: Id) {
        encode(&mut self.code.borrow_mut(), Op::Label, None, Some(label), vec![]);
        self.block.set(label);
    }

    pub fn type_id(&self, ty: Type) -> Id {
        self.module().ty(ty)
    }

    pub fn id(&self, value: impl Into<Value>) -> Id {
        let value = value.into();
        match value.source {
            Source::Result(id) => id,
            Source::Constant(bits) => self.module().constant(value.ty, bits),
        }
    }

    pub fn operand(&self, value: impl Into<Value>) -> Operand {
        self.id(value).into()
    }

    pub fn statement(&self, op: Op, operands: Vec<Operand>) {
        encode(&mut self.code.borrow_mut(), op, None, None, operands);
    }

    /// An instruction whose type need not be one of the catalogue's.
    pub fn raw(&self, op: Op, ty: Id, operands: Vec<Operand>) -> Id {
        let id = self.fresh();
        encode(&mut self.code.borrow_mut(), op, Some(ty), Some(id), operands);
        id
    }

    pub fn instruction(&self, op: Op, ty: Type, operands: Vec<Operand>) -> Value {
        Value::new(ty, self.raw(op, self.type_id(ty), operands))
    }

    pub fn apply(&self, op: Op, ty: Type, values: &[Value]) -> Value {
        self.instruction(op, ty, values.iter().map(|value| self.operand(*value)).collect())
    }

    pub fn call(&self, function: Id, result: Type, arguments: &[Value]) -> Value {
        let arguments = arguments.iter().map(|value| self.operand(*value));
        let operands = [function.into()].into_iter().chain(arguments).collect();
        self.instruction(Op::FunctionCall, result, operands)
    }

    /// Takes in a value of the host's, whose type may differ from ours in sign.
    pub fn adopt(&self, id: Id, type_id: Id, ty: Type) -> Value {
        if type_id == self.type_id(ty) {
            return Value::new(ty, id);
        }
        self.instruction(Op::Bitcast, ty, vec![id.into()])
    }

    /// The reverse of `adopt`.
    pub fn release(&self, value: Value, type_id: Id) -> Id {
        if type_id == self.type_id(value.ty) {
            return self.id(value);
        }
        self.raw(Op::Bitcast, type_id, vec![self.operand(value)])
    }
}
