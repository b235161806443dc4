//! One function's words: instructions, blocks, and the built-ins that it reads.

use super::{
    globals::{Global, Globals, Usage},
    host::HostValue,
    module::{Module, encode},
};
use crate::{
    build::{Source, Temp, Value, code::ItemArray},
    call::{Id, OpenArray},
    catalogue::{Scalar, Type},
    target::{Config, Workaround},
};
use rspirv::spirv::{
    BuiltIn, Capability, Decoration, FunctionControl, MemoryAccess, Op, StorageClass,
};
use std::collections::HashMap;

/// A function's arrays whose length is a specialisation constant.
#[derive(Default)]
pub struct OpenArrays {
    /// The variable and the type of each array that has been used so far.
    pub variables: HashMap<ItemArray, (Id, OpenArray)>,
    /// The types of the call's outputs that are such arrays.
    pub outputs: Vec<OpenArray>,
    pub inputs_taken: usize,
    pub outputs_given: usize,
}

pub struct Function<'a> {
    pub module: &'a mut Module,
    pub globals: &'a mut Globals,
    pub usage: &'a mut Usage,
    pub config: &'a Config,
    pub code: Vec<u32>,
    /// The label of the block being written.
    pub label: Id,
    pub open_arrays: OpenArrays,
    variables: Vec<u32>,
    ids: HashMap<Temp, Id>,
}

impl<'a> Function<'a> {
    pub fn new(
        module: &'a mut Module,
        globals: &'a mut Globals,
        usage: &'a mut Usage,
        config: &'a Config,
    ) -> Self {
        Self {
            module,
            globals,
            usage,
            config,
            code: vec![],
            label: Id(0),
            open_arrays: OpenArrays::default(),
            variables: vec![],
            ids: HashMap::new(),
        }
    }

    /// Writes a whole function, and returns its id. `write` gets the parameters' ids, and returns the
    /// value that the function returns.
    pub fn define(
        self,
        name: &str,
        result: Option<Id>,
        parameters: &[Id],
        write: impl FnOnce(&mut Self, &[Id]) -> Option<Id>,
    ) -> Id {
        let id = self.module.fresh();
        self.module.name(id, name);
        self.define_as(id, result, parameters, write)
    }

    /// `define`, for a function that already has an id.
    pub fn define_as(
        mut self,
        id: Id,
        result: Option<Id>,
        parameters: &[Id],
        write: impl FnOnce(&mut Self, &[Id]) -> Option<Id>,
    ) -> Id {
        let result = result.unwrap_or_else(|| self.module.void());
        let signature: Vec<u32> = [result].iter().chain(parameters).map(|id| id.0).collect();
        let signature = self.module.intern(Op::TypeFunction, None, &signature);
        let control = if self.config.needs(Workaround::InlineCalls) {
            FunctionControl::INLINE
        } else {
            FunctionControl::NONE
        };
        self.statement(Op::Function, &[result.0, id.0, control.bits(), signature.0]);
        let parameters: Vec<Id> =
            parameters.iter().map(|ty| self.instruction(Op::FunctionParameter, *ty, &[])).collect();
        let label = self.module.fresh();
        self.begin(label);
        let head = std::mem::take(&mut self.code);
        match write(&mut self, &parameters) {
            Some(value) => self.statement(Op::ReturnValue, &[value.0]),
            None => self.statement(Op::Return, &[]),
        }
        self.statement(Op::FunctionEnd, &[]);
        self.module.out.functions.extend([head, self.variables, self.code].concat());
        id
    }

    pub fn statement(&mut self, op: Op, operands: &[u32]) {
        encode(&mut self.code, op, operands);
    }

    pub fn instruction(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.module.fresh();
        self.statement(op, &[&[ty.0, id.0], operands].concat());
        id
    }

    pub fn typed(&mut self, op: Op, ty: impl Into<Type>, operands: &[u32]) -> Id {
        let ty = self.module.ty(ty);
        self.instruction(op, ty, operands)
    }

    pub fn begin(&mut self, label: Id) {
        self.statement(Op::Label, &[label.0]);
        self.label = label;
    }

    /// Ends the block with a branch, and returns the label of the block that has ended.
    pub fn jump(&mut self, to: Id) -> Id {
        self.statement(Op::Branch, &[to.0]);
        self.label
    }

    /// Writes a selection, and returns the values of whichever arm runs. `arm` is called with 0 for
    /// the true arm and 1 for the false one, and returns values of the types `results`.
    pub fn fork(
        &mut self,
        condition: Id,
        results: &[Id],
        has_else: bool,
        mut arm: impl FnMut(&mut Self, usize) -> Vec<Id>,
    ) -> Vec<Id> {
        let header = self.label;
        let yes = self.module.fresh();
        let merge = self.module.fresh();
        let no = if has_else { self.module.fresh() } else { merge };
        self.statement(Op::SelectionMerge, &[merge.0, 0]);
        self.statement(Op::BranchConditional, &[condition.0, yes.0, no.0]);
        self.begin(yes);
        let if_true = arm(self, 0);
        let from_yes = self.jump(merge);
        if has_else {
            self.begin(no);
        }
        let if_false = arm(self, 1);
        let from_no = if has_else { self.jump(merge) } else { header };
        self.begin(merge);
        let phi = |(ty, (if_true, if_false)): (&Id, (Id, Id))| {
            self.instruction(Op::Phi, *ty, &[if_true.0, from_yes.0, if_false.0, from_no.0])
        };
        results.iter().zip(if_true.into_iter().zip(if_false)).map(phi).collect()
    }

    /// A variable of this function, whose type is the pointer type `ty`.
    pub fn local(&mut self, ty: Id) -> Id {
        let id = self.module.fresh();
        encode(&mut self.variables, Op::Variable, &[ty.0, id.0, StorageClass::Function as u32]);
        id
    }

    /// Records the ids that stand for these values of the body.
    pub fn bind(&mut self, values: &[Value], ids: &[Id]) {
        for (value, id) in values.iter().zip(ids) {
            if let Source::Result(temp) = value.source {
                self.ids.insert(temp, *id);
            }
        }
    }

    pub fn id(&mut self, value: Value) -> Id {
        match value.source {
            Source::Result(temp) => self.ids[&temp],
            Source::Constant(bits) => self.module.constant(value.ty.scalar, bits),
        }
    }

    pub fn ids(&mut self, values: &[Value]) -> Vec<Id> {
        values.iter().map(|value| self.id(*value)).collect()
    }

    /// Bitcasts a value if the two types differ, as a signed and an unsigned integer do.
    pub fn retype(&mut self, value: Id, from: Id, to: Id) -> Id {
        if from == to { value } else { self.instruction(Op::Bitcast, to, &[value.0]) }
    }

    /// Converts one of the host's integers or integer vectors to unsigned 32-bit words.
    pub fn as_words(&mut self, value: HostValue) -> Id {
        let unsigned_type = self.module.ty(value.ty);
        let id = self.retype(value.id, value.type_id, unsigned_type);
        if value.ty.scalar == Scalar::I32 {
            id
        } else {
            self.typed(Op::UConvert, value.ty.with(Scalar::I32), &[id.0])
        }
    }

    pub fn global(&mut self, global: Global) -> HostValue {
        let variable = self.globals.get(self.module, global);
        if !matches!(global, Global::Input { .. }) {
            self.usage.globals.insert(variable.id);
        }
        variable
    }

    /// Loads a built-in variable. A ray's shader may move to another subgroup, so there it is volatile.
    pub fn read_input(&mut self, input: HostValue) -> Id {
        self.usage.inputs.insert(input.id);
        let host = &mut self.module.host;
        let mut operands = vec![input.id.0];
        if host.has_ray_stage && host.vulkan_memory_model {
            operands.push(MemoryAccess::VOLATILE.bits());
        } else if host.has_ray_stage && host.volatile.insert(input.id) {
            self.module.decorate(input.id, Decoration::Volatile, &[]);
        }
        let id = self.instruction(Op::Load, input.type_id, &operands);
        self.as_words(HostValue { id, ..input })
    }

    pub fn use_subgroups(&mut self) {
        self.module.out.uses_subgroups = true;
        if !self.module.host.is_kernel {
            self.module.require(Capability::GroupNonUniform);
        }
    }

    /// Reads a built-in.
    ///
    /// A Shader's call tree may reach only one variable for each built-in. If the entry points cannot
    /// all use the same variable, each copies its own into a private one, and bodies read that.
    /// They also read a copy of the width if an unswitched entry point may store a constant in it.
    pub fn builtin(&mut self, builtin: BuiltIn) -> Id {
        use BuiltIn::*;
        if !matches!(builtin, LocalInvocationId | LocalInvocationIndex | WorkgroupSize) {
            self.use_subgroups();
        }
        let host = &self.module.host;
        let declared = host.builtins.get(&builtin).map_or(&[][..], Vec::as_slice);
        let first = declared.first().copied();
        let flat = host.is_all_fragment;
        let is_ambiguous = declared.len() > 1 || host.mixes_fragment_stage;
        let may_be_pinned = builtin == SubgroupSize && self.config.may_pin_width();
        if (is_ambiguous && self.config.keeps_state()) || may_be_pinned {
            self.usage.mirrors.insert(builtin);
            let mirror = self.global(Global::Mirror(builtin));
            return self.instruction(Op::Load, mirror.type_id, &[mirror.id.0]);
        }
        let input = first.unwrap_or_else(|| self.global(Global::Input { builtin, flat }));
        self.read_input(input)
    }
}
