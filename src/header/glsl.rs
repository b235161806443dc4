//! The GLSL header. GLSL has no templates, so a macro for each family of types writes the overloads.

use super::{
    c_like::{
        Operand, Syntax, TYPE_FAMILIES, TypeFamily, Wrapper, argument_list, define, requirements,
        with_include_guard,
    },
    functions::{self, CustomMacro, Function},
};
use crate::find::{CLOSE, INSTRUCTION_SET, OPEN, TRIPWIRE};
use spirv_group_builtins::{Class, Kind, MAGIC, Scalar, Scope, Sign, Type, spirv::Capability};

const SYNTAX: Syntax = Syntax { word_vector: "uvec", wrapper_attribute: "", wrapper_filter: None };

/// Declares one of SPIR-V's own instructions on a type, and a function for each of its operations.
fn bare(kind: Kind, ty: &str) -> Vec<String> {
    let (capability, extension) = requirements(kind);
    let instruction = format!("spirv{}", kind.name());
    let id_parameter = match kind.coordinates() {
        0 => String::new(),
        1 => ", uint id".to_owned(),
        axes => format!(", uvec{axes} id"),
    };
    let id_argument = if kind.coordinates() > 0 { ", id" } else { "" };
    let operation_parameter =
        if kind.takes_operation() { "spirv_literal int operation, " } else { "" };
    let mut lines = vec![format!(
        "spirv_instruction(extensions = [\"{extension}\"], capabilities = [{}], id = {}) \
         {ty} {instruction}(uint scope, {operation_parameter}{ty} x{id_parameter});",
        capability as u32,
        kind.opcode().map_or(0, |op| op as u32),
    )];
    for &operation in kind.operations() {
        let name = functions::name(kind, Scope::Workgroup, operation);
        let scope = Scope::Workgroup as u32;
        let operation =
            if kind.takes_operation() { format!("{}, ", operation as u32) } else { String::new() };
        lines.push(format!(
            "{ty} {name}({ty} x{id_parameter}) {{ return {instruction}({scope}u, {operation}x{id_argument}); }}"
        ));
    }
    lines
}

/// Declares the two instructions that go around a sample call of the user's function.
fn bracket_declarations(Wrapper { stem, returns, .. }: Wrapper) -> [String; 2] {
    [
        format!(
            "SPIRV_GROUP_INSTRUCTION({OPEN}) void spirvGroupOpen{stem}##Name(spirv_by_reference bool flag, \
             spirv_by_reference T a, spirv_by_reference T b);"
        ),
        format!(
            "SPIRV_GROUP_INSTRUCTION({CLOSE}) void spirvGroupClose{stem}##Name({returns} result);"
        ),
    ]
}

/// A call of the user's function between those two instructions. If an optimiser inlines it, the
/// linker can still find its code, and `prepare/operators.rs` makes that a function again.
fn bracketed_sample(Wrapper { stem, .. }: Wrapper) -> String {
    let operands = "spirvGroupA, spirvGroupB";
    format!(
        "bool spirvGroupFlag; T {operands}; spirvGroupOpen{stem}##Name(spirvGroupFlag, {operands}); \
         if (spirvGroupFlag) spirvGroupClose{stem}##Name(spirvGroup{stem}##Name({operands})); "
    )
}

/// A short code for an operand's type, such as `u`, `u4` or `ts`. It is in capitals for an output.
fn type_code(operand: &Operand) -> String {
    let is_array = !operand.extent.is_empty();
    let size = if is_array { "s" } else { operand.ty.trim_start_matches(char::is_alphabetic) };
    let code = format!("{}{size}", &operand.ty[..1]);
    if operand.is_output { code.to_uppercase() } else { code.to_lowercase() }
}

/// Declares the instruction for a marked call that has these operands.
fn call_declaration(name: &str, operands: &[Operand]) -> String {
    let mut parameters = String::new();
    for (position, Operand { ty, extent, is_output, .. }) in operands.iter().enumerate() {
        let qualifier = if *is_output { "spirv_by_reference " } else { "" };
        parameters += &format!(", {qualifier}{ty} p{position}{extent}");
    }
    format!("SPIRV_GROUP_INSTRUCTION(1) void {name}(uint marker{parameters});")
}

/// Defines functions that make marked calls. Each comes after the declaration of its instruction,
/// unless an earlier function has the same one. `suffix` ends the instructions' names, so that no
/// two macros declare the same name.
fn marked(functions: &[Function], suffix: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for function in functions {
        let mut operands = SYNTAX.operands(function);
        let mut statements = String::new();
        if function.is_custom() {
            // The bracketed sample names the user's function, so the operand for that is a dummy.
            statements = bracketed_sample(Wrapper::of(function));
            operands[0] = Operand::input("bool", "false");
        }
        let type_codes: String = operands.iter().map(type_code).collect();
        let instruction = format!("spirvGroupCall_{type_codes}_{suffix}");
        let declaration = call_declaration(&instruction, &operands);
        if !lines.contains(&declaration) {
            lines.push(declaration);
        }
        let marker = function.marker.0;
        let arguments = argument_list(&operands);
        statements += &format!("{instruction}({marker:#x}u{arguments}); SPIRV_GROUP_TRIPWIRE;");
        lines.push(SYNTAX.definition(function, &function.name(), &statements));
    }
    lines
}

fn singles_where(wanted: impl Fn(&Function) -> bool) -> Vec<Function> {
    functions::singles().into_iter().filter(wanted).collect()
}

/// The start of the names of a scalar's vectors, as in `f16vec2`.
fn vector_prefix(family: TypeFamily, scalar: Scalar) -> String {
    match (family.class, family.sign) {
        (Class::Bool, _) => "b".to_owned(),
        (Class::Float, _) => format!("f{}", scalar.bits()),
        (Class::Integer, Sign::Unsigned) => format!("u{}", scalar.bits()),
        (Class::Integer, Sign::Signed) => format!("i{}", scalar.bits()),
    }
}

/// The functions on one family of types. A second macro has those that take scalars only.
fn family_functions(family: TypeFamily) -> String {
    let TypeFamily { name, class, .. } = family;
    let mut for_any_size: Vec<String> =
        family.bare_kinds().flat_map(|kind| bare(kind, "T")).collect();
    for_any_size.extend(marked(&singles_where(|function| function.takes(class, 2)), ""));
    let takes_scalars_only = |function: &Function| {
        function.takes(class, 1) && !function.takes(class, 2) && function.only_type().is_none()
    };
    let for_scalars = marked(&singles_where(takes_scalars_only), "scalar");

    let mut text = define(&format!("SPIRV_GROUP_{name}(T)"), &for_any_size);
    if !for_scalars.is_empty() {
        text += &define(&format!("SPIRV_GROUP_{name}_KEY(T)"), &for_scalars);
    }
    for scalar in family.scalars() {
        let scalar_name = family.scalar_name(scalar);
        let mut line = format!("SPIRV_GROUP_{name}({scalar_name})");
        for size in 2..=4 {
            line += &format!(" SPIRV_GROUP_{name}({}vec{size})", vector_prefix(family, scalar));
        }
        if !for_scalars.is_empty() {
            line += &format!(" SPIRV_GROUP_{name}_KEY({scalar_name})");
        }
        if scalar == Scalar::F64 {
            line = format!("#ifndef GL_ES\n{line}\n#endif");
        }
        text += &format!("{line}\n");
    }
    text + &format!("#undef SPIRV_GROUP_{name}\n")
}

fn preamble() -> String {
    format!(
        "#extension GL_EXT_spirv_intrinsics : require\n\
         // A type costs a capability only if the shader calls one of its overloads.\n\
         #extension GL_EXT_shader_explicit_arithmetic_types : require\n\n\
         #define SPIRV_GROUP_INSTRUCTION(number) \
         spirv_instruction(extensions = [\"SPV_KHR_non_semantic_info\"], set = \"{INSTRUCTION_SET}\", id = number)\n\
         spirv_instruction(extensions = [\"SPV_AMD_shader_ballot\"], capabilities = [{}], id = {}) \
         uint spirvGroupTripwire(uint scope, spirv_literal int operation, uint x);\n\
         #define SPIRV_GROUP_TRIPWIRE spirvGroupTripwire(2u, 0, {MAGIC:#x}u)\n",
        Capability::Groups as u32,
        TRIPWIRE as u32,
    )
}

fn custom_functions(custom: CustomMacro) -> Vec<String> {
    let functions = custom.functions();
    let mut lines = Vec::new();
    if !matches!(custom, CustomMacro::OperatorItems(_)) {
        lines.extend(bracket_declarations(Wrapper::of(&functions[0])));
    }
    lines.extend(marked(&functions, "##Name"));
    lines
}

pub fn header() -> String {
    let mut text = preamble();
    text.extend(TYPE_FAMILIES.map(family_functions));
    for (ty, name) in [(Type::WORD, "uint"), (Type::BOOL, "bool")] {
        let functions = singles_where(|function| function.only_type() == Some(ty));
        text += &define("SPIRV_GROUP_ONLY(T)", &marked(&functions, "only"));
        text += &format!("SPIRV_GROUP_ONLY({name})\n#undef SPIRV_GROUP_ONLY\n\n");
    }
    for vote in [Kind::All, Kind::Any] {
        text.extend(bare(vote, "bool").into_iter().map(|line| line + "\n"));
    }
    text += &define("SPIRV_GROUP_ITEMS(T, K)", &marked(&functions::items(), ""));
    text += &SYNTAX.custom_macros(custom_functions);
    with_include_guard(&text)
}

#[cfg(feature = "naga")]
pub fn signature(function: &Function) -> String {
    SYNTAX.signature(function, &function.name())
}
