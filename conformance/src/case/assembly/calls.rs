//! Writes one call of a collective that SPIR-V names, from loading its operands to storing its result.

use super::writer::Writer;
use crate::case::program::Program;
use spirv_group_builtins::{Collective, Kind, Role, Scalar, Scope, Type};
use spirv_group_mangling::{CType, Symbol};
use std::sync::LazyLock;

/// Every function that a module can import from the linker.
static SYMBOLS: LazyLock<Vec<Symbol>> = LazyLock::new(spirv_group_mangling::table);

/// The memory semantics `AcquireRelease | WorkgroupMemory`, as in GLSL's `barrier()`.
const WORKGROUP_BARRIER_SEMANTICS: usize = 0x108;

/// The symbol through which to import a collective, or `None` if it is written as an instruction.
///
/// The instruction is used wherever the linker replaces it on every target.
fn symbol_to_import(call: &Collective) -> Option<Symbol> {
    let kind = call.kind;
    let is_always_replaced =
        kind.opcode().is_some() && !kind.is_standard_instruction() && kind.takes_scope();
    if is_always_replaced {
        return None;
    }
    SYMBOLS.iter().find(|symbol| symbol.kind == kind && symbol.ty.scalar == call.ty.scalar).cloned()
}

impl Writer<'_> {
    /// Writes a whole call. `input` and `output` are the offsets of its words within the records.
    pub(super) fn call(&mut self, call: &Collective, mut input: usize, mut output: usize) {
        if call.kind.is_extension() {
            return self.extension(call, input, output);
        }
        let data_type = self.value_type(call, call.ty);
        let result = call.kind.result(call.ty);
        let mut operands = Vec::new();
        for _ in 0..call.kind.data_operands() {
            operands.push(self.load_value(&mut input, call.ty, &data_type));
        }
        let after_result = output + result.words() as usize;
        operands.extend(self.coordinate_operands(call, &mut input, after_result));
        let operands = operands.join(" ");

        let merge_block = self.program.diverges(call).then(|| self.begin_branch(&mut input));
        let result_type = self.value_type(call, result);
        let value = match call.kind.lane_op() {
            Some(op) => self.driver_instruction(call, op, &operands),
            None => self.collective(call, &result_type, &data_type, &operands),
        };
        self.store_value(&mut output, result, &value);
        if let Some(merge_block) = merge_block {
            self.end_branch(&merge_block);
        }
    }

    /// Writes the collective itself, as an instruction or as a call of an imported function.
    pub(super) fn collective(
        &mut self,
        call: &Collective,
        result_type: &str,
        data_type: &str,
        operands: &str,
    ) -> String {
        let scope = self.constant(call.scope as usize);
        match symbol_to_import(call) {
            Some(symbol) => self.imported_call(call, symbol, result_type, data_type, operands),
            None => self.group_instruction(call, result_type, &scope, operands),
        }
    }

    /// A number that is the same throughout a subgroup, and different in every other subgroup.
    ///
    /// Some Vulkan drivers give several subgroups the same `SubgroupId`, so a Shader uses the lowest
    /// invocation index in the subgroup if it can.
    pub(super) fn unique_subgroup_id(&mut self) -> String {
        if self.program.is_kernel() || !self.program.has_arithmetic {
            return self.builtin("SubgroupId", Type::WORD);
        }
        self.require_capability("GroupNonUniformArithmetic");
        let scope = self.constant(Scope::Subgroup as usize);
        let index = self.builtin("LocalInvocationIndex", Type::WORD);
        self.op("GroupNonUniformUMin", Type::WORD, &format!("{scope} Reduce {index}"))
    }

    /// Declares the type of a call's data or result. A complex number is a struct, and not a vector.
    fn value_type(&mut self, call: &Collective, ty: Type) -> String {
        if !call.kind.operator().is_some_and(|operator| operator.is_complex()) {
            return self.ty(ty);
        }
        let part = self.ty(ty.scalar);
        self.global(format!("%complex_{}", ty.scalar), &format!("OpTypeStruct {part} {part}"))
    }

    /// The operands that follow the data, such as a broadcast's id. If the module chooses the source
    /// lane itself, it stores its choice at the offset `chosen_lane_output`.
    fn coordinate_operands(
        &mut self,
        call: &Collective,
        input: &mut usize,
        mut chosen_lane_output: usize,
    ) -> Vec<String> {
        let mut coordinates = Vec::new();
        for _ in 0..call.kind.coordinates() {
            let is_uniform = call.kind.uniform_coordinate(0).is_some();
            coordinates.push(self.load_coordinate(is_uniform, input));
        }
        if Program::chooses_source(call) {
            coordinates[0] = self.active_lane(&coordinates[0]);
            self.store_word(&mut chosen_lane_output, &coordinates[0]);
        }
        if let Some(constant) = self.program.constant(call)
            && let Some(last) = coordinates.last_mut()
        {
            *last = self.constant(constant as usize);
        }
        if coordinates.is_empty() || matches!(call.kind, Kind::Polyfill(_)) {
            return coordinates;
        }
        // The `OpGroup` instructions take all their coordinates as one scalar or vector.
        let scalar = if call.scope == Scope::Workgroup { self.size_type() } else { Scalar::I32 };
        let id_type = self.ty(Type::vector(scalar, coordinates.len() as u8));
        let components =
            coordinates.into_iter().map(|word| self.resize(word, Scalar::I32, scalar)).collect();
        vec![self.compose(&id_type, components)]
    }

    /// Chooses an active lane, which is the same throughout the subgroup. `hint` is a word of input that
    /// varies the choice.
    fn active_lane(&mut self, hint: &str) -> String {
        if self.program.is_kernel() {
            self.active_lane_in_kernel(hint)
        } else if self.program.has_arithmetic {
            self.active_lane_by_arithmetic(hint)
        } else {
            self.constant(0)
        }
    }

    /// Chooses lane `hint % SubgroupSize`. The last subgroup may be shorter than the driver reports, so
    /// this falls back to lane 0 if that lane would be past the end of the workgroup.
    fn active_lane_in_kernel(&mut self, hint: &str) -> String {
        let reported_size = self.builtin("SubgroupSize", Type::WORD);
        let lane = self.op("UMod", Type::WORD, &format!("{hint} {reported_size}"));
        let subgroup_id = self.builtin("SubgroupId", Type::WORD);
        let width = self.builtin("SubgroupMaxSize", Type::WORD);
        let subgroup_start = self.op("IMul", Type::WORD, &format!("{subgroup_id} {width}"));
        let zero = self.constant(0);
        let index = self.op("IAdd", Type::WORD, &format!("{subgroup_start} {lane}"));
        let workgroup_size = self.load_workgroup_size("%in");
        let exists = self.op("ULessThan", Type::BOOL, &format!("{index} {workgroup_size}"));
        self.op("Select", Type::WORD, &format!("{exists} {lane} {zero}"))
    }

    /// Chooses the highest active lane below `hint`, or the lowest active lane if there is none.
    fn active_lane_by_arithmetic(&mut self, hint: &str) -> String {
        self.require_capability("GroupNonUniformArithmetic");
        let scope = self.constant(Scope::Subgroup as usize);
        let lane = self.builtin("SubgroupLocalInvocationId", Type::WORD);
        let lowest = self.op("GroupNonUniformUMin", Type::WORD, &format!("{scope} Reduce {lane}"));
        let is_below_hint = self.op("ULessThan", Type::BOOL, &format!("{lane} {hint}"));
        let candidate = self.op("Select", Type::WORD, &format!("{is_below_hint} {lane} {lowest}"));
        self.op("GroupNonUniformUMax", Type::WORD, &format!("{scope} Reduce {candidate}"))
    }

    /// Opens a branch whose condition is the next word of input. Returns the label of its merge block.
    fn begin_branch(&mut self, input: &mut usize) -> String {
        let condition = self.load_scalar(input, Scalar::Bool);
        let then_block = format!("{condition}_then");
        let merge_block = format!("{condition}_end");
        self.line(&format!("OpSelectionMerge {merge_block} None"));
        self.line(&format!("OpBranchConditional {condition} {then_block} {merge_block}"));
        self.line(&format!("{then_block} = OpLabel"));
        merge_block
    }

    fn end_branch(&mut self, merge_block: &str) {
        self.line(&format!("OpBranch {merge_block}"));
        self.line(&format!("{merge_block} = OpLabel"));
        let scope = self.constant(Scope::Workgroup as usize);
        let semantics = self.constant(WORKGROUP_BARRIER_SEMANTICS);
        if self.program.rejoins {
            self.line(&format!("OpControlBarrier {scope} {scope} {semantics}"));
        }
    }

    fn group_instruction(
        &mut self,
        call: &Collective,
        result_type: &str,
        scope: &str,
        operands: &str,
    ) -> String {
        let name = call.kind.name();
        if name.ends_with("KHR") {
            self.require_capability("GroupUniformArithmeticKHR");
            self.text.extensions.insert("SPV_KHR_uniform_group_instructions");
        } else {
            self.require_capability("Groups");
        }
        if name.ends_with("AMD") {
            self.text.extensions.insert("SPV_AMD_shader_ballot");
        }
        let operation = if call.kind.takes_operation() {
            format!("{:?}", call.operation)
        } else {
            String::new()
        };
        self.instruction(&name, result_type, &format!("{scope} {operation} {operands}"))
    }

    fn imported_call(
        &mut self,
        call: &Collective,
        mut symbol: Symbol,
        result_type: &str,
        data_type: &str,
        operands: &str,
    ) -> String {
        // The scope and the operation come before the other operands, if the symbol takes them.
        let mut arguments = Vec::new();
        let mut parameter_types = Vec::new();
        for (role, parameter) in symbol.roles.iter().zip(&mut symbol.signature.parameters) {
            match (role, parameter) {
                (Role::Scope, _) => arguments.push(self.constant(call.scope as usize)),
                (Role::Operation, _) => arguments.push(self.constant(call.operation as usize)),
                // The table lists only scalar overloads, so this turns one into a vector overload.
                (Role::Data, CType::Number(_, components)) => *components = call.ty.components,
                _ => {}
            }
            parameter_types.push(if *role == Role::Data { data_type } else { "%i32" });
        }
        arguments.push(operands.to_owned());

        let name = symbol.mangled();
        let signature = format!("{result_type} {}", parameter_types.join(" "));
        let function_type = self.global(
            format!("%fn{}", signature.replace(['%', ' '], "_")),
            &format!("OpTypeFunction {signature}"),
        );
        self.import(&name, result_type, &function_type, &parameter_types);
        self.instruction("FunctionCall", result_type, &format!("%{name} {}", arguments.join(" ")))
    }
}
