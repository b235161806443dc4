//! WGSL has no overloading, so each stub's name ends in its type.

use super::functions::{self, folds};
use spirv_group_builtins::{Class, Kind, MAGIC, Marker, Operation, Scope, Sign, Verb};

/// Each scalar with the letter that ends its vectors' names.
const SCALARS: [(&str, Option<char>, Class, Sign); 5] = [
    ("bool", None, Class::Bool, Sign::Unsigned),
    ("i32", Some('i'), Class::Integer, Sign::Signed),
    ("u32", Some('u'), Class::Integer, Sign::Unsigned),
    ("f32", Some('f'), Class::Float, Sign::Unsigned),
    ("f16", Some('h'), Class::Float, Sign::Unsigned),
];

struct Stub {
    source: String,
    is_half: bool,
}

/// The statement that makes a function a stub.
pub fn mark(marker: Marker) -> String {
    format!("var marker = vec2u({MAGIC:#x}u, {:#x}u);", marker.0)
}

/// The user's operator is an argument, and has no place in the name.
pub fn name(function: &functions::Function) -> String {
    let custom = match function.operation() {
        _ if !function.has_identity() => "",
        Operation::Reduce => "Reduce",
        _ => "Scan",
    };
    let axes = if let Kind::Broadcast(axes @ 2..) = function.kind {
        format!("{axes}D")
    } else {
        String::new()
    };
    function.name_with(functions::infix(function.operation()), custom) + &axes
}

/// WGSL's own subgroup functions scan only with these.
pub fn has_own_scans(verb: Verb) -> bool {
    matches!(verb, Verb::Add | Verb::Mul)
}

fn write(kind: Kind, scope: Scope, operation: Operation, ty: &str) -> Stub {
    let (dimensions, index) = match kind.coordinates() {
        0 => Default::default(),
        1 => (String::new(), ", id: u32".to_owned()),
        n => (format!("{n}D"), format!(", id: vec{n}u")),
    };
    let is_vote = matches!(kind, Kind::All | Kind::Any);
    let suffix = if is_vote { String::new() } else { format!("_{}", ty.replace(['<', '>'], "")) };
    let name = format!("{}{dimensions}{suffix}", functions::name(kind, scope, operation));
    let mark = Marker::of(kind, scope, operation).map(mark).unwrap_or_default();
    let source = format!("fn {name}(x: {ty}{index}) -> {ty} {{ {mark} return x; }}\n");
    Stub { source, is_half: ty == "f16" || ty.ends_with('h') }
}

fn stubs() -> Vec<Stub> {
    let vote = |kind| write(kind, Scope::Workgroup, Operation::Reduce, "bool");
    let mut stubs = vec![vote(Kind::All), vote(Kind::Any)];
    for (scalar, letter, class, sign) in SCALARS {
        let vector =
            |n| letter.map_or(format!("vec{n}<{scalar}>"), |letter| format!("vec{n}{letter}"));
        for ty in [scalar.to_owned(), vector(2), vector(3), vector(4)] {
            for kind in folds(class, sign).chain([1, 2, 3].map(Kind::Broadcast)) {
                for &operation in kind.operations() {
                    stubs.push(write(kind, Scope::Workgroup, operation, &ty));
                    if operation != Operation::Reduce
                        && kind.operator().is_some_and(|own| !has_own_scans(own.row().verb))
                    {
                        stubs.push(write(kind, Scope::Subgroup, operation, &ty));
                    }
                }
            }
        }
    }
    stubs
}

pub fn header(halves: bool) -> String {
    stubs().into_iter().filter(|stub| stub.is_half == halves).map(|stub| stub.source).collect()
}
