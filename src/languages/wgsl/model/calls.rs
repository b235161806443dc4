//! Tells apart the calls of the source's own functions, of constructors, of collectives and of
//! built-in functions.

use super::{
    constructors::inferred,
    lowering::{Lowering, Named, Signature},
    names::look_back_signature,
    types::Ty,
    unknown_names::is_predeclared,
    uses::Meaning,
    value::Value,
};
use crate::{
    error::{Error, Result},
    languages::wgsl::syntax::Expression,
};
use spirv_group_builtins::spirv::Op;

impl<'a> Lowering<'a> {
    pub fn call(
        &mut self,
        call: &Expression,
        template: &[Expression],
        arguments: &[Expression],
    ) -> Result<Value> {
        let token = call.tokens.start;
        let name = self.word(token);
        match &self.lookup(name) {
            Some(Named::Function(function)) => {
                return self.call_function(call, function, arguments);
            }
            Some(Named::Value(_)) => {
                return Err(self.tree.text.invalid(token, format!("`{name}` is no function")));
            }
            Some(Named::Type(_)) => {}
            None if look_back_signature(name).is_some() => return self.look_back(call, arguments),
            None => {
                if let Some(result) = self.collective(call, arguments)? {
                    return Ok(result);
                }
            }
        }
        // An argument that names a function is an error only if the name of the call is right.
        let is_unknown = self.lookup(name).is_none() && !is_predeclared(name);
        let values = match self.values(arguments) {
            Err(error) if is_unknown => return Err(self.undeclared(token).unwrap_or(error)),
            values => values?,
        };
        let stated = self.type_named(token, template)?;
        if let Some(ty) = stated.or_else(|| inferred(name, &values)) {
            return Ok(self.construct(&self.within_depth(ty, token)?, values));
        }
        if let ("bitcast", [to]) = (name, template) {
            let ty = self.ty(to)?;
            return Ok(self.bitcast(&ty, values));
        }
        if name.ends_with("Barrier") || name == "workgroupUniformLoad" {
            self.mark_line(token);
        }
        if name == "subgroupBarrier" {
            self.model.subgroup_barriers.push(call.tokens.clone());
        }
        match self.builtin(name, &values) {
            Some(result) => Ok(result),
            None => self.unknown_call(token, &values),
        }
    }

    fn bitcast(&mut self, to: &Ty, values: Vec<Value>) -> Value {
        let scalar = |ty: &Ty| ty.number().map(|number| number.parts().0);
        // Between integers that differ only in sign, it is the same as a conversion.
        let keeps_scalar = values.first().is_some_and(|from| scalar(&from.ty) == scalar(to));
        if keeps_scalar && scalar(to).is_some() {
            self.construct(to, values)
        } else {
            self.derive(to, &values, None, false)
        }
    }

    /// A call of a function that some extension may have.
    fn unknown_call(&mut self, token: usize, arguments: &[Value]) -> Result<Value> {
        let name = self.word(token);
        if (name.starts_with("subgroup") || name.starts_with("quad"))
            && self.options.emulated_width(None).is_some()
        {
            let cause =
                format!("`{name}` would stay on the device's own lanes beside the emulated ones");
            return Err(Error::target(self.tree.text.error(token, cause).message())
                .with_help("do without it, or drop --emulate-width"));
        }
        if let Some(error) = self.undeclared(token) {
            return Err(error);
        }
        // It has its arguments as operands, since it may write through any pointer among them.
        let operands = [vec![self.unknown_set.0, 0], self.ids(arguments)].concat();
        Ok(Value::computed(
            &Ty::Unknown,
            self.out.instruction(Op::ExtInst, &Ty::Unknown, &operands),
        ))
    }

    fn call_function(
        &mut self,
        call: &Expression,
        function: &Signature<'a>,
        arguments: &[Expression],
    ) -> Result<Value> {
        let token = call.tokens.start;
        let wanted = function.parameters.len();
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
            self.note_use(call, id, Meaning::Declared(function.declaration), Default::default());
        }
        Ok(Value::computed(&ty, id))
    }
}
