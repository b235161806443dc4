//! OpenCL C, under names in the style of its own `work_group_scan_exclusive_add`.

use super::{
    c_like::{define, guarded, hygienic},
    functions::{self, Function, Gives, Slot},
};
use crate::find::IMPORT;
use spirv_group_builtins::{Class, Family, Operation, Sign};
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
fn name(function: &Function) -> String {
    let word = |letter: char| {
        if letter.is_uppercase() {
            format!("_{}", letter.to_ascii_lowercase())
        } else {
            letter.into()
        }
    };
    let name: String = function.name.chars().map(word).collect();
    let name = name
        .replace("group", "_group")
        .replace("_inclusive", "_scan_inclusive")
        .replace("_exclusive", "_scan_exclusive");
    match (function.marker.family(), function.marker.operation()) {
        (Some(Family::Custom), Some(Operation::Reduce)) => name + "_reduce",
        (Some(Family::Row), Some(Operation::Reduce)) => name.replace("_row", "_row_reduce"),
        (Some(Family::Column), _) => name.replace("_column", "_column_reduce"),
        _ => name,
    }
}

/// Gives the definition, and adds the import's parameters after its sample to `shapes`.
///
/// Data go through copies, since the import takes private memory only.
fn marked(function: &Function, shapes: &mut BTreeSet<String>) -> String {
    let (mut parameters, mut before, mut after) = (Vec::new(), String::new(), String::new());
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for slot in &function.slots {
        let (name, ty) = (
            slot.name(),
            if matches!(slot, Slot::Values | Slot::Ranks | Slot::Word(_)) { "uint" } else { "T" },
        );
        let own = format!("spirv_group_{name}");
        match slot {
            Slot::Value => inputs.push(format!("&{name}")),
            Slot::Word(_) => inputs.push(name.to_owned()),
            Slot::Output(_) => {
                (before, after) =
                    (before + &format!("T {own}; "), after + &format!(" *{name} = {own};"));
                outputs.push(format!("&{own}"));
            }
            _ => {
                before += &format!("{ty} {own}[K]; ");
                before.extend(
                    slot.is_input()
                        .then(|| format!("for (int i = 0; i < K; i++) {own}[i] = {name}[i]; ")),
                );
                after.extend(
                    slot.is_output()
                        .then(|| format!(" for (int i = 0; i < K; i++) {name}[i] = {own}[i];")),
                );
                inputs.extend(slot.is_input().then(|| format!("&{own}")));
                outputs.extend(slot.is_output().then(|| format!("&{own}")));
            }
        }
        parameters.push(match slot {
            Slot::Value | Slot::Word(_) => format!("{ty} {name}"),
            Slot::Output(_) => format!("T *{name}"),
            _ => format!("{ty} {name}[K]"),
        });
    }
    let result = match function.gives {
        Gives::Value => "T",
        Gives::Word => "uint",
        _ => "void",
    };
    if function.gives != Gives::Nothing {
        (before, after) = (before + &format!("{result} result; "), after + " return result;");
        outputs.insert(0, "&result".to_owned());
    }
    let (marker, mut name) = (function.marker, name(function));
    // Only a signed type has a -1 that is below 0.
    let signed =
        format!("((T)-1 < (T)0 ? {:#x}u : {:#x}u)", marker.with_sign(Sign::Signed).0, marker.0);
    let mut head = format!(
        "{signed}, {}, (T)0",
        if matches!(function.slots[0], Slot::Value) { "1" } else { "K" }
    );
    if function.is_custom() {
        head = format!("{:#x}u, sizeof(T) / 4, 0u", marker.0);
        before += "T spirv_group_identity = identity; ";
        inputs.insert(
            0,
            "spirv_group_combine_##Name((uint *)&x, (uint *)&x, (uint *)&result)".to_owned(),
        );
        inputs.push("&spirv_group_identity".to_owned());
        name += "_##Name";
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
    let is_overload = marker.family() == Some(Family::Scan) && function.slots[0] == Slot::Value;
    let built_in = if is_overload {
        format!("T __attribute__((overloadable, convergent)) {name}(T x); ")
    } else {
        String::new()
    };
    format!(
        "{built_in}SPIRV_GROUP_INLINE {result} {name}({parameters}) {{ {before}{IMPORT}({head}, {operands});{after} }}"
    )
}

pub fn header() -> String {
    let (mut shapes, singles) = (BTreeSet::new(), functions::singles());
    let is_histogram = |own: &Function| own.marker.family() == Some(Family::Histogram);
    let mut macros = String::new();
    let mut add = |head: &str, wanted: &dyn Fn(&Function) -> bool, all: &[Function]| {
        let lines: Vec<String> =
            all.iter().filter(|own| wanted(own)).map(|own| marked(own, &mut shapes)).collect();
        macros += &define(head, &lines);
    };
    add(
        "SPIRV_GROUP_INTEGER(T)",
        &|own| own.takes(Class::Integer, 1) && !is_histogram(own),
        &singles,
    );
    add("SPIRV_GROUP_FLOAT(T)", &|own| own.takes(Class::Float, 1), &singles);
    add("SPIRV_GROUP_BINS(T)", &is_histogram, &singles);
    add("SPIRV_GROUP_ITEMS(T, K)", &|_| true, &functions::items());
    let mut customs = vec![
        "_Static_assert(sizeof(T) % 4 == 0, \"an operator's type must be whole words\");".to_owned(),
        "__attribute__((noinline, weak)) uint spirv_group_combine_##Name(uint *a, uint *b, uint *out) { \
         union { T value; uint words[sizeof(T) / 4]; } l, r, o; \
         for (uint i = 0; i < sizeof(T) / 4; i++) { l.words[i] = a[i]; r.words[i] = b[i]; } \
         o.value = combine(l.value, r.value); \
         for (uint i = 0; i < sizeof(T) / 4; i++) out[i] = o.words[i]; \
         return o.words[0]; }"
            .replace("uint *", "private uint *"),
    ];
    let all = functions::customs();
    customs
        .extend(all.iter().map(|own| {
            hygienic(&marked(own, &mut shapes)).replace("(uint *)", "(private uint *)")
        }));

    let import = |shape: &String| {
        format!("__attribute__((overloadable, convergent)) void {IMPORT}(uint, uint, T{shape});")
    };
    let mut text =
        "#define SPIRV_GROUP_INLINE static inline __attribute__((overloadable, always_inline))\n"
            .to_owned();
    text += &(define("SPIRV_GROUP_IMPORTS(T)", &shapes.iter().map(import).collect::<Vec<_>>())
        + &macros);
    text += &(define("SPIRV_GROUP_OPERATOR(Name, T, combine, identity)", &customs) + "\n");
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
