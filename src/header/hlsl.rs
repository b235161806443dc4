//! HLSL 2021, where every function is a template.

use super::{
    c_like::{Spelling, custom_macros, guarded, wave_aliases},
    functions::{self, Function},
};
use crate::find::{INSTRUCTION_SET, TRIPWIRE};
use spirv_group_builtins::{Holds, MAGIC, spirv::Capability};
use std::collections::BTreeSet;

const SPELLING: Spelling = Spelling { vector: "uint" };

/// A marked call's name and its declaration, by its numbers of inputs and of outputs. DXC writes
/// a `void` one wrongly, so it has a result.
fn raw(inputs: usize, outputs: usize) -> (String, String) {
    let (name, all) = (format!("spirvGroupCall{inputs}_{outputs}"), 0..inputs + outputs);
    let types: Vec<String> = all.clone().map(|at| format!("typename P{at}")).collect();
    let parameters: String = all
        .map(|at| {
            format!(", {}P{at} p{at}", if at < inputs { "" } else { "[[vk::ext_reference]] " })
        })
        .collect();
    let declaration = format!(
        "template<{}> [[vk::ext_extension(\"SPV_KHR_non_semantic_info\")]] \
         [[vk::ext_instruction(1, \"{INSTRUCTION_SET}\")]] uint {name}(uint marker{parameters});\n",
        types.join(", ")
    );
    (name, declaration)
}

fn marked(function: &Function, name: &str, declarations: &mut BTreeSet<String>) -> String {
    let operands = SPELLING.operands(function);
    let outputs = operands.iter().filter(|operand| operand.is_output).count();
    let (raw, declaration) = raw(operands.len() - outputs, outputs);
    declarations.insert(declaration);
    let values: String = operands.iter().map(|operand| format!(", {}", operand.value)).collect();
    SPELLING.definition(
        function,
        name,
        &format!("{raw}({:#x}u{values}); SPIRV_GROUP_TRIPWIRE;", function.marker.0),
    )
}

pub fn header() -> String {
    let (mut declarations, mut text) = (BTreeSet::new(), String::new());
    for function in [functions::basics(), functions::singles(), functions::items()].concat() {
        let template = match function.slots[0] {
            first if first.holds == Holds::Bool => "",
            first if first.is_array => "template<typename T, int K> ",
            _ => "template<typename T> ",
        };
        text += &format!("{template}{}\n", marked(&function, &function.name(), &mut declarations));
    }
    let customs = custom_macros("[noinline] ", |all| {
        all.iter().map(|own| marked(own, &own.name(), &mut declarations)).collect()
    });
    guarded(&format!(
        "{}\n[[vk::ext_capability({})]] [[vk::ext_extension(\"SPV_AMD_shader_ballot\")]] [[vk::ext_instruction({})]] \
         uint spirvGroupTripwire(uint scope, [[vk::ext_literal]] uint operation, uint x);\n\
         #define SPIRV_GROUP_TRIPWIRE spirvGroupTripwire(2u, 0u, {MAGIC:#x}u)\n{}\n{text}\
         // The functions on items are templates, so this has nothing to declare.\n#define SPIRV_GROUP_ITEMS(T, K)\n{}",
        wave_aliases(),
        Capability::Groups as u32,
        TRIPWIRE as u32,
        declarations.into_iter().collect::<String>(),
        customs,
    ))
}
