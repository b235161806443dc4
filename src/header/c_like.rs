//! What the headers for GLSL, Slang and HLSL share.

use super::functions::{self, Function, Slot};
use spirv_group_builtins::{Class, Holds, Kind, Scalar, Sign, spirv::Capability};

/// The families of type that share a set of functions.
pub const FAMILIES: [(&str, Class, Sign); 4] = [
    ("BOOL", Class::Bool, Sign::Unsigned),
    ("INT", Class::Integer, Sign::Signed),
    ("UINT", Class::Integer, Sign::Unsigned),
    ("FLOAT", Class::Float, Sign::Unsigned),
];

/// Vulkan's validator lets `Groups` through only under AMD's extension, and `glslc -O` validates.
pub fn needs(kind: Kind) -> (Capability, &'static str) {
    match kind.name().ends_with("KHR") {
        true => (Capability::GroupUniformArithmeticKHR, "SPV_KHR_uniform_group_instructions"),
        false => (Capability::Groups, "SPV_AMD_shader_ballot"),
    }
}

/// The bare instructions that take a family of types.
pub fn bare_kinds(class: Class, sign: Sign) -> impl Iterator<Item = Kind> {
    functions::folds(class, sign).chain([1, 2, 3].map(Kind::Broadcast))
}

pub fn scalar_name(scalar: Scalar, sign: Sign) -> String {
    let unsigned = if sign == Sign::Unsigned { "u" } else { "" };
    match scalar {
        Scalar::Bool => "bool".to_owned(),
        Scalar::I32 => format!("{unsigned}int"),
        Scalar::F16 => "float16_t".to_owned(),
        Scalar::F32 => "float".to_owned(),
        Scalar::F64 => "double".to_owned(),
        _ => format!("{unsigned}int{}_t", scalar.bits()),
    }
}

pub fn define(head: &str, lines: &[String]) -> String {
    format!("\n#define {head} \\\n  {}\n", lines.join(" \\\n  "))
}

pub fn guarded(body: &str) -> String {
    format!("#ifndef SPIRV_GROUP_HEADER\n#define SPIRV_GROUP_HEADER\n{body}#endif\n")
}

/// One operand of a marked call.
pub struct Operand {
    pub ty: String,
    /// What follows the name in a declaration.
    pub extent: &'static str,
    pub value: String,
    pub is_output: bool,
}

/// Spells a function in a language whose vector of `n` words is `{vector}{n}`.
pub struct Spelling {
    pub vector: &'static str,
}

impl Spelling {
    fn ty(&self, holds: Holds) -> String {
        match holds {
            Holds::Data => "T".to_owned(),
            Holds::Payload => "V".to_owned(),
            Holds::Bool => "bool".to_owned(),
            Holds::Word | Holds::Id(1) => "uint".to_owned(),
            Holds::Id(axes) => format!("{}{axes}", self.vector),
            Holds::Ballot => format!("{}4", self.vector),
        }
    }

    fn slot_type(&self, slot: Slot) -> (String, &'static str) {
        (self.ty(slot.holds), if slot.is_array { "[K]" } else { "" })
    }

    /// A word is `const` so that glslang passes it by value, and the linker can see a constant.
    pub fn parameters(&self, function: &Function) -> String {
        let one = |slot: &Slot| {
            let qualifier = match (slot.is_input, slot.is_output) {
                (true, true) => "inout ",
                (false, _) => "out ",
                _ if slot.holds == Holds::Word && !slot.is_array => "const ",
                _ => "",
            };
            let (ty, extent) = self.slot_type(*slot);
            format!("{qualifier}{ty} {}{extent}", slot.name)
        };
        function.slots.iter().map(one).collect::<Vec<_>>().join(", ")
    }

    /// The operands after the marker. The result goes through a variable called `result`, and a
    /// function of the user's is named by calling it.
    pub fn operands(&self, function: &Function) -> Vec<Operand> {
        let operand = |slot: &Slot, is_output| {
            let (ty, extent) = self.slot_type(*slot);
            Operand { ty, extent, value: slot.name.to_owned(), is_output }
        };
        let plain = |ty: &str, value: &str, is_output| Operand {
            ty: ty.to_owned(),
            extent: "",
            value: value.to_owned(),
            is_output,
        };
        let mut all: Vec<Operand> = function
            .slots
            .iter()
            .filter(|slot| slot.is_input)
            .map(|slot| operand(slot, false))
            .collect();
        if function.has_identity() {
            all.insert(1, plain("T", "spirvGroupIdentity##Name()", false));
        }
        if function.is_custom() {
            let sample = format!(
                "{}{}",
                function.slots[0].name,
                if function.has_items { "[0]" } else { "" }
            );
            let (ty, name) =
                if function.has_identity() { ("T", "Combine") } else { ("bool", "Less") };
            all.insert(0, plain(ty, &format!("spirvGroup{name}##Name({sample}, {sample})"), false));
        }
        all.extend(function.gives.map(|holds| plain(&self.ty(holds), "result", true)));
        all.extend(
            function.slots.iter().filter(|slot| slot.is_output).map(|slot| operand(slot, true)),
        );
        all
    }

    /// The whole definition, around the statements that make the marked call.
    pub fn definition(&self, function: &Function, name: &str, call: &str) -> String {
        let parameters = self.parameters(function);
        match function.gives.map(|holds| self.ty(holds)) {
            None => format!("void {name}({parameters}) {{ {call} }}"),
            Some(result) => format!(
                "{result} {name}({parameters}) {{ {result} result; {call} return result; }}"
            ),
        }
    }
}

/// The macros for the user's operators and comparators. Those may be built-in functions or macros, so
/// each gets a function of its own. `declare` gives a macro's other lines.
pub fn custom_macros(
    attribute: &str,
    mut declare: impl FnMut(&[Function]) -> Vec<String>,
) -> String {
    let wrapper = |ty: &str, name: &str, theirs: &str| {
        format!(
            "{attribute}{ty} spirvGroup{name}##Name(T spirvGroup_a, T spirvGroup_b) {{ return {theirs}(spirvGroup_a, spirvGroup_b); }}"
        )
    };
    let identity =
        "T spirvGroupIdentity##Name() { T spirvGroup_a = identity; return spirvGroup_a; }"
            .to_owned();
    let wrappers = [
        vec![wrapper("T", "Combine", "combine"), identity],
        vec![],
        vec![wrapper("bool", "Less", "less")],
    ];
    let macros = functions::custom_macros().into_iter().zip(wrappers);
    macros
        .map(|((head, functions), wrappers)| {
            define(head, &[wrappers, declare(&functions)].concat())
        })
        .collect()
}

/// HLSL's names for subgroup functions, after `Wave`, as macros for ours.
pub fn wave_aliases() -> String {
    let names = [
        ("ActiveSum", "Add"),
        ("ActiveProduct", "Mul"),
        ("ActiveMin", "Min"),
        ("ActiveMax", "Max"),
        ("ActiveBitAnd", "And"),
        ("ActiveBitOr", "Or"),
        ("ActiveBitXor", "Xor"),
        ("ActiveAllTrue", "All"),
        ("ActiveAnyTrue", "Any"),
        ("PrefixSum", "ExclusiveAdd"),
        ("PrefixProduct", "ExclusiveMul"),
        ("ReadLaneAt", "Broadcast"),
    ];
    names.map(|(wave, ours)| format!("#define Workgroup{wave} workgroup{ours}\n")).concat()
}
