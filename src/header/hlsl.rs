//! The header for HLSL 2021, in which every function is a template.

use super::{
    c_like::{Operand, Syntax, chain, wave_aliases, with_include_guard},
    functions::{self, Function},
};
use crate::{
    find::{CALL, TRIPWIRE},
    prepare::{CHAIN_SET, END, LINK},
};
use spirv_group_builtins::{Holds, MAGIC, spirv::Capability};

const SYNTAX: Syntax =
    Syntax { word_vector: "uint", wrapper_attribute: "[noinline] ", wrapper_filter: None };

/// Declares the instructions that chains are made of.
fn chain_declarations() -> String {
    let instruction =
        |number: u32| format!("[[vk::ext_instruction({number}, \"{CHAIN_SET}\")]] uint");
    let link = format!("template<typename P> {}", instruction(LINK));
    format!(
        "{link} spirvGroupIn(uint chain, P operand);\n\
         {link} spirvGroupOut(uint chain, [[vk::ext_reference]] P operand);\n\
         {} spirvGroupEnd(uint chain, uint number);\n",
        instruction(END)
    )
}

/// Defines a function that makes a marked call.
fn marked(function: &Function) -> String {
    let mut operands = SYNTAX.operands(function);
    operands.insert(0, Operand::marker(function));
    let link_for = |operand: &Operand| {
        if operand.is_output { "spirvGroupOut" } else { "spirvGroupIn" }.to_owned()
    };
    let call = format!("{}; SPIRV_GROUP_TRIPWIRE;", chain(CALL, &operands, link_for));
    SYNTAX.definition(function, &function.name(), &call)
}

fn tripwire() -> String {
    format!(
        "[[vk::ext_capability({})]] [[vk::ext_extension(\"SPV_AMD_shader_ballot\")]] [[vk::ext_instruction({})]] \
         uint spirvGroupTripwire(uint scope, [[vk::ext_literal]] uint operation, uint x);\n\
         #define SPIRV_GROUP_TRIPWIRE spirvGroupTripwire(2u, 0u, {MAGIC:#x}u)\n",
        Capability::Groups as u32,
        TRIPWIRE as u32,
    )
}

/// `spirvGroupSame<T>::Type` is `T`, but an argument of that type has no say in what `T` is.
const SAME_TYPE: &str = "template<typename T> struct spirvGroupSame { using Type = T; };\n";

/// Lets only the first operand decide a template's `T`. DXC would otherwise refuse a literal for a
/// later one, as in `workgroupPrevious(x, 0)`.
fn with_first_operands_type(mut definition: String, function: &Function) -> String {
    for slot in function.slots[1..].iter().filter(|slot| slot.holds == Holds::Data && slot.is_input)
    {
        let name = slot.name;
        definition = definition
            .replace(&format!(", T {name}"), &format!(", typename spirvGroupSame<T>::Type {name}"));
    }
    definition
}

pub fn header() -> String {
    let mut templates = String::new();
    for function in [functions::basics(), functions::singles(), functions::items()].concat() {
        let template = match function.slots[0] {
            first if first.holds == Holds::Bool => "",
            first if first.is_array => "template<typename T, int K> ",
            _ => "template<typename T> ",
        };
        templates +=
            &format!("{template}{}\n", with_first_operands_type(marked(&function), &function));
    }
    let custom_macros =
        SYNTAX.custom_macros(|custom| custom.functions().iter().map(marked).collect());

    let mut text = wave_aliases() + "\n" + &tripwire();
    text += &chain_declarations();
    text += SAME_TYPE;
    text += "\n";
    text += &templates;
    text += "// The functions on items are templates, so this has nothing to declare.\n";
    text += "#define SPIRV_GROUP_ITEMS(T, K)\n";
    text += &custom_macros;
    with_include_guard(&text)
}
