//! The signatures of the headers' functions, in WGSL's types.
//!
//! A function is generic in `T`, the type of its data, and may also have `V`, the type of the values
//! that go with keys, and `K`, the number of items in each invocation.

use super::types::{Length, Number, Space, Ty};
use crate::header::functions::{Function, Slot};
use spirv_group_builtins::Holds;

/// What a generic function's `T`, `V` and `K` are in one call.
pub struct Generics {
    pub data: Ty,
    pub payload: Ty,
    pub items: u32,
}

/// The number of arguments in a call, with the user's function and the identity if it has them.
pub fn arity(function: &Function) -> usize {
    function.slots.len() + usize::from(function.is_custom()) + usize::from(function.has_identity())
}

/// The index of the user's function among a call's arguments. An operator follows the data, and a
/// comparator follows the keys and any values.
pub fn user_function_index(function: &Function) -> Option<usize> {
    let leading_arrays = function.slots.iter().take_while(|slot| slot.is_array).count();
    function.is_custom().then_some(if function.has_identity() { 1 } else { leading_arrays })
}

/// The parameters of a body. The user's function is not one, but the identity is.
pub fn slots(function: &Function) -> Vec<Slot> {
    let mut slots = function.slots.clone();
    if function.has_identity() {
        slots.insert(1, Slot::IDENTITY);
    }
    slots
}

/// The type of what a slot holds. `None` for `T` and `V`.
fn fixed_type(holds: Holds) -> Option<Ty> {
    match holds {
        Holds::Data | Holds::Payload => None,
        Holds::Bool => Some(Ty::BOOL),
        Holds::Word | Holds::Id(1) => Some(Ty::U32),
        Holds::Id(axes) => Some(Ty::Vector(Number::U32, axes)),
        Holds::Ballot => Some(Ty::Vector(Number::U32, 4)),
    }
}

/// The parameters of a body, each with its type in one call.
pub fn parameters(function: &Function, generics: &Generics) -> Vec<(Slot, Ty)> {
    let with_type = |slot: Slot| {
        let generic = if slot.holds == Holds::Data { &generics.data } else { &generics.payload };
        let mut ty = fixed_type(slot.holds).unwrap_or_else(|| generic.clone());
        if slot.is_array {
            ty = Ty::Array(ty.into(), Length::Fixed(generics.items));
        }
        if slot.is_output {
            ty = Ty::Pointer(Space::Function, ty.into());
        }
        (slot, ty)
    };
    slots(function).into_iter().map(with_type).collect()
}

/// The type that a function returns when its `T` is `data`. `None` if it returns nothing.
pub fn result(function: &Function, data: &Ty) -> Option<Ty> {
    Some(fixed_type(function.gives?).unwrap_or_else(|| data.clone()))
}

/// A generic signature for messages and the manual, such as `workgroupAdd(x: T) -> T`.
pub fn signature(name: &str, function: &Function) -> String {
    let spell = |holds: Holds| match fixed_type(holds) {
        Some(ty) => ty.to_string(),
        None if holds == Holds::Data => "T".to_owned(),
        None => "V".to_owned(),
    };
    let mut parameters = Vec::new();
    for slot in slots(function) {
        let mut ty = spell(slot.holds);
        if slot.is_array {
            ty = format!("array<{ty}, K>");
        }
        if slot.is_output {
            ty = format!("ptr<function, {ty}>");
        }
        parameters.push(format!("{}: {ty}", slot.name));
    }
    if let Some(index) = user_function_index(function) {
        let parameter = if function.has_identity() { "combine" } else { "less" };
        parameters.insert(index, parameter.to_owned());
    }
    let result = function.gives.map(|holds| format!(" -> {}", spell(holds))).unwrap_or_default();
    format!("{name}({}){result}", parameters.join(", "))
}

/// Splits a name such as `workgroupAdd_vec2f` into the function's name and the type that it states.
pub fn split_stated_type(name: &str) -> (&str, Option<Ty>) {
    let split = || {
        let (stem, suffix) = name.rsplit_once('_')?;
        // WGSL has no letter for vectors of booleans, so theirs is spelled as in `vec2bool`.
        let vector_of_bools = suffix.strip_suffix("bool").filter(|vector| !vector.is_empty());
        let (shape, number) = Ty::numeric(vector_of_bools.unwrap_or(suffix))?;
        Some((stem, Some(shape.with(number.unwrap_or(Number::BOOL)))))
    };
    split().unwrap_or((name, None))
}
