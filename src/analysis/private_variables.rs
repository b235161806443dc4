//! How a module uses the variables of which each invocation has its own copy.
//!
//! The analysis follows such a variable only if it has a rule for every use of its address. With
//! any other use the variable *escapes*: something unseen may write it, so every load of it is
//! divergent. A parameter that points to such a variable counts as a variable too.

use super::pointers::{derivation, is_private, storage_class};
use crate::{
    find::Found,
    module::{Instruction, Module},
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::{
    Id,
    spirv::{GlslStd450Op, Op, OpenclStd100Op},
};

/// What is written to a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Writes {
    #[default]
    Nothing,
    /// One instruction stores this value to the whole variable.
    Once(Id),
    Several,
    /// It escapes.
    Unknown,
}

#[derive(Default)]
pub struct PrivateVariables {
    /// For each pointer that was derived from a variable, that variable.
    roots: FxHashMap<Id, Id>,
    writes: FxHashMap<Id, Writes>,
}

/// If an instruction is a maths function that also writes a result through its last operand, such
/// as `modf`, that pointer.
pub fn result_pointer(module: &Module, instruction: Instruction) -> Option<Id> {
    if !instruction.is(Op::ExtInst) {
        return None;
    }
    let set = instruction.id(3);
    let number = instruction.word(4);
    let writes = if module.imports_set(set, "GLSL.std.450") {
        matches!(GlslStd450Op::from_u32(number)?, GlslStd450Op::Modf | GlslStd450Op::Frexp)
    } else {
        use OpenclStd100Op::{fract, frexp, lgamma_r, modf, remquo, sincos};
        module.imports_set(set, "OpenCL.std")
            && matches!(
                OpenclStd100Op::from_u32(number)?,
                fract | frexp | lgamma_r | modf | remquo | sincos
            )
    };
    instruction.words.last().copied().map(Id).filter(|_| writes)
}

/// Whether an instruction only describes the program, as debug information does.
pub fn is_annotation(module: &Module, instruction: Instruction) -> bool {
    const DEBUG_SETS: [&str; 4] = ["NonSemantic.", "OpenCL.DebugInfo", "DebugInfo", "SPIRV.debug"];
    match instruction.op() {
        Some(Op::LifetimeStart | Op::LifetimeStop | Op::Line | Op::NoLine | Op::Nop) => true,
        Some(Op::ExtInst) => {
            DEBUG_SETS.iter().any(|set| module.imports_set(instruction.id(3), set))
        }
        _ => false,
    }
}

impl PrivateVariables {
    /// `functions` has each function after those that it calls. A call of any other function lets
    /// its arguments escape. `runs_in_bodies` marks the user's operators, and what they call.
    pub fn new(
        module: &Module,
        found: &Found,
        functions: &[usize],
        runs_in_bodies: &[bool],
    ) -> Self {
        let mut variables = Self::default();
        let mut parameters = FxHashMap::<Id, Vec<Id>>::default();
        for &number in functions {
            let function = &module.functions[number];
            let code = || module.instructions(function.span.clone());
            // A phi may name a pointer that is derived further down, so all roots come first.
            for instruction in code() {
                variables.note_root(module, instruction);
            }
            let mut uses = Uses {
                module,
                found,
                parameters: &parameters,
                variables: &mut variables,
                runs_in_bodies: runs_in_bodies[number],
            };
            for instruction in code() {
                uses.note(instruction);
            }
            let (_, declared) = module.signature(function);
            parameters
                .insert(function.id, declared.iter().map(|parameter| parameter.id(2)).collect());
        }
        variables
    }

    fn note_root(&mut self, module: &Module, instruction: Instruction) {
        if derivation(module, instruction).is_some()
            && let Some(root) = self.root(module, instruction.id(3))
        {
            self.roots.insert(instruction.id(2), root);
        }
    }

    /// The variable that a pointer leads into. `None` for any other value.
    pub fn root(&self, module: &Module, pointer: Id) -> Option<Id> {
        let definition = module.definition(pointer)?;
        if !definition.is(Op::Variable) && !definition.is(Op::FunctionParameter) {
            return self.roots.get(&pointer).copied();
        }
        module.pointee(definition.id(1))?;
        is_private(storage_class(module, pointer)?).then_some(pointer)
    }

    fn writes(&self, variable: Id) -> Writes {
        self.writes.get(&variable).copied().unwrap_or_default()
    }

    pub fn escapes(&self, variable: Id) -> bool {
        self.writes(variable) == Writes::Unknown
    }

    pub fn is_never_written(&self, variable: Id) -> bool {
        self.writes(variable) == Writes::Nothing
    }

    /// The value of a variable that only one instruction writes.
    pub fn only_value(&self, variable: Id) -> Option<Id> {
        match self.writes(variable) {
            Writes::Once(value) => Some(value),
            Writes::Nothing | Writes::Several | Writes::Unknown => None,
        }
    }
}

/// The pass over one function's instructions.
struct Uses<'a> {
    module: &'a Module<'a>,
    found: &'a Found<'a>,
    /// The parameters of each function that has been read.
    parameters: &'a FxHashMap<Id, Vec<Id>>,
    variables: &'a mut PrivateVariables,
    /// A collective's body calls this function, in an order and in invocations of its own choice.
    runs_in_bodies: bool,
}

impl Uses<'_> {
    fn note(&mut self, instruction: Instruction) {
        let module = self.module;
        if let Some(site) = self.found.site(instruction) {
            let arguments = site.call.signature.parameters.iter().zip(&site.arguments);
            for (_, argument) in arguments.filter(|(parameter, _)| parameter.role.is_output()) {
                self.write(*argument, Writes::Several);
            }
            return;
        }
        match instruction.op() {
            Some(Op::Load) => {}
            Some(Op::Store) => {
                self.write(instruction.id(1), Writes::Once(instruction.id(2)));
                self.write(instruction.id(2), Writes::Unknown);
            }
            Some(Op::Variable) if instruction.words.len() > 4 => {
                self.write(instruction.id(2), Writes::Once(instruction.id(4)));
            }
            Some(Op::CopyMemory | Op::CopyMemorySized) => {
                self.write(instruction.id(1), Writes::Several);
            }
            Some(Op::FunctionCall) => self.note_call(instruction),
            _ if derivation(module, instruction).is_some() => {}
            Some(_) => self.note_other(instruction),
            // Any word of an unknown instruction may be an id.
            None => {
                for word in instruction.from(1) {
                    self.write(Id(*word), Writes::Unknown);
                }
            }
        }
    }

    fn note_other(&mut self, instruction: Instruction) {
        let module = self.module;
        let operands = instruction.id_words().map(|word| instruction.id(word));
        let pointers: Vec<Id> =
            operands.filter(|id| self.variables.root(module, *id).is_some()).collect();
        if pointers.is_empty() || is_annotation(module, instruction) {
            return;
        }
        let is_result = result_pointer(module, instruction).is_some();
        for pointer in pointers {
            self.write(pointer, if is_result { Writes::Several } else { Writes::Unknown });
        }
    }

    fn note_call(&mut self, call: Instruction) {
        let module = self.module;
        let parameters = self.parameters.get(&call.id(3)).map_or(&[][..], Vec::as_slice);
        let mut passed = FxHashSet::default();
        for (position, argument) in call.from(4).iter().copied().map(Id).enumerate() {
            let Some(variable) = self.variables.root(module, argument) else { continue };
            let parameter =
                parameters.get(position).and_then(|id| self.variables.root(module, *id));
            let callee_writes = parameter.map_or(Writes::Unknown, |id| self.variables.writes(id));
            // The callee's analysis takes its parameters to be different variables.
            let is_aliased = !passed.insert(variable);
            let writes = match callee_writes {
                Writes::Unknown => Writes::Unknown,
                _ if is_aliased && !self.variables.is_never_written(variable) => Writes::Unknown,
                Writes::Nothing => Writes::Nothing,
                Writes::Once(_) | Writes::Several => Writes::Several,
            };
            self.write(argument, writes);
        }
    }

    fn write(&mut self, pointer: Id, new: Writes) {
        let module = self.module;
        let Some(variable) = self.variables.root(module, pointer) else { return };
        let Some(definition) = module.definition(variable) else { return };
        let is_global = module.is_global(variable);
        let is_parameter = definition.is(Op::FunctionParameter);
        let old = self.variables.writes(variable);
        let combined = match new {
            Writes::Nothing => return,
            _ if is_global && self.runs_in_bodies => Writes::Unknown,
            // A parameter and a global variable already have a value before the store.
            Writes::Once(_) if is_parameter || is_global => Writes::Several,
            Writes::Once(_) if old != Writes::Nothing || pointer != variable => Writes::Several,
            _ => new,
        };
        self.variables.writes.insert(variable, old.max(combined));
    }
}
