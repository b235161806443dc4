//! The functions that headers declare, whatever the language. Each is read off a row of the catalogue.

use spirv_group_builtins::{
    Choice, Class, Extension, Holds, Kind, Marker, Operand, Operation, Operator, Order, Scalar,
    Scope, Sign, Type, Types, UserFunction, Verb,
};

/// One parameter. Data is of the function's type `T`, and an array has its `K` items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub name: &'static str,
    pub holds: Holds,
    pub is_array: bool,
    pub is_input: bool,
    pub is_output: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Its name, with `{operation}` and `{operator}` yet to be filled in.
    pattern: String,
    /// One of those that it stands for. The types decide which.
    pub kind: Kind,
    pub marker: Marker,
    /// Its operands, then the results that it does not return, and then any range of bits.
    pub slots: Vec<Slot>,
    pub gives: Option<Holds>,
    pub has_items: bool,
}

#[cfg(feature = "naga")]
impl Slot {
    /// What a call with the user's operator has after its first operand.
    pub const IDENTITY: Self = Self {
        name: Operand::IDENTITY.name,
        holds: Holds::Data,
        is_array: false,
        is_input: true,
        is_output: false,
    };
}

impl Function {
    pub fn new(pattern: impl Into<String>, kind: Kind, marker: Marker, has_items: bool) -> Self {
        let is_predicate = !kind.is_extension()
            && kind.base_types().eq([Type::BOOL])
            && kind.operations().len() == 1;
        let slot = |operand: &Operand, is_input: bool| Slot {
            name: if *operand == Operand::KEYS && !has_items {
                Operand::X.name
            } else {
                operand.name
            },
            holds: if operand.holds == Holds::Data && is_predicate {
                Holds::Bool
            } else {
                operand.holds
            },
            is_array: operand.is_per_item && has_items,
            is_input,
            is_output: !is_input,
        };
        let inputs = kind.inputs().into_iter().filter(|own| *own != Operand::IDENTITY);
        let (range, inputs): (Vec<_>, Vec<_>) =
            inputs.partition(|own| own.label == Operand::BITS.label);
        let mut slots: Vec<Slot> = inputs.iter().map(|own| slot(own, true)).collect();
        let mut outputs = kind.row().outputs.iter().map(|own| slot(own, false)).peekable();
        let gives = outputs.next_if(|first| !first.is_array).map(|first| first.holds);
        for output in outputs {
            match slots.iter_mut().find(|own| own.name == output.name) {
                Some(input) => input.is_output = true,
                None => slots.push(output),
            }
        }
        slots.extend(range.iter().map(|own| slot(own, true)));
        Self { pattern: pattern.into(), kind, marker, slots, gives, has_items }
    }

    pub fn operation(&self) -> Operation {
        self.marker.operation().unwrap_or(Operation::Reduce)
    }

    /// With this word for its operation, and this for the user's operator.
    pub fn name_with(&self, operation: &str, custom: &str) -> String {
        let verb = self.kind.operator().map(|own| format!("{:?}", own.row().verb));
        self.pattern
            .replace("{operation}", operation)
            .replace("{operator}", verb.as_deref().unwrap_or(custom))
    }

    /// In a macro whose parameter `Name` is that of any operator of the user's.
    pub fn name(&self) -> String {
        self.name_with(infix(self.operation()), "##Name##").trim_end_matches('#').to_owned()
    }

    /// Whether it takes a type of this class and number of components.
    pub fn takes(&self, class: Class, components: u8) -> bool {
        let ty = Type::vector(Scalar::new(class, 32).unwrap_or(Scalar::Bool), components);
        self.marker.kinds(class, Sign::Unsigned).into_iter().any(|kind| kind.accepts(ty))
    }

    /// Its type, if it has just one.
    pub fn only_type(&self) -> Option<Type> {
        if let Types::Only(ty) = self.kind.row().types { Some(ty) } else { None }
    }

    pub fn has_identity(&self) -> bool {
        self.kind.user_function() == Some(UserFunction::Operator)
    }

    pub fn is_custom(&self) -> bool {
        self.kind.is_custom()
    }
}

/// The part of a name that says which operation, as in `subgroupExclusiveAdd`.
pub fn infix(operation: Operation) -> &'static str {
    match operation {
        Operation::Reduce => "",
        Operation::InclusiveScan => "Inclusive",
        Operation::ExclusiveScan => "Exclusive",
    }
}

/// The name of one of the catalogue's instructions.
pub fn name(kind: Kind, scope: Scope, operation: Operation) -> String {
    let verb = kind
        .operator()
        .filter(|_| kind.takes_operation())
        .map(|own| format!("{:?}", own.row().verb));
    format!(
        "{scope}{}{}",
        infix(operation),
        verb.unwrap_or_else(|| kind.name().replace("Group", ""))
    )
}

/// The bare folds that take a family of types.
pub fn folds(class: Class, sign: Sign) -> impl Iterator<Item = Kind> {
    let kinds = Kind::instructions()
        .filter(|kind| matches!(kind, Kind::Fold(_)) && kind.opcode().is_some());
    kinds.filter(move |kind| {
        kind.operator().is_some_and(|own| Operator::new(own.row().verb, class, sign) == Some(own))
    })
}

/// Folds, votes and broadcasts, for languages whose headers use no bare instruction.
pub fn basics() -> Vec<Function> {
    let bare = |kind| {
        let marker = Marker::of(kind, Scope::Workgroup, Operation::Reduce)?;
        Some(Function::new(name(kind, Scope::Workgroup, Operation::Reduce), kind, marker, false))
    };
    let others = [Kind::All, Kind::Any].into_iter().chain([1, 2, 3].map(Kind::Broadcast));
    let folds = Verb::ALL
        .into_iter()
        .flat_map(|verb| Operation::ALL.map(|operation| fold(Scope::Workgroup, verb, operation)));
    folds.chain(others.filter_map(bare)).collect()
}

pub fn fold(scope: Scope, verb: Verb, operation: Operation) -> Function {
    let kind =
        Kind::Fold(Operator::new(verb, Class::Integer, Sign::Unsigned).unwrap_or(Operator::IAdd));
    Function::new(
        format!("{scope}{{operation}}{{operator}}"),
        kind,
        Marker::of_fold(verb, scope, operation),
        false,
    )
}

/// A function for each spelling of each family. Those on unsigned integers stand for the rest.
fn extensions() -> impl Iterator<Item = Function> {
    let is_unsigned = |kind: &Kind| match kind.extension().map_or(Choice::None, |own| own.choice) {
        Choice::None | Choice::Custom(_) => true,
        Choice::Operator(own) => {
            Operator::new(own.row().verb, Class::Integer, Sign::Unsigned) == Some(own)
        }
        Choice::Keys(keys) => keys.sign == Sign::Unsigned,
    };
    Kind::extensions().filter(is_unsigned).flat_map(|kind| {
        let (row, keys) = (kind.row(), kind.keys());
        let is_descending = keys.is_some_and(|keys| keys.order == Order::Descending);
        let (order, end) = if is_descending { ("Descending", "Top") } else { ("", "Bottom") };
        let uses = row
            .scopes
            .iter()
            .flat_map(move |scope| row.operations.iter().map(move |own| (*scope, *own)));
        uses.flat_map(move |(scope, operation)| {
            kind.extension().into_iter().flat_map(Extension::spellings).filter_map(
                move |spelling| {
                    let pattern = format!(
                        "{scope}{}",
                        spelling.name.replace("{order}", order).replace("{end}", end)
                    );
                    Some(Function::new(
                        pattern,
                        kind,
                        Marker::of(kind, scope, operation)?,
                        spelling.has_items,
                    ))
                },
            )
        })
    })
}

/// The extensions that take one value from each invocation.
pub fn singles() -> Vec<Function> {
    extensions().filter(|own| !own.is_custom() && !own.has_items).collect()
}

/// Those that take several.
pub fn items() -> Vec<Function> {
    extensions().filter(|own| !own.is_custom() && own.has_items).collect()
}

/// Those that take a function of the user's.
pub fn customs() -> Vec<Function> {
    extensions().filter(Function::is_custom).collect()
}

/// The head of each macro that declares them, with its functions.
pub fn custom_macros() -> [(&'static str, Vec<Function>); 3] {
    let those = |function, has_items| {
        customs()
            .into_iter()
            .filter(|own| (own.kind.user_function(), own.has_items) == (Some(function), has_items))
            .collect()
    };
    [
        ("SPIRV_GROUP_OPERATOR(Name, T, combine, identity)", those(UserFunction::Operator, false)),
        ("SPIRV_GROUP_OPERATOR_ITEMS(Name, T, K)", those(UserFunction::Operator, true)),
        ("SPIRV_GROUP_COMPARATOR(Name, T, V, K, less)", those(UserFunction::Comparator, true)),
    ]
}
