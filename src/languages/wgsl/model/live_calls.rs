//! The calls that take a `live` flag, which only the rewriting of early returns writes.
//!
//! `spirv_group_live_workgroupAdd(x, live)` is `workgroupAdd(x)` over just the invocations in which
//! `live` is true. The prefix tells it from an overload that has as many arguments.

use super::{
    names::COLLECTIVES,
    signatures::{arity, slots, split_stated_type, user_function_index},
};
use crate::header::functions::{Function, Slot};
use spirv_group_builtins::{Holds, WgslWriter};
use std::{collections::HashMap, sync::LazyLock};

const LIVE: Slot =
    Slot { name: "live", holds: Holds::Bool, is_array: false, is_input: true, is_output: false };

/// Each of `COLLECTIVES` with the flag, under its name without the prefix.
static FLAGGED: LazyLock<HashMap<&str, Vec<Function>>> = LazyLock::new(|| {
    let with_flag = |function: &Function| {
        let mut flagged = function.clone();
        flagged.slots.push(LIVE);
        flagged
    };
    let by_name = COLLECTIVES.iter();
    by_name.map(|(name, all)| (name.as_str(), all.iter().map(with_flag).collect())).collect()
});

pub fn with_live_flag(name: &str) -> String {
    format!("{}live_{name}", WgslWriter::PREFIX)
}

/// The name that the user wrote, if this is that of a call with the flag.
pub fn without_live_flag(name: &str) -> Option<&str> {
    name.strip_prefix(WgslWriter::PREFIX)?.strip_prefix("live_")
}

/// The overloads of one of our collectives. `stem` has no type at its end.
pub fn overloads(stem: &str) -> Option<&'static Vec<Function>> {
    match without_live_flag(stem) {
        Some(plain) => FLAGGED.get(plain),
        None => COLLECTIVES.get(stem),
    }
}

/// The collective that a call of this name with this many arguments makes.
pub fn overload(name: &str, argument_count: usize) -> Option<&'static Function> {
    let (stem, _) = split_stated_type(name);
    overloads(stem)?.iter().find(|function| arity(function) == argument_count)
}

/// The parameter for each argument of a call. The name of the user's function has none.
pub fn argument_slots(function: &Function) -> Vec<Option<Slot>> {
    let mut all: Vec<Option<Slot>> = slots(function).into_iter().map(Some).collect();
    if let Some(index) = user_function_index(function) {
        all.insert(index, None);
    }
    all
}
