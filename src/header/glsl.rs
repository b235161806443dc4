//! The GLSL header. GLSL has no templates, so a macro for each family of types writes the overloads.

use super::{
    c_like::{
        Operand, Syntax, TYPE_FAMILIES, TypeFamily, Wrapper, chain, define, requirements,
        with_include_guard,
    },
    functions::{self, Function},
};
use crate::{
    find::{CALL, CLOSE, OPEN, TRIPWIRE},
    prepare::{CHAIN_SET, END, LINK},
};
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

/// The lines of one macro, in which each function comes after the links that its chains need.
#[derive(Default)]
struct Definitions {
    lines: Vec<String>,
}

/// The function that adds an operand to a chain. It is overloaded on `T`, `V` and `K`.
///
/// Each kind of operand has its own name, which keeps the sets of overloads small. The compiler
/// searches such a set at every call.
fn link_name(operand: &Operand) -> String {
    let direction = if operand.is_output { "Out" } else { "In" };
    let plural = if operand.extent.is_empty() { "" } else { "s" };
    format!("spirvGroup{direction}_{}{plural}", operand.ty)
}

impl Definitions {
    /// An expression for one of our instructions. The links that it needs are declared first.
    ///
    /// Two uses of a macro may declare the same link, which GLSL allows.
    fn instruction(&mut self, number: u32, operands: &[Operand]) -> String {
        for operand @ Operand { ty, extent, is_output, .. } in operands {
            let qualifier = if *is_output { "spirv_by_reference " } else { "" };
            let declaration = format!(
                "SPIRV_GROUP_INSTRUCTION({LINK}) uint {}(uint chain, {qualifier}{ty} operand{extent});",
                link_name(operand)
            );
            if !self.lines.contains(&declaration) {
                self.lines.push(declaration);
            }
        }
        chain(number, operands, link_name)
    }

    /// A call of the user's function between two of our instructions. If an optimiser inlines it,
    /// the linker can still find its code, and `prepare/operators.rs` makes that a function again.
    fn bracketed_sample(&mut self, Wrapper { stem, returns, .. }: Wrapper) -> String {
        let variables = [
            Operand::output("bool", "spirvGroupFlag"),
            Operand::output("T", "spirvGroupA"),
            Operand::output("T", "spirvGroupB"),
        ];
        let open = self.instruction(OPEN, &variables);
        let close = self.instruction(CLOSE, &[Operand::input(returns, "spirvGroupSample")]);
        format!(
            "bool spirvGroupFlag; T spirvGroupA, spirvGroupB; {open}; if (spirvGroupFlag) {{ \
             {returns} spirvGroupSample = spirvGroup{stem}##Name(spirvGroupA, spirvGroupB); {close}; }} "
        )
    }

    /// Defines a function that makes a marked call.
    fn add(&mut self, function: &Function) {
        let mut operands = SYNTAX.operands(function);
        let mut statements = String::new();
        if function.is_custom() {
            // The bracketed sample names the user's function, so the operand for that is a dummy.
            statements = self.bracketed_sample(Wrapper::of(function));
            operands[0] = Operand::input("bool", "false");
        }
        operands.insert(0, Operand::marker(function));
        statements += &format!("{}; SPIRV_GROUP_TRIPWIRE;", self.instruction(CALL, &operands));
        self.lines.push(SYNTAX.definition(function, &function.name(), &statements));
    }
}

/// Defines functions that make marked calls.
fn marked(functions: &[Function]) -> Vec<String> {
    let mut definitions = Definitions::default();
    for function in functions {
        definitions.add(function);
    }
    definitions.lines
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
    for_any_size.extend(marked(&singles_where(|function| function.takes(class, 2))));
    let takes_scalars_only = |function: &Function| {
        function.takes(class, 1) && !function.takes(class, 2) && function.only_type().is_none()
    };
    let for_scalars = marked(&singles_where(takes_scalars_only));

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
         spirv_instruction(set = \"{CHAIN_SET}\", id = number)\n\
         SPIRV_GROUP_INSTRUCTION({END}) uint spirvGroupEnd(uint chain, uint number);\n\
         spirv_instruction(extensions = [\"SPV_AMD_shader_ballot\"], capabilities = [{}], id = {}) \
         uint spirvGroupTripwire(uint scope, spirv_literal int operation, uint x);\n\
         #define SPIRV_GROUP_TRIPWIRE spirvGroupTripwire(2u, 0, {MAGIC:#x}u)\n",
        Capability::Groups as u32,
        TRIPWIRE as u32,
    )
}

pub fn header() -> String {
    let mut text = preamble();
    text.extend(TYPE_FAMILIES.map(family_functions));
    for (ty, name) in [(Type::WORD, "uint"), (Type::BOOL, "bool")] {
        let functions = singles_where(|function| function.only_type() == Some(ty));
        text += &define("SPIRV_GROUP_ONLY(T)", &marked(&functions));
        text += &format!("SPIRV_GROUP_ONLY({name})\n#undef SPIRV_GROUP_ONLY\n\n");
    }
    for vote in [Kind::All, Kind::Any] {
        text.extend(bare(vote, "bool").into_iter().map(|line| line + "\n"));
    }
    text += &define("SPIRV_GROUP_ITEMS(T, K)", &marked(&functions::items()));
    text += &SYNTAX.custom_macros(|custom| marked(&custom.functions()));
    with_include_guard(&text)
}

#[cfg(feature = "naga")]
pub fn signature(function: &Function) -> String {
    SYNTAX.signature(function, &function.name())
}
