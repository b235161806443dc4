//! Writes a call of a collective that has no instruction, in the form that our headers compile to.
//!
//! The call passes a marker that identifies the collective, then the operands, and then a pointer to a
//! local variable for each result. `src/find/marked.rs` in the linker reads this form.

use super::writer::{TypedValue, Writer};
use spirv_group_builtins::{
    Collective, Holds, MAGIC, Marker, Modifier, Port, Scope, Type, Types, Uniform, UserFunction,
};

/// In a Kernel's call with a user function, the size of a sort's values is packed above this many bits.
const PAYLOAD_WORDS_SHIFT: u32 = 16;

/// The type of an operand in a Kernel. The OpenCL C header passes booleans as words.
fn kernel_type(call: &Collective, holds: Holds) -> Type {
    let data_is_boolean = call.kind.row().types == Types::Only(Type::BOOL);
    let is_boolean = holds == Holds::Bool || (holds == Holds::Data && data_is_boolean);
    if is_boolean { Type::WORD } else { holds.ty(call.ty) }
}

impl Writer<'_> {
    /// Writes a whole call. `input` and `output` are the offsets of its words within the records.
    pub(super) fn extension(&mut self, call: &Collective, mut input: usize, mut output: usize) {
        let mut arguments = Vec::new();
        if let Some(function) = call.kind.user_function() {
            let dummy = self.dummy_argument(call);
            let dummy_call = self.call_user_function(function, &dummy.id, &dummy.ty);
            arguments.push(TypedValue::word(dummy_call));
        }
        for port in call.inputs() {
            let port = self.as_passed(call, port);
            arguments.push(self.load_argument(call, port, &mut input));
        }
        let mut results = Vec::new();
        for port in call.outputs() {
            let port = self.as_passed(call, port);
            let variable = self.local_variable(port);
            results.push((port, variable.id.clone()));
            arguments.push(variable);
        }

        let mut marker = Marker::of(call.kind, call.scope, call.operation);
        if self.program.commutes && call.kind.user_function() == Some(UserFunction::Operator) {
            marker = marker.map(|marker| marker.with(Modifier::Commutes));
        }
        let marker = self.constant(marker.map_or(0, |marker| marker.0 as usize));
        if self.program.is_kernel() {
            self.kernel_call(call, marker, arguments);
        } else {
            self.shader_call(&marker, &arguments);
        }

        for (port, variable) in results {
            self.store_result(port, &variable, &mut output);
        }
    }

    /// Declares the type of a pointer to a local variable.
    pub(super) fn local_pointer_type(&mut self, pointee: &str) -> String {
        self.global(format!("{pointee}_local"), &format!("OpTypePointer Function {pointee}"))
    }

    /// An operand or a result as this module passes it. A Shader uses its real type, and a Kernel
    /// flattens it to an array of scalars.
    fn as_passed(&self, call: &Collective, port: Port) -> Port {
        if !self.program.is_kernel() {
            return port;
        }
        Port {
            ty: kernel_type(call, port.operand.holds).scalar.into(),
            count: port.count * u32::from(port.ty.components),
            ..port
        }
    }

    /// Declares the type of an operand or a result, which is an array if it has several items.
    fn port_type(&mut self, port: Port) -> String {
        let Port { ty, count, .. } = port;
        let item_type = self.ty(ty);
        let length = self.constant(count as usize);
        if count == 1 {
            return item_type;
        }
        self.global(format!("%array{count}_{ty}"), &format!("OpTypeArray {item_type} {length}"))
    }

    /// Declares a new variable in the helper function, and returns the pointer to it.
    fn local_variable(&mut self, port: Port) -> TypedValue {
        let pointee = self.port_type(port);
        let ty = self.local_pointer_type(&pointee);
        // The length of the text grows with each variable, so it makes a unique name.
        let id = format!("%local{}", self.text.variables.len());
        self.text.variables += &format!("{id} = OpVariable {ty} Function\n");
        TypedValue { id, ty }
    }

    /// Something to pass to the user's function: a zero in a Shader, and a pointer to a variable in a
    /// Kernel. In both cases, `ty` is the type of one item and not that of a pointer.
    fn dummy_argument(&mut self, call: &Collective) -> TypedValue {
        let one_item = self.as_passed(call, Port { count: 1, ..call.inputs()[0] });
        let ty = self.port_type(one_item);
        let id = if self.program.is_kernel() {
            self.local_variable(one_item).id
        } else {
            self.global(format!("%null_{}", call.ty), &format!("OpConstantNull {ty}"))
        };
        TypedValue { id, ty }
    }

    /// Loads one operand from the input record, and returns the argument that passes it.
    fn load_argument(&mut self, call: &Collective, port: Port, input: &mut usize) -> TypedValue {
        let item_type = self.ty(port.ty);
        let ty = self.port_type(port);
        let is_coordinate = port.operand.is_coordinate();
        let mut items = Vec::new();
        for _ in 0..port.count {
            items.push(if is_coordinate {
                self.load_coordinate(port.operand.uniform == Uniform::Always, input)
            } else {
                self.load_value(input, port.ty, &item_type)
            });
        }
        let loaded = self.compose(&ty, items);

        if let Some(constant) = self.program.constant_operand(call, port.operand) {
            return TypedValue { id: self.constant(constant as usize), ty };
        }
        if is_coordinate || !self.program.is_kernel() {
            return TypedValue { id: loaded, ty };
        }
        // A Kernel passes every other operand by pointer.
        let variable = self.local_variable(port);
        self.line(&format!("OpStore {} {loaded}", variable.id));
        variable
    }

    /// Copies one result from its local variable to the output record.
    fn store_result(&mut self, port: Port, variable: &str, output: &mut usize) {
        let ty = self.port_type(port);
        let result = self.instruction("Load", &ty, variable);
        if port.count == 1 {
            return self.store_value(output, port.ty, &result);
        }
        for number in 0..port.count {
            let item = self.op("CompositeExtract", port.ty, &format!("{result} {number}"));
            self.store_value(output, port.ty, &item);
        }
    }

    /// Calls an overload of the imported function `spirv_group_call`. Its first three arguments are the
    /// marker and two values that describe the data.
    fn kernel_call(&mut self, call: &Collective, marker: String, operands: Vec<TypedValue>) {
        let data = kernel_type(call, Holds::Data);
        let data_type = self.ty(data);
        let mut arguments = vec![TypedValue::word(marker)];
        if call.kind.is_custom() {
            // The linker sees a user's type only as words, so the call gives its sizes.
            let payload =
                call.inputs().into_iter().find(|port| port.operand.holds == Holds::Payload);
            let payload_words = payload.map_or(0, |port| port.ty.words());
            let packed_sizes = (call.items - 1) | (payload_words << PAYLOAD_WORDS_SHIFT);
            arguments.push(TypedValue::word(self.constant(call.ty.words() as usize)));
            arguments.push(TypedValue::word(self.constant(packed_sizes as usize)));
        } else {
            // The call gives the number of items, and a zero that has their type.
            let zero = self.global(format!("%null_{data}"), &format!("OpConstantNull {data_type}"));
            arguments.push(TypedValue::word(self.constant(call.items as usize)));
            arguments.push(TypedValue { id: zero, ty: data_type });
        }
        arguments.extend(operands);

        let ids: Vec<&str> = arguments.iter().map(|argument| argument.id.as_str()).collect();
        let types: Vec<&str> = arguments.iter().map(|argument| argument.ty.as_str()).collect();
        let name = format!("_Z16spirv_group_call{}", types.concat().replace('%', "_"));
        let function_type = self
            .global(format!("%type{name}"), &format!("OpTypeFunction %void {}", types.join(" ")));
        self.import(&name, "%void", &function_type, &types);
        self.instruction("FunctionCall", "%void", &format!("%{name} {}", ids.join(" ")));
    }

    /// Writes the call as an instruction of our own non-semantic set. As in the headers, a sum of the
    /// magic number follows it, so that the linker notices if a tool has stripped the call.
    fn shader_call(&mut self, marker: &str, operands: &[TypedValue]) {
        self.text.instruction_sets.insert(("%ours", "NonSemantic.SpirvGroup"));
        self.text.extensions.insert("SPV_KHR_non_semantic_info");
        let ids: Vec<&str> = operands.iter().map(|operand| operand.id.as_str()).collect();
        self.instruction("ExtInst", "%void", &format!("%ours 1 {marker} {}", ids.join(" ")));

        self.require_capability("Groups");
        self.text.extensions.insert("SPV_AMD_shader_ballot");
        let scope = self.constant(Scope::Workgroup as usize);
        let magic = self.constant(MAGIC as usize);
        self.op("GroupIAddNonUniformAMD", Type::WORD, &format!("{scope} Reduce {magic}"));
    }
}
