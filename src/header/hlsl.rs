//! The header for HLSL 2021, in which every function is a template.

use super::{
    c_like::{Syntax, argument_list, wave_aliases, with_include_guard},
    functions::{self, Function},
};
use crate::find::{INSTRUCTION_SET, TRIPWIRE};
use spirv_group_builtins::{Holds, MAGIC, spirv::Capability};
use std::collections::BTreeSet;

const SYNTAX: Syntax =
    Syntax { word_vector: "uint", wrapper_attribute: "[noinline] ", wrapper_filter: None };

/// Declares the instruction for a marked call. DXC emits a `void` instruction wrongly, so this one
/// returns a word that nobody uses.
fn call_declaration(name: &str, inputs: usize, outputs: usize) -> String {
    let mut types = Vec::new();
    let mut parameters = String::new();
    for position in 0..inputs + outputs {
        let attribute = if position < inputs { "" } else { "[[vk::ext_reference]] " };
        types.push(format!("typename P{position}"));
        parameters += &format!(", {attribute}P{position} p{position}");
    }
    format!(
        "template<{}> [[vk::ext_extension(\"SPV_KHR_non_semantic_info\")]] \
         [[vk::ext_instruction(1, \"{INSTRUCTION_SET}\")]] uint {name}(uint marker{parameters});\n",
        types.join(", ")
    )
}

/// Defines a function that makes a marked call, and adds that call's instruction to `declarations`.
fn marked(function: &Function, declarations: &mut BTreeSet<String>) -> String {
    let operands = SYNTAX.operands(function);
    let outputs = operands.iter().filter(|operand| operand.is_output).count();
    let inputs = operands.len() - outputs;
    let instruction = format!("spirvGroupCall{inputs}_{outputs}");
    declarations.insert(call_declaration(&instruction, inputs, outputs));
    let marker = function.marker.0;
    let call =
        format!("{instruction}({marker:#x}u{}); SPIRV_GROUP_TRIPWIRE;", argument_list(&operands));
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

pub fn header() -> String {
    let mut declarations = BTreeSet::new();
    let mut templates = String::new();
    for function in [functions::basics(), functions::singles(), functions::items()].concat() {
        let template = match function.slots[0] {
            first if first.holds == Holds::Bool => "",
            first if first.is_array => "template<typename T, int K> ",
            _ => "template<typename T> ",
        };
        templates += &format!("{template}{}\n", marked(&function, &mut declarations));
    }
    let custom_macros = SYNTAX.custom_macros(|custom| {
        custom.functions().iter().map(|function| marked(function, &mut declarations)).collect()
    });

    let mut text = wave_aliases() + "\n" + &tripwire();
    text.extend(declarations);
    text += "\n";
    text += &templates;
    text += "// The functions on items are templates, so this has nothing to declare.\n";
    text += "#define SPIRV_GROUP_ITEMS(T, K)\n";
    text += &custom_macros;
    with_include_guard(&text)
}
