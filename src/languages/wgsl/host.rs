//! The user's types and operators that bodies name.

use crate::{
    find::Found,
    module::{HEADER_WORDS, Module, Section},
};
use spirv_group_builtins::{Form, Sign, WgslHost, WgslType, spirv::Op};
use std::collections::{BTreeMap, HashMap};

#[derive(Default)]
pub struct Host {
    pub names: WgslHost,
    /// By name, a declaration that can stand for each structure and operator.
    pub stand_ins: BTreeMap<String, String>,
    members: HashMap<u32, Vec<String>>,
}

impl Host {
    pub fn new(module: &Module, found: &Found) -> Self {
        let mut host = Self::default();
        for name in module
            .instructions(HEADER_WORDS..module.end_of(Section::Names))
            .filter(|own| own.is(Op::MemberName))
        {
            host.members.entry(name.word(1)).or_default().push(name.string(3).0);
        }
        for call in found.sites.iter().map(|site| &site.call) {
            let forms =
                call.signature.parameters.iter().map(|own| &own.form).chain(&call.signature.result);
            forms.for_each(|form| _ = host.spell(module, form));
            let Some(combiner) = &call.combiner else { continue };
            let parameters = combiner.signature.parameters.iter().enumerate();
            let parameters: Vec<String> = parameters
                .map(|(at, own)| format!("sg_{at}: {}", host.spell(module, &own.form)))
                .collect();
            let result: String =
                combiner.signature.result.iter().map(|form| host.spell(module, form)).collect();
            let name = module.function_name(combiner.function);
            host.stand_ins.insert(
                name.clone(),
                format!(
                    "fn {name}({}) -> {result} {{ return {result}(); }}\n",
                    parameters.join(", ")
                ),
            );
            host.names.functions.insert(combiner.function, name);
        }
        host
    }

    fn spell(&mut self, module: &Module, form: &Form) -> String {
        let members = self.members.get(&form.id().0).cloned().unwrap_or_default();
        let spelling = match form {
            Form::Plain { ty, sign, .. } => {
                let scalar = ty
                    .scalar
                    .to_string()
                    .replace('i', if *sign == Sign::Signed { "i" } else { "u" });
                return if ty.components == 1 {
                    scalar
                } else {
                    format!("vec{}<{scalar}>", ty.components)
                };
            }
            Form::Pointer { to, .. } => format!("ptr<function, {}>", self.spell(module, to)),
            Form::Composite { id, members: parts } => {
                let inner: Vec<String> =
                    parts.iter().map(|part| self.spell(module, part)).collect();
                match module.definition(*id).and_then(|ty| ty.op()) {
                    Some(Op::TypeArray) => format!("array<{}, {}>", inner[0], inner.len()),
                    Some(Op::TypeMatrix) => {
                        inner[0].replace("vec", &format!("mat{}x", inner.len()))
                    }
                    _ => {
                        let name = module.name(*id).unwrap_or_default();
                        let fields: String = members
                            .iter()
                            .zip(&inner)
                            .map(|(member, ty)| format!("{member}: {ty}, "))
                            .collect();
                        self.stand_ins
                            .insert(name.clone(), format!("struct {name} {{ {fields}}}\n"));
                        name
                    }
                }
            }
            Form::Elements { .. } | Form::Open(_) => String::new(),
        };
        self.names.types.insert(form.id(), WgslType { spelling: spelling.clone(), members });
        spelling
    }
}
