//! OpenCL C, under names in the style of its own `work_group_scan_exclusive_add`.

use super::{
    c_like::{define, guarded},
    functions::{self, Function},
};
use crate::find::IMPORT;
use spirv_group_builtins::{Class, Family, Holds, Operation, Sign, Type};
use std::collections::BTreeSet;

/// Each scalar, with the extension that it needs.
const TYPES: [(&str, Class, Option<&str>); 11] = [
    ("char", Class::Integer, None),
    ("uchar", Class::Integer, None),
    ("short", Class::Integer, None),
    ("ushort", Class::Integer, None),
    ("int", Class::Integer, None),
    ("uint", Class::Integer, None),
    ("long", Class::Integer, None),
    ("ulong", Class::Integer, None),
    ("half", Class::Float, Some("cl_khr_fp16")),
    ("float", Class::Float, None),
    ("double", Class::Float, Some("cl_khr_fp64")),
];

/// `workgroupRowInclusiveAdd` is `work_group_row_scan_inclusive_add`.
pub fn name(function: &Function) -> String {
    let word = |letter: char| {
        if letter.is_uppercase() {
            format!("_{}", letter.to_ascii_lowercase())
        } else {
            letter.into()
        }
    };
    let operation = match function.operation() {
        Operation::Reduce => "Reduce",
        Operation::InclusiveScan => "ScanInclusive",
        Operation::ExclusiveScan => "ScanExclusive",
    };
    let name: String = function.name_with(operation, "@").chars().map(word).collect();
    name.replace("group", "_group").replace('@', "_##Name##").trim_end_matches('#').to_owned()
}

fn type_name(holds: Holds) -> &'static str {
    match holds {
        Holds::Data => "T",
        Holds::Payload => "V",
        Holds::Bool | Holds::Word | Holds::Id(_) => "uint",
        Holds::Ballot => "uint4",
    }
}

/// Gives the definition, and adds the import's parameters after its sample to `shapes`.
///
/// Data go through copies, since the import takes private memory only.
fn marked(function: &Function, shapes: &mut BTreeSet<String>) -> String {
    let (mut parameters, mut before, mut after) = (Vec::new(), String::new(), String::new());
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for slot in &function.slots {
        let (name, ty) = (slot.name, type_name(slot.holds));
        let own = format!("spirv_group_{name}");
        match (slot.is_array, slot.is_output) {
            (false, false) if slot.holds == Holds::Data => inputs.push(format!("&{name}")),
            (false, false) => inputs.push(name.to_owned()),
            (false, true) => {
                (before, after) =
                    (before + &format!("{ty} {own}; "), after + &format!(" *{name} = {own};"));
                outputs.push(format!("&{own}"));
            }
            (true, _) => {
                before += &format!("{ty} {own}[K]; ");
                before.extend(
                    slot.is_input
                        .then(|| format!("for (int i = 0; i < K; i++) {own}[i] = {name}[i]; ")),
                );
                after.extend(
                    slot.is_output
                        .then(|| format!(" for (int i = 0; i < K; i++) {name}[i] = {own}[i];")),
                );
                inputs.extend(slot.is_input.then(|| format!("&{own}")));
                outputs.extend(slot.is_output.then(|| format!("&{own}")));
            }
        }
        let (pointer, extent) =
            if slot.is_array { ("", "[K]") } else { (if slot.is_output { "*" } else { "" }, "") };
        parameters.push(format!("{ty} {pointer}{name}{extent}"));
    }
    let result = function.gives.map_or("void", type_name);
    if function.gives.is_some() {
        (before, after) = (before + &format!("{result} result; "), after + " return result;");
        outputs.insert(0, "&result".to_owned());
    }
    let (marker, name) = (function.marker, name(function));
    // Only a signed type has a -1 that is below 0.
    let signed =
        format!("((T)-1 < (T)0 ? {:#x}u : {:#x}u)", marker.with_sign(Sign::Signed).0, marker.0);
    let mut head = format!("{signed}, {}, (T)0", if function.has_items { "K" } else { "1" });
    if function.is_custom() {
        let has_payload = function.slots.iter().any(|slot| slot.holds == Holds::Payload);
        let (items, payload) = (
            if function.has_items { "K - 1" } else { "0" },
            if has_payload { " | sizeof(V) / 4 << 16" } else { "" },
        );
        head = format!("{:#x}u, sizeof(T) / 4, (uint)(({items}){payload})", marker.0);
        if function.has_identity() {
            before += "T spirv_group_identity = spirv_group_identity_##Name(); ";
            inputs.insert(1, "&spirv_group_identity".to_owned());
        }
        before += "T spirv_group_unused; ";
        let theirs = if function.has_identity() { "combine" } else { "less" };
        inputs.insert(0, format!("spirv_group_{theirs}_##Name((private uint *){0}, (private uint *){0}, (private uint *)&spirv_group_unused)", inputs[0]));
    }
    let operands = [inputs, outputs].concat();
    shapes.insert(
        operands
            .iter()
            .map(|own| if own.starts_with('&') { ", private void *" } else { ", uint" })
            .collect(),
    );
    let (parameters, operands) = (parameters.join(", "), operands.join(", "));
    // clang declares a built-in only if nothing else has its name.
    let is_overload =
        marker.family() == Some(Family::Scan) && !function.has_items && !name.contains("partial");
    let built_in = if is_overload {
        format!("T __attribute__((overloadable, convergent)) {name}(T x); ")
    } else {
        String::new()
    };
    format!(
        "{built_in}SPIRV_GROUP_INLINE {result} {name}({parameters}) {{ {before}{IMPORT}({head}, {operands});{after} }}"
    )
}

/// A function on words that calls the user's, which takes whatever type they stand for.
fn wrapper(theirs: &str, body: &str) -> [String; 2] {
    let function = format!(
        "__attribute__((noinline, weak)) uint spirv_group_{theirs}_##Name(uint *a, uint *b, uint *out) {{ \
         union {{ T value; uint words[sizeof(T) / 4]; }} l, r, o; \
         for (uint i = 0; i < sizeof(T) / 4; i++) {{ l.words[i] = a[i]; r.words[i] = b[i]; }} \
         {body} return out[0]; }}"
    );
    [
        "_Static_assert(sizeof(T) % 4 == 0, \"your own type must be whole words\");".to_owned(),
        function.replace("uint *", "private uint *"),
    ]
}

pub fn header() -> String {
    let (mut shapes, singles) = (BTreeSet::new(), functions::singles());
    let is_on_words = |own: &Function| own.only_type() == Some(Type::WORD);
    let mut macros = String::new();
    let mut add = |head: &str, wanted: &dyn Fn(&Function) -> bool, all: &[Function]| {
        let lines: Vec<String> =
            all.iter().filter(|own| wanted(own)).map(|own| marked(own, &mut shapes)).collect();
        macros += &define(head, &lines);
    };
    add(
        "SPIRV_GROUP_INTEGER(T)",
        &|own| own.takes(Class::Integer, 1) && !is_on_words(own),
        &singles,
    );
    add("SPIRV_GROUP_FLOAT(T)", &|own| own.takes(Class::Float, 1), &singles);
    add("SPIRV_GROUP_BINS(T)", &|own| own.only_type().is_some(), &singles);
    add("SPIRV_GROUP_ITEMS(T, K)", &|_| true, &functions::items());
    let combine = wrapper(
        "combine",
        "o.value = combine(l.value, r.value); for (uint i = 0; i < sizeof(T) / 4; i++) out[i] = o.words[i];",
    );
    let identity = "static inline __attribute__((always_inline)) T spirv_group_identity_##Name(void) { T spirv_group_own = identity; return spirv_group_own; }".to_owned();
    let whole_values =
        "_Static_assert(sizeof(V) % 4 == 0, \"your own type must be whole words\");".to_owned();
    let less = wrapper("less", "out[0] = less(l.value, r.value) != 0;");
    let wrappers =
        [[&combine[..], &[identity]].concat(), vec![], [&less[..], &[whole_values]].concat()];
    for ((head, functions), mut lines) in functions::custom_macros().into_iter().zip(wrappers) {
        lines.extend(functions.iter().map(|own| marked(own, &mut shapes)));
        macros += &define(head, &lines);
    }
    let import = |shape: &String| {
        format!("__attribute__((overloadable, convergent)) void {IMPORT}(uint, uint, T{shape});")
    };
    let mut text =
        "#define SPIRV_GROUP_INLINE static inline __attribute__((overloadable, always_inline))\n"
            .to_owned();
    text += &(define("SPIRV_GROUP_IMPORTS(T)", &shapes.iter().map(import).collect::<Vec<_>>())
        + &macros);
    text += "\n";
    for (ty, class, extension) in TYPES {
        let line = format!(
            "SPIRV_GROUP_IMPORTS({ty}) SPIRV_GROUP_{}({ty})\n",
            format!("{class:?}").to_uppercase()
        );
        text += &extension.map_or(line.clone(), |name| {
            format!("#ifdef {name}\n#pragma OPENCL EXTENSION {name} : enable\n{line}#endif\n")
        });
    }
    guarded(&(text + "SPIRV_GROUP_BINS(uint)\n"))
}

#[cfg(feature = "naga")]
pub fn signature(function: &Function) -> String {
    let definition = marked(function, &mut BTreeSet::new());
    definition
        .split("SPIRV_GROUP_INLINE ")
        .skip(1)
        .flat_map(|rest| rest.split(" {").take(1))
        .collect()
}
