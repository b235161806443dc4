//! The names of collectives in WGSL: ours, and the language's own.

use crate::header::{
    functions::{self, Function},
    wgsl::{self, has_own_scans},
};
use spirv_group_builtins::{
    Class, Direction, Kind, LaneOp, Marker, Operation, Scope, Sign, SubgroupOps, Verb, WgslWriter,
    spirv::BuiltIn,
};
use std::{collections::HashMap, sync::LazyLock};

pub const BUILTINS: [(&str, BuiltIn); 4] = [
    ("subgroup_invocation_id", BuiltIn::SubgroupLocalInvocationId),
    ("subgroup_size", BuiltIn::SubgroupSize),
    ("subgroup_id", BuiltIn::SubgroupId),
    ("num_subgroups", BuiltIn::NumSubgroups),
];

/// Each name's overloads, which differ in their number of arguments.
pub static OURS: LazyLock<HashMap<String, Vec<Function>>> = LazyLock::new(|| {
    let scans = [Operation::InclusiveScan, Operation::ExclusiveScan];
    let lacking = Verb::ALL.into_iter().filter(|verb| !has_own_scans(*verb));
    let lacking = lacking
        .flat_map(|verb| scans.map(|scan| functions::fold(Scope::Subgroup, verb, scan)))
        .collect();
    let mut all = HashMap::<String, Vec<Function>>::new();
    for function in [
        functions::basics(),
        lacking,
        functions::singles(),
        functions::items(),
        functions::customs(),
    ]
    .concat()
    {
        all.entry(wgsl::name(&function)).or_default().push(function);
    }
    let broadcast = all["workgroupBroadcast"].clone();
    all.insert(format!("{}uniform", WgslWriter::PREFIX), broadcast);
    all
});

/// WGSL's own subgroup functions, and those that stand for its built-ins.
pub static OWN: LazyLock<HashMap<String, Function>> = LazyLock::new(|| {
    let plain = [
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
    let plain = plain.into_iter().filter_map(|(name, op)| {
        let kind = Kind::Polyfill(op);
        Some(Function::new(
            name,
            kind,
            Marker::of(kind, Scope::Subgroup, Operation::Reduce)?,
            false,
        ))
    });
    let folds = Verb::ALL.into_iter().flat_map(|verb| {
        Operation::ALL.map(|operation| functions::fold(Scope::Subgroup, verb, operation))
    });
    let folds = folds.map(|mut own| {
        own.marker = own.marker.polyfilled();
        own
    });
    let builtins = BUILTINS.map(|(name, builtin)| {
        let marker =
            Marker::of_number(builtin as u32, Scope::Subgroup, Operation::Reduce).polyfilled();
        Function::new(
            format!("{}emulated_{name}", WgslWriter::PREFIX),
            Kind::Polyfill(LaneOp::Lane),
            marker,
            false,
        )
    });
    plain.chain(folds).chain(builtins).map(|function| (function.name(), function)).collect()
});

/// What one of `OWN` does on a class of types.
pub fn lane_op(function: &Function, class: Class, sign: Sign) -> Option<LaneOp> {
    function.marker.kinds(class, sign).first()?.lane_op()
}

/// The classes that have a function of one of these names, which bodies then do without.
pub fn hidden_classes<'a>(declared: impl Iterator<Item = &'a str>) -> SubgroupOps {
    let functions =
        declared.filter(|name| !OURS.contains_key(*name)).filter_map(|name| OWN.get(name));
    let classes = functions.filter_map(|own| lane_op(own, Class::Integer, Sign::Unsigned)?.class());
    classes.collect::<SubgroupOps>() - SubgroupOps::BASIC
}

/// The last operand, where one of WGSL's functions has it in its name, or may leave it out.
pub fn implied_argument(name: &str, given: usize) -> Option<&'static str> {
    match (name, given) {
        ("quadSwapX", 1) => Some("0u"),
        ("quadSwapY", 1) => Some("1u"),
        ("quadSwapDiagonal", 1) => Some("2u"),
        ("subgroupBallot", 0) => Some("true"),
        _ => None,
    }
}
