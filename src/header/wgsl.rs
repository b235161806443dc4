//! The WGSL stubs. WGSL has no overloading, so each stub's name ends in its type.

use super::functions::{self, Function};
use spirv_group_builtins::{Class, Kind, MAGIC, Marker, Operation, Scope, Sign, Verb};

struct WgslScalar {
    name: &'static str,
    /// The letter that ends the short names of its vectors, as in `vec2u`.
    suffix: Option<char>,
    class: Class,
    sign: Sign,
}

const SCALARS: [WgslScalar; 4] = [
    WgslScalar { name: "bool", suffix: None, class: Class::Bool, sign: Sign::Unsigned },
    WgslScalar { name: "i32", suffix: Some('i'), class: Class::Integer, sign: Sign::Signed },
    WgslScalar { name: "u32", suffix: Some('u'), class: Class::Integer, sign: Sign::Unsigned },
    WgslScalar { name: "f32", suffix: Some('f'), class: Class::Float, sign: Sign::Unsigned },
];
const HALF: WgslScalar =
    WgslScalar { name: "f16", suffix: Some('h'), class: Class::Float, sign: Sign::Unsigned };

/// The statement that makes a function a stub.
pub fn mark(marker: Marker) -> String {
    format!("var marker = vec2u({MAGIC:#x}u, {:#x}u);", marker.0)
}

/// What a broadcast's name ends in, if its id has several coordinates.
fn dimensions(kind: Kind) -> String {
    if let Kind::Broadcast(axes @ 2..) = kind { format!("{axes}D") } else { String::new() }
}

/// A function's name in WGSL. There the user's operator is an argument, so `Reduce` or `Scan` takes
/// its place in the name.
pub fn name(function: &Function) -> String {
    let custom = match function.operation() {
        _ if !function.has_identity() => "",
        Operation::Reduce => "Reduce",
        Operation::InclusiveScan | Operation::ExclusiveScan => "Scan",
    };
    function.name_with(functions::infix(function.operation()), custom) + &dimensions(function.kind)
}

/// Whether WGSL itself has subgroup scans with this verb.
pub fn has_own_scans(verb: Verb) -> bool {
    matches!(verb, Verb::Add | Verb::Mul)
}

fn stub(kind: Kind, scope: Scope, operation: Operation, ty: &str) -> String {
    let id_parameter = match kind.coordinates() {
        0 => String::new(),
        1 => ", id: u32".to_owned(),
        axes => format!(", id: vec{axes}u"),
    };
    let is_vote = matches!(kind, Kind::All | Kind::Any);
    let type_suffix =
        if is_vote { String::new() } else { format!("_{}", ty.replace(['<', '>'], "")) };
    let name =
        format!("{}{}{type_suffix}", functions::name(kind, scope, operation), dimensions(kind));
    let mark = Marker::of(kind, scope, operation).map(mark).unwrap_or_default();
    format!("fn {name}(x: {ty}{id_parameter}) -> {ty} {{ {mark} return x; }}\n")
}

/// The stubs for a scalar and its vectors. They include the subgroup scans that WGSL lacks.
fn stubs(scalar: &WgslScalar) -> String {
    let vector = |size| match scalar.suffix {
        Some(suffix) => format!("vec{size}{suffix}"),
        None => format!("vec{size}<{}>", scalar.name),
    };
    let mut text = String::new();
    for ty in [scalar.name.to_owned(), vector(2), vector(3), vector(4)] {
        for kind in
            functions::folds(scalar.class, scalar.sign).chain([1, 2, 3].map(Kind::Broadcast))
        {
            let lacks_scans =
                kind.operator().is_some_and(|operator| !has_own_scans(operator.row().verb));
            for &operation in kind.operations() {
                text += &stub(kind, Scope::Workgroup, operation, &ty);
                if lacks_scans && operation != Operation::Reduce {
                    text += &stub(kind, Scope::Subgroup, operation, &ty);
                }
            }
        }
    }
    text
}

pub fn header() -> String {
    let votes =
        [Kind::All, Kind::Any].map(|vote| stub(vote, Scope::Workgroup, Operation::Reduce, "bool"));
    votes.into_iter().chain(SCALARS.iter().map(stubs)).collect()
}

pub fn f16_header() -> String {
    stubs(&HALF)
}
