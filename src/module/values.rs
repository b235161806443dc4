//! Reading types, constants, built-ins and source lines out of the index.

use super::{Instruction, Module};
use spirv_group_builtins::{
    Class, Host, HostValue, Id, Passing, Scalar, Type,
    spirv::{AddressingModel, BuiltIn, Capability, Decoration, MemoryModel, Op},
};

impl Module<'_> {
    fn scalar(&self, id: Id) -> Option<Scalar> {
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

    /// How values of a type stand for one of the catalogue's, and for which.
    pub fn passing(&self, type_id: Id) -> Option<(Passing, Type)> {
        let direct = |type_id| {
            if let Some(ty) = self.ty(type_id) {
                return Some((Passing::Plain { type_id, ty }, ty));
            }
            let pair = self.definition(type_id).filter(|ty| ty.is(Op::TypeStruct))?;
            let &[real, imaginary] = pair.from(2) else { return None };
            let part = self.scalar(Id(real)).filter(|_| real == imaginary)?;
            let found = (Passing::Pair { type_id, part }, Type::vector(part, 2));
            (part.class() == Class::Float).then_some(found)
        };
        let Some(pointee) = self.pointee(type_id) else { return direct(type_id) };
        let (to, ty) = direct(pointee).filter(|(to, _)| matches!(to, Passing::Pair { .. }))?;
        Some((Passing::Pointer { type_id, to: Box::new(to) }, ty))
    }

    /// The value of an integer constant that fits a word and that specialisation cannot change.
    pub fn constant(&self, id: Id) -> Option<u32> {
        let constant = self.definition(id)?;
        self.scalar(constant.result_type()?).filter(|scalar| scalar.class() == Class::Integer)?;
        match constant.op()? {
            Op::Constant if constant.word(4) == 0 => Some(constant.word(3)),
            Op::ConstantNull => Some(0),
            _ => None,
        }
    }

    pub(super) fn integers(&self, id: Id, type_id: Id, components: u8) -> Option<HostValue> {
        let fits = |ty: &Type| ty.scalar.class() == Class::Integer && ty.components == components;
        Some(HostValue { id, type_id, ty: self.ty(type_id).filter(fits)? })
    }

    pub fn builtin(&self, id: Id) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.decoration(id, Decoration::BuiltIn)?.word(3))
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
            has_int64: self.has_capability(Capability::Int64),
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

    /// `file:line`, from an instruction that `marks_line`.
    pub fn location(&self, mark: Instruction) -> Option<String> {
        let (file, line) = match mark.is(Op::Line) {
            true => (mark.id(1), mark.word(2)),
            false => (self.definition(mark.id(5))?.id(5), self.constant(mark.id(6))?),
        };
        let file = self.definition(file).filter(|file| file.is(Op::String))?;
        Some(format!("{}:{line}", file.string(2).0))
    }
}
