//! The Slang header. A macro writes the overloads of each bare instruction, and the other functions
//! are generic.

use super::{
    c_like::{
        Operand, Syntax, TYPE_FAMILIES, TypeFamily, define, requirements, wave_aliases,
        with_include_guard,
    },
    functions::{self, Function},
};
use crate::find::{BORROWED_NUMBER, TRIPWIRE};
use spirv_group_builtins::{Kind, MAGIC, Operation, Scope};

/// Slang inlines a function whose body is only `spirv_asm`, even if it is marked `[noinline]`, and a
/// wrapper of `max` is such a function. One ordinary call in the wrapper prevents that.
const KEEP: &str = "spirvGroupKeep";

const SYNTAX: Syntax =
    Syntax { word_vector: "uint", wrapper_attribute: "[noinline] ", wrapper_filter: Some(KEEP) };

/// A function for each operation of one of SPIR-V's own instructions.
fn bare(kind: Kind, ty: &str) -> Vec<String> {
    let (capability, extension) = requirements(kind);
    let id_parameter = match kind.coordinates() {
        0 => String::new(),
        1 => ", uint id".to_owned(),
        axes => format!(", uint{axes} id"),
    };
    let id_operand = if kind.coordinates() > 0 { " $id" } else { "" };
    let definition = |&operation: &Operation| {
        let name = functions::name(kind, Scope::Workgroup, operation);
        let operation =
            if kind.takes_operation() { format!("{operation:?} ") } else { String::new() };
        format!(
            "{ty} {name}({ty} x{id_parameter}) {{ return spirv_asm {{ OpCapability {capability:?}; \
             OpExtension \"{extension}\"; result:$${ty} = Op{} Workgroup {operation}$x{id_operand} }}; }}",
            kind.name()
        )
    };
    kind.operations().iter().map(definition).collect()
}

/// Defines a function that makes a marked call. `spirv_asm` can take the address only of a local
/// variable, so each operand goes through one.
fn marked(function: &Function, name: &str) -> String {
    let mut declarations = String::new();
    let mut operands = String::new();
    let mut copies_out = String::new();
    for (position, operand) in SYNTAX.operands(function).into_iter().enumerate() {
        let Operand { ty, extent, value, is_output } = operand;
        let local = format!("spirvGroup{position}");
        if is_output {
            declarations += &format!("{ty} {local}{extent}; ");
            operands += &format!(" &{local}");
            copies_out += &format!(" {value} = {local};");
        } else {
            declarations += &format!("{ty} {local}{extent} = {value}; ");
            operands += &format!(" ${local}");
        }
    }
    let marker = function.marker.0;
    let call = format!(
        "{declarations}spirv_asm {{ SPIRV_GROUP_MARKED $({marker:#x}u){operands}; SPIRV_GROUP_TRIPWIRE }};{copies_out}"
    );
    SYNTAX.definition(function, name, &call)
}

/// The bare instructions on one family of types.
fn family_functions(family: TypeFamily) -> String {
    let macro_name = format!("SPIRV_GROUP_{}", family.name);
    let lines: Vec<String> = family.bare_kinds().flat_map(|kind| bare(kind, "T")).collect();
    let mut text = define(&format!("{macro_name}(T)"), &lines);
    for scalar in family.scalars() {
        let ty = family.scalar_name(scalar).replace("float16_t", "half");
        text += &["", "2", "3", "4"].map(|size| format!("{macro_name}({ty}{size})")).join(" ");
        text += "\n";
    }
    text + &format!("#undef {macro_name}\n")
}

pub fn header() -> String {
    let mut text = wave_aliases();
    text.extend(TYPE_FAMILIES.map(family_functions));
    for vote in [Kind::All, Kind::Any] {
        text.extend(bare(vote, "bool").into_iter().map(|line| format!("\n{line}")));
    }
    text += &format!(
        "\n\n#define SPIRV_GROUP_MARKED OpExtension \"SPV_KHR_non_semantic_info\"; \
         %call:$$void = OpExtInst debugPrintf {BORROWED_NUMBER}\n\
         #define SPIRV_GROUP_TRIPWIRE OpCapability Groups; OpExtension \"SPV_AMD_shader_ballot\"; \
         %tripwire:$$uint = Op{TRIPWIRE:?} Workgroup Reduce $({MAGIC:#x}u)\n"
    );
    for function in functions::singles() {
        text += &marked(&function, &format!("{}<T>", function.name()));
        text += "\n";
    }
    for function in functions::items() {
        text += &marked(&function, &format!("{}<T, let K : int>", function.name()));
        text += "\n";
    }
    text += "// The functions on items are generic, so this has nothing to declare.\n";
    text += "#define SPIRV_GROUP_ITEMS(T, K)\n";
    text += "// Calling this stops Slang from inlining an operator that is a single built-in function.\n";
    text += &format!("T {KEEP}<T>(T x) {{ return x; }}\n");
    text += &SYNTAX.custom_macros(|custom| {
        custom.functions().iter().map(|function| marked(function, &function.name())).collect()
    });
    with_include_guard(&text)
}
