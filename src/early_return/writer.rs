//! Collects one step's changes to a module: new ids, types, constants and functions.

use super::{
    code::{Code, Words},
    order::structured_order,
};
use crate::module::{Edits, Instruction, Module, Section, encode};
use rustc_hash::FxHashMap;
use spirv_group_builtins::{
    Id, Model,
    spirv::{Decoration, Op, StorageClass},
};

/// The word of a module's header that holds its id bound.
const BOUND_WORD: usize = 3;

pub struct Writer<'a> {
    pub module: &'a Module<'a>,
    pub edits: Edits<'a>,
    bound: u32,
    /// The types and constants, each by its opcode and its words without the result id.
    declared: FxHashMap<(Op, Words), Id>,
    decorations: FxHashMap<Id, Vec<Instruction<'a>>>,
}

impl<'a> Writer<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        let mut declared = FxHashMap::default();
        for global in module.globals() {
            let (Some(op), Some(id)) = (global.op(), global.result()) else { continue };
            let operands = match global.result_type() {
                Some(ty) => [&[ty.0], global.from(3)].concat(),
                None => global.from(2).to_vec(),
            };
            declared.entry((op, operands)).or_insert(id);
        }
        let mut decorations = FxHashMap::<Id, Vec<Instruction>>::default();
        let annotations = module.end_of(Section::Names)..module.end_of(Section::Annotations);
        for decoration in
            module.instructions(annotations).filter(|annotation| annotation.is(Op::Decorate))
        {
            decorations.entry(decoration.id(1)).or_default().push(decoration);
        }
        Self { module, edits: Edits::new(module), bound: module.bound, declared, decorations }
    }

    pub fn fresh(&mut self) -> Id {
        self.bound += 1;
        Id(self.bound - 1)
    }

    /// A new id for a copy of a value, with the same decorations.
    pub fn fresh_like(&mut self, original: Id) -> Id {
        let copy = self.fresh();
        for decoration in self.decorations.get(&original).into_iter().flatten() {
            self.edits.append(Section::Annotations, decoration.with_word(1, copy.0));
        }
        copy
    }

    /// A constant of the type `ty`, or with no `ty` a type.
    pub fn declare(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let ty = ty.map(|ty| ty.0);
        let key = (op, [ty.as_slice(), operands].concat());
        if let Some(id) = self.declared.get(&key) {
            return *id;
        }
        let id = self.fresh();
        self.edits
            .append(Section::Globals, encode(op, [ty.as_slice(), &[id.0], operands].concat()));
        self.declared.insert(key, id);
        id
    }

    pub fn bool_type(&mut self) -> Id {
        self.declare(Op::TypeBool, None, &[])
    }

    pub fn boolean(&mut self, value: bool) -> Id {
        let ty = self.bool_type();
        self.declare(if value { Op::ConstantTrue } else { Op::ConstantFalse }, Some(ty), &[])
    }

    pub fn word(&mut self, value: u32) -> Id {
        let ty = self.declare(Op::TypeInt, None, &[u32::BITS, 0]);
        self.declare(Op::Constant, Some(ty), &[value])
    }

    /// The zero of a type. `None` for the types that have none, such as a Shader's pointers.
    pub fn zero(&mut self, ty: Id) -> Option<Id> {
        // The only new type of a value is `bool`.
        let has_zero = self.module.definition(ty).is_none_or(|definition| {
            let is_composite =
                [Op::TypeStruct, Op::TypeArray, Op::TypeMatrix].iter().any(|op| definition.is(*op));
            let is_address = definition.is(Op::TypePointer) && self.module.model() == Model::Kernel;
            self.module.ty(ty).is_some()
                || is_address
                || is_composite && self.module.form(ty).is_some()
        });
        has_zero.then(|| self.declare(Op::ConstantNull, Some(ty), &[]))
    }

    /// Adds a variable to a function.
    pub fn variable(&mut self, code: &mut Code, ty: Id, initial: Option<Id>) -> Id {
        let class = StorageClass::Function as u32;
        let pointer_type = self.declare(Op::TypePointer, None, &[class, ty.0]);
        let variable = self.fresh();
        let operands =
            [pointer_type.0, variable.0, class].into_iter().chain(initial.map(|id| id.0));
        code.variables.push(encode(Op::Variable, operands));

        let holds_address = self.module.definition(ty).is_some_and(|ty| {
            ty.is(Op::TypePointer) && ty.word(2) == StorageClass::PhysicalStorageBuffer as u32
        });
        if holds_address {
            let decoration = encode(Op::Decorate, [variable.0, Decoration::AliasedPointer as u32]);
            self.edits.append(Section::Annotations, decoration);
        }
        variable
    }

    /// Adds an instruction that has a result to a block's code, and gives that result.
    pub fn compute(&mut self, code: &mut Vec<Words>, op: Op, ty: Id, operands: &[u32]) -> Id {
        let result = self.fresh();
        code.push(encode(op, [&[ty.0, result.0], operands].concat()));
        result
    }

    pub fn replace_function(&mut self, code: Code) {
        // A plain insertion here would come before the globals that are added later.
        let span = self.module.functions[code.function].span.clone();
        let Some(start) = self.module.instructions(span.clone()).next() else { return };
        let order = structured_order(&code.blocks);
        self.edits.replace(start, code.words(&order));
        self.edits.remove_span(start.span().end..span.end);
    }

    pub fn finish(self) -> Vec<u32> {
        let mut words = self.edits.finish();
        words[BOUND_WORD] = self.bound;
        words
    }
}
