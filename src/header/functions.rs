//! The functions that headers declare, whatever the language.

use spirv_group_builtins::{
    Class, Family, Kind, Marker, Operation, Operator, Order, Scope, Sign, Verb,
};

/// One parameter. `T` is the function's type, and `K` its number of items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// `T x`.
    Value,
    /// `bool x`.
    Predicate,
    /// `T keys[K]`.
    Keys,
    /// `T x[K]`, in and out.
    Items,
    /// `uint values[K]`, in and out.
    Values,
    /// `uint ranks[K]`, out.
    Ranks,
    /// A `uint` of this name.
    Word(&'static str),
    /// A vector of this many `uint`s.
    Id(u8),
    /// A `T` of this name, out.
    Output(&'static str),
}

/// What a function returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    Nothing,
    Value,
    Word,
    Bool,
    #[cfg_attr(not(feature = "naga"), expect(dead_code, reason = "only WGSL polyfills give one"))]
    Ballot,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub marker: Marker,
    pub slots: Vec<Slot>,
    pub gives: Gives,
}

impl Slot {
    pub fn name(self) -> &'static str {
        match self {
            Self::Value | Self::Predicate | Self::Items => "x",
            Self::Keys => "keys",
            Self::Values => "values",
            Self::Ranks => "ranks",
            Self::Id(_) => "id",
            Self::Word(name) | Self::Output(name) => name,
        }
    }

    pub fn is_input(self) -> bool {
        !matches!(self, Self::Ranks | Self::Output(_))
    }

    pub fn is_output(self) -> bool {
        matches!(self, Self::Items | Self::Values | Self::Ranks | Self::Output(_))
    }
}

impl Function {
    pub fn new(name: impl Into<String>, marker: Marker, slots: &[Slot], gives: Gives) -> Self {
        Self { name: name.into(), marker, slots: slots.to_vec(), gives }
    }

    /// Whether it takes a type of this class and number of components.
    pub fn takes(&self, class: Class, components: u8) -> bool {
        let scalar = match class {
            Class::Bool => spirv_group_builtins::Scalar::Bool,
            Class::Integer => spirv_group_builtins::Scalar::I32,
            Class::Float => spirv_group_builtins::Scalar::F32,
        };
        let ty = spirv_group_builtins::Type::vector(scalar, components);
        self.marker.kinds(class, Sign::Unsigned).into_iter().any(|kind| kind.accepts(ty))
    }

    pub fn is_custom(&self) -> bool {
        matches!(self.marker.family(), Some(Family::Custom | Family::CustomWithTotal))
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
    let what = match kind {
        Kind::Fold(operator) => format!("{:?}", operator.row().verb),
        _ => kind.name().replace("Group", ""),
    };
    format!("{scope}{}{what}", infix(operation))
}

/// The bare folds that take a family of types.
pub fn folds(class: Class, sign: Sign) -> impl Iterator<Item = Kind> {
    let kinds = Kind::instructions()
        .filter(|kind| matches!(kind, Kind::Fold(_)) && kind.opcode().is_some());
    kinds.filter(move |kind| {
        kind.operator().is_some_and(|own| Operator::new(own.row().verb, class, sign) == Some(own))
    })
}

fn marker(family: Family, operation: Operation) -> Marker {
    Marker::of_family(family, Scope::Workgroup, operation)
}

/// Folds, votes and broadcasts, for languages whose headers use no bare instruction.
pub fn basics() -> Vec<Function> {
    let bare = |kind, slots: &[Slot], gives| {
        let marker = Marker::of(kind, Scope::Workgroup, Operation::Reduce)?;
        Some(Function::new(name(kind, Scope::Workgroup, Operation::Reduce), marker, slots, gives))
    };
    let votes = [Kind::All, Kind::Any].map(|kind| bare(kind, &[Slot::Predicate], Gives::Bool));
    let broadcasts = [1, 2, 3]
        .map(|axes| bare(Kind::Broadcast(axes), &[Slot::Value, Slot::Id(axes)], Gives::Value));
    let folds = Verb::ALL
        .into_iter()
        .flat_map(|verb| Operation::ALL.map(|operation| fold(Scope::Workgroup, verb, operation)));
    folds.chain(votes.into_iter().chain(broadcasts).flatten()).collect()
}

pub fn fold(scope: Scope, verb: Verb, operation: Operation) -> Function {
    let marker = Marker::of_family(Family::Fold, scope, operation).with_verb(verb);
    Function::new(
        format!("{scope}{}{verb:?}", infix(operation)),
        marker,
        &[Slot::Value],
        Gives::Value,
    )
}

/// Each way to name some of a key's bits.
const BITS: [&[Slot]; 3] =
    [&[], &[Slot::Word("bits")], &[Slot::Word("firstBit"), Slot::Word("bits")]];

fn by_key(
    stem: &str,
    family: Family,
    slots: &[Slot],
    windows: &[&[Slot]],
    gives: Gives,
) -> Vec<Function> {
    let mut all = Vec::new();
    for (order, suffix) in [(Order::Ascending, ""), (Order::Descending, "Descending")] {
        // A bin counts down from the highest that its bits can name, so it needs some.
        let has_meaning = |bits: &&&[Slot]| {
            family != Family::Histogram || order == Order::Ascending || !bits.is_empty()
        };
        for bits in windows.iter().filter(has_meaning) {
            let marker = marker(family, Operation::Reduce).with_order(order);
            all.push(Function::new(
                format!("workgroup{stem}{suffix}"),
                marker,
                &[slots, bits].concat(),
                gives,
            ));
        }
    }
    all
}

/// The extensions that take one value from each invocation.
pub fn singles() -> Vec<Function> {
    let mut all = Vec::new();
    for verb in Verb::ALL {
        let mut add = |prefix: String, family, operation, last: &[Slot], gives| {
            let marker = marker(family, operation).with_verb(verb);
            all.push(Function::new(
                format!("workgroup{prefix}{verb:?}"),
                marker,
                &[&[Slot::Value], last].concat(),
                gives,
            ));
        };
        for operation in Operation::ALL {
            if operation != Operation::Reduce {
                add(
                    infix(operation).to_owned(),
                    Family::Scan,
                    operation,
                    &[Slot::Output("total")],
                    Gives::Value,
                );
            }
            add(
                format!("Row{}", infix(operation)),
                Family::Row,
                operation,
                &[Slot::Word("length")],
                Gives::Value,
            );
        }
        add(
            "Column".to_owned(),
            Family::Column,
            Operation::Reduce,
            &[Slot::Word("length")],
            Gives::Value,
        );
        if verb.chooses() {
            add(
                "Arg".to_owned(),
                Family::Arg,
                Operation::Reduce,
                &[Slot::Word("index"), Slot::Output("best")],
                Gives::Word,
            );
        }
    }
    all.extend(by_key("Rank", Family::Rank, &[Slot::Value], &BITS, Gives::Word));
    all.extend(by_key("Histogram", Family::Histogram, &[Slot::Value], &BITS, Gives::Word));
    all
}

/// Those that take several.
pub fn items() -> Vec<Function> {
    let mut all = Vec::new();
    for verb in Verb::ALL {
        for operation in [Operation::InclusiveScan, Operation::ExclusiveScan] {
            let (name, slots) = (
                format!("workgroup{}{verb:?}Items", infix(operation)),
                [Slot::Items, Slot::Output("total")],
            );
            all.push(Function::new(
                name,
                marker(Family::Scan, operation).with_verb(verb),
                &slots,
                Gives::Nothing,
            ));
        }
        let each = marker(Family::Each, Operation::Reduce).with_verb(verb);
        all.push(Function::new(
            format!("workgroup{verb:?}Each"),
            each,
            &[Slot::Items],
            Gives::Nothing,
        ));
    }
    // With `bits` alone, a sort of keys would have as many operands as one of pairs.
    let ranges = [BITS[0], BITS[2]];
    all.extend(by_key("Sort", Family::Sort, &[Slot::Items], &ranges, Gives::Nothing));
    all.extend(by_key(
        "Sort",
        Family::SortPairs,
        &[Slot::Items, Slot::Values],
        &ranges,
        Gives::Nothing,
    ));
    all.extend(by_key(
        "RankItems",
        Family::Rank,
        &[Slot::Keys, Slot::Ranks],
        &BITS,
        Gives::Nothing,
    ));
    all.extend(by_key("HistogramItems", Family::Histogram, &[Slot::Keys], &BITS, Gives::Word));
    all
}

/// The folds with the user's function. Each name still lacks the operator's.
pub fn customs() -> Vec<Function> {
    let mut all = Vec::new();
    for (scope, operation) in
        Scope::ALL.into_iter().flat_map(|scope| Operation::ALL.map(|operation| (scope, operation)))
    {
        let (name, marker) = (format!("{scope}{}", infix(operation)), |family| {
            Marker::of_family(family, scope, operation)
        });
        all.push(Function::new(&name, marker(Family::Custom), &[Slot::Value], Gives::Value));
        if operation != Operation::Reduce {
            all.push(Function::new(
                name,
                marker(Family::CustomWithTotal),
                &[Slot::Value, Slot::Output("total")],
                Gives::Value,
            ));
        }
    }
    all
}
