//! The functions that headers declare, in any language. Each one comes from a row of the catalogue.

use spirv_group_builtins::{
    Choice, Class, Extension, Holds, Kind, Marker, Modifier, Operand, Operation, Operator, Order,
    Scalar, Scope, Sign, Type, Types, UserFunction, Verb,
};

/// One parameter. Data have the function's type `T`, and an array has `K` items.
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
    /// Its name, in which `{operation}` and `{operator}` have yet to be replaced.
    pattern: String,
    /// One of the kinds that it stands for. The types of a call's arguments decide which is meant.
    pub kind: Kind,
    pub marker: Marker,
    /// Its operands, then the results that it does not return, and then any range of bits.
    pub slots: Vec<Slot>,
    /// What it returns, if anything.
    pub gives: Option<Holds>,
    pub has_items: bool,
}

#[cfg(feature = "naga")]
impl Slot {
    /// The identity, which follows the first operand in a call with the user's operator.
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
        let is_vote =
            !kind.is_extension() && kind.base_types().eq([Type::BOOL]) && !kind.takes_operation();
        let slot = |operand: &Operand, is_input: bool| {
            let is_single_key = *operand == Operand::KEYS && !has_items;
            let is_predicate = operand.holds == Holds::Data && is_vote;
            Slot {
                name: if is_single_key { Operand::X.name } else { operand.name },
                holds: if is_predicate { Holds::Bool } else { operand.holds },
                is_array: operand.is_per_item && has_items,
                is_input,
                is_output: !is_input,
            }
        };
        // The identity belongs to the macro that declares the operator, and is not a parameter.
        let inputs = kind.inputs().into_iter().filter(|input| *input != Operand::IDENTITY);
        let (bit_range, inputs): (Vec<_>, Vec<_>) =
            inputs.partition(|input| [Operand::FIRST_BIT, Operand::BITS].contains(input));
        let mut slots: Vec<Slot> = inputs.iter().map(|input| slot(input, true)).collect();

        // The first output is returned, unless it is an array. An output that has an input's name
        // replaces that input in place.
        let mut outputs = kind.row().outputs.iter().map(|output| slot(output, false)).peekable();
        let gives = outputs.next_if(|first| !first.is_array).map(|first| first.holds);
        for output in outputs {
            match slots.iter_mut().find(|input| input.name == output.name) {
                Some(input) => input.is_output = true,
                None => slots.push(output),
            }
        }
        slots.extend(bit_range.iter().map(|input| slot(input, true)));
        Self { pattern: pattern.into(), kind, marker, slots, gives, has_items }
    }

    pub fn operation(&self) -> Operation {
        self.marker.operation().unwrap_or(Operation::Reduce)
    }

    /// Its name, with the word `operation` for its operation, and `custom` for the user's operator.
    pub fn name_with(&self, operation: &str, custom: &str) -> String {
        let verb = self.kind.operator().map(verb_name);
        self.pattern
            .replace("{operation}", operation)
            .replace("{operator}", verb.as_deref().unwrap_or(custom))
    }

    /// Its name inside a macro, whose parameter `Name` is pasted in for the user's operator.
    pub fn name(&self) -> String {
        self.name_with(infix(self.operation()), "##Name##").trim_end_matches('#').to_owned()
    }

    /// Whether it takes a type of this class, with this number of components.
    pub fn takes(&self, class: Class, components: u8) -> bool {
        let ty = Type::vector(Scalar::new(class, 32).unwrap_or(Scalar::Bool), components);
        self.marker.kinds(class, Sign::Unsigned).into_iter().any(|kind| kind.accepts(ty))
    }

    /// Its type, if it takes just one.
    pub fn only_type(&self) -> Option<Type> {
        if let Types::Only(ty) = self.kind.row().types { Some(ty) } else { None }
    }

    /// Whether it folds with the user's operator.
    pub fn has_identity(&self) -> bool {
        self.kind.user_function() == Some(UserFunction::Operator)
    }

    /// Whether it calls the user's operator or comparator.
    pub fn is_custom(&self) -> bool {
        self.kind.is_custom()
    }
}

fn verb_name(operator: Operator) -> String {
    format!("{:?}", operator.row().verb)
}

/// The part of a name that gives the operation, as in `subgroupExclusiveAdd`.
pub fn infix(operation: Operation) -> &'static str {
    match operation {
        Operation::Reduce => "",
        Operation::InclusiveScan => "Inclusive",
        Operation::ExclusiveScan => "Exclusive",
    }
}

/// The name of the function for one of SPIR-V's own instructions.
pub fn name(kind: Kind, scope: Scope, operation: Operation) -> String {
    let action = match kind.operator() {
        Some(operator) if kind.takes_operation() => verb_name(operator),
        _ => kind.name().replace("Group", ""),
    };
    format!("{scope}{}{action}", infix(operation))
}

/// Whether an operator is the one that its verb means for this class and sign.
fn is_operator_for(operator: Operator, class: Class, sign: Sign) -> bool {
    Operator::new(operator.row().verb, class, sign) == Some(operator)
}

/// The folds that SPIR-V has an instruction for, on types of this class and sign.
pub fn folds(class: Class, sign: Sign) -> impl Iterator<Item = Kind> {
    Kind::instructions().filter(move |kind| {
        let suits = matches!(kind, Kind::Fold(operator) if is_operator_for(*operator, class, sign));
        suits && kind.opcode().is_some()
    })
}

/// The folds, votes and broadcasts, for languages whose headers do not write them as bare instructions.
pub fn basics() -> Vec<Function> {
    let mut functions = Vec::new();
    for verb in Verb::ALL {
        functions.extend(Operation::ALL.map(|operation| fold(Scope::Workgroup, verb, operation)));
    }
    for kind in [Kind::All, Kind::Any].into_iter().chain([1, 2, 3].map(Kind::Broadcast)) {
        let name = name(kind, Scope::Workgroup, Operation::Reduce);
        let marker = Marker::of(kind, Scope::Workgroup, Operation::Reduce);
        functions.extend(marker.map(|marker| Function::new(name, kind, marker, false)));
    }
    functions
}

/// A fold whose argument's type decides its operator.
pub fn fold(scope: Scope, verb: Verb, operation: Operation) -> Function {
    let operator = Operator::new(verb, Class::Integer, Sign::Unsigned).unwrap_or(Operator::IAdd);
    let pattern = format!("{scope}{{operation}}{{operator}}");
    Function::new(pattern, Kind::Fold(operator), Marker::of_fold(verb, scope, operation), false)
}

/// The functions for one extension: one for each of its scopes, operations and spellings.
fn functions_of(extension: Extension) -> Vec<Function> {
    let kind = Kind::Extension(extension);
    let is_descending = extension.keys().is_some_and(|keys| keys.order == Order::Descending);
    let order = if is_descending { "Descending" } else { "" };
    let end = if is_descending { "Top" } else { "Bottom" };
    let mut functions = Vec::new();
    for &scope in kind.scopes() {
        for &operation in kind.operations() {
            let Some(marker) = Marker::of(kind, scope, operation) else { continue };
            for spelling in extension.spellings() {
                let name = spelling.name.replace("{order}", order).replace("{end}", end);
                functions.push(Function::new(
                    format!("{scope}{name}"),
                    kind,
                    marker,
                    spelling.has_items,
                ));
            }
        }
    }
    functions
}

/// The functions for every extension. Types decide the sign and the class at a call, so the
/// extension on unsigned integers stands for the others.
fn extensions() -> impl Iterator<Item = Function> {
    let is_unsigned = |extension: &Extension| match extension.choice {
        Choice::None | Choice::Custom(_) => true,
        Choice::Operator(operator) => is_operator_for(operator, Class::Integer, Sign::Unsigned),
        Choice::Keys(keys) => keys.sign == Sign::Unsigned,
    };
    Kind::extensions().filter_map(Kind::extension).filter(is_unsigned).flat_map(functions_of)
}

/// The extensions that take one value from each invocation.
pub fn singles() -> Vec<Function> {
    extensions().filter(|function| !function.is_custom() && !function.has_items).collect()
}

/// The extensions that take several items from each invocation.
pub fn items() -> Vec<Function> {
    extensions().filter(|function| !function.is_custom() && function.has_items).collect()
}

/// The extensions that take one of the user's functions.
pub fn customs() -> Vec<Function> {
    extensions().filter(Function::is_custom).collect()
}

/// A macro with which the user declares the collectives for one of their functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CustomMacro {
    Operator(Operands),
    /// This must follow `Operator`, whose wrapper it uses.
    OperatorItems(Operands),
    Comparator,
}

/// Whether the order of the two operands of the user's operator matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operands {
    InOrder,
    Commute,
}

impl CustomMacro {
    pub const ALL: [Self; 5] = [
        Self::Operator(Operands::InOrder),
        Self::OperatorItems(Operands::InOrder),
        Self::Operator(Operands::Commute),
        Self::OperatorItems(Operands::Commute),
        Self::Comparator,
    ];

    fn commutes(self) -> bool {
        matches!(self, Self::Operator(Operands::Commute) | Self::OperatorItems(Operands::Commute))
    }

    pub fn head(self) -> String {
        let adjective = if self.commutes() { "COMMUTATIVE_" } else { "" };
        let rest = match self {
            Self::Operator(_) => "OPERATOR(Name, T, combine, identity)",
            Self::OperatorItems(_) => "OPERATOR_ITEMS(Name, T, K)",
            Self::Comparator => "COMPARATOR(Name, T, V, K, less)",
        };
        format!("SPIRV_GROUP_{adjective}{rest}")
    }

    /// The collectives that it declares.
    pub fn functions(self) -> Vec<Function> {
        let belongs = |function: &Function| match self {
            Self::Operator(_) => function.has_identity() && !function.has_items,
            Self::OperatorItems(_) => function.has_identity() && function.has_items,
            Self::Comparator => !function.has_identity(),
        };
        let mut functions: Vec<Function> = customs().into_iter().filter(belongs).collect();
        if self.commutes() {
            for function in &mut functions {
                function.marker = function.marker.with(Modifier::Commutes);
            }
        }
        functions
    }
}
