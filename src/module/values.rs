//! Reading types, built-ins and source lines out of the index.

use super::{
    index::{Function, Module},
    instruction::Instruction,
};
use spirv_group_builtins::{
    Class, Form, Host, HostValue, Id, MAX_ITEMS, Model, OpenArray, Scalar, Sign, Type,
    spirv::{AddressingModel, BuiltIn, Decoration, MemoryModel, Op},
};

impl Module<'_> {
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

    /// The catalogue's type for a type id.
    pub fn ty(&self, id: Id) -> Option<Type> {
        let Some(vector) = self.definition(id).filter(|ty| ty.is(Op::TypeVector)) else {
            return self.scalar(id).map(Type::from);
        };
        let size = u8::try_from(vector.word(3)).ok().filter(|n| Type::VECTOR_SIZES.contains(n))?;
        Some(Type::vector(self.scalar(vector.id(2))?, size))
    }

    pub fn type_of(&self, value: Id) -> Option<Id> {
        self.definition(value)?.result_type()
    }

    pub fn pointee(&self, pointer_type: Id) -> Option<Id> {
        self.definition(pointer_type).filter(|ty| ty.is(Op::TypePointer)).map(|ty| ty.id(3))
    }

    /// How the linker passes values of a type. `None` for a type with something other than numbers
    /// in it, or with more of them than a collective takes.
    pub fn form(&self, id: Id) -> Option<Form> {
        let value = |id| {
            self.open_array(id)
                .map(Form::Open)
                .or_else(|| self.value_form(id, &mut (4 * MAX_ITEMS)))
        };
        match self.pointee(id) {
            Some(pointee) => Some(Form::Pointer { id, to: Box::new(value(pointee)?) }),
            None => value(id),
        }
    }

    fn open_array(&self, id: Id) -> Option<OpenArray> {
        let array = self
            .definition(id)
            .filter(|own| own.is(Op::TypeArray) && self.constant(own.id(3)).is_none())?;
        let length = self
            .integers(array.id(3), self.type_of(array.id(3))?, 1)
            .filter(|own| own.ty == Type::WORD)?
            .id;
        let Form::Plain { id: item, ty, sign } = self.value_form(array.id(2), &mut 1)? else {
            return None;
        };
        Some(OpenArray { id, length, item, ty, sign })
    }

    /// The integer specialisation constant with this id.
    pub fn specialisation_constant(&self, number: u32) -> Option<HostValue> {
        let has_number = |own: &Instruction| {
            self.decoration(own.id(2), Decoration::SpecId)
                .is_some_and(|found| found.word(3) == number)
        };
        let constant = self.globals().filter(|own| own.is(Op::SpecConstant)).find(has_number)?;
        self.integers(constant.id(2), constant.id(1), 1)
    }

    fn value_form(&self, id: Id, allowance: &mut u32) -> Option<Form> {
        *allowance = allowance.checked_sub(1)?;
        let definition = self.definition(id)?;
        if let Some(ty) = self.ty(id) {
            let scalar =
                if ty.components == 1 { definition } else { self.definition(definition.id(2))? };
            let is_signed = scalar.is(Op::TypeInt) && scalar.word(3) == 1;
            return Some(Form::Plain {
                id,
                ty,
                sign: if is_signed { Sign::Signed } else { Sign::Unsigned },
            });
        }
        let repeat = |count: u32| vec![definition.word(2); count.min(4 * MAX_ITEMS) as usize];
        let members = match definition.op()? {
            Op::TypeStruct => definition.from(2).to_vec(),
            Op::TypeArray => repeat(self.constant(definition.id(3))?),
            Op::TypeMatrix => repeat(definition.word(3)),
            _ => return None,
        };
        let members: Option<Vec<Form>> =
            members.into_iter().map(|own| self.value_form(Id(own), allowance)).collect();
        Some(Form::Composite { id, members: members.filter(|all| !all.is_empty())? })
    }

    /// A function's result type, and its parameters.
    pub fn signature(&self, function: &Function) -> (Id, Vec<Instruction<'_>>) {
        let mut instructions = self.instructions(function.span.clone());
        let result = instructions.next().map_or(Id(0), |start| start.id(1));
        let head = instructions.take_while(|instruction| !instruction.is(Op::Label));
        (result, head.filter(|instruction| instruction.is(Op::FunctionParameter)).collect())
    }

    pub(super) fn integers(&self, id: Id, type_id: Id, components: u8) -> Option<HostValue> {
        let fits = |ty: &Type| ty.scalar.class() == Class::Integer && ty.components == components;
        Some(HostValue { id, type_id, ty: self.ty(type_id).filter(fits)? })
    }

    pub fn builtin(&self, id: Id) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.decoration(id, Decoration::BuiltIn)?.word(3))
    }

    /// Whether a pointer leads into a variable, or a member of a block, that is decorated `Volatile`.
    pub fn is_volatile(&self, pointer: Id) -> bool {
        const MAX_CHAINS: usize = 16;
        let is_chain =
            |own: &Instruction| own.is(Op::AccessChain) || own.is(Op::InBoundsAccessChain);
        let chains = std::iter::successors(self.definition(pointer).filter(is_chain), |own| {
            self.definition(own.id(3)).filter(is_chain)
        });
        let first = chains.take(MAX_CHAINS).last();
        let (root, member) =
            first.map_or((pointer, None), |own| (own.id(3), self.constant(own.id(4))));
        let block = self.type_of(root).and_then(|ty| self.pointee(ty));
        let is_marked = |own: Instruction| {
            own.is(Op::MemberDecorate)
                && Some(own.word(2)) == member
                && own.word(3) == Decoration::Volatile as u32
        };
        self.decoration(root, Decoration::Volatile).is_some()
            || block.is_some_and(|block| self.decorations(block).any(is_marked))
    }

    /// A variable for an integer built-in.
    pub fn builtin_variable(&self, id: Id) -> Option<(BuiltIn, HostValue)> {
        let builtin = self.builtin(id)?;
        let variable = self.definition(id).filter(|variable| variable.is(Op::Variable))?;
        let is_vector = matches!(builtin, BuiltIn::LocalInvocationId | BuiltIn::WorkgroupSize);
        let components = if is_vector { 3 } else { 1 };
        Some((builtin, self.integers(id, self.pointee(variable.id(1))?, components)?))
    }

    pub fn host(&self) -> Host {
        let model = |word| self.memory_model.map(|model| model.word(word));
        let fragments = self.entry_points.iter().filter(|entry| entry.is_fragment()).count();
        let mut host = Host {
            bound: self.bound,
            is_kernel: self.model() == Model::Kernel,
            has_64_bit_addresses: model(1) == Some(AddressingModel::Physical64 as u32),
            vulkan_memory_model: model(2) == Some(MemoryModel::Vulkan as u32),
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
                ) => _ = host.types.insert((op, global.from(2).to_vec()), global.id(1)),
                Some(Op::Variable) => {
                    if let Some((builtin, variable)) = self.builtin_variable(global.id(2)) {
                        host.builtins.entry(builtin).or_default().push(variable);
                        host.volatile.extend(
                            self.decoration(variable.id, Decoration::Volatile).map(|_| variable.id),
                        );
                    }
                }
                _ => {}
            }
        }
        host
    }

    /// Whether an instruction says which source line follows.
    pub fn marks_line(&self, instruction: Instruction) -> bool {
        const DEBUG_LINE: u32 = 103;
        instruction.is(Op::Line)
            || instruction.is(Op::ExtInst)
                && instruction.word(4) == DEBUG_LINE
                && self.imports_set(instruction.id(3), "NonSemantic.Shader.DebugInfo.")
    }

    pub fn imports_set(&self, id: Id, prefix: &str) -> bool {
        let import = self.definition(id).filter(|import| import.is(Op::ExtInstImport));
        import.is_some_and(|import| import.string(2).0.starts_with(prefix))
    }

    /// The sign with which an instruction of GLSL.std.450 reads its integers, where it has one.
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

    /// The file and the line, from an instruction that `marks_line`.
    pub fn location(&self, mark: Instruction) -> Option<(String, u32)> {
        let (file, line) = match mark.is(Op::Line) {
            true => (mark.id(1), mark.word(2)),
            false => (self.definition(mark.id(5))?.id(5), self.constant(mark.id(6))?),
        };
        let file = self.definition(file).filter(|file| file.is(Op::String))?;
        Some((file.string(2).0, line))
    }
}
