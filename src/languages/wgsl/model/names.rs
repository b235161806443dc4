//! The names of collectives in WGSL: ours, and the language's own.

use crate::header::{
    functions::{self, Function, Gives, Slot},
    wgsl::has_own_scans,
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
        let suffix = match (function.slots.last(), function.marker.operation()) {
            (_, Some(Operation::Reduce)) if function.is_custom() => "Reduce".to_owned(),
            _ if function.is_custom() => "Scan".to_owned(),
            (Some(Slot::Id(axes @ 2..)), _) => format!("{axes}D"),
            _ => String::new(),
        };
        all.entry(function.name.clone() + &suffix).or_default().push(function);
    }
    let broadcast = all["workgroupBroadcast"].clone();
    all.insert(format!("{}uniform", WgslWriter::PREFIX), broadcast);
    all
});

/// WGSL's own subgroup functions, and those that stand for its built-ins.
pub static OWN: LazyLock<HashMap<String, Function>> = LazyLock::new(|| {
    let (lane, relative) = ([Slot::Value, Slot::Word("lane")], LaneOp::Shuffle);
    let plain: [(&str, LaneOp, &[Slot], Gives); 14] = [
        ("subgroupElect", LaneOp::Elect, &[], Gives::Bool),
        ("subgroupAll", LaneOp::All, &[Slot::Predicate], Gives::Bool),
        ("subgroupAny", LaneOp::Any, &[Slot::Predicate], Gives::Bool),
        ("subgroupBallot", LaneOp::Ballot, &[Slot::Predicate], Gives::Ballot),
        ("subgroupBroadcast", LaneOp::Broadcast, &lane, Gives::Value),
        ("subgroupBroadcastFirst", LaneOp::BroadcastFirst, &lane[..1], Gives::Value),
        ("subgroupShuffle", relative(Direction::Index), &lane, Gives::Value),
        ("subgroupShuffleXor", relative(Direction::Xor), &lane, Gives::Value),
        ("subgroupShuffleUp", relative(Direction::Up), &lane, Gives::Value),
        ("subgroupShuffleDown", relative(Direction::Down), &lane, Gives::Value),
        ("quadBroadcast", LaneOp::QuadBroadcast, &lane, Gives::Value),
        ("quadSwapX", LaneOp::QuadSwap, &lane, Gives::Value),
        ("quadSwapY", LaneOp::QuadSwap, &lane, Gives::Value),
        ("quadSwapDiagonal", LaneOp::QuadSwap, &lane, Gives::Value),
    ];
    let plain = plain.into_iter().filter_map(|(name, op, slots, gives)| {
        Some(Function::new(
            name,
            Marker::of(Kind::Polyfill(op), Scope::Subgroup, Operation::Reduce)?,
            slots,
            gives,
        ))
    });
    let folds = Verb::ALL.into_iter().flat_map(|verb| {
        Operation::ALL.map(|operation| functions::fold(Scope::Subgroup, verb, operation))
    });
    let folds = folds.map(|own| Function { marker: own.marker.polyfilled(), ..own });
    let builtins = BUILTINS.map(|(name, builtin)| {
        let marker =
            Marker::of_number(builtin as u32, Scope::Subgroup, Operation::Reduce).polyfilled();
        Function::new(format!("{}emulated_{name}", WgslWriter::PREFIX), marker, &[], Gives::Word)
    });
    plain.chain(folds).chain(builtins).map(|function| (function.name.clone(), function)).collect()
});

/// What one of `OWN` does on a class of types.
pub fn lane_op(function: &Function, class: Class, sign: Sign) -> Option<LaneOp> {
    match function.marker.kinds(class, sign).first()? {
        Kind::Polyfill(op) => Some(*op),
        _ => None,
    }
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
