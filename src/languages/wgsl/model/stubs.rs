//! The functions that the skeleton has and the source does not: stubs, and wrapped operators.

use super::{
    lowering::{Lowering, Named},
    types::{Number, Space, Ty},
    value::Value,
};
use crate::{
    error::Result,
    languages::wgsl::syntax::{Expression, Shape},
};
use spirv_group_builtins::{
    Class, Id, WgslWriter,
    spirv::{Op, StorageClass},
};

/// The function that a call names as its operator or its comparator.
pub struct UserFunction {
    /// Its id in the skeleton.
    pub id: Id,
    pub name: String,
}

impl Lowering<'_> {
    /// Checks the argument that names an operator on `data`, or else a comparator of it.
    pub fn user_function(
        &mut self,
        argument: &Expression,
        data: &Ty,
        is_operator: bool,
    ) -> Result<UserFunction> {
        let name = self.word(argument.tokens.start);
        let result = if is_operator { data } else { &Ty::BOOL };
        let is_numeric = matches!(data, Ty::Vector(number, _) if number.class() != Class::Bool);
        if matches!(argument.shape, Shape::Name(_)) {
            match self.lookup(name) {
                Some(Named::Function(function))
                    if function.parameters == [data.clone(), data.clone()]
                        && function.result.as_ref() == Some(result) =>
                {
                    return Ok(UserFunction { id: function.id, name: name.to_owned() });
                }
                None if is_operator && is_numeric && matches!(name, "min" | "max") => {
                    return Ok(self.wrap_builtin(name, data));
                }
                _ => {}
            }
        }
        let role = if is_operator { "operator" } else { "comparator" };
        let wanted = if is_operator {
            "`min`, `max`, or a function of your own: fn combine"
        } else {
            "a function of your own: fn less"
        };
        let text = &self.tree.text;
        let cause = format!("`{}` is no {role} for {data}", text.spell(argument.tokens.clone()));
        let help = format!("name {wanted}(a: {data}, b: {data}) -> {result}");
        Err(text.error(argument.tokens.start, cause).with_help(help))
    }

    /// Declares a function that calls `min` or `max`, so that a body has an ordinary one to call.
    fn wrap_builtin(&mut self, builtin: &str, data: &Ty) -> UserFunction {
        let type_suffix = data.to_string().replace(['<', '>'], "");
        let name = format!("{}{builtin}_{type_suffix}", WgslWriter::PREFIX);
        let declaration = format!(
            "fn {name}(sg_a: {data}, sg_b: {data}) -> {data} {{ return {builtin}(sg_a, sg_b); }}\n"
        );
        self.model.operators.insert(name.clone(), declaration);
        // This is no stub's tag. It only keeps the two wrappers of one type apart.
        let tag = [u32::from(builtin == "max"), 0];
        let id = self.tagged_function(&[data.clone(), data.clone()], Some(data), tag, None);
        self.out.say(Op::Name, &[id.0], &name);
        UserFunction { id, name }
    }

    /// A function that only declares a variable holding `tag`, and calls `operator` if there is one.
    ///
    /// With the magic number and a marker as its tag it is a stub, which the finder takes for a
    /// collective. Equal requests share one function.
    pub fn tagged_function(
        &mut self,
        parameters: &[Ty],
        result: Option<&Ty>,
        tag: [u32; 2],
        operator: Option<Id>,
    ) -> Id {
        let result = result.unwrap_or(&Ty::Unknown);
        let mut key = tag.to_vec();
        key.extend(operator.map(|id| id.0));
        key.extend(parameters.iter().chain([result]).map(|ty| self.out.ty(ty).0));
        if let Some(id) = self.stubs.get(&key) {
            return *id;
        }

        // The function that is being read is set aside while this one is written.
        let callers_code = std::mem::take(&mut self.out.code);
        let label = self.out.fresh();
        let id = self.out.instruction(Op::Function, result, &[0, 0]);
        for ty in parameters {
            self.out.instruction(Op::FunctionParameter, ty, &[]);
        }
        self.out.statement(Op::Label, &[label.0]);
        let tag = self.construct(&Ty::Vector(Number::U32, 2), tag.map(Value::word).into());
        let operands = [StorageClass::Function as u32, self.out.id(&tag).0];
        self.out.instruction(Op::Variable, &self.pointer_type(Space::Function, &tag.ty), &operands);
        if let Some(operator) = operator {
            self.out.instruction(Op::FunctionCall, result, &[operator.0]);
        }
        self.out.statement(Op::Unreachable, &[]);
        self.out.statement(Op::FunctionEnd, &[]);
        let code = std::mem::replace(&mut self.out.code, callers_code);
        self.out.functions.extend(code);
        self.stubs.insert(key, id);
        id
    }
}
