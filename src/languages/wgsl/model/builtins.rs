//! WGSL's built-in functions: the type of each result, and whether it follows from the operands.

use super::{
    constructors::common_number,
    known::Known,
    lowering::{Lowering, View},
    types::{Layout, Number, Struct, Ty},
    value::Value,
};
use spirv_group_builtins::{
    Scope,
    spirv::{MemorySemantics, Op},
};

/// These two lists work a component at a time.
const ON_ANY_NUMBERS: &str = "abs clamp countLeadingZeros countOneBits countTrailingZeros firstLeadingBit \
    firstTrailingBit max min reverseBits sign";
const ON_FLOATS: &str = "acos acosh asin asinh atan atan2 atanh ceil cos cosh degrees exp exp2 floor fma fract \
    inverseSqrt log log2 mix pow radians round saturate sin sinh smoothstep sqrt step tan tanh trunc";
/// These read the values of neighbouring invocations.
const DERIVATIVES: &str =
    "dpdx dpdxCoarse dpdxFine dpdy dpdyCoarse dpdyFine fwidth fwidthCoarse fwidthFine";

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

/// A structure of two members that a built-in function gives. The source cannot name it.
fn pair(members: [(&str, Ty); 2]) -> Ty {
    let name = format!("__{}_{:?}_result", members[1].0, members[0].1);
    let members = members.map(|(name, ty)| (name.to_owned(), ty)).into();
    Ty::Struct(
        Struct { name, members, layout: Layout { size: 4, align: 4 }, depth: 2, has_halves: false }
            .into(),
    )
}

/// The shape of the first argument, with the number that the first `count` arguments and `least`
/// all convert to.
fn like_first(arguments: &[Value], count: usize, least: Option<Number>) -> Ty {
    let number = common_number(&arguments[..count.min(arguments.len())]);
    let number = number.map(|common| least.and_then(|least| common.unify(least)).unwrap_or(common));
    number.map_or(Ty::Unknown, |number| arguments[0].ty.with(number))
}

/// The result type of a function on a texture.
fn of_texture(name: &str, arguments: &[Value]) -> Ty {
    let texture = arguments.iter().find_map(|argument| match &argument.ty {
        Ty::Texture { texel, dimensions, .. } => Some((texel, *dimensions)),
        _ => None,
    });
    match (name, texture) {
        _ if name.starts_with("textureNum") => Ty::U32,
        ("textureDimensions", Some((_, dimensions))) => Ty::Vector(Number::U32, dimensions),
        ("textureGather" | "textureGatherCompare", Some((texel, _))) => {
            texel.number().map_or(Ty::Unknown, |number| Ty::Vector(number, 4))
        }
        (_, Some((texel, _))) if name == "textureLoad" || name.starts_with("textureSample") => {
            (**texel).clone()
        }
        _ => Ty::Unknown,
    }
}

/// The result's type, and whether it works a component at a time.
fn typed(name: &str, arguments: &[Value]) -> Option<(Ty, bool)> {
    let like = |count| like_first(arguments, count, None);
    let floats = |count| like_first(arguments, count, Some(Number::AbstractFloat));
    let scalar = |ty: Ty| ty.number().map_or(Ty::Unknown, Ty::from);
    let whole = match name {
        _ if is_among(ON_ANY_NUMBERS, name) => return Some((like(3), true)),
        _ if is_among(ON_FLOATS, name) => return Some((floats(3), true)),
        "select" => return Some((like(2), true)),
        "extractBits" => like(1).concrete(),
        "insertBits" => like(2).concrete(),
        "ldexp" => floats(1),
        "quantizeToF16" => floats(1).concrete(),
        "cross" | "faceForward" | "normalize" | "reflect" | "refract" => floats(3),
        "dot" => scalar(like(2)),
        "determinant" | "distance" | "length" => scalar(floats(2)),
        "transpose" => match floats(1) {
            Ty::Matrix(number, columns, rows) => Ty::Matrix(number, rows, columns),
            _ => Ty::Unknown,
        },
        "frexp" => pair([
            ("fract", floats(1)),
            (
                "exp",
                like(1).with(if like(1).is_abstract() { Number::AbstractInt } else { Number::I32 }),
            ),
        ]),
        "modf" => pair([("fract", floats(1)), ("whole", floats(1))]),
        "all" | "any" => Ty::BOOL,
        "arrayLength" | "dot4U8Packed" => Ty::U32,
        "dot4I8Packed" => Number::I32.into(),
        "unpack4xI8" => Ty::Vector(Number::I32, 4),
        "unpack4xU8" => Ty::Vector(Number::U32, 4),
        _ if name.starts_with("unpack4x8") => Ty::Vector(Number::F32, 4),
        _ if name.starts_with("unpack2x16") => Ty::Vector(Number::F32, 2),
        _ if name.starts_with("pack4x") || name.starts_with("pack2x") => Ty::U32,
        _ if name.starts_with("texture") => of_texture(name, arguments),
        "workgroupBarrier" | "storageBarrier" | "subgroupBarrier" => Ty::Unknown,
        _ => return None,
    };
    Some((whole, false))
}

/// The type that a pointer leads to, as a load gives it.
fn loaded_type(pointer: Option<&Value>) -> Ty {
    match pointer.map(|pointer| &pointer.ty) {
        Some(Ty::Pointer(_, pointee)) => match **pointee {
            Ty::Atomic(number) => number.into(),
            ref other => other.clone(),
        },
        _ => Ty::Unknown,
    }
}

/// If a function is a barrier, its scope and the memory that it orders.
fn barrier(name: &str) -> Option<(Scope, MemorySemantics)> {
    Some(match name {
        "workgroupBarrier" | "workgroupUniformLoad" => {
            (Scope::Workgroup, MemorySemantics::WORKGROUP_MEMORY)
        }
        "storageBarrier" => (Scope::Workgroup, MemorySemantics::UNIFORM_MEMORY),
        "textureBarrier" => (Scope::Workgroup, MemorySemantics::IMAGE_MEMORY),
        "subgroupBarrier" => (Scope::Subgroup, MemorySemantics::WORKGROUP_MEMORY),
        _ => return None,
    })
}

impl Lowering<'_> {
    /// Lowers a call of a built-in function. `None` if the name is not known here.
    pub fn builtin(&mut self, name: &str, arguments: &[Value]) -> Option<Value> {
        if let Some((scope, memory)) = barrier(name) {
            let operands =
                [scope as u32, scope as u32, memory.bits()].map(|word| self.out.word(word));
            self.out.statement(Op::ControlBarrier, &operands);
        }
        let reads_writable_texture = arguments
            .iter()
            .any(|argument| matches!(argument.ty, Ty::Texture { is_writable: true, .. }));
        let (ty, is_componentwise) = match name {
            "workgroupUniformLoad" => (loaded_type(arguments.first()), false),
            _ if name.starts_with("atomic") => return self.atomic(name, arguments),
            _ if is_among(DERIVATIVES, name) => {
                return Some(self.anything(&like_first(arguments, 1, Some(Number::F32))));
            }
            "textureLoad" if reads_writable_texture && self.view == View::Language => {
                return Some(self.anything(&of_texture(name, arguments)));
            }
            // These choose a level of detail from derivatives.
            "textureSample" | "textureSampleBias" | "textureSampleCompare" => {
                return Some(self.anything(&of_texture(name, arguments)));
            }
            _ => typed(name, arguments)?,
        };
        let known_arguments: Option<Vec<Known>> =
            arguments.iter().map(|argument| argument.known.clone()).collect();
        let known = known_arguments
            .zip(ty.number())
            .and_then(|(known, number)| Some(Known::apply(name, &known, number)?.convert(number)));
        Some(self.derive(&ty, arguments, known, is_componentwise))
    }

    /// Only whether it writes matters, so one instruction stands for every atomic that does.
    fn atomic(&mut self, name: &str, arguments: &[Value]) -> Option<Value> {
        let pointer = arguments.first()?;
        let old_value = loaded_type(Some(pointer));
        let ty = match name {
            "atomicCompareExchangeWeak" => {
                pair([("old_value", old_value), ("exchanged", Ty::BOOL)])
            }
            _ => old_value,
        };
        let op = if name == "atomicLoad" { Op::AtomicLoad } else { Op::AtomicIIncrement };
        let operands = [pointer.clone(), Value::word(Scope::Workgroup as u32), Value::word(0)];
        Some(self.emit(op, &ty, &operands))
    }
}
