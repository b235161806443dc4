//! What an invocation knows of itself: built-ins, the workgroup's shape, and its own variables.

use super::{Body, HostValue, Region, Value};
use crate::{Scalar, Scope, Shape, SubgroupOps, Type, setup::Fact};
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};

/// A variable with one instance per invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    /// A built-in that the host lacks, for fragment entry points or for the others.
    Input {
        builtin: BuiltIn,
        flat: bool,
    },
    /// The entry point's copy of a built-in, for bodies that several entry points share.
    Mirror(BuiltIn),
    Shape,
    /// Which part of the region the next call uses.
    Turn(Region),
    Fact(Fact),
    /// A constant that the translator must not see through.
    Opaque(u32),
}

impl Body<'_> {
    fn builtin_type(&self, builtin: BuiltIn) -> Type {
        let wide = self.target.is_kernel() && self.module().host.has_64_bit_addresses;
        match builtin {
            BuiltIn::LocalInvocationId | BuiltIn::WorkgroupSize => {
                Type::vector(if wide { Scalar::I64 } else { Scalar::I32 }, 3)
            }
            _ => Type::WORD,
        }
    }

    pub fn variable(&self, variable: Variable) -> HostValue {
        if let Some(known) = self.module().variables.get(&variable) {
            return *known;
        }
        let (ty, start) = match variable {
            Variable::Input { builtin, .. } => (self.builtin_type(builtin), None),
            Variable::Mirror(builtin) => (self.builtin_type(builtin), None),
            Variable::Shape => (Type::vector(Scalar::I32, 3), Some(0)),
            Variable::Turn(_) => (Type::WORD, Some(0)),
            Variable::Fact(fact) => (fact.ty(), None),
            Variable::Opaque(word) => (Type::WORD, Some(word)),
        };
        let mut module = self.module();
        let new = HostValue { id: module.fresh(), type_id: module.ty(ty), ty };
        let start = start.map(|word| module.constant(ty, word.into()));
        if let Variable::Input { builtin, flat } = variable {
            module.variable(new.id, StorageClass::Input, new.type_id, None);
            module.decorate(new.id, Decoration::BuiltIn, Some(builtin.into()));
            if flat {
                module.decorate(new.id, Decoration::Flat, None);
            }
            if module.host.has_ray_stage && !module.host.vulkan_memory_model {
                module.decorate(new.id, Decoration::Volatile, None);
            }
            if self.target.is_kernel() {
                module.decorate(new.id, Decoration::Constant, None);
            }
        } else {
            module.variable(new.id, StorageClass::Private, new.type_id, start);
        }
        module.variables.insert(variable, new);
        new
    }

    pub fn load(&self, variable: Variable) -> Value {
        let variable = self.variable(variable);
        self.usage().privates.insert(variable.id);
        self.instruction(Op::Load, variable.ty, vec![variable.id.into()])
    }

    pub fn store(&self, variable: Variable, value: Value) {
        let variable = self.variable(variable);
        self.usage().privates.insert(variable.id);
        self.statement(Op::Store, vec![variable.id.into(), self.operand(value)]);
    }

    pub fn read_input(&self, input: HostValue) -> Value {
        self.usage().inputs.insert(input.id);
        let loaded = self.raw(Op::Load, input.type_id, vec![input.id.into()]);
        self.convert(self.adopt(loaded, input.type_id, input.ty), Scalar::I32)
    }

    /// A Shader's call tree may reach only one variable of a built-in. Where entry points cannot
    /// agree on one, bodies read a copy that each entry point makes of its own.
    fn builtin(&self, builtin: BuiltIn) -> Value {
        let (first, contested) = {
            let host = &self.module().host;
            let own = host.builtins.get(&builtin).map_or(&[][..], Vec::as_slice);
            (own.first().copied(), own.len() > 1 || host.mixes_fragment_stage)
        };
        if contested && self.setting.keeps_state() {
            self.usage().mirrors.insert(builtin);
            return self.load(Variable::Mirror(builtin));
        }
        let flat = self.module().host.is_all_fragment;
        self.read_input(first.unwrap_or_else(|| self.variable(Variable::Input { builtin, flat })))
    }

    pub fn subgroup_builtin(&self, builtin: BuiltIn) -> Value {
        self.module().out.uses_subgroups = true;
        if !self.target.is_kernel() {
            self.module().require(Capability::GroupNonUniform);
        }
        self.builtin(builtin)
    }

    pub fn lane(&self) -> Value {
        if !self.setting.has_lane_builtins() && self.target.has(SubgroupOps::ARITHMETIC) {
            return self.fact(Fact::Rank);
        }
        self.subgroup_builtin(BuiltIn::SubgroupLocalInvocationId)
    }

    pub fn subgroup_id(&self) -> Value {
        self.subgroup_builtin(BuiltIn::SubgroupId)
    }

    /// At least the lanes of a full subgroup: some drivers report more than they run.
    pub fn width(&self) -> Value {
        match self.target.width {
            Some(width) => width.into(),
            None if self.target.is_kernel() => self.subgroup_builtin(BuiltIn::SubgroupMaxSize),
            None => self.subgroup_builtin(BuiltIn::SubgroupSize),
        }
    }

    pub fn shape(&self) -> [Value; 3] {
        let extents = match self.setting.shape {
            Shape::Fixed(extents) => return extents.map(Value::from),
            Shape::Launched => self.builtin(BuiltIn::WorkgroupSize),
            Shape::Stored | Shape::Measured => {
                self.usage().needs_stored_shape = self.setting.shape == Shape::Stored;
                self.load(Variable::Shape)
            }
        };
        [0, 1, 2].map(|axis| self.component(extents, axis))
    }

    /// Fills in a `Shape::Measured` unless an earlier call has. The whole workgroup must run it.
    pub fn measure_shape(&self) {
        if self.setting.shape != Shape::Measured {
            return;
        }
        self.when(self.equal(self.shape()[0], 0), || {
            let extents = self.slots(Region::Extents, 3);
            let id = self.components(self.builtin(BuiltIn::LocalInvocationId));
            let is_first = self.equal(self.add(self.add(id[0], id[1]), id[2]), 0);
            self.when(is_first, || (0..3).for_each(|axis: u32| extents.write(axis, 0)));
            self.barrier(Scope::Workgroup);
            for (axis, coordinate) in (0u32..).zip(id) {
                extents.atomic(Op::AtomicUMax, axis, self.add(coordinate, 1));
            }
            self.barrier(Scope::Workgroup);
            let shape = [0u32, 1, 2].map(|axis| extents.read(Type::WORD, axis));
            self.store(Variable::Shape, self.vector(&shape));
        });
    }

    pub fn invocations(&self) -> Value {
        let [x, y, z] = self.shape();
        self.mul(self.mul(x, y), z)
    }

    /// The index of the invocation with these one to three coordinates.
    pub fn linearise(&self, id: &[Value]) -> Value {
        if let [index] = id {
            return *index;
        }
        let axes = id.iter().zip(self.shape()).rev();
        axes.fold(0.into(), |above, (at, extent)| self.add(self.mul(above, extent), *at))
    }

    /// Runs `then` in invocation 0. SIMD back ends run a small block in every subgroup, masked,
    /// but branch around a nested one.
    pub fn in_first_invocation(&self, then: impl FnOnce()) {
        let index = self.index();
        self.when(self.less(index, 2), || self.when(self.equal(index, 0), then));
    }

    /// `LocalInvocationIndex`. OpenCL 1.2 lacks it, and a library must not add a second variable
    /// for the built-in that its users most often declare.
    pub fn index(&self) -> Value {
        if self.setting.keeps_state() {
            return self.builtin(BuiltIn::LocalInvocationIndex);
        }
        self.linearise(&self.components(self.builtin(BuiltIn::LocalInvocationId)))
    }
}
