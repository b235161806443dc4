//! Reading types, built-ins and source lines out of the index.

use super::{
    index::{Function, Module},
    instruction::Instruction,
};
use spirv_group_builtins::{
    Class, Form, Host, HostValue, Id, MAX_ITEMS, Model, OpenArray, Scalar, Sign, Type,
    spirv::{AddressingModel, BuiltIn, Decoration, MemoryModel, Op},
};

/// The most types, counted at every level of nesting, that one operand of a collective may contain.
/// It leaves room for `MAX_ITEMS` small structs, and bounds the work on a huge or cyclic type.
const MAX_NESTED_TYPES: u32 = 4 * MAX_ITEMS;

impl Module<'_> {
    /// The scalar type that a type id names, if the catalogue has it.
    pub fn scalar(&self, id: Id) -> Option<Scalar> {
        let ty = self.definition(id)?;
        match ty.op()? {
            Op::TypeBool => Some(Scalar::Bool),
            Op::TypeInt => Scalar::new(Class::Integer, ty.word(2)),
            // A further operand names another encoding, such as bfloat16.
            Op::TypeFloat if ty.words.len() == 3 => Scalar::new(Class::Float, ty.word(2)),
            _ => None,
        }
    }

    /// The scalar or vector type that a type id names, if the catalogue has it.
    pub fn ty(&self, id: Id) -> Option<Type> {
        let Some(vector) = self.definition(id).filter(|ty| ty.is(Op::TypeVector)) else {
            return self.scalar(id).map(Type::from);
        };
        let size = u8::try_from(vector.word(3)).ok()?;
        if !Type::VECTOR_SIZES.contains(&size) {
            return None;
        }
        Some(Type::vector(self.scalar(vector.id(2))?, size))
    }

    pub fn type_of(&self, value: Id) -> Option<Id> {
        self.definition(value)?.result_type()
    }

    /// The type that a pointer type points to.
    pub fn pointee(&self, pointer_type: Id) -> Option<Id> {
        self.definition(pointer_type).filter(|ty| ty.is(Op::TypePointer)).map(|ty| ty.id(3))
    }

    /// The structure of a type, which tells the linker how to pass its values. `None` if the type
    /// contains anything but numbers and Booleans, or more of them than a collective takes.
    pub fn form(&self, id: Id) -> Option<Form> {
        let value_form = |id| {
            if let Some(array) = self.open_array(id) {
                return Some(Form::Open(array));
            }
            let mut types_left = MAX_NESTED_TYPES;
            self.fixed_size_form(id, &mut types_left)
        };
        match self.pointee(id) {
            Some(pointee) => Some(Form::Pointer { id, to: Box::new(value_form(pointee)?) }),
            None => value_form(id),
        }
    }

    /// An array of scalars or vectors whose length is a 32-bit specialisation constant.
    fn open_array(&self, id: Id) -> Option<OpenArray> {
        let array = self.definition(id).filter(|ty| ty.is(Op::TypeArray))?;
        let length = array.id(3);
        if self.constant(length).is_some() {
            return None;
        }
        if self.integer_value(length, self.type_of(length)?, 1)?.ty != Type::WORD {
            return None;
        }
        let Form::Plain { id: item, ty, sign } = self.fixed_size_form(array.id(2), &mut 1)? else {
            return None;
        };
        Some(OpenArray { id, length, item, ty, sign })
    }

    /// The integer specialisation constant whose `SpecId` is `spec_id`.
    pub fn specialisation_constant(&self, spec_id: u32) -> Option<HostValue> {
        let has_spec_id = |constant: &Instruction| {
            let decoration = self.decoration(constant.id(2), Decoration::SpecId);
            decoration.is_some_and(|decoration| decoration.word(3) == spec_id)
        };
        let mut constants = self.globals().filter(|global| global.is(Op::SpecConstant));
        let constant = constants.find(has_spec_id)?;
        self.integer_value(constant.id(2), constant.id(1), 1)
    }

    /// The form of a type whose size is fixed. It gives up after visiting `types_left` types.
    fn fixed_size_form(&self, id: Id, types_left: &mut u32) -> Option<Form> {
        *types_left = types_left.checked_sub(1)?;
        let definition = self.definition(id)?;
        if let Some(ty) = self.ty(id) {
            let scalar =
                if ty.components == 1 { definition } else { self.definition(definition.id(2))? };
            let is_signed = scalar.is(Op::TypeInt) && scalar.word(3) == 1;
            let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
            return Some(Form::Plain { id, ty, sign });
        }

        let elements = |count: u32| vec![definition.word(2); count.min(MAX_NESTED_TYPES) as usize];
        let member_types = match definition.op()? {
            Op::TypeStruct => definition.from(2).to_vec(),
            Op::TypeArray => elements(self.constant(definition.id(3))?),
            Op::TypeMatrix => elements(definition.word(3)),
            _ => return None,
        };
        if member_types.is_empty() {
            return None;
        }
        let mut members = Vec::new();
        for member_type in member_types {
            members.push(self.fixed_size_form(Id(member_type), types_left)?);
        }
        Some(Form::Composite { id, members })
    }

    /// A function's result type, and its parameters.
    pub fn signature(&self, function: &Function) -> (Id, Vec<Instruction<'_>>) {
        let mut instructions = self.instructions(function.span.clone());
        let result = instructions.next().map_or(Id(0), |start| start.id(1));
        let head = instructions.take_while(|instruction| !instruction.is(Op::Label));
        (result, head.filter(|instruction| instruction.is(Op::FunctionParameter)).collect())
    }

    /// Describes a value, if its type is an integer scalar or vector with that many components.
    pub(super) fn integer_value(&self, id: Id, type_id: Id, components: u8) -> Option<HostValue> {
        let fits = |ty: &Type| ty.scalar.class() == Class::Integer && ty.components == components;
        Some(HostValue { id, type_id, ty: self.ty(type_id).filter(fits)? })
    }

    /// The built-in that an id is decorated with.
    pub fn builtin(&self, id: Id) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.decoration(id, Decoration::BuiltIn)?.word(3))
    }

    /// Whether a pointer leads into a variable, or a member of a block, that is decorated `Volatile`.
    pub fn is_volatile(&self, pointer: Id) -> bool {
        /// How many nested access chains are followed. A malformed module could have a cycle.
        const MAX_CHAINS: usize = 16;
        let is_chain = |instruction: &Instruction| {
            instruction.is(Op::AccessChain) || instruction.is(Op::InBoundsAccessChain)
        };

        // Walk back to the variable. The first index that is applied to it selects the member.
        let mut variable = pointer;
        let mut member = None;
        for _ in 0..MAX_CHAINS {
            let Some(chain) = self.definition(variable).filter(is_chain) else { break };
            variable = chain.id(3);
            member = self.constant(chain.id(4));
        }

        let block = self.type_of(variable).and_then(|ty| self.pointee(ty));
        let makes_member_volatile = |decoration: Instruction| {
            decoration.is(Op::MemberDecorate)
                && Some(decoration.word(2)) == member
                && decoration.word(3) == Decoration::Volatile as u32
        };
        self.decoration(variable, Decoration::Volatile).is_some()
            || block.is_some_and(|block| self.decorations(block).any(makes_member_volatile))
    }

    /// If `id` is the variable of an integer built-in: which built-in, and the variable's type.
    pub fn builtin_variable(&self, id: Id) -> Option<(BuiltIn, HostValue)> {
        let builtin = self.builtin(id)?;
        let variable = self.definition(id).filter(|variable| variable.is(Op::Variable))?;
        let is_vector = matches!(builtin, BuiltIn::LocalInvocationId | BuiltIn::WorkgroupSize);
        let components = if is_vector { 3 } else { 1 };
        Some((builtin, self.integer_value(id, self.pointee(variable.id(1))?, components)?))
    }

    /// What generated code must know about the module that it joins: the memory model, the stages,
    /// and the types and built-in variables that it has to reuse.
    pub fn host(&self) -> Host {
        let addressing_model = self.memory_model.map(|instruction| instruction.word(1));
        let memory_model = self.memory_model.map(|instruction| instruction.word(2));
        let fragments = self.entry_points.iter().filter(|entry| entry.is_fragment()).count();
        let mut host = Host {
            bound: self.bound,
            is_kernel: self.model() == Model::Kernel,
            has_64_bit_addresses: addressing_model == Some(AddressingModel::Physical64 as u32),
            vulkan_memory_model: memory_model == Some(MemoryModel::Vulkan as u32),
            mixes_fragment_stage: fragments > 0 && fragments < self.entry_points.len(),
            is_all_fragment: fragments > 0 && fragments == self.entry_points.len(),
            has_ray_stage: self.entry_points.iter().any(|entry| entry.traces_rays()),
            ..Host::default()
        };
        for global in self.globals() {
            match global.op() {
                Some(
                    op @ (Op::TypeVoid
                    | Op::TypeBool
                    | Op::TypeInt
                    | Op::TypeFloat
                    | Op::TypeVector
                    | Op::TypeFunction),
                ) => {
                    host.types.insert((op, global.from(2).to_vec()), global.id(1));
                }
                Some(Op::Variable) => {
                    if let Some((builtin, variable)) = self.builtin_variable(global.id(2)) {
                        host.builtins.entry(builtin).or_default().push(variable);
                        if self.decoration(variable.id, Decoration::Volatile).is_some() {
                            host.volatile.insert(variable.id);
                        }
                    }
                }
                _ => {}
            }
        }
        host
    }

    /// Whether an instruction gives the source line of the code that follows it.
    pub fn marks_line(&self, instruction: Instruction) -> bool {
        /// The number of `DebugLine` in the instruction set `NonSemantic.Shader.DebugInfo.100`.
        const DEBUG_LINE: u32 = 103;
        if instruction.is(Op::Line) {
            return true;
        }
        instruction.is(Op::ExtInst)
            && instruction.word(4) == DEBUG_LINE
            && self.imports_set(instruction.id(3), "NonSemantic.Shader.DebugInfo.")
    }

    /// Whether `id` is an extended instruction set whose name starts with `prefix`.
    pub fn imports_set(&self, id: Id, prefix: &str) -> bool {
        let import = self.definition(id).filter(|import| import.is(Op::ExtInstImport));
        import.is_some_and(|import| import.string(2).0.starts_with(prefix))
    }

    /// Whether a GLSL.std.450 instruction reads its integer_value as signed or as unsigned. `None` if
    /// it makes no difference, and for any other instruction.
    #[cfg(any(feature = "naga", feature = "spirv-cross"))]
    pub fn extended_sign(&self, instruction: Instruction) -> Option<Sign> {
        use spirv_group_builtins::spirv::GlslStd450Op::{self, *};
        if !instruction.is(Op::ExtInst) || !self.imports_set(instruction.id(3), "GLSL.std.450") {
            return None;
        }
        match GlslStd450Op::from_u32(instruction.word(4))? {
            SAbs | SSign | SMin | SMax | SClamp | FindSMsb => Some(Sign::Signed),
            UMin | UMax | UClamp | FindUMsb => Some(Sign::Unsigned),
            _ => None,
        }
    }

    /// The source file and line, from an instruction for which `marks_line` holds.
    pub fn location(&self, mark: Instruction) -> Option<(String, u32)> {
        let file_name = |id| {
            let string = self.definition(id).filter(|string| string.is(Op::String))?;
            Some(string.string(2).0)
        };
        if mark.is(Op::Line) {
            return Some((file_name(mark.id(1))?, mark.word(2)));
        }
        // A `DebugLine` names its file through a `DebugSource`, and its line through a constant.
        let debug_source = self.definition(mark.id(5))?;
        Some((file_name(debug_source.id(5))?, self.constant(mark.id(6))?))
    }
}
