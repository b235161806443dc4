//! The names of collectives in WGSL: ours, and the language's own subgroup functions.

use crate::header::{
    functions::{self, Function},
    wgsl::{self, has_own_scans},
};
use spirv_group_builtins::{
    Class, Direction, Kind, LaneOp, Marker, Operation, Scope, Sign, SubgroupOps, Verb, WgslWriter,
    spirv::BuiltIn,
};
use std::{collections::HashMap, sync::LazyLock};

/// WGSL's subgroup built-in values.
pub const BUILTINS: [(&str, BuiltIn); 4] = [
    ("subgroup_invocation_id", BuiltIn::SubgroupLocalInvocationId),
    ("subgroup_size", BuiltIn::SubgroupSize),
    ("subgroup_id", BuiltIn::SubgroupId),
    ("num_subgroups", BuiltIn::NumSubgroups),
];

/// WGSL's subgroup functions, apart from its reductions and scans.
const LANE_FUNCTIONS: [(&str, LaneOp); 14] = [
    ("subgroupElect", LaneOp::Elect),
    ("subgroupAll", LaneOp::All),
    ("subgroupAny", LaneOp::Any),
    ("subgroupBallot", LaneOp::Ballot),
    ("subgroupBroadcast", LaneOp::Broadcast),
    ("subgroupBroadcastFirst", LaneOp::BroadcastFirst),
    ("subgroupShuffle", LaneOp::Shuffle(Direction::Index)),
    ("subgroupShuffleXor", LaneOp::Shuffle(Direction::Xor)),
    ("subgroupShuffleUp", LaneOp::Shuffle(Direction::Up)),
    ("subgroupShuffleDown", LaneOp::Shuffle(Direction::Down)),
    ("quadBroadcast", LaneOp::QuadBroadcast),
    ("quadSwapX", LaneOp::QuadSwap),
    ("quadSwapY", LaneOp::QuadSwap),
    ("quadSwapDiagonal", LaneOp::QuadSwap),
];

/// Writing an operator as `commutative(combine)` promises that its operands may be swapped.
pub const COMMUTATIVE: &str = "commutative";

/// The calls that look back across workgroups, each with the rest of its signature.
const LOOK_BACKS: [(&str, &str); 4] = [
    ("workgroupTakeTile", "(&state) -> u32"),
    ("workgroupLookBackAdd", "(&state, tile: u32, total: T, recompute) -> T"),
    ("workgroupLookBack", "(&state, tile: u32, total: T, recompute, combine, identity: T) -> T"),
    ("workgroupLookBackCounts", "(&state, round: u32, tile: u32, count: u32, recompute) -> u32"),
];

pub fn look_back_names<'n>() -> impl Iterator<Item = &'n str> {
    LOOK_BACKS.into_iter().map(|(name, _)| name)
}

/// What follows a look-back's name in its signature. `None` for any other name.
pub fn look_back_signature(name: &str) -> Option<&'static str> {
    LOOK_BACKS.into_iter().find(|(listed, _)| *listed == name).map(|(_, signature)| signature)
}

/// Whether one of our collectives has this name.
pub fn is_collective(name: &str) -> bool {
    COLLECTIVES.contains_key(name)
}

/// Our collectives, by name. A name's overloads differ in their number of arguments.
pub static COLLECTIVES: LazyLock<HashMap<String, Vec<Function>>> = LazyLock::new(|| {
    let mut all = functions::basics();
    // The subgroup scans that WGSL lacks, such as `subgroupInclusiveMax`, are ours.
    for verb in Verb::ALL.into_iter().filter(|verb| !has_own_scans(*verb)) {
        for scan in [Operation::InclusiveScan, Operation::ExclusiveScan] {
            all.push(functions::fold(Scope::Subgroup, verb, scan));
        }
    }
    all.extend(functions::singles());
    all.extend(functions::items());
    all.extend(functions::customs());

    let mut by_name = HashMap::<String, Vec<Function>>::new();
    for function in all {
        by_name.entry(wgsl::name(&function)).or_default().push(function);
    }
    by_name.insert(uniform_broadcast(), by_name["workgroupBroadcast"].clone());
    by_name
});

/// WGSL's own subgroup functions, and those that stand for its built-in values under emulation.
/// Each has the marker of its polyfill.
pub static BUILTIN_FUNCTIONS: LazyLock<HashMap<String, Function>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for (name, op) in LANE_FUNCTIONS {
        let kind = Kind::Polyfill(op);
        let marker = Marker::of(kind, Scope::Subgroup, Operation::Reduce);
        all.extend(marker.map(|marker| Function::new(name, kind, marker, false)));
    }
    for verb in Verb::ALL {
        for operation in Operation::ALL {
            let mut fold = functions::fold(Scope::Subgroup, verb, operation);
            fold.marker = fold.marker.polyfilled();
            all.push(fold);
        }
    }
    for (name, builtin) in BUILTINS {
        let marker = Marker::of_number(builtin as u32, Scope::Subgroup, Operation::Reduce);
        let kind = Kind::Polyfill(LaneOp::Lane);
        all.push(Function::new(emulated_builtin(name), kind, marker.polyfilled(), false));
    }
    all.into_iter().map(|function| (function.name(), function)).collect()
});

/// The name of the broadcast that `proof.rs` puts around a condition.
fn uniform_broadcast() -> String {
    format!("{}uniform", WgslWriter::PREFIX)
}

/// The name of the function that gives a built-in value where subgroups are emulated.
pub fn emulated_builtin(builtin: &str) -> String {
    format!("{}emulated_{builtin}", WgslWriter::PREFIX)
}

/// The collectives that only the linker's own edits call.
pub fn internal_functions() -> impl Iterator<Item = String> {
    BUILTINS.into_iter().map(|(name, _)| emulated_builtin(name)).chain([uniform_broadcast()])
}

/// The operation that one of `BUILTIN_FUNCTIONS` performs on a class of types.
pub fn lane_op(function: &Function, class: Class, sign: Sign) -> Option<LaneOp> {
    function.marker.kinds(class, sign).first()?.lane_op()
}

/// The subgroup classes of which the source hides a function, by declaring one of the same name.
///
/// Such a source is usually a polyfill for a device without them, so bodies do without them too.
pub fn hidden_classes<'a>(declared: impl Iterator<Item = &'a str>) -> SubgroupOps {
    let not_ours = declared.filter(|name| !COLLECTIVES.contains_key(*name));
    let hidden = not_ours.filter_map(|name| BUILTIN_FUNCTIONS.get(name));
    let classes =
        hidden.filter_map(|function| lane_op(function, Class::Integer, Sign::Unsigned)?.class());
    classes.collect::<SubgroupOps>() - SubgroupOps::BASIC
}

/// The last operand of one of WGSL's functions, where its name says it or a call may leave it out.
pub fn implied_argument(name: &str, arguments: usize) -> Option<&'static str> {
    match (name, arguments) {
        ("quadSwapX", 1) => Some("0u"),
        ("quadSwapY", 1) => Some("1u"),
        ("quadSwapDiagonal", 1) => Some("2u"),
        ("subgroupBallot", 0) => Some("true"),
        _ => None,
    }
}
