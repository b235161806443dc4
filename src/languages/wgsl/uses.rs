//! Which of a source's calls are collectives.

use super::outline::{Declaration, List, Outline};
use crate::{
    find::Lacking,
    header::{
        functions::{self, Function, Gives, Slot},
        wgsl::{has_own_scans, stubs},
    },
    options::Options,
};
use spirv_group_builtins::{
    Direction, Kind, LaneOp, Marker, Operation, Operator, Scalar, Scope, Verb, WgslWriter,
    spirv::BuiltIn,
};
use std::{collections::HashMap, sync::LazyLock};

pub const BUILTINS: [(&str, BuiltIn); 4] = [
    ("subgroup_invocation_id", BuiltIn::SubgroupLocalInvocationId),
    ("subgroup_size", BuiltIn::SubgroupSize),
    ("subgroup_id", BuiltIn::SubgroupId),
    ("num_subgroups", BuiltIn::NumSubgroups),
];

pub enum Meaning<'a> {
    /// A stub that the source declares.
    Declared(&'a Declaration),
    /// One of the header's, with its source.
    Typed(&'static str),
    /// A function of any type.
    Generic(&'static Function),
    /// One of WGSL's own, which the target lacks.
    Polyfill(&'static Function),
}

pub struct Use<'a> {
    pub call: &'a List,
    pub meaning: Meaning<'a>,
}

static TYPED: LazyLock<HashMap<String, String>> =
    LazyLock::new(|| stubs().into_iter().map(|stub| (stub.name, stub.source)).collect());

/// By name and number of arguments. A custom fold takes its function and its identity after its value.
static GENERIC: LazyLock<HashMap<(String, usize), Function>> = LazyLock::new(|| {
    let scans = [Operation::InclusiveScan, Operation::ExclusiveScan];
    let lacking = Verb::ALL.into_iter().filter(|verb| !has_own_scans(*verb));
    let lacking = lacking
        .flat_map(|verb| scans.map(|scan| functions::fold(Scope::Subgroup, verb, scan)))
        .collect();
    let key = |function: Function| {
        let suffix = match (function.slots.last(), function.marker.operation()) {
            (_, Some(Operation::Reduce)) if function.is_custom() => "Reduce".to_owned(),
            _ if function.is_custom() => "Scan".to_owned(),
            (Some(Slot::Id(axes @ 2..)), _) => format!("{axes}D"),
            _ => String::new(),
        };
        (
            (
                function.name.clone() + &suffix,
                function.slots.len() + if function.is_custom() { 2 } else { 0 },
            ),
            function,
        )
    };
    [functions::basics(), lacking, functions::singles(), functions::items(), functions::customs()]
        .concat()
        .into_iter()
        .map(key)
        .collect()
});

/// WGSL's own subgroup functions, and those that stand for its built-ins.
static OWN: LazyLock<HashMap<String, (LaneOp, Function)>> = LazyLock::new(|| {
    let (lane, relative) = ([Slot::Value, Slot::Word("lane")], |way| LaneOp::Shuffle(way));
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
        Some((
            op,
            Function::new(
                name,
                Marker::of(Kind::Polyfill(op), Scope::Subgroup, Operation::Reduce)?,
                slots,
                gives,
            ),
        ))
    });
    let folds = Verb::ALL.into_iter().flat_map(|verb| {
        Operation::ALL.map(|operation| functions::fold(Scope::Subgroup, verb, operation))
    });
    let folds = folds.map(|own| {
        (LaneOp::Fold(Operator::IAdd), Function { marker: own.marker.polyfilled(), ..own })
    });
    let builtins = BUILTINS.map(|(name, builtin)| {
        let marker =
            Marker::of_number(builtin as u32, Scope::Subgroup, Operation::Reduce).polyfilled();
        (
            LaneOp::Lane,
            Function::new(
                format!("{}emulated_{name}", WgslWriter::PREFIX),
                marker,
                &[],
                Gives::Word,
            ),
        )
    });
    plain
        .chain(folds)
        .chain(builtins)
        .map(|(op, function)| (function.name.clone(), (op, function)))
        .collect()
});

/// The operand that one of WGSL's functions has in its name, or may leave out.
pub fn implied_argument(name: &str, given: usize) -> Option<&'static str> {
    match (name, given) {
        ("quadSwapX", 1) => Some(", 0u"),
        ("quadSwapY", 1) => Some(", 1u"),
        ("quadSwapDiagonal", 1) => Some(", 2u"),
        ("subgroupBallot", 0) => Some("true"),
        _ => None,
    }
}

/// The uses, and whether the source has subgroup calls or built-ins that stay as they are.
pub fn find<'a>(outline: &'a Outline, options: &Options) -> (Vec<Use<'a>>, bool) {
    let declared: HashMap<&str, &Declaration> =
        outline.stubs().map(|stub| (outline.word(stub.name), stub)).collect();
    let lacking = Lacking::new(options, None);
    let is_builtin = |at: usize| {
        outline.word(at) == "builtin"
            && BUILTINS.iter().any(|(name, _)| *name == outline.word(at + 2))
    };
    let mut keeps_subgroups = (0..outline.tokens.len()).any(is_builtin);
    let meaning = |call: &'a List| {
        let name = outline.word(call.name);
        if outline.names.contains(name) || !name.contains("group") && !name.starts_with("quad") {
            return Some(Use { call, meaning: Meaning::Declared(declared.get(name)?) });
        }
        let generic = GENERIC.get(&(name.to_owned(), call.items.len())).map(Meaning::Generic);
        let meaning =
            TYPED.get(name).map(|source| Meaning::Typed(source)).or(generic).or_else(|| {
                let (op, function) = OWN.get(name)?;
                // naga has no election, so a polyfill always rebuilds that.
                let is_lacking = lacking
                    .is_some_and(|lacking| *op == LaneOp::Elect || lacking.lacks(*op, Scalar::I32));
                keeps_subgroups |= !is_lacking;
                is_lacking.then_some(Meaning::Polyfill(function))
            })?;
        Some(Use { call, meaning })
    };
    (outline.calls().filter_map(meaning).collect(), keeps_subgroups)
}

impl Use<'_> {
    pub fn function(&self) -> Option<&'static Function> {
        match self.meaning {
            Meaning::Generic(function) | Meaning::Polyfill(function) => Some(function),
            _ => None,
        }
    }

    /// The argument that names a custom fold's function.
    pub fn combine(&self) -> Option<std::ops::Range<usize>> {
        self.function().filter(|function| function.is_custom()).map(|_| self.call.items[1].clone())
    }
}
