//! The headers' functions, in WGSL's types.

use super::{
    type_names::numbers,
    types::{Number, Ty},
};
use crate::header::functions::{Function, Slot};
use spirv_group_builtins::Holds;

/// A custom fold takes its function and its identity after its value.
pub fn arity(function: &Function) -> usize {
    function.slots.len() + usize::from(function.is_custom()) + usize::from(function.has_identity())
}

/// Where the user's function is among the arguments. A comparator follows the keys and any values.
pub fn function_place(function: &Function) -> Option<usize> {
    let arrays = function.slots.iter().take_while(|slot| slot.is_array).count();
    function.is_custom().then_some(if function.has_identity() { 1 } else { arrays })
}

/// `None` for a type that the call gives.
fn plain_type(holds: Holds) -> Option<Ty> {
    Some(match holds {
        Holds::Data | Holds::Payload => return None,
        Holds::Bool => Ty::BOOL,
        Holds::Word | Holds::Id(1) => Ty::U32,
        Holds::Id(axes) => Ty::Vector(Number::U32, axes),
        Holds::Ballot => Ty::Vector(Number::U32, 4),
    })
}

/// The parameters of a body, each with its slot. `items` gives an array of them.
pub fn parameters<T>(
    function: &Function,
    data: impl Fn(Holds) -> T,
    plain: impl Fn(Ty) -> T,
    items: impl Fn(T) -> T,
) -> Vec<(Slot, T)> {
    let mut slots = function.slots.clone();
    if function.has_identity() {
        slots.insert(1, Slot::IDENTITY);
    }
    let ty = |slot: Slot| {
        let item = plain_type(slot.holds).map_or_else(|| data(slot.holds), &plain);
        if slot.is_array { items(item) } else { item }
    };
    slots.into_iter().map(|slot| (slot, ty(slot))).collect()
}

pub fn result(function: &Function, data: &Ty) -> Option<Ty> {
    Some(plain_type(function.gives?).unwrap_or_else(|| data.clone()))
}

/// For messages.
pub fn signature(name: &str, function: &Function) -> String {
    let all = parameters(
        function,
        |holds| if holds == Holds::Data { "T" } else { "V" }.to_owned(),
        |ty| ty.to_string(),
        |item| format!("array<{item}, K>"),
    );
    let spell = |(slot, ty): (Slot, String)| {
        format!(
            "{}: {}",
            slot.name,
            if slot.is_output { format!("ptr<function, {ty}>") } else { ty }
        )
    };
    let mut all: Vec<String> = all.into_iter().map(spell).collect();
    if let Some(at) = function_place(function) {
        all.insert(at, if function.has_identity() { "combine" } else { "less" }.to_owned());
    }
    let gives = result(function, &Ty::Unknown)
        .map(|ty| if ty == Ty::Unknown { " -> T".to_owned() } else { format!(" -> {ty}") });
    format!("{name}({}){}", all.join(", "), gives.unwrap_or_default())
}

/// A name such as `workgroupAdd_vec2f` ends in its type.
pub fn stated_type(name: &str) -> (&str, Option<Ty>) {
    let typed = name.split_once('_').and_then(|(stem, suffix)| {
        let (ty, number) =
            numbers(suffix.strip_suffix("bool").filter(|rest| !rest.is_empty()).unwrap_or(suffix))?;
        Some((stem, Some(ty.with(number.unwrap_or(Number::BOOL)))))
    });
    typed.unwrap_or((name, None))
}
