//! What the headers for GLSL, Slang and HLSL have in common.

use super::functions::{self, CustomMacro, Function, Slot};
use spirv_group_builtins::{Class, Holds, Kind, MAGIC, Scalar, Sign, spirv::Capability};

/// Types that share a set of functions.
#[derive(Clone, Copy)]
pub struct TypeFamily {
    /// The end of the name of the macro that declares those functions.
    pub name: &'static str,
    pub class: Class,
    pub sign: Sign,
}

pub const TYPE_FAMILIES: [TypeFamily; 4] = [
    TypeFamily { name: "BOOL", class: Class::Bool, sign: Sign::Unsigned },
    TypeFamily { name: "INT", class: Class::Integer, sign: Sign::Signed },
    TypeFamily { name: "UINT", class: Class::Integer, sign: Sign::Unsigned },
    TypeFamily { name: "FLOAT", class: Class::Float, sign: Sign::Unsigned },
];

impl TypeFamily {
    pub fn scalars(self) -> impl Iterator<Item = Scalar> {
        Scalar::ALL.into_iter().filter(move |scalar| scalar.class() == self.class)
    }

    /// The collectives on these types that a header writes as SPIR-V's own instructions.
    pub fn bare_kinds(self) -> impl Iterator<Item = Kind> {
        functions::folds(self.class, self.sign).chain([1, 2, 3].map(Kind::Broadcast))
    }

    pub fn scalar_name(self, scalar: Scalar) -> String {
        let unsigned = if self.sign == Sign::Unsigned { "u" } else { "" };
        match scalar {
            Scalar::Bool => "bool".to_owned(),
            Scalar::I32 => format!("{unsigned}int"),
            Scalar::F16 => "float16_t".to_owned(),
            Scalar::F32 => "float".to_owned(),
            Scalar::F64 => "double".to_owned(),
            _ => format!("{unsigned}int{}_t", scalar.bits()),
        }
    }
}

/// The capability and the extension that a bare instruction declares.
///
/// `glslc -O` validates its input, and Vulkan's validator allows `Groups` only under this extension.
pub fn requirements(kind: Kind) -> (Capability, &'static str) {
    if kind.name().ends_with("KHR") {
        (Capability::GroupUniformArithmeticKHR, "SPV_KHR_uniform_group_instructions")
    } else {
        (Capability::Groups, "SPV_AMD_shader_ballot")
    }
}

/// A macro whose body is these lines.
pub fn define(head: &str, lines: &[String]) -> String {
    format!("\n#define {head} \\\n  {}\n", lines.join(" \\\n  "))
}

pub fn with_include_guard(body: &str) -> String {
    format!("#ifndef SPIRV_GROUP_HEADER\n#define SPIRV_GROUP_HEADER\n{body}#endif\n")
}

/// One operand of a marked call.
pub struct Operand {
    pub ty: String,
    /// What follows the name in a declaration: `[K]` for an array, and otherwise nothing.
    pub extent: &'static str,
    pub value: String,
    pub is_output: bool,
}

impl Operand {
    pub fn input(ty: &str, value: &str) -> Self {
        Self { ty: ty.to_owned(), extent: "", value: value.to_owned(), is_output: false }
    }

    pub fn output(ty: &str, variable: &str) -> Self {
        Self { is_output: true, ..Self::input(ty, variable) }
    }

    /// The first operand of the function's marked call.
    pub fn marker(function: &Function) -> Self {
        Self::input("uint", &format!("{:#x}u", function.marker.0))
    }
}

/// An expression that stands for our instruction `number`, as `prepare/chains.rs` describes.
/// `link_for` names the function that adds an operand to the chain.
pub fn chain(number: u32, operands: &[Operand], link_for: impl Fn(&Operand) -> String) -> String {
    let mut expression = format!("{MAGIC:#x}u");
    for operand in operands {
        expression = format!("{}({expression}, {})", link_for(operand), operand.value);
    }
    format!("spirvGroupEnd({expression}, {number}u)")
}

/// The function in which a macro wraps the user's operator or comparator.
#[derive(Clone, Copy)]
pub struct Wrapper {
    /// Its name is `spirvGroup`, then this, and then the name that the user chose.
    pub stem: &'static str,
    pub returns: &'static str,
    /// The macro's parameter that names the user's function.
    callee: &'static str,
}

impl Wrapper {
    const OPERATOR: Self = Self { stem: "Combine", returns: "T", callee: "combine" };
    const COMPARATOR: Self = Self { stem: "Less", returns: "bool", callee: "less" };

    pub fn of(function: &Function) -> Self {
        if function.has_identity() { Self::OPERATOR } else { Self::COMPARATOR }
    }
}

/// How one language writes the functions.
pub struct Syntax {
    /// A vector of `n` words has this name, followed by `n`.
    pub word_vector: &'static str,
    /// What comes before a wrapper's declaration.
    pub wrapper_attribute: &'static str,
    /// A function that a wrapper passes its result through, if it needs one.
    pub wrapper_filter: Option<&'static str>,
}

fn extent(slot: &Slot) -> &'static str {
    if slot.is_array { "[K]" } else { "" }
}

impl Syntax {
    fn ty(&self, holds: Holds) -> String {
        match holds {
            Holds::Data => "T".to_owned(),
            Holds::Payload => "V".to_owned(),
            Holds::Bool => "bool".to_owned(),
            Holds::Word | Holds::Id(1) => "uint".to_owned(),
            Holds::Id(axes) => format!("{}{axes}", self.word_vector),
            Holds::Ballot => format!("{}4", self.word_vector),
        }
    }

    fn parameter(&self, slot: &Slot) -> String {
        let qualifier = match (slot.is_input, slot.is_output) {
            (true, true) => "inout ",
            (false, _) => "out ",
            // glslang passes a `const` parameter by value, which lets the linker see a constant.
            _ if slot.holds == Holds::Word && !slot.is_array => "const ",
            _ => "",
        };
        format!("{qualifier}{} {}{}", self.ty(slot.holds), slot.name, extent(slot))
    }

    /// The operands that follow the marker in the function's marked call.
    ///
    /// The user's function is named by a call of its wrapper, which comes first. The return value
    /// goes through a variable called `result`.
    pub fn operands(&self, function: &Function) -> Vec<Operand> {
        let operand = |slot: &Slot, is_output| Operand {
            ty: self.ty(slot.holds),
            extent: extent(slot),
            value: slot.name.to_owned(),
            is_output,
        };
        let inputs = function.slots.iter().filter(|slot| slot.is_input);
        let mut operands: Vec<Operand> = inputs.map(|slot| operand(slot, false)).collect();
        if function.has_identity() {
            operands.insert(1, Operand::input("T", "spirvGroupIdentity##Name()"));
        }
        if function.is_custom() {
            let wrapper = Wrapper::of(function);
            let subscript = if function.has_items { "[0]" } else { "" };
            let sample = format!("{}{subscript}", function.slots[0].name);
            let call = format!("spirvGroup{}##Name({sample}, {sample})", wrapper.stem);
            operands.insert(0, Operand::input(wrapper.returns, &call));
        }
        if let Some(holds) = function.gives {
            operands.push(Operand::output(&self.ty(holds), "result"));
        }
        let outputs = function.slots.iter().filter(|slot| slot.is_output);
        operands.extend(outputs.map(|slot| operand(slot, true)));
        operands
    }

    pub fn signature(&self, function: &Function, name: &str) -> String {
        let returns = function.gives.map_or("void".to_owned(), |holds| self.ty(holds));
        let parameters: Vec<String> =
            function.slots.iter().map(|slot| self.parameter(slot)).collect();
        format!("{returns} {name}({})", parameters.join(", "))
    }

    /// The whole definition, around `call`, which has the statements that make the marked call.
    pub fn definition(&self, function: &Function, name: &str, call: &str) -> String {
        let signature = self.signature(function, name);
        match function.gives {
            None => format!("{signature} {{ {call} }}"),
            Some(holds) => {
                format!("{signature} {{ {} result; {call} return result; }}", self.ty(holds))
            }
        }
    }

    /// What the user names may be a built-in function or a macro, so it gets a real function around it.
    fn wrapper(&self, Wrapper { stem, returns, callee }: Wrapper) -> String {
        let mut result = format!("{callee}(spirvGroup_a, spirvGroup_b)");
        if let Some(filter) = self.wrapper_filter {
            result = format!("{filter}({result})");
        }
        format!(
            "{}{returns} spirvGroup{stem}##Name(T spirvGroup_a, T spirvGroup_b) {{ return {result}; }}",
            self.wrapper_attribute
        )
    }

    /// The macros for the user's operators and comparators. `declare` writes a macro's collectives.
    pub fn custom_macros(&self, mut declare: impl FnMut(CustomMacro) -> Vec<String>) -> String {
        const IDENTITY: &str =
            "T spirvGroupIdentity##Name() { T spirvGroup_a = identity; return spirvGroup_a; }";
        let mut text = String::new();
        for custom in CustomMacro::ALL {
            let mut lines = match custom {
                CustomMacro::Operator(_) => {
                    vec![self.wrapper(Wrapper::OPERATOR), IDENTITY.to_owned()]
                }
                CustomMacro::OperatorItems(_) => Vec::new(),
                CustomMacro::Comparator => vec![self.wrapper(Wrapper::COMPARATOR)],
            };
            lines.extend(declare(custom));
            text += &define(&custom.head(), &lines);
        }
        text
    }
}

/// Macros that give our functions the names that HLSL's `Wave` functions would suggest.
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
