//! Takes the host's values apart into scalars, and puts them together again.

use super::function::Function;
use crate::{
    call::{Combiner, Form, Id, Signature},
    catalogue::Scalar,
};
use rspirv::spirv::{Op, StorageClass};

impl Function<'_> {
    fn element(&mut self, pointer: Id, from: Id, scalar: Scalar, at: u32) -> Id {
        let ty = self.module.ty(scalar);
        let ty = self.module.pointer(StorageClass::Function, ty);
        let (first, at) = (self.retype(pointer, from, ty), self.module.word(at));
        self.instruction(Op::InBoundsPtrAccessChain, ty, &[first.0, at])
    }

    /// A pointer to one of an open array's items, with its type in the host and in bodies.
    fn item_pointer(&mut self, index: Id) -> (Id, [Id; 2]) {
        let Some((variable, array)) = self.items else { return (index, [index; 2]) };
        let pointer = self.module.pointer(StorageClass::Function, array.item);
        (
            self.instruction(Op::AccessChain, pointer, &[variable.0, index.0]),
            [array.item, self.module.ty(array.ty)],
        )
    }

    pub fn item(&mut self, index: Id) -> Id {
        let (pointer, [theirs, own]) = self.item_pointer(index);
        let item = self.instruction(Op::Load, theirs, &[pointer.0]);
        self.retype(item, theirs, own)
    }

    pub fn set_item(&mut self, index: Id, item: Id) {
        let (pointer, [theirs, own]) = self.item_pointer(index);
        let item = self.retype(item, own, theirs);
        self.statement(Op::Store, &[pointer.0, item.0]);
    }

    pub fn item_count(&mut self) -> Id {
        let operands = [self.items.map_or(0, |(_, array)| array.length.0), self.module.word(0)];
        // An addition takes either sign.
        self.typed(Op::IAdd, Scalar::I32, &operands)
    }

    pub fn take(&mut self, form: &Form, value: Id) -> Vec<Id> {
        match form {
            Form::Plain { id, ty, .. } => {
                let own = self.module.ty(*ty);
                let value = self.retype(value, *id, own);
                let part = |at| self.typed(Op::CompositeExtract, ty.scalar, &[value.0, at]);
                if ty.components == 1 {
                    vec![value]
                } else {
                    (0..ty.components.into()).map(part).collect()
                }
            }
            Form::Composite { members, .. } => (0..)
                .zip(members)
                .flat_map(|(at, member)| {
                    let part = self.instruction(Op::CompositeExtract, member.id(), &[value.0, at]);
                    self.take(member, part)
                })
                .collect(),
            Form::Open(array) => {
                let pointer = self.module.pointer(StorageClass::Function, array.id);
                let variable = self.local(pointer);
                self.statement(Op::Store, &[variable.0, value.0]);
                self.items = Some((variable, *array));
                array.ty.scalars().map(|scalar| self.module.constant(scalar, 0)).collect()
            }
            Form::Pointer { to, .. } => {
                let loaded = self.instruction(Op::Load, to.id(), &[value.0]);
                self.take(to, loaded)
            }
            Form::Elements { id, scalar, count } => (0..*count)
                .map(|at| {
                    let element = self.element(value, *id, *scalar, at);
                    self.typed(Op::Load, *scalar, &[element.0])
                })
                .collect(),
        }
    }

    /// A value of a form that is no pointer, from the next of these scalars.
    fn build(&mut self, form: &Form, scalars: &mut dyn Iterator<Item = Id>) -> Id {
        match form {
            Form::Plain { id, ty, .. } => {
                let parts: Vec<u32> = scalars.take(ty.components.into()).map(|id| id.0).collect();
                let own = self.module.ty(*ty);
                let value = match parts[..] {
                    [scalar] => Id(scalar),
                    _ => self.instruction(Op::CompositeConstruct, own, &parts),
                };
                self.retype(value, own, *id)
            }
            Form::Composite { id, members } => {
                let parts: Vec<u32> =
                    members.iter().map(|member| self.build(member, scalars).0).collect();
                self.instruction(Op::CompositeConstruct, *id, &parts)
            }
            Form::Open(array) => {
                scalars.take(array.ty.components.into()).for_each(drop);
                self.instruction(
                    Op::Load,
                    array.id,
                    &[self.items.map_or(0, |(variable, _)| variable.0)],
                )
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
                (0..*count).zip(scalars).for_each(|(at, value)| {
                    let element = self.element(pointer, *id, *scalar, at);
                    self.statement(Op::Store, &[element.0, value.0]);
                })
            }
            Form::Plain { .. } | Form::Composite { .. } | Form::Open(_) => {}
        }
    }

    pub fn take_inputs(&mut self, signature: &Signature, arguments: &[Id]) -> Vec<Id> {
        let inputs =
            signature.parameters.iter().zip(arguments).filter(|(own, _)| own.role.is_input());
        inputs.flat_map(|(parameter, argument)| self.take(&parameter.form, *argument)).collect()
    }

    /// Stores the outputs that go through pointers, and gives the one to return.
    pub fn give_outputs(
        &mut self,
        signature: &Signature,
        arguments: &[Id],
        outputs: Vec<Id>,
    ) -> Option<Id> {
        let scalars = &mut outputs.into_iter();
        let result = signature.result.as_ref().map(|form| self.build(form, scalars));
        for (parameter, pointer) in signature.parameters.iter().zip(arguments) {
            if parameter.role.is_output() {
                self.store(&parameter.form, *pointer, scalars);
            }
        }
        result
    }

    /// Calls the user's function on the scalars of two elements.
    pub fn combine(&mut self, combiner: &Combiner, operands: Vec<Id>) -> Vec<Id> {
        let (signature, scalars) = (&combiner.signature, &mut operands.into_iter());
        let mut words = vec![combiner.function.0];
        for parameter in &signature.parameters {
            let is_input = parameter.role.is_input();
            words.push(
                if is_input {
                    self.build(&parameter.form, scalars)
                } else {
                    self.allocate(&parameter.form)
                }
                .0,
            );
        }
        let result = self.instruction(Op::FunctionCall, combiner.returns, &words);
        match (&signature.result, signature.parameters.last()) {
            (Some(form), _) => self.take(form, result),
            (None, last) => {
                last.map_or(vec![], |last| self.take(&last.form, Id(words[words.len() - 1])))
            }
        }
    }
}
