//! Says what a call is: of the source's own function, a constructor, a collective or a built-in.

use super::{
    constructors::inferred,
    lowering::{Lowering, Named, Signature},
    types::Ty,
    uses::Meaning,
    value::Value,
};
use crate::{
    error::{Error, Result},
    languages::wgsl::syntax::Expression,
};
use spirv_group_builtins::{Scope, spirv::Op};

impl<'a> Lowering<'a> {
    pub fn call(
        &mut self,
        call: &Expression,
        template: &[Expression],
        arguments: &[Expression],
    ) -> Result<Value> {
        let token = call.tokens.start;
        let (name, named) = (self.word(token), self.lookup(self.word(token)));
        match &named {
            Some(Named::Function(function)) => return self.own_call(call, function, arguments),
            Some(Named::Value(_)) => {
                return Err(self.tree.text.invalid(token, format!("`{name}` is no function")));
            }
            Some(Named::Type(_)) => {}
            None => {
                if let Some(result) = self.collective(call, arguments)? {
                    return Ok(result);
                }
            }
        }
        let values = self.values(arguments)?;
        let stated = self.type_named(token, template)?;
        if let Some(ty) = stated.or_else(|| inferred(name, &values)) {
            return Ok(self.construct(&self.within_depth(ty, token)?, values));
        }
        if let ("bitcast", [to]) = (name, template) {
            let ty = self.ty(to)?;
            let keeps = values.first().is_some_and(|from| {
                from.ty.number().zip(ty.number()).is_some_and(|(a, b)| a.parts().0 == b.parts().0)
            });
            return Ok(if keeps {
                self.construct(&ty, values)
            } else {
                self.derive(&ty, &values, None, false)
            });
        }
        if name == "subgroupBarrier" {
            let scope = self.out.word(Scope::Subgroup as u32);
            self.mark_line(token);
            self.out.statement(Op::ControlBarrier, &[scope; 3]);
            self.model.subgroup_barriers.push(call.tokens.clone());
        }
        self.builtin(name, values).map_or_else(|| self.unknown_call(token), Ok)
    }

    fn unknown_call(&mut self, token: usize) -> Result<Value> {
        let name = self.word(token);
        if (name.starts_with("subgroup") || name.starts_with("quad"))
            && self.options.emulated_width(None).is_some()
        {
            let cause =
                format!("`{name}` would stay on the device's own lanes beside the emulated ones");
            return Err(Error::target(self.tree.text.error(token, cause).message())
                .with_help("do without it, or drop --emulate-width"));
        }
        self.undeclared(token).map_or_else(|| Ok(self.anything(&Ty::Unknown)), Err)
    }

    fn own_call(
        &mut self,
        call: &Expression,
        function: &Signature<'a>,
        arguments: &[Expression],
    ) -> Result<Value> {
        let (token, wanted) = (call.tokens.start, function.parameters.len());
        if arguments.len() != wanted {
            let cause =
                format!("`{}` takes {wanted} arguments, not {}", self.word(token), arguments.len());
            return Err(self.tree.text.invalid(token, cause));
        }
        let mut operands = vec![function.id.0];
        for (argument, ty) in arguments.iter().zip(&function.parameters) {
            let value = self.value(argument)?;
            let value = self.convert(value, ty, argument.tokens.start)?;
            operands.push(self.out.id(&value).0);
        }
        self.mark_line(token);
        let ty = function.result.clone().unwrap_or(Ty::Unknown);
        let id = self.out.instruction(Op::FunctionCall, &ty, &operands);
        if function.is_stub {
            self.note_use(call, id, Meaning::Declared(function.declaration), (None, None));
        }
        Ok(Value::computed(&ty, id))
    }
}
