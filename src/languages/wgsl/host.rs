//! The user's types and operators that the bodies refer to.
//!
//! The planner knows these only as ids in the skeleton. This file gives each its name in WGSL.

use crate::{
    find::Found,
    module::{HEADER_WORDS, Module, Section},
};
use spirv_group_builtins::{Combiner, Form, Id, Sign, Type, WgslHost, WgslType, spirv::Op};
use std::collections::{BTreeMap, HashMap};

#[derive(Default)]
pub struct Host {
    pub names: WgslHost,
    /// By name, a declaration that can stand in for each structure and operator when the bodies
    /// are validated alone.
    pub stand_ins: BTreeMap<String, String>,
    /// The names of each structure's members.
    member_names: HashMap<Id, Vec<String>>,
}

impl Host {
    pub fn new(skeleton: &Module, found: &Found) -> Self {
        let mut host = Self::default();
        for instruction in skeleton.instructions(HEADER_WORDS..skeleton.end_of(Section::Names)) {
            if instruction.is(Op::MemberName) {
                let (name, _) = instruction.string(3);
                host.member_names.entry(instruction.id(1)).or_default().push(name);
            }
        }
        for site in &found.sites {
            let signature = &site.call.signature;
            let parameters = signature.parameters.iter().map(|parameter| &parameter.form);
            for form in parameters.chain(&signature.result) {
                host.add_type(skeleton, form);
            }
            if let Some(combiner) = &site.call.combiner {
                host.add_operator(skeleton, combiner);
            }
        }
        host
    }

    fn add_operator(&mut self, skeleton: &Module, combiner: &Combiner) {
        let signature = &combiner.signature;
        let mut parameters = Vec::new();
        for (index, parameter) in signature.parameters.iter().enumerate() {
            parameters.push(format!("sg_{index}: {}", self.add_type(skeleton, &parameter.form)));
        }
        let parameters = parameters.join(", ");
        let result: String =
            signature.result.iter().map(|form| self.add_type(skeleton, form)).collect();
        let name = skeleton.function_name(combiner.function);
        let stand_in = format!("fn {name}({parameters}) -> {result} {{ return {result}(); }}\n");
        self.stand_ins.insert(name.clone(), stand_in);
        self.names.functions.insert(combiner.function, name);
    }

    /// Records a type and the types inside it, and returns its spelling.
    fn add_type(&mut self, skeleton: &Module, form: &Form) -> String {
        let members = self.member_names.get(&form.id()).cloned().unwrap_or_default();
        let spelling = match form {
            Form::Plain { ty, sign, .. } => return scalar_or_vector(*ty, *sign),
            Form::Pointer { to, .. } => format!("ptr<function, {}>", self.add_type(skeleton, to)),
            Form::Composite { id, members: parts } => {
                let parts: Vec<String> =
                    parts.iter().map(|part| self.add_type(skeleton, part)).collect();
                match skeleton.definition(*id).and_then(|definition| definition.op()) {
                    Some(Op::TypeArray) => format!("array<{}, {}>", parts[0], parts.len()),
                    // Two columns of `vec3<f32>` are a `mat2x3<f32>`.
                    Some(Op::TypeMatrix) => {
                        parts[0].replace("vec", &format!("mat{}x", parts.len()))
                    }
                    _ => self.add_struct(skeleton.name(*id).unwrap_or_default(), &members, &parts),
                }
            }
            // Only SPIR-V input has these.
            Form::Elements { .. } | Form::Open(_) => String::new(),
        };
        self.names.types.insert(form.id(), WgslType { spelling: spelling.clone(), members });
        spelling
    }

    /// Records a stand-in for a structure, and returns its name.
    fn add_struct(&mut self, name: String, members: &[String], types: &[String]) -> String {
        let fields: String =
            members.iter().zip(types).map(|(member, ty)| format!("{member}: {ty}, ")).collect();
        self.stand_ins.insert(name.clone(), format!("struct {name} {{ {fields}}}\n"));
        name
    }
}

fn scalar_or_vector(ty: Type, sign: Sign) -> String {
    // The catalogue calls every integer `i32`, `i64` and so on, whatever its sign.
    let mut scalar = ty.scalar.to_string();
    if sign == Sign::Unsigned {
        scalar = scalar.replace('i', "u");
    }
    if ty.components == 1 { scalar } else { format!("vec{}<{scalar}>", ty.components) }
}
