//! WGSL has no overloading, so each stub's name ends in its type.

use super::{folds, function_name};
use crate::find::stub;
use spirv_group_builtins::{Class, Kind, Operation, Scope, Sign};

/// Each scalar with the letter that ends its vectors' names.
const SCALARS: [(&str, Option<char>, Class, Option<Sign>); 5] = [
    ("bool", None, Class::Bool, None),
    ("i32", Some('i'), Class::Integer, Some(Sign::Signed)),
    ("u32", Some('u'), Class::Integer, Some(Sign::Unsigned)),
    ("f32", Some('f'), Class::Float, None),
    ("f16", Some('h'), Class::Float, None),
];

pub struct Stub {
    /// The function's name, such as `workgroupAdd_vec2f`.
    #[cfg_attr(not(feature = "naga"), expect(dead_code))]
    pub name: String,
    pub source: String,
    is_half: bool,
}

fn write(kind: Kind, scope: Scope, operation: Operation, ty: &str) -> Stub {
    let (dimensions, index) = match kind {
        Kind::Broadcast(1) => (String::new(), ", id: u32".to_owned()),
        Kind::Broadcast(n) => (format!("{n}D"), format!(", id: vec{n}u")),
        _ => Default::default(),
    };
    let is_vote = matches!(kind, Kind::All | Kind::Any);
    let suffix = if is_vote { String::new() } else { format!("_{}", ty.replace(['<', '>'], "")) };
    let name = format!("{}{dimensions}{suffix}", function_name(kind, scope, operation));
    let (magic, code) = (stub::MAGIC, stub::code(kind, scope, operation));
    let source = format!(
        "fn {name}(x: {ty}{index}) -> {ty} {{ var marker = vec2u({magic:#x}u, {code:#x}u); return x; }}\n"
    );
    Stub { name, source, is_half: ty == "f16" || ty.ends_with('h') }
}

pub fn stubs() -> Vec<Stub> {
    let vote = |kind| write(kind, Scope::Workgroup, Operation::Reduce, "bool");
    let mut stubs = vec![vote(Kind::All), vote(Kind::Any)];
    for (scalar, letter, class, sign) in SCALARS {
        let vector =
            |n| letter.map_or(format!("vec{n}<{scalar}>"), |letter| format!("vec{n}{letter}"));
        for ty in [scalar.to_owned(), vector(2), vector(3), vector(4)] {
            for kind in folds(class, sign).chain([1, 2, 3].map(Kind::Broadcast)) {
                let has_own_scans =
                    kind.operator().is_none_or(|o| ["add", "mul"].contains(&o.row().stem));
                for &operation in kind.operations() {
                    stubs.push(write(kind, Scope::Workgroup, operation, &ty));
                    // WGSL's own subgroup functions stop short of these.
                    if operation != Operation::Reduce && !has_own_scans {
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
