//! WGSL's built-in functions: the type of each result, and whether it follows from the operands.

use super::{
    constructors::common_number,
    known::Known,
    lowering::{Lowering, View},
    types::{Layout, Number, Struct, Ty},
    value::Value,
};
use spirv_group_builtins::{Scope, spirv::Op};

const ON_ANY_NUMBERS: &str = "abs clamp countLeadingZeros countOneBits countTrailingZeros firstLeadingBit \
    firstTrailingBit max min reverseBits sign";
const ON_FLOATS: &str = "acos acosh asin asinh atan atan2 atanh ceil cos cosh degrees exp exp2 floor fma fract \
    inverseSqrt log log2 mix pow radians round saturate sin sinh smoothstep sqrt step tan tanh trunc";
const OF_NEIGHBOURS: &str =
    "dpdx dpdxCoarse dpdxFine dpdy dpdyCoarse dpdyFine fwidth fwidthCoarse fwidthFine";

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|own| own == name)
}

/// A structure that a built-in function gives, and that has no name.
fn pair(members: [(&str, Ty); 2]) -> Ty {
    let name = format!("__{}_{:?}_result", members[1].0, members[0].1);
    let members = members.map(|(name, ty)| (name.to_owned(), ty)).into();
    Ty::Struct(
        Struct { name, members, layout: Layout { size: 4, align: 4 }, depth: 2, has_halves: false }
            .into(),
    )
}

/// The type of the first operand, with the number that the first `count` and `least` convert to.
fn like_first(arguments: &[Value], count: usize, least: Option<Number>) -> Ty {
    let number = common_number(&arguments[..count.min(arguments.len())]);
    let number = number.map(|own| least.and_then(|least| own.unify(least)).unwrap_or(own));
    number.map_or(Ty::Unknown, |number| arguments[0].ty.with(number))
}

fn of_texture(name: &str, arguments: &[Value]) -> Ty {
    let texture = arguments.iter().find_map(|own| match &own.ty {
        Ty::Texture { texel, dimensions, .. } => Some((texel, *dimensions)),
        _ => None,
    });
    match (name, texture) {
        _ if name.starts_with("textureNum") => Ty::U32,
        ("textureDimensions", Some((_, dimensions))) => Ty::Vector(Number::U32, dimensions),
        ("textureGather" | "textureGatherCompare", Some((texel, _))) => {
            texel.number().map_or(Ty::Unknown, |own| Ty::Vector(own, 4))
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

impl Lowering<'_> {
    /// `None` if it is not known here.
    pub fn builtin(&mut self, name: &str, arguments: Vec<Value>) -> Option<Value> {
        let pointee = match arguments.first().map(|own| &own.ty) {
            Some(Ty::Pointer(_, to)) => {
                if let Ty::Atomic(number) = **to {
                    number.into()
                } else {
                    (**to).clone()
                }
            }
            _ => Ty::Unknown,
        };
        let reads_writable =
            arguments.iter().any(|own| matches!(own.ty, Ty::Texture { is_writable: true, .. }));
        let (ty, is_componentwise) = match name {
            "workgroupUniformLoad" => (pointee, false),
            _ if name.starts_with("atomic") => {
                let is_pair = name == "atomicCompareExchangeWeak";
                let ty = if is_pair {
                    pair([("old_value", pointee), ("exchanged", Ty::BOOL)])
                } else {
                    pointee
                };
                let op = if name == "atomicLoad" { Op::AtomicLoad } else { Op::AtomicIIncrement };
                let operands = [
                    arguments.first()?.clone(),
                    Value::word(Scope::Workgroup as u32),
                    Value::word(0),
                ];
                return Some(self.emit(op, &ty, &operands));
            }
            _ if is_among(OF_NEIGHBOURS, name) => {
                return Some(self.anything(&like_first(&arguments, 1, Some(Number::F32))));
            }
            "textureLoad" if reads_writable && self.view == View::Language => {
                return Some(self.anything(&of_texture(name, &arguments)));
            }
            _ => typed(name, &arguments)?,
        };
        if matches!(name, "workgroupBarrier") {
            let scope = self.out.word(Scope::Workgroup as u32);
            self.out.statement(Op::ControlBarrier, &[scope; 3]);
        }
        let known: Option<Vec<Known>> = arguments.iter().map(|own| own.known.clone()).collect();
        let known = known
            .zip(ty.number())
            .and_then(|(all, number)| Some(Known::apply(name, &all, number)?.convert(number)));
        Some(self.derive(&ty, &arguments, known, is_componentwise))
    }
}
