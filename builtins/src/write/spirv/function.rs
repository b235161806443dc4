//! One function's words: instructions, blocks, and the built-ins that it reads.

use super::{
    globals::{Global, Globals, Usage},
    host::HostValue,
    module::{Module, encode},
};
use crate::{
    build::{Source, Temp, Value},
    call::{Id, OpenArray},
    catalogue::{Scalar, Type},
    target::{Config, Workaround},
};
use rspirv::spirv::{
    BuiltIn, Capability, Decoration, FunctionControl, MemoryAccess, Op, StorageClass,
};
use std::collections::HashMap;

pub struct Function<'a> {
    pub module: &'a mut Module,
    pub globals: &'a mut Globals,
    pub usage: &'a mut Usage,
    pub config: &'a Config,
    pub code: Vec<u32>,
    /// The label of the block being written.
    pub label: Id,
    /// A copy of the call's items, where their number is a specialisation constant.
    pub items: Option<(Id, OpenArray)>,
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
            items: None,
            variables: vec![],
            ids: HashMap::new(),
        }
    }

    /// Writes a whole function. `write` gets the parameters and gives the value to return.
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

    /// Ends the block with a branch, and gives the block's label.
    pub fn jump(&mut self, to: Id) -> Id {
        self.statement(Op::Branch, &[to.0]);
        self.label
    }

    /// Writes a selection. Each arm gives values of the types `results`, and so does the whole.
    pub fn fork(
        &mut self,
        condition: Id,
        results: &[Id],
        has_else: bool,
        mut arm: impl FnMut(&mut Self, usize) -> Vec<Id>,
    ) -> Vec<Id> {
        let [yes, merge] = [(); 2].map(|()| self.module.fresh());
        let (no, header) = (if has_else { self.module.fresh() } else { merge }, self.label);
        self.statement(Op::SelectionMerge, &[merge.0, 0]);
        self.statement(Op::BranchConditional, &[condition.0, yes.0, no.0]);
        self.begin(yes);
        let (taken, from_yes) = (arm(self, 0), self.jump(merge));
        if has_else {
            self.begin(no);
        }
        let skipped = arm(self, 1);
        let from_no = if has_else { self.jump(merge) } else { header };
        self.begin(merge);
        let edges = results.iter().zip(taken.into_iter().zip(skipped));
        edges
            .map(|(ty, (a, b))| self.instruction(Op::Phi, *ty, &[a.0, from_yes.0, b.0, from_no.0]))
            .collect()
    }

    /// A variable of this function, whose type is the pointer type `ty`.
    pub fn local(&mut self, ty: Id) -> Id {
        let id = self.module.fresh();
        encode(&mut self.variables, Op::Variable, &[ty.0, id.0, StorageClass::Function as u32]);
        id
    }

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

    /// Changes an integer's sign, if the two types differ.
    pub fn retype(&mut self, value: Id, from: Id, to: Id) -> Id {
        if from == to { value } else { self.instruction(Op::Bitcast, to, &[value.0]) }
    }

    /// An integer of the host's, as unsigned words.
    pub fn as_words(&mut self, value: HostValue) -> Id {
        let own = self.module.ty(value.ty);
        let id = self.retype(value.id, value.type_id, own);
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

    pub fn read_input(&mut self, input: HostValue) -> Id {
        self.usage.inputs.insert(input.id);
        let (host, mut operands) = (&mut self.module.host, vec![input.id.0]);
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

    /// A Shader's call tree may reach only one variable of a built-in. Where entry points cannot
    /// agree on one, bodies read a copy that each entry point makes of its own.
    pub fn builtin(&mut self, builtin: BuiltIn) -> Id {
        use BuiltIn::*;
        if !matches!(builtin, LocalInvocationId | LocalInvocationIndex | WorkgroupSize) {
            self.use_subgroups();
        }
        let host = &self.module.host;
        let own = host.builtins.get(&builtin).map_or(&[][..], Vec::as_slice);
        let (first, flat) = (own.first().copied(), host.is_all_fragment);
        if (own.len() > 1 || host.mixes_fragment_stage) && self.config.keeps_state() {
            self.usage.mirrors.insert(builtin);
            let mirror = self.global(Global::Mirror(builtin));
            return self.instruction(Op::Load, mirror.type_id, &[mirror.id.0]);
        }
        let input = first.unwrap_or_else(|| self.global(Global::Input { builtin, flat }));
        self.read_input(input)
    }
}
