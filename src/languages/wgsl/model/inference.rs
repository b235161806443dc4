//! Works out the generic types of a collective's call from its arguments.

use super::{
    lowering::{Lowering, Named},
    signatures::{self, Generics, signature},
    types::{Length, Number, Ty},
    value::Value,
};
use crate::{
    error::{Error, Result},
    header::functions::Function,
    languages::wgsl::syntax::Expression,
};
use spirv_group_builtins::{Holds, MAX_ITEMS, Type};

/// The most parts of a user's type that are visited when its scalars and vectors are counted.
const MAX_TYPE_PARTS: u32 = 4 * MAX_ITEMS;

/// A call of a collective, once its overload is known.
pub struct Called<'e> {
    pub call: &'e Expression,
    pub function: &'static Function,
    /// Whether it is one of WGSL's own subgroup functions, and not one of ours.
    pub is_builtin: bool,
    /// The user's operator or comparator.
    pub user_function: Option<&'e Expression>,
    /// Whether the operator was written as `commutative(combine)`.
    pub commutes: bool,
    /// The other arguments.
    pub arguments: Vec<&'e Expression>,
    /// A last argument that the source does not write.
    pub implied: Option<&'static str>,
    /// The values of the arguments, and then that of the implied one.
    pub values: Vec<Value>,
}

/// What a pointer points to. Any other type comes back as it is.
fn pointee(ty: &Ty) -> &Ty {
    if let Ty::Pointer(_, pointee) = ty { pointee } else { ty }
}

/// Whether a function takes a vector of this size as its `T`. A scalar has the size 1.
fn accepts(function: &Function, number: Number, size: u8) -> bool {
    let (scalar, sign) = number.parts();
    let kinds = function.marker.kinds(scalar.class(), sign);
    kinds.iter().any(|kind| kind.accepts(Type::vector(scalar, size)))
}

/// The types of standard WGSL that a function takes as its `T`, as a phrase.
fn accepted_types(function: &Function) -> String {
    let numbers = [Number::BOOL, Number::I32, Number::U32, Number::F32, Number::F16];
    let mut names = Vec::new();
    let mut takes_vectors = false;
    for number in numbers {
        let sizes: Vec<u8> = (1..=4).filter(|size| accepts(function, number, *size)).collect();
        if sizes.len() == 4 {
            takes_vectors = true;
            names.push(number.to_string());
        } else {
            names.extend(sizes.into_iter().map(|size| Ty::Vector(number, size).to_string()));
        }
    }
    let last = names.pop().unwrap_or_default();
    let list = if names.is_empty() { last } else { format!("{} or {last}", names.join(", ")) };
    if takes_vectors { format!("{list}, or a vector of them") } else { list }
}

impl Lowering<'_> {
    /// An error for a wrong call, whose help shows the right ways to make it.
    pub fn misuse(&self, name: usize, cause: &str, overloads: &[Function]) -> Error {
        let spelled = self.word(name);
        let ways: Vec<String> =
            overloads.iter().map(|overload| signature(spelled, overload)).collect();
        let help = format!("call it as {}", ways.join("\n           or "));
        self.tree.text.error(name, format!("`{spelled}` {cause}")).with_help(help)
    }

    fn misuse_of(&self, called: &Called, cause: &str) -> Error {
        self.misuse(called.call.tokens.start, cause, std::slice::from_ref(called.function))
    }

    /// `stated` is the type at the end of the function's name, if it has one.
    pub fn infer(&self, called: &Called, stated: Option<Ty>) -> Result<Generics> {
        let mut generics = Generics { data: Ty::U32, payload: Ty::U32, items: 1 };
        if let Some(Ty::Pointer(_, values)) = called.values.get(1).map(|second| &second.ty)
            && let Ty::Array(value, _) = &**values
        {
            generics.payload = (**value).clone();
        }
        let Some((slot, first)) = called.function.slots.first().zip(called.values.first()) else {
            return Ok(generics);
        };
        if slot.holds == Holds::Bool {
            return Ok(Generics { data: Ty::BOOL, ..generics });
        }

        if slot.is_array {
            let (item, count) = self.items_in(called, pointee(&first.ty))?;
            generics.data = self.settle(called, item);
            generics.items = count;
        } else {
            generics.data = stated.unwrap_or_else(|| self.settle(called, first.ty.clone()));
        }
        self.check_data_type(called, &generics.data)?;
        Ok(generics)
    }

    /// The element type and the length of a call's array of items.
    fn items_in(&self, called: &Called, array: &Ty) -> Result<(Ty, u32)> {
        let cause = match array {
            Ty::Array(item, Length::Fixed(count @ ..=MAX_ITEMS)) => {
                return Ok(((**item).clone(), *count));
            }
            Ty::Array(_, Length::Fixed(count)) => {
                format!("takes at most {MAX_ITEMS} items, not {count}")
            }
            other => format!("takes an array of a fixed length, not {other}"),
        };
        Err(self.misuse_of(called, &cause))
    }

    /// The `T` of a call whose first argument suggests `first`.
    ///
    /// A literal such as `1` has an abstract type. As for WGSL's own functions, it then converts to
    /// the type of the call's other uses of `T`, and is an `i32` only if nothing else decides.
    fn settle(&self, called: &Called, first: Ty) -> Ty {
        let Some(mut number) = first.number().filter(|_| first.is_abstract()) else { return first };
        if let Some(name) = called.user_function
            && let Some(Named::Function(function)) = self.lookup(self.word(name.tokens.start))
            && let Some(operand) = function.parameters.first()
        {
            return operand.clone();
        }
        let slots = signatures::slots(called.function);
        for (slot, value) in slots.iter().zip(&called.values) {
            if slot.holds == Holds::Data {
                let other = pointee(&value.ty).number();
                number = other.and_then(|other| number.unify(other)).unwrap_or(number);
            }
        }
        first.with(number.concrete())
    }

    fn check_data_type(&self, called: &Called, data: &Ty) -> Result<()> {
        let function = called.function;
        let is_accepted = if function.is_custom() {
            let mut parts_left = MAX_TYPE_PARTS;
            data.leaves(&mut parts_left).is_some_and(|count| (1..=MAX_ITEMS).contains(&count))
        } else if let Ty::Vector(number, size) = *data {
            accepts(function, number, size)
        } else {
            // One of WGSL's own calls that is only copied needs no type.
            *data == Ty::Unknown && called.is_builtin && !self.options.polyfills()
        };
        if is_accepted {
            Ok(())
        } else if *data == Ty::Unknown {
            let error = self.misuse_of(called, "has a value whose type the linker cannot work out");
            Err(error.with_help("give it one with `let x: T = ...;`"))
        } else if function.is_custom() {
            let cause =
                format!("takes a type of at most {MAX_ITEMS} scalars and vectors, not {data}");
            Err(self.misuse_of(called, &cause))
        } else {
            let error = self.misuse_of(called, &format!("does not take this type, {data}"));
            let signature = signature(self.word(called.call.tokens.start), function);
            let types = accepted_types(function);
            Err(error.with_help(format!("call it as {signature}\nwhere T is {types}")))
        }
    }
}
