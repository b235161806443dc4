//! Slang, where a macro writes the overloads of each bare instruction, and the rest are generic.

use super::{
    c_like::{
        FAMILIES, Spelling, bare_kinds, custom_macros, define, guarded, needs, scalar_name,
        wave_aliases,
    },
    functions::{self, Function},
};
use crate::find::{BORROWED_NUMBER, TRIPWIRE};
use spirv_group_builtins::{Kind, MAGIC, Operation, Scalar, Scope};

const SPELLING: Spelling = Spelling { vector: "uint" };

fn bare(kind: Kind, ty: &str) -> Vec<String> {
    let (capability, extension) = needs(kind);
    let (index, id) = match kind.coordinates() {
        0 => Default::default(),
        1 => (", uint id".to_owned(), " $id"),
        n => (format!(", uint{n} id"), " $id"),
    };
    let wrapper = |&operation: &Operation| {
        let name = functions::name(kind, Scope::Workgroup, operation);
        let operation =
            if kind.takes_operation() { format!("{operation:?} ") } else { String::new() };
        format!(
            "{ty} {name}({ty} x{index}) {{ return spirv_asm {{ OpCapability {capability:?}; \
             OpExtension \"{extension}\"; result:$${ty} = Op{} Workgroup {operation}$x{id} }}; }}",
            kind.name()
        )
    };
    kind.operations().iter().map(wrapper).collect()
}

/// `spirv_asm` takes the address only of a local variable, so each output goes through one.
fn marked(function: &Function, name: &str) -> String {
    let (mut before, mut words, mut after) = (String::new(), String::new(), String::new());
    for (at, operand) in SPELLING.operands(function).iter().enumerate() {
        let (local, value) = (format!("spirvGroup{at}"), &operand.value);
        let declaration = format!("{} {local}{}", operand.ty, operand.extent);
        before += &if operand.is_output {
            format!("{declaration}; ")
        } else {
            format!("{declaration} = {value}; ")
        };
        words += &format!(" {}{local}", if operand.is_output { '&' } else { '$' });
        after.extend(operand.is_output.then(|| format!(" {value} = {local};")));
    }
    let call = format!(
        "{before}spirv_asm {{ SPIRV_GROUP_MARKED $({:#x}u){words}; SPIRV_GROUP_TRIPWIRE }};{after}",
        function.marker.0
    );
    SPELLING.definition(function, name, &call)
}

pub fn header() -> String {
    let mut text = wave_aliases();
    for (name, class, sign) in FAMILIES {
        let lines: Vec<String> = bare_kinds(class, sign).flat_map(|kind| bare(kind, "T")).collect();
        text += &define(&format!("SPIRV_GROUP_{name}(T)"), &lines);
        for scalar in Scalar::ALL.into_iter().filter(|scalar| scalar.class() == class) {
            let ty = scalar_name(scalar, sign).replace("float16_t", "half");
            text += &(["", "2", "3", "4"]
                .map(|size| format!("SPIRV_GROUP_{name}({ty}{size})"))
                .join(" ")
                + "\n");
        }
        text += &format!("#undef SPIRV_GROUP_{name}\n");
    }
    text.extend(
        [Kind::All, Kind::Any]
            .into_iter()
            .flat_map(|kind| bare(kind, "bool"))
            .map(|line| format!("\n{line}")),
    );
    text += &format!(
        "\n\n#define SPIRV_GROUP_MARKED OpExtension \"SPV_KHR_non_semantic_info\"; \
         %call:$$void = OpExtInst debugPrintf {BORROWED_NUMBER}\n\
         #define SPIRV_GROUP_TRIPWIRE OpCapability Groups; OpExtension \"SPV_AMD_shader_ballot\"; \
         %tripwire:$$uint = Op{TRIPWIRE:?} Workgroup Reduce $({MAGIC:#x}u)\n"
    );
    text.extend(
        functions::singles().iter().map(|own| marked(own, &format!("{}<T>", own.name())) + "\n"),
    );
    text.extend(
        functions::items()
            .iter()
            .map(|own| marked(own, &format!("{}<T, let K : int>", own.name())) + "\n"),
    );
    text += "// The functions on items are generic, so this has nothing to declare.\n#define SPIRV_GROUP_ITEMS(T, K)\n";
    guarded(
        &(text
            + &custom_macros("[noinline] ", |all| {
                all.iter().map(|own| marked(own, &own.name())).collect()
            })),
    )
}
