//! Writes one call of a collective, from loading its operands to storing its result.

use super::writer::Writer;
use crate::case::program::Program;
use spirv_group_builtins::{Collective, Kind, Role, Scalar, Scope, Type};
use spirv_group_mangling::{CType, Symbol};
use std::sync::LazyLock;

static SYMBOLS: LazyLock<Vec<Symbol>> = LazyLock::new(spirv_group_mangling::table);

impl Writer<'_> {
    /// The type of a call's data or result. Complex numbers are structures.
    pub(super) fn value_type(&mut self, call: &Collective, ty: Type) -> String {
        if !call.kind.operator().is_some_and(|operator| operator.is_complex()) {
            return self.ty(ty);
        }
        let part = self.ty(ty.scalar);
        self.global(format!("%complex_{}", ty.scalar), &format!("OpTypeStruct {part} {part}"))
    }

    /// A number that no other subgroup has. Some Vulkan drivers repeat `SubgroupId`.
    pub(super) fn subgroup_name(&mut self) -> String {
        if self.program.is_kernel() || !self.program.has_arithmetic {
            return self.builtin("SubgroupId", Type::WORD);
        }
        self.need("GroupNonUniformArithmetic");
        let (scope, index) =
            (self.word(Scope::Subgroup as usize), self.builtin("LocalInvocationIndex", Type::WORD));
        self.op("GroupNonUniformUMin", Type::WORD, &format!("{scope} Reduce {index}"))
    }

    /// A running lane, the same in the whole subgroup, that depends on a word of input.
    pub(super) fn running_lane(&mut self, hint: &str) -> String {
        if self.program.is_kernel() {
            let count = self.builtin("SubgroupSize", Type::WORD);
            let lane = self.op("UMod", Type::WORD, &format!("{hint} {count}"));
            // The last subgroup may be shorter than the driver says.
            let [id, width] =
                ["SubgroupId", "SubgroupMaxSize"].map(|name| self.builtin(name, Type::WORD));
            let (start, first) =
                (self.op("IMul", Type::WORD, &format!("{id} {width}")), self.word(0));
            let index = self.op("IAdd", Type::WORD, &format!("{start} {lane}"));
            let size = self.pointer("%in", &first, 0);
            let size = self.op("Load", Type::WORD, &size);
            let exists = self.op("ULessThan", Type::BOOL, &format!("{index} {size}"));
            return self.op("Select", Type::WORD, &format!("{exists} {lane} {first}"));
        }
        if !self.program.has_arithmetic {
            return self.word(0);
        }
        self.need("GroupNonUniformArithmetic");
        let (scope, lane) = (
            self.word(Scope::Subgroup as usize),
            self.builtin("SubgroupLocalInvocationId", Type::WORD),
        );
        let lowest = self.op("GroupNonUniformUMin", Type::WORD, &format!("{scope} Reduce {lane}"));
        let fits = self.op("ULessThan", Type::BOOL, &format!("{lane} {hint}"));
        let bid = self.op("Select", Type::WORD, &format!("{fits} {lane} {lowest}"));
        self.op("GroupNonUniformUMax", Type::WORD, &format!("{scope} Reduce {bid}"))
    }

    pub(super) fn call(&mut self, call: &Collective, mut input: usize, mut output: usize) {
        if call.kind.is_extension() {
            return self.extension(call, input, output);
        }
        let (data_type, result) = (self.value_type(call, call.ty), call.kind.result(call.ty));
        let mut operands = Vec::new();
        for _ in 0..call.kind.data_operands() {
            operands.push(self.load_value(&mut input, call.ty, &data_type));
        }
        let mut coordinates: Vec<String> = (0..call.kind.coordinates())
            .map(|_| self.load_coordinate(call.kind.uniform_coordinate(0).is_some(), &mut input))
            .collect();
        if Program::chooses_source(call) {
            coordinates[0] = self.running_lane(&coordinates[0]);
            self.store_word(&mut (output + result.words() as usize), &coordinates[0]);
        }
        if let Some((last, constant)) = coordinates.last_mut().zip(self.program.constant(call)) {
            *last = self.word(constant as usize);
        }
        if let Kind::Polyfill(_) = call.kind {
            operands.extend(coordinates);
        } else if !coordinates.is_empty() {
            let scalar =
                if call.scope == Scope::Workgroup { self.size_type() } else { Scalar::I32 };
            let ty = self.ty(Type::vector(scalar, coordinates.len() as u8));
            let parts = coordinates
                .into_iter()
                .map(|word| self.resize(word, Scalar::I32, scalar))
                .collect();
            operands.push(self.compose(&ty, parts));
        }
        let merge = self.program.diverges(call).then(|| {
            let on = self.load_scalar(&mut input, Scalar::Bool);
            self.line(&format!("OpSelectionMerge {on}_end None\nOpBranchConditional {on} {on}_then {on}_end\n{on}_then = OpLabel"));
            format!("OpBranch {on}_end\n{on}_end = OpLabel")
        });

        let result_type = self.value_type(call, result);
        let value = match call.kind.lane_op() {
            Some(op) => self.own_instruction(call, op, &operands.join(" ")),
            None => self.collective(call, &result_type, &data_type, &operands.join(" ")),
        };
        self.store_value(&mut output, result, &value);
        if let Some(merge) = merge {
            self.line(&merge);
            let (scope, semantics) = (self.word(Scope::Workgroup as usize), self.word(0x108));
            self.program
                .rejoins
                .then(|| self.line(&format!("OpControlBarrier {scope} {scope} {semantics}")));
        }
    }

    /// The bare instruction where the linker takes that whatever the target, and else an import.
    pub(super) fn collective(
        &mut self,
        call: &Collective,
        result: &str,
        data: &str,
        operands: &str,
    ) -> String {
        let (name, scope) = (call.kind.name(), self.word(call.scope as usize));
        let is_bare = call.kind.opcode().is_some()
            && !call.kind.is_standard_instruction()
            && call.kind.takes_scope();
        let symbol = SYMBOLS
            .iter()
            .filter(|_| !is_bare)
            .find(|s| s.kind == call.kind && s.ty.scalar == call.ty.scalar);
        let Some(mut symbol) = symbol.cloned() else {
            self.need(if name.ends_with("KHR") { "GroupUniformArithmeticKHR" } else { "Groups" });
            self.text
                .extensions
                .extend(name.ends_with("KHR").then_some("SPV_KHR_uniform_group_instructions"));
            self.text.extensions.extend(name.ends_with("AMD").then_some("SPV_AMD_shader_ballot"));
            let operation = if call.kind.takes_operation() {
                format!("{:?}", call.operation)
            } else {
                String::new()
            };
            return self.typed(&name, result, &format!("{scope} {operation} {operands}"));
        };
        let (mut selectors, mut types) = (String::new(), Vec::new());
        for (role, named) in symbol.roles.iter().zip(&mut symbol.signature.parameters) {
            match (role, named) {
                (Role::Scope, _) => selectors += &format!("{scope} "),
                (Role::Operation, _) => {
                    selectors += &format!("{} ", self.word(call.operation as usize))
                }
                (Role::Data, CType::Number(_, size)) => *size = call.ty.components,
                _ => {}
            }
            types.push(if *role == Role::Data { data } else { "%i32" });
        }
        let mangled = symbol.mangled();
        let signature = format!("{result} {}", types.join(" "));
        let ty = self.global(
            format!("%fn{}", signature.replace(['%', ' '], "_")),
            &format!("OpTypeFunction {signature}"),
        );
        if self.text.declared.insert(mangled.clone()) {
            self.need("Linkage");
            self.text.annotations +=
                &format!("OpDecorate %{mangled} LinkageAttributes \"{mangled}\" Import\n");
            let parameters = types
                .iter()
                .enumerate()
                .map(|(n, ty)| format!("%{mangled}_{n} = OpFunctionParameter {ty}\n"));
            self.text.imports += &format!(
                "%{mangled} = OpFunction {result} None {ty}\n{}OpFunctionEnd\n",
                parameters.collect::<String>()
            );
        }
        self.typed("FunctionCall", result, &format!("%{mangled} {selectors}{operands}"))
    }
}
