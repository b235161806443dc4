//! The basic operations for writing assembly: instructions, types, constants and built-in variables.

use crate::case::program::{Flavour, Program};
use spirv_group_builtins::{Class, Scalar, Type};
use std::collections::BTreeSet;

/// The sections of a module, which are written in any order and joined at the end.
#[derive(Default)]
pub struct Text {
    pub capabilities: BTreeSet<String>,
    pub extensions: BTreeSet<&'static str>,
    /// The id and the name of each extended instruction set that is used.
    pub instruction_sets: BTreeSet<(&'static str, &'static str)>,
    pub annotations: String,
    /// Types, constants and global variables.
    pub globals: String,
    /// The declarations of imported functions.
    pub imports: String,
    /// The definitions of the tests' custom operator and comparator.
    pub user_functions: String,
    /// The helper function's local variables, which must go at its start.
    pub variables: String,
    /// The helper function and the entry points.
    pub code: String,
    /// Stores of results that are delayed until the end of the helper function.
    pub held_stores: String,
    /// The names of the globals and functions that have been declared so far.
    pub declared: BTreeSet<String>,
    /// The variables that the entry points must list.
    pub interface: Vec<String>,
    /// How many numbered result ids have been used.
    pub result_count: usize,
}

/// A value's id, with the id of its type.
#[derive(Clone)]
pub struct TypedValue {
    pub id: String,
    pub ty: String,
}

impl TypedValue {
    pub fn word(id: String) -> Self {
        Self { id, ty: "%i32".to_owned() }
    }
}

pub struct Writer<'a> {
    pub program: &'a Program,
    pub text: Text,
}

impl Writer<'_> {
    /// Appends a line to the function that is being written.
    pub fn line(&mut self, line: &str) {
        self.text.code += line;
        self.text.code.push('\n');
    }

    pub fn require_capability(&mut self, capability: &str) {
        self.text.capabilities.insert(capability.to_owned());
    }

    /// Declares a global unless it has been declared already, and returns its name.
    pub fn global(&mut self, name: String, definition: &str) -> String {
        if self.text.declared.insert(name.clone()) {
            self.text.globals += &format!("{name} = {definition}\n");
        }
        name
    }

    /// Declares an imported function unless it has been declared already. Its id is `%` and its name.
    pub fn import(&mut self, name: &str, result: &str, function_type: &str, parameters: &[&str]) {
        if !self.text.declared.insert(name.to_owned()) {
            return;
        }
        self.require_capability("Linkage");
        self.text.annotations +=
            &format!("OpDecorate %{name} LinkageAttributes \"{name}\" Import\n");
        self.text.imports += &format!("%{name} = OpFunction {result} None {function_type}\n");
        for (number, ty) in parameters.iter().enumerate() {
            self.text.imports += &format!("%{name}_{number} = OpFunctionParameter {ty}\n");
        }
        self.text.imports += "OpFunctionEnd\n";
    }

    /// Declares a scalar or vector type, with the capabilities that it needs.
    pub fn ty(&mut self, ty: impl Into<Type>) -> String {
        let ty = ty.into();
        if let Some(capability) = ty.scalar.capability() {
            self.require_capability(&format!("{capability:?}"));
        }
        let definition = match (ty.components, ty.scalar.class()) {
            (1, Class::Bool) => "OpTypeBool".to_owned(),
            (1, Class::Integer) => format!("OpTypeInt {} 0", ty.scalar.bits()),
            (1, Class::Float) => format!("OpTypeFloat {}", ty.scalar.bits()),
            (size, _) => format!("OpTypeVector {} {size}", self.ty(ty.scalar)),
        };
        if ty.components > 4 {
            self.require_capability("Vector16");
        }
        self.global(format!("%{ty}"), &definition)
    }

    /// Declares a 32-bit integer constant.
    pub fn constant(&mut self, value: usize) -> String {
        let ty = self.ty(Type::WORD);
        self.global(format!("%c{value}"), &format!("OpConstant {ty} {value}"))
    }

    /// Writes an instruction whose result type is given as an id. `op` is the opcode without its "Op".
    pub fn instruction(&mut self, op: &str, ty: &str, operands: &str) -> String {
        self.text.result_count += 1;
        let name = format!("%v{}", self.text.result_count);
        self.line(&format!("{name} = Op{op} {ty} {operands}"));
        name
    }

    /// Writes an instruction whose result is a scalar or a vector.
    pub fn op(&mut self, op: &str, ty: impl Into<Type>, operands: &str) -> String {
        let ty = self.ty(ty);
        self.instruction(op, &ty, operands)
    }

    /// Writes a binary instruction whose second operand is a 32-bit constant.
    pub fn op_with_constant(
        &mut self,
        op: &str,
        result: Type,
        value: &str,
        constant: usize,
    ) -> String {
        let constant = self.constant(constant);
        self.op(op, result, &format!("{value} {constant}"))
    }

    /// The type of ids such as `LocalInvocationIndex`, which is `size_t` in a Kernel.
    pub fn size_type(&self) -> Scalar {
        if self.program.flavour == Flavour::Kernel64 { Scalar::I64 } else { Scalar::I32 }
    }

    /// Converts an unsigned integer to another width.
    pub fn resize(&mut self, value: String, from: Scalar, to: Scalar) -> String {
        if from == to { value } else { self.op("UConvert", to, &value) }
    }

    /// Declares the input variable for a built-in.
    pub fn builtin_variable(&mut self, name: &str, ty: Type) -> String {
        let variable = format!("%{name}");
        let ty_name = self.ty(ty);
        let pointer =
            self.global(format!("%input_{ty}"), &format!("OpTypePointer Input {ty_name}"));
        if !self.text.interface.contains(&variable) {
            self.text.annotations += &format!("OpDecorate {variable} BuiltIn {name}\n");
            self.global(variable.clone(), &format!("OpVariable {pointer} Input"));
            self.text.interface.push(variable.clone());
        }
        variable
    }

    /// Loads a built-in as a 32-bit word. If it is a vector, this gives its first component.
    pub fn builtin(&mut self, name: &str, ty: Type) -> String {
        let variable = self.builtin_variable(name, ty);
        let mut value = self.op("Load", ty, &variable);
        if ty.components > 1 {
            value = self.op("CompositeExtract", ty.scalar, &format!("{value} 0"));
        }
        self.resize(value, ty.scalar, Scalar::I32)
    }

    /// A pointer to word `base + offset` of a buffer.
    pub fn word_pointer(&mut self, buffer: &str, base: &str, offset: usize) -> String {
        let index = self.op_with_constant("IAdd", Type::WORD, base, offset);
        if self.program.is_kernel() {
            self.instruction(
                "InBoundsPtrAccessChain",
                "%word_pointer",
                &format!("{buffer} {index}"),
            )
        } else {
            // A Shader's buffer is a struct whose only member is the array of words.
            let member = self.constant(0);
            self.instruction("AccessChain", "%word_pointer", &format!("{buffer} {member} {index}"))
        }
    }

    /// Loads the number of invocations in a workgroup, which is the first word of the input buffer.
    pub fn load_workgroup_size(&mut self, input_buffer: &str) -> String {
        let zero = self.constant(0);
        let pointer = self.word_pointer(input_buffer, &zero, 0);
        self.op("Load", Type::WORD, &pointer)
    }
}
