//! Arrays of items whose length is a specialisation constant. Each is a variable of the function.

use super::function::Function;
use crate::{
    build::{Value, code::ItemArray},
    call::{Id, OpenArray},
    catalogue::{Scalar, Sign, Type},
};
use rspirv::spirv::{Op, StorageClass};

impl Function<'_> {
    fn declare_open(&mut self, which: ItemArray, array: OpenArray) -> Id {
        let pointer = self.module.pointer(StorageClass::Function, array.id);
        let variable = self.local(pointer);
        self.open_arrays.variables.insert(which, (variable, array));
        variable
    }

    /// Copies the call's next open input to a variable.
    pub fn take_open_input(&mut self, array: OpenArray, value: Id) {
        let which = ItemArray::Input(self.open_arrays.inputs_taken);
        self.open_arrays.inputs_taken += 1;
        let variable = self.declare_open(which, array);
        self.statement(Op::Store, &[variable.0, value.0]);
    }

    /// The value of the call's next open output.
    pub fn next_open_output(&mut self, array: OpenArray) -> Id {
        let position = self.open_arrays.outputs_given;
        self.open_arrays.outputs_given += 1;
        let variables = &self.open_arrays.variables;
        let output = variables.get(&ItemArray::Output(position));
        let holder = output.or(variables.get(&ItemArray::Input(position)));
        let variable = holder.map_or(0, |(variable, _)| variable.0);
        self.instruction(Op::Load, array.id, &[variable])
    }

    /// The specialisation constant that is the length of them all.
    fn open_length(&self) -> Id {
        let first_input = self.open_arrays.variables.get(&ItemArray::Input(0));
        first_input.map_or(Id(0), |(_, array)| array.length)
    }

    /// The variable of an array whose items have the type `ty`. It is declared on first use.
    fn open_variable(&mut self, which: ItemArray, ty: Type) -> (Id, OpenArray) {
        if let Some(declared) = self.open_arrays.variables.get(&which) {
            return *declared;
        }
        let array = if let ItemArray::Output(position) = which {
            self.open_arrays.outputs[position]
        } else {
            let item = self.module.ty(ty);
            let length = self.open_length();
            let id = self.module.declare(Op::TypeArray, None, &[item.0, length.0]);
            OpenArray { id, length, item, ty, sign: Sign::Unsigned }
        };
        (self.declare_open(which, array), array)
    }

    /// A pointer to an item, and the type that it points to. The host's type may be signed.
    fn item_pointer(&mut self, which: ItemArray, index: Value, ty: Type) -> (Id, Id) {
        let (variable, array) = self.open_variable(which, ty);
        let pointer_type = self.module.pointer(StorageClass::Function, array.item);
        let index = self.id(index);
        (self.instruction(Op::AccessChain, pointer_type, &[variable.0, index.0]), array.item)
    }

    pub fn item(&mut self, which: ItemArray, index: Value, ty: Type) -> Id {
        let (pointer, stored_type) = self.item_pointer(which, index, ty);
        let item = self.instruction(Op::Load, stored_type, &[pointer.0]);
        let body_type = self.module.ty(ty);
        self.retype(item, stored_type, body_type)
    }

    pub fn set_item(&mut self, which: ItemArray, index: Value, item: Value) {
        let (pointer, stored_type) = self.item_pointer(which, index, item.ty);
        let body_type = self.module.ty(item.ty);
        let item = self.id(item);
        let item = self.retype(item, body_type, stored_type);
        self.statement(Op::Store, &[pointer.0, item.0]);
    }

    pub fn item_count(&mut self) -> Id {
        let operands = [self.open_length().0, self.module.word(0)];
        // The length may be signed. Adding 0 makes it unsigned, since an addition takes either sign.
        self.typed(Op::IAdd, Scalar::I32, &operands)
    }
}
