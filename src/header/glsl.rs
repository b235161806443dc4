//! GLSL, where a macro per family of types writes the overloads.

use super::{
    c_like::{
        FAMILIES, Operand, Spelling, bare_kinds, custom_macros, define, guarded, needs, scalar_name,
    },
    functions::{self, Function},
};
use crate::find::{CLOSE, INSTRUCTION_SET, OPEN, TRIPWIRE};
use spirv_group_builtins::{
    Class, Kind, MAGIC, Operation, Scalar, Scope, Sign, Type, spirv::Capability,
};

const SPELLING: Spelling = Spelling { vector: "uvec" };

fn bare(kind: Kind, ty: &str) -> Vec<String> {
    let ((capability, extension), raw) = (needs(kind), format!("spirv{}", kind.name()));
    let (index, id) = match kind.coordinates() {
        0 => Default::default(),
        1 => (", uint id".to_owned(), ", id"),
        n => (format!(", uvec{n} id"), ", id"),
    };
    let literal = if kind.takes_operation() { "spirv_literal int operation, " } else { "" };
    let declaration = format!(
        "spirv_instruction(extensions = [\"{extension}\"], capabilities = [{}], id = {}) \
         {ty} {raw}(uint scope, {literal}{ty} x{index});",
        capability as u32,
        kind.opcode().map_or(0, |op| op as u32),
    );
    let wrapper = |&operation: &Operation| {
        let name = functions::name(kind, Scope::Workgroup, operation);
        let number =
            if kind.takes_operation() { format!("{}, ", operation as u32) } else { String::new() };
        format!(
            "{ty} {name}({ty} x{index}) {{ return {raw}({}u, {number}x{id}); }}",
            Scope::Workgroup as u32
        )
    };
    [declaration].into_iter().chain(kind.operations().iter().map(wrapper)).collect()
}

/// The functions, each after the declaration of its marked call unless an earlier one shares that.
/// `suffix` is pasted to the names of those calls, so that no two macros declare the same one.
fn marked<'a>(functions: impl Iterator<Item = &'a Function>, suffix: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for function in functions {
        let (mut operands, mut shown) = (SPELLING.operands(function), String::new());
        if function.is_custom() {
            let (result, name) =
                if function.has_identity() { ("T", "Combine") } else { ("bool", "Less") };
            let marks = [
                format!(
                    "SPIRV_GROUP_INSTRUCTION({OPEN}) void spirvGroupOpen{name}##Name(spirv_by_reference bool flag, spirv_by_reference T a, spirv_by_reference T b);"
                ),
                format!(
                    "SPIRV_GROUP_INSTRUCTION({CLOSE}) void spirvGroupClose{name}##Name({result} result);"
                ),
            ];
            // The macro for an operator's items comes after the one that declares these.
            lines.extend(
                marks
                    .into_iter()
                    .filter(|_| {
                        lines.is_empty() && !(function.has_identity() && function.has_items)
                    })
                    .collect::<Vec<_>>(),
            );
            shown = format!(
                "bool flag; T a, b; spirvGroupOpen{name}##Name(flag, a, b); if (flag) spirvGroupClose{name}##Name(spirvGroup{name}##Name(a, b)); "
            );
            shown =
                shown.replace("flag", "spirvGroupFlag").replace("a, b", "spirvGroupA, spirvGroupB");
            (operands[0].ty, operands[0].value) = ("bool".to_owned(), "false".to_owned());
        }
        let letter = |operand: &Operand| {
            let shape = if operand.extent.is_empty() {
                operand.ty.trim_start_matches(char::is_alphabetic)
            } else {
                "s"
            };
            let letter = format!("{}{shape}", &operand.ty[..1]).to_lowercase();
            if operand.is_output { letter.to_uppercase() } else { letter }
        };
        let raw =
            format!("spirvGroupCall_{}_{suffix}", operands.iter().map(letter).collect::<String>());
        let parameters = operands.iter().enumerate().map(|(at, own)| {
            format!(
                ", {}{} p{at}{}",
                if own.is_output { "spirv_by_reference " } else { "" },
                own.ty,
                own.extent
            )
        });
        let declaration = format!(
            "SPIRV_GROUP_INSTRUCTION(1) void {raw}(uint marker{});",
            parameters.collect::<String>()
        );
        if !lines.contains(&declaration) {
            lines.push(declaration);
        }
        let values: String =
            operands.iter().map(|operand| format!(", {}", operand.value)).collect();
        let call =
            format!("{shown}{raw}({:#x}u{values}); SPIRV_GROUP_TRIPWIRE;", function.marker.0);
        lines.push(SPELLING.definition(function, &function.name(), &call));
    }
    lines
}

fn family(name: &str, class: Class, sign: Sign) -> String {
    let singles = functions::singles();
    let mut lines: Vec<String> = bare_kinds(class, sign).flat_map(|kind| bare(kind, "T")).collect();
    lines.extend(marked(singles.iter().filter(|own| own.takes(class, 2)), ""));
    let is_for_scalars =
        |own: &&Function| own.takes(class, 1) && !own.takes(class, 2) && own.only_type().is_none();
    let scalars = marked(singles.iter().filter(is_for_scalars), "scalar");
    let mut text = define(&format!("SPIRV_GROUP_{name}(T)"), &lines);
    if !scalars.is_empty() {
        text += &define(&format!("SPIRV_GROUP_{name}_KEY(T)"), &scalars);
    }
    for scalar in Scalar::ALL.into_iter().filter(|scalar| scalar.class() == class) {
        let prefix = match (class, sign) {
            (Class::Bool, _) => "b".to_owned(),
            (Class::Float, _) => format!("f{}", scalar.bits()),
            (_, Sign::Unsigned) => format!("u{}", scalar.bits()),
            (_, Sign::Signed) => format!("i{}", scalar.bits()),
        };
        let types = [scalar_name(scalar, sign)]
            .into_iter()
            .chain((2..=4).map(|n| format!("{prefix}vec{n}")));
        let mut uses: Vec<String> = types.map(|ty| format!("SPIRV_GROUP_{name}({ty})")).collect();
        uses.extend(
            (!scalars.is_empty())
                .then(|| format!("SPIRV_GROUP_{name}_KEY({})", scalar_name(scalar, sign))),
        );
        let line = uses.join(" ") + "\n";
        text +=
            &if scalar == Scalar::F64 { format!("#ifndef GL_ES\n{line}#endif\n") } else { line };
    }
    text + &format!("#undef SPIRV_GROUP_{name}\n")
}

pub fn header() -> String {
    let mut text = format!(
        "#extension GL_EXT_spirv_intrinsics : require\n\
         // A type costs a capability only if the shader calls one of its overloads.\n\
         #extension GL_EXT_shader_explicit_arithmetic_types : require\n\n\
         #define SPIRV_GROUP_INSTRUCTION(number) \
         spirv_instruction(extensions = [\"SPV_KHR_non_semantic_info\"], set = \"{INSTRUCTION_SET}\", id = number)\n\
         spirv_instruction(extensions = [\"SPV_AMD_shader_ballot\"], capabilities = [{}], id = {}) \
         uint spirvGroupTripwire(uint scope, spirv_literal int operation, uint x);\n\
         #define SPIRV_GROUP_TRIPWIRE spirvGroupTripwire(2u, 0, {MAGIC:#x}u)\n",
        Capability::Groups as u32,
        TRIPWIRE as u32,
    );
    text.extend(FAMILIES.map(|(name, class, sign)| family(name, class, sign)));
    for (ty, name) in [(Type::WORD, "uint"), (Type::BOOL, "bool")] {
        let lines =
            marked(functions::singles().iter().filter(|own| own.only_type() == Some(ty)), "only");
        text += &(define("SPIRV_GROUP_ONLY(T)", &lines)
            + &format!("SPIRV_GROUP_ONLY({name})\n#undef SPIRV_GROUP_ONLY\n\n"));
    }
    text.extend(
        [Kind::All, Kind::Any]
            .into_iter()
            .flat_map(|kind| bare(kind, "bool"))
            .map(|line| line + "\n"),
    );
    text += &define("SPIRV_GROUP_ITEMS(T, K)", &marked(functions::items().iter(), ""));
    guarded(&(text + &custom_macros("", |functions| marked(functions.iter(), "##Name"))))
}

#[cfg(feature = "naga")]
pub fn signature(function: &Function) -> String {
    SPELLING.definition(function, &function.name(), "").split(" {").take(1).collect()
}
