//! Lines, names and types of an assembly text.

use crate::case::program::{Flavour, Program};
use spirv_group_builtins::{Class, Scalar, Type};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Text {
    pub capabilities: BTreeSet<String>,
    pub extensions: BTreeSet<&'static str>,
    pub annotations: String,
    pub globals: String,
    pub imports: String,
    /// Those beside the helper and the entry points.
    pub functions: String,
    /// Each extended instruction set's id and name.
    pub sets: BTreeSet<(&'static str, &'static str)>,
    /// The helper's variables.
    pub variables: String,
    pub code: String,
    /// Stores of results that wait for the helper's end.
    pub held_stores: String,
    pub declared: BTreeSet<String>,
    pub interface: Vec<String>,
    pub results: usize,
}

pub struct Writer<'a> {
    pub program: &'a Program,
    pub text: Text,
}

impl Writer<'_> {
    pub fn line(&mut self, line: &str) {
        self.text.code += line;
        self.text.code.push('\n');
    }

    pub fn need(&mut self, capability: &str) {
        self.text.capabilities.insert(capability.to_owned());
    }

    /// Declares a global once, and gives its name.
    pub fn global(&mut self, name: String, definition: &str) -> String {
        if self.text.declared.insert(name.clone()) {
            self.text.globals += &format!("{name} = {definition}\n");
        }
        name
    }

    pub fn ty(&mut self, ty: impl Into<Type>) -> String {
        let ty = ty.into();
        ty.scalar
            .capability()
            .into_iter()
            .for_each(|capability| self.need(&format!("{capability:?}")));
        let definition = match (ty.components, ty.scalar.class()) {
            (1, Class::Bool) => "OpTypeBool".to_owned(),
            (1, Class::Integer) => format!("OpTypeInt {} 0", ty.scalar.bits()),
            (1, Class::Float) => format!("OpTypeFloat {}", ty.scalar.bits()),
            (size, _) => format!("OpTypeVector {} {size}", self.ty(ty.scalar)),
        };
        if ty.components > 4 {
            self.need("Vector16");
        }
        self.global(format!("%{ty}"), &definition)
    }

    pub fn word(&mut self, value: usize) -> String {
        let ty = self.ty(Type::WORD);
        self.global(format!("%c{value}"), &format!("OpConstant {ty} {value}"))
    }

    pub fn typed(&mut self, op: &str, ty: &str, operands: &str) -> String {
        self.text.results += 1;
        let name = format!("%v{}", self.text.results);
        self.line(&format!("{name} = Op{op} {ty} {operands}"));
        name
    }

    pub fn op(&mut self, op: &str, ty: impl Into<Type>, operands: &str) -> String {
        let ty = self.ty(ty);
        self.typed(op, &ty, operands)
    }

    /// An operation on a word and a constant.
    pub fn with(&mut self, op: &str, result: Type, value: &str, constant: usize) -> String {
        let constant = self.word(constant);
        self.op(op, result, &format!("{value} {constant}"))
    }

    pub fn size_type(&self) -> Scalar {
        if self.program.flavour == Flavour::Kernel64 { Scalar::I64 } else { Scalar::I32 }
    }

    pub fn resize(&mut self, value: String, from: Scalar, to: Scalar) -> String {
        if from == to { value } else { self.op("UConvert", to, &value) }
    }

    /// A built-in's variable.
    pub fn input(&mut self, name: &str, ty: Type) -> String {
        let (variable, ty_name) = (format!("%{name}"), self.ty(ty));
        let pointer =
            self.global(format!("%input_{ty}"), &format!("OpTypePointer Input {ty_name}"));
        if !self.text.interface.contains(&variable) {
            self.text.annotations += &format!("OpDecorate {variable} BuiltIn {name}\n");
            self.global(variable.clone(), &format!("OpVariable {pointer} Input"));
            self.text.interface.push(variable.clone());
        }
        variable
    }

    /// A built-in, or its first component, as a word.
    pub fn builtin(&mut self, name: &str, ty: Type) -> String {
        let variable = self.input(name, ty);
        let mut value = self.op("Load", ty, &variable);
        if ty.components > 1 {
            value = self.op("CompositeExtract", ty.scalar, &format!("{value} 0"));
        }
        self.resize(value, ty.scalar, Scalar::I32)
    }

    pub fn pointer(&mut self, buffer: &str, base: &str, offset: usize) -> String {
        let index = self.with("IAdd", Type::WORD, base, offset);
        match self.program.is_kernel() {
            true => {
                self.typed("InBoundsPtrAccessChain", "%word_pointer", &format!("{buffer} {index}"))
            }
            false => {
                let member = self.word(0);
                self.typed("AccessChain", "%word_pointer", &format!("{buffer} {member} {index}"))
            }
        }
    }
}
