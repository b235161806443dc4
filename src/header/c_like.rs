//! GLSL and Slang, where a macro per family of types writes the overloads.

use super::{FAMILIES, folds, function_name};
use spirv_group_builtins::{Class, Kind, Operation, Scalar, Scope, Sign, spirv::Capability};

const INDEX_TYPES: [[&str; 3]; 2] = [["uint", "uvec2", "uvec3"], ["uint", "uint2", "uint3"]];

/// Vulkan's validator lets `Groups` through only under AMD's extension, and `glslc -O` validates.
fn needs(kind: Kind) -> (Capability, &'static str) {
    match kind.name().ends_with("KHR") {
        true => (Capability::GroupUniformArithmeticKHR, "SPV_KHR_uniform_group_instructions"),
        false => (Capability::Groups, "SPV_AMD_shader_ballot"),
    }
}

/// The whole header, given each function's lines and each scalar's instantiation.
fn assemble(
    preamble: &str,
    function: impl Fn(Kind, &str) -> Vec<String>,
    instantiate: impl Fn(&str, Scalar, Option<Sign>) -> String,
) -> String {
    let mut text = format!("#ifndef SPIRV_GROUP_HEADER\n#define SPIRV_GROUP_HEADER\n{preamble}");
    for (family, class, sign) in FAMILIES {
        let kinds = folds(class, sign).chain([1, 2, 3].map(Kind::Broadcast));
        let lines: Vec<String> = kinds.flat_map(|kind| function(kind, "T")).collect();
        text += &format!("\n#define SPIRV_GROUP_{family}(T) \\\n  {}\n", lines.join(" \\\n  "));
        for scalar in Scalar::ALL.into_iter().filter(|scalar| scalar.class() == class) {
            text += &instantiate(&format!("SPIRV_GROUP_{family}"), scalar, sign);
        }
        text += &format!("#undef SPIRV_GROUP_{family}\n");
    }
    let votes: Vec<String> =
        [Kind::All, Kind::Any].into_iter().flat_map(|kind| function(kind, "bool")).collect();
    format!("{text}\n{}\n#endif\n", votes.join("\n"))
}

fn scalar_name(scalar: Scalar, sign: Option<Sign>) -> String {
    let unsigned = if sign == Some(Sign::Unsigned) { "u" } else { "" };
    match scalar {
        Scalar::Bool => "bool".to_owned(),
        Scalar::I32 => format!("{unsigned}int"),
        Scalar::F16 => "float16_t".to_owned(),
        Scalar::F32 => "float".to_owned(),
        Scalar::F64 => "double".to_owned(),
        _ => format!("{unsigned}int{}_t", scalar.bits()),
    }
}

pub fn glsl() -> String {
    let function = |kind: Kind, ty: &str| {
        let ((capability, extension), raw) = (needs(kind), format!("spirv{}", kind.name()));
        let (index, id) = match kind {
            Kind::Broadcast(n) => (format!(", {} id", INDEX_TYPES[0][usize::from(n) - 1]), ", id"),
            _ => (String::new(), ""),
        };
        let literal = if kind.takes_operation() { "spirv_literal int operation, " } else { "" };
        let declaration = format!(
            "spirv_instruction(extensions = [\"{extension}\"], capabilities = [{}], id = {}) \
             {ty} {raw}(uint scope, {literal}{ty} x{index});",
            capability as u32,
            kind.opcode().map_or(0, |op| op as u32),
        );
        let wrapper = |&operation: &Operation| {
            let name = function_name(kind, Scope::Workgroup, operation);
            let number = if kind.takes_operation() {
                format!("{}, ", operation as u32)
            } else {
                String::new()
            };
            format!(
                "{ty} {name}({ty} x{index}) {{ return {raw}({}u, {number}x{id}); }}",
                Scope::Workgroup as u32
            )
        };
        [declaration].into_iter().chain(kind.operations().iter().map(wrapper)).collect()
    };
    let instantiate = |family: &str, scalar: Scalar, sign| {
        let prefix = match (scalar.class(), sign) {
            (Class::Bool, _) => "b".to_owned(),
            (Class::Float, _) => format!("f{}", scalar.bits()),
            (_, Some(Sign::Unsigned)) => format!("u{}", scalar.bits()),
            _ => format!("i{}", scalar.bits()),
        };
        let types = [scalar_name(scalar, sign)]
            .into_iter()
            .chain((2..=4).map(|n| format!("{prefix}vec{n}")));
        let line = types.map(|ty| format!("{family}({ty})")).collect::<Vec<_>>().join(" ") + "\n";
        if scalar == Scalar::F64 { format!("#ifndef GL_ES\n{line}#endif\n") } else { line }
    };
    let preamble = "#extension GL_EXT_spirv_intrinsics : require\n\
                    // A type costs a capability only if the shader calls one of its overloads.\n\
                    #extension GL_EXT_shader_explicit_arithmetic_types : require\n";
    assemble(preamble, function, instantiate)
}

/// HLSL's names for subgroup functions, after `Wave`.
const WAVE_NAMES: [(&str, &str); 12] = [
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

pub fn slang() -> String {
    let function = |kind: Kind, ty: &str| {
        let (capability, extension) = needs(kind);
        let (index, id) = match kind {
            Kind::Broadcast(n) => (format!(", {} id", INDEX_TYPES[1][usize::from(n) - 1]), " $id"),
            _ => (String::new(), ""),
        };
        let wrapper = |&operation: &Operation| {
            let name = function_name(kind, Scope::Workgroup, operation);
            let operation =
                if kind.takes_operation() { format!("{operation:?} ") } else { String::new() };
            format!(
                "{ty} {name}({ty} x{index}) {{ return spirv_asm {{ OpCapability {capability:?}; \
                 OpExtension \"{extension}\"; result:$${ty} = Op{} Workgroup {operation}$x{id} }}; }}",
                kind.name()
            )
        };
        kind.operations().iter().map(wrapper).collect()
    };
    let instantiate = |family: &str, scalar, sign| {
        let name = scalar_name(scalar, sign).replace("float16_t", "half");
        let vectors = (2..=4).map(|n| format!(" {family}({name}{n})"));
        format!("{family}({name}){}\n", vectors.collect::<String>())
    };
    let aliases =
        WAVE_NAMES.map(|(wave, ours)| format!("#define Workgroup{wave} workgroup{ours}\n"));
    assemble(&aliases.concat(), function, instantiate)
}
