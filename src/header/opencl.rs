//! The header for OpenCL C. Its names follow the style of OpenCL's own `work_group_scan_exclusive_add`.

use super::{
    c_like::{define, with_include_guard},
    functions::{self, CustomMacro, Function, Slot},
};
use crate::find::IMPORT;
use spirv_group_builtins::{Class, Family, Holds, Operation, Sign, Type};
use std::collections::BTreeSet;

/// Each scalar type, with its class and the extension that it needs.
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

/// For example, `workgroupRowInclusiveAdd` is `work_group_row_scan_inclusive_add`.
pub fn name(function: &Function) -> String {
    let operation = match function.operation() {
        Operation::Reduce => "Reduce",
        Operation::InclusiveScan => "ScanInclusive",
        Operation::ExclusiveScan => "ScanExclusive",
    };
    // An `@` holds the place of the user's name, which must not be changed to snake case.
    let mut name = String::new();
    for letter in function.name_with(operation, "@").chars() {
        if letter.is_uppercase() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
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

pub fn signature(function: &Function) -> String {
    let parameter = |slot: &Slot| match type_name(slot.holds) {
        ty if slot.is_array => format!("{ty} {}[K]", slot.name),
        ty if slot.is_output => format!("{ty} *{}", slot.name),
        ty => format!("{ty} {}", slot.name),
    };
    let parameters: Vec<String> = function.slots.iter().map(parameter).collect();
    let returns = function.gives.map_or("void", type_name);
    format!("{returns} {}({})", name(function), parameters.join(", "))
}

/// The pieces of a function's body. The import takes pointers to private memory only, so arrays and
/// results go through local copies.
#[derive(Default)]
struct CallText {
    /// The statements before the call of the import, and those after it.
    before: String,
    after: String,
    inputs: Vec<String>,
    outputs: Vec<String>,
}

impl CallText {
    fn add_parameter(&mut self, slot: &Slot) {
        let name = slot.name;
        let ty = type_name(slot.holds);
        let copy = format!("spirv_group_{name}");
        if slot.is_array {
            self.before += &format!("{ty} {copy}[K]; ");
            if slot.is_input {
                self.before += &format!("for (int i = 0; i < K; i++) {copy}[i] = {name}[i]; ");
                self.inputs.push(format!("&{copy}"));
            }
            if slot.is_output {
                self.after += &format!(" for (int i = 0; i < K; i++) {name}[i] = {copy}[i];");
                self.outputs.push(format!("&{copy}"));
            }
        } else if slot.is_output {
            self.before += &format!("{ty} {copy}; ");
            self.after += &format!(" *{name} = {copy};");
            self.outputs.push(format!("&{copy}"));
        } else if slot.holds == Holds::Data {
            self.inputs.push(format!("&{name}"));
        } else {
            self.inputs.push(name.to_owned());
        }
    }

    fn add_result(&mut self, ty: &str) {
        self.before += &format!("{ty} result; ");
        self.after += " return result;";
        self.outputs.insert(0, "&result".to_owned());
    }

    /// Adds any identity, and a call of the wrapper, which names the user's function.
    fn add_user_function(&mut self, function: &Function) {
        if function.has_identity() {
            self.before += "T spirv_group_identity = spirv_group_identity_##Name(); ";
            self.inputs.insert(1, "&spirv_group_identity".to_owned());
        }
        self.before += "T spirv_group_unused; ";
        let wrapper = if function.has_identity() { "combine" } else { "less" };
        let sample = format!("(private uint *){}", self.inputs[0]);
        let call = format!(
            "spirv_group_{wrapper}_##Name({sample}, {sample}, (private uint *)&spirv_group_unused)"
        );
        self.inputs.insert(0, call);
    }
}

/// The import's first three arguments: the marker, and two that describe the data.
/// `find/marked.rs` says what they mean.
fn leading_arguments(function: &Function) -> String {
    let marker = function.marker;
    if function.is_custom() {
        let last_item = if function.has_items { "K - 1" } else { "0" };
        let has_payload = function.slots.iter().any(|slot| slot.holds == Holds::Payload);
        let payload_words = if has_payload { " | sizeof(V) / 4 << 16" } else { "" };
        return format!("{:#x}u, sizeof(T) / 4, (uint)(({last_item}){payload_words})", marker.0);
    }
    // A Kernel's types have no sign, so the marker must have it. Only a signed -1 is below 0.
    let signed_marker = marker.with_sign(Sign::Signed);
    let items = if function.has_items { "K" } else { "1" };
    format!("((T)-1 < (T)0 ? {:#x}u : {:#x}u), {items}, (T)0", signed_marker.0, marker.0)
}

/// Writes functions, and remembers which overloads of the import they call.
#[derive(Default)]
struct Writer {
    /// For each overload, the types of its parameters after the first three.
    import_parameters: BTreeSet<String>,
}

impl Writer {
    fn definition(&mut self, function: &Function) -> String {
        let mut call = CallText::default();
        for slot in &function.slots {
            call.add_parameter(slot);
        }
        if let Some(holds) = function.gives {
            call.add_result(type_name(holds));
        }
        if function.is_custom() {
            call.add_user_function(function);
        }
        let operands = [call.inputs, call.outputs].concat();
        let parameter =
            |operand: &String| if operand.starts_with('&') { ", private void *" } else { ", uint" };
        self.import_parameters.insert(operands.iter().map(parameter).collect());

        // clang declares a built-in only if nothing else has its name. Our scan with a total has the
        // name of a built-in scan, so that one must be declared here.
        let name = name(function);
        let overloads_built_in = function.marker.family() == Some(Family::Scan)
            && !function.has_items
            && !name.contains("partial");
        let built_in = if overloads_built_in {
            format!("T __attribute__((overloadable, convergent)) {name}(T x); ")
        } else {
            String::new()
        };
        format!(
            "{built_in}SPIRV_GROUP_INLINE {} {{ {}{IMPORT}({}, {});{} }}",
            signature(function),
            call.before,
            leading_arguments(function),
            operands.join(", "),
            call.after,
        )
    }

    fn definitions(
        &mut self,
        functions: &[Function],
        wanted: impl Fn(&Function) -> bool,
    ) -> Vec<String> {
        functions
            .iter()
            .filter(|function| wanted(function))
            .map(|function| self.definition(function))
            .collect()
    }
}

fn assert_whole_words(ty: &str) -> String {
    format!("_Static_assert(sizeof({ty}) % 4 == 0, \"your own type must be whole words\");")
}

/// A function on words that calls the user's. `body` finds the operands in `l` and `r`.
fn wrapper(stem: &str, body: &str) -> String {
    format!(
        "__attribute__((noinline, weak)) uint spirv_group_{stem}_##Name(\
         private uint *a, private uint *b, private uint *out) {{ \
         union {{ T value; uint words[sizeof(T) / 4]; }} l, r, o; \
         for (uint i = 0; i < sizeof(T) / 4; i++) {{ l.words[i] = a[i]; r.words[i] = b[i]; }} \
         {body} return out[0]; }}"
    )
}

/// The lines of a macro that come before its collectives.
fn custom_preamble(custom: CustomMacro) -> Vec<String> {
    const COMBINE: &str = "o.value = combine(l.value, r.value); \
        for (uint i = 0; i < sizeof(T) / 4; i++) out[i] = o.words[i];";
    const IDENTITY: &str = "static inline __attribute__((always_inline)) \
        T spirv_group_identity_##Name(void) { T spirv_group_own = identity; return spirv_group_own; }";
    const LESS: &str = "out[0] = less(l.value, r.value) != 0;";
    match custom {
        CustomMacro::Operator(_) => {
            vec![assert_whole_words("T"), wrapper("combine", COMBINE), IDENTITY.to_owned()]
        }
        CustomMacro::OperatorItems(_) => Vec::new(),
        CustomMacro::Comparator => {
            vec![assert_whole_words("T"), wrapper("less", LESS), assert_whole_words("V")]
        }
    }
}

fn macros(writer: &mut Writer) -> String {
    let singles = functions::singles();
    let on_integers = writer.definitions(&singles, |function| {
        function.takes(Class::Integer, 1) && function.only_type() != Some(Type::WORD)
    });
    let on_floats = writer.definitions(&singles, |function| function.takes(Class::Float, 1));
    let on_one_type = writer.definitions(&singles, |function| function.only_type().is_some());
    let on_items = writer.definitions(&functions::items(), |_| true);

    let mut text = define("SPIRV_GROUP_INTEGER(T)", &on_integers);
    text += &define("SPIRV_GROUP_FLOAT(T)", &on_floats);
    text += &define("SPIRV_GROUP_BINS(T)", &on_one_type);
    text += &define("SPIRV_GROUP_ITEMS(T, K)", &on_items);
    for custom in CustomMacro::ALL {
        let mut lines = custom_preamble(custom);
        lines.extend(writer.definitions(&custom.functions(), |_| true));
        text += &define(&custom.head(), &lines);
    }
    text
}

pub fn header() -> String {
    let mut writer = Writer::default();
    let macros = macros(&mut writer);
    let import = |parameters: &String| {
        format!(
            "__attribute__((overloadable, convergent)) void {IMPORT}(uint, uint, T{parameters});"
        )
    };
    let imports: Vec<String> = writer.import_parameters.iter().map(import).collect();

    let mut text =
        "#define SPIRV_GROUP_INLINE static inline __attribute__((overloadable, always_inline))\n"
            .to_owned();
    text += &define("SPIRV_GROUP_IMPORTS(T)", &imports);
    text += &macros;
    text += "\n";
    for (ty, class, extension) in TYPES {
        let class = format!("{class:?}").to_uppercase();
        let line = format!("SPIRV_GROUP_IMPORTS({ty}) SPIRV_GROUP_{class}({ty})\n");
        text += &match extension {
            Some(name) => {
                format!("#ifdef {name}\n#pragma OPENCL EXTENSION {name} : enable\n{line}#endif\n")
            }
            None => line,
        };
    }
    text += "SPIRV_GROUP_BINS(uint)\n";
    with_include_guard(&text)
}
