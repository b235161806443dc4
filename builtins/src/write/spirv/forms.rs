//! Takes values of the host's types apart into scalars, and puts them together again.

use super::function::Function;
use crate::{
    call::{Call, Combiner, Form, Id, Signature},
    catalogue::{Operand, Scalar, Uniform},
};
use rspirv::spirv::{Op, StorageClass};

impl Function<'_> {
    /// A pointer to scalar number `index` behind a Kernel's pointer, whose type is `pointer_type`.
    fn element(&mut self, pointer: Id, pointer_type: Id, scalar: Scalar, index: u32) -> Id {
        let scalar_type = self.module.ty(scalar);
        let element_pointer_type = self.module.pointer(StorageClass::Function, scalar_type);
        let first = self.retype(pointer, pointer_type, element_pointer_type);
        let index = self.module.word(index);
        self.instruction(Op::InBoundsPtrAccessChain, element_pointer_type, &[first.0, index])
    }

    /// The scalars of a value that has this form.
    pub fn take(&mut self, form: &Form, value: Id) -> Vec<Id> {
        match form {
            Form::Plain { id, ty, .. } => {
                let body_type = self.module.ty(*ty);
                let value = self.retype(value, *id, body_type);
                let part = |index| self.typed(Op::CompositeExtract, ty.scalar, &[value.0, index]);
                if ty.components == 1 {
                    vec![value]
                } else {
                    (0..ty.components.into()).map(part).collect()
                }
            }
            Form::Composite { members, .. } => (0..)
                .zip(members)
                .flat_map(|(index, member)| {
                    let part =
                        self.instruction(Op::CompositeExtract, member.id(), &[value.0, index]);
                    self.take(member, part)
                })
                .collect(),
            Form::Open(array) => {
                self.take_open_input(*array, value);
                array.ty.scalars().map(|scalar| self.module.constant(scalar, 0)).collect()
            }
            Form::Pointer { to, .. } => {
                let loaded = self.instruction(Op::Load, to.id(), &[value.0]);
                self.take(to, loaded)
            }
            Form::Elements { id, scalar, count } => (0..*count)
                .map(|index| {
                    let element = self.element(value, *id, *scalar, index);
                    self.typed(Op::Load, *scalar, &[element.0])
                })
                .collect(),
        }
    }

    /// Builds a value of this form from the next of these scalars. For a pointer, it stores them in a
    /// new variable.
    fn build(&mut self, form: &Form, scalars: &mut dyn Iterator<Item = Id>) -> Id {
        match form {
            Form::Plain { id, ty, .. } => {
                let parts: Vec<u32> = scalars.take(ty.components.into()).map(|id| id.0).collect();
                let body_type = self.module.ty(*ty);
                let value = match parts[..] {
                    [scalar] => Id(scalar),
                    _ => self.instruction(Op::CompositeConstruct, body_type, &parts),
                };
                self.retype(value, body_type, *id)
            }
            Form::Composite { id, members } => {
                let parts: Vec<u32> =
                    members.iter().map(|member| self.build(member, scalars).0).collect();
                self.instruction(Op::CompositeConstruct, *id, &parts)
            }
            Form::Open(array) => {
                scalars.take(array.ty.components.into()).for_each(drop);
                self.next_open_output(*array)
            }
            Form::Pointer { .. } | Form::Elements { .. } => {
                let pointer = self.allocate(form);
                self.store(form, pointer, scalars);
                pointer
            }
        }
    }

    /// A pointer of this form, to a new variable.
    fn allocate(&mut self, form: &Form) -> Id {
        let Form::Elements { id, scalar, count } = form else { return self.local(form.id()) };
        let array = self.module.array(*scalar, *count);
        let ty = self.module.pointer(StorageClass::Function, array);
        let variable = self.local(ty);
        self.retype(variable, ty, *id)
    }

    fn store(&mut self, form: &Form, pointer: Id, scalars: &mut dyn Iterator<Item = Id>) {
        match form {
            Form::Pointer { to, .. } => {
                let value = self.build(to, scalars);
                self.statement(Op::Store, &[pointer.0, value.0]);
            }
            Form::Elements { id, scalar, count } => {
                for (index, value) in (0..*count).zip(scalars) {
                    let element = self.element(pointer, *id, *scalar, index);
                    self.statement(Op::Store, &[element.0, value.0]);
                }
            }
            Form::Plain { .. } | Form::Composite { .. } | Form::Open(_) => {}
        }
    }

    pub fn take_inputs(&mut self, signature: &Signature, arguments: &[Id]) -> Vec<Id> {
        self.open_arrays.outputs = signature.outputs().filter_map(Form::open_array).collect();
        let inputs = signature
            .parameters
            .iter()
            .zip(arguments)
            .filter(|(parameter, _)| parameter.role.is_input());
        inputs.flat_map(|(parameter, argument)| self.take(&parameter.form, *argument)).collect()
    }

    /// The live flag, if the call's pointers may be used only where it is true. That is so in a
    /// Kernel, where an invocation that has returned may pass null.
    pub fn pointer_guard(&self, call: &Call, arguments: &[Id]) -> Option<Id> {
        arguments.last().copied().filter(|_| call.has_live_flag() && self.module.host.is_kernel)
    }

    /// `take_inputs`, except that items behind a pointer are zeros where `guard` is false.
    pub fn take_guarded_inputs(&mut self, call: &Call, arguments: &[Id], guard: Id) -> Vec<Id> {
        let operands = call.kind.inputs();
        let parameters = call.signature.parameters.iter().zip(arguments);
        let inputs = parameters.filter(|(parameter, _)| parameter.role.is_input());
        let mut scalars = Vec::new();
        for (position, (parameter, argument)) in inputs.enumerate() {
            let is_always_valid = operands.get(position).is_none_or(|operand| {
                *operand == Operand::IDENTITY || operand.uniform == Uniform::Always
            });
            scalars.extend(if parameter.form.is_pointer() && !is_always_valid {
                self.take_or_zeros(&parameter.form, *argument, guard)
            } else {
                self.take(&parameter.form, *argument)
            });
        }
        scalars
    }

    fn take_or_zeros(&mut self, form: &Form, pointer: Id, guard: Id) -> Vec<Id> {
        let scalars = form.scalars();
        let types: Vec<Id> = scalars.iter().map(|scalar| self.module.ty(*scalar)).collect();
        self.fork(guard, &types, false, |function, arm| match arm {
            0 => function.take(form, pointer),
            _ => scalars.iter().map(|scalar| function.module.constant(*scalar, 0)).collect(),
        })
    }

    /// Stores the outputs that go through pointers, and gives the one to return. With a `guard`,
    /// it stores only where that is true.
    pub fn give_outputs(
        &mut self,
        signature: &Signature,
        arguments: &[Id],
        outputs: Vec<Id>,
        guard: Option<Id>,
    ) -> Option<Id> {
        let scalars = &mut outputs.into_iter();
        let result = signature.result.as_ref().map(|form| self.build(form, scalars));
        let mut store_all = |function: &mut Self| {
            for (parameter, pointer) in signature.parameters.iter().zip(arguments) {
                if parameter.role.is_output() {
                    function.store(&parameter.form, *pointer, scalars);
                }
            }
        };
        let has_stores = signature.parameters.iter().any(|parameter| parameter.role.is_output());
        match guard.filter(|_| has_stores) {
            None => store_all(self),
            Some(guard) => {
                self.fork(guard, &[], false, |function, arm| {
                    if arm == 0 {
                        store_all(function);
                    }
                    Vec::new()
                });
            }
        }
        result
    }

    /// Calls the user's function on the scalars of two elements.
    pub fn combine(&mut self, combiner: &Combiner, operands: Vec<Id>) -> Vec<Id> {
        let signature = &combiner.signature;
        let scalars = &mut operands.into_iter();
        let mut arguments = Vec::new();
        for parameter in &signature.parameters {
            arguments.push(if parameter.role.is_input() {
                self.build(&parameter.form, scalars)
            } else {
                self.allocate(&parameter.form)
            });
        }
        let words: Vec<u32> = [combiner.function].iter().chain(&arguments).map(|id| id.0).collect();
        let returned = self.instruction(Op::FunctionCall, combiner.returns, &words);
        if let Some(form) = &signature.result {
            return self.take(form, returned);
        }
        // The function has stored its result through its last parameter.
        match signature.parameters.last().zip(arguments.last()) {
            Some((parameter, pointer)) => self.take(&parameter.form, *pointer),
            None => Vec::new(),
        }
    }
}
