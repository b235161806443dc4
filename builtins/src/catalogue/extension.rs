//! A family's row, with its choice made.

use super::{
    family::Family,
    group::{BitRange, Order},
    operand::Operand,
    operator::{Operator, Sign},
    row::{Choices, Spelling},
};

/// How keys are read. Floats ignore the sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Keys {
    pub order: Order,
    pub sign: Sign,
    pub range: BitRange,
}

impl Keys {
    pub const PLAIN: Self =
        Self { order: Order::Ascending, sign: Sign::Unsigned, range: BitRange::Whole };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Choice {
    None,
    Operator(Operator),
    Custom(UserFunction),
    Keys(Keys),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UserFunction {
    Operator,
    /// Whether its first operand comes before its second.
    Comparator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Extension {
    pub family: Family,
    pub choice: Choice,
    /// Only the workgroup's first items count, as many as an operand says.
    pub is_partial: bool,
}

impl Family {
    pub fn extensions(self) -> impl Iterator<Item = Extension> {
        let operators = Operator::ALL.iter().copied().filter(|operator| !operator.is_complex());
        let signs = |order| [Sign::Unsigned, Sign::Signed].map(|sign| (order, sign));
        let ranges =
            |(order, sign)| BitRange::ALL.map(|range| Choice::Keys(Keys { order, sign, range }));
        let choices: Vec<Choice> = match self.row().choices {
            Choices::None => vec![Choice::None],

            Choices::Extrema => {
                operators.filter(|own| own.row().verb.chooses()).map(Choice::Operator).collect()
            }
            Choices::AnyOperator => operators
                .map(Choice::Operator)
                .chain([Choice::Custom(UserFunction::Operator)])
                .collect(),
            Choices::Custom => vec![Choice::Custom(UserFunction::Operator)],
            Choices::Comparator => vec![Choice::Custom(UserFunction::Comparator)],
            Choices::Keys => Order::ALL.into_iter().flat_map(signs).flat_map(ranges).collect(),
        };
        let of = move |choice| {
            [false, true].map(|is_partial| Extension { family: self, choice, is_partial })
        };
        let has_form = move |own: &Extension| {
            !own.is_partial || self.row().spellings.iter().any(Spelling::is_partial)
        };
        choices.into_iter().flat_map(of).filter(has_form)
    }
}

impl Extension {
    pub fn operator(self) -> Option<Operator> {
        if let Choice::Operator(operator) = self.choice { Some(operator) } else { None }
    }

    pub fn keys(self) -> Option<Keys> {
        if let Choice::Keys(keys) = self.choice { Some(keys) } else { None }
    }

    /// Its row's, with those that its choice brings.
    pub fn inputs(self) -> Vec<Operand> {
        let mut inputs = self.family.row().inputs.to_vec();
        inputs.extend(self.is_partial.then_some(Operand::VALID));
        match self.choice {
            Choice::None | Choice::Operator(_) | Choice::Custom(UserFunction::Comparator) => {}
            Choice::Custom(UserFunction::Operator) => inputs.insert(1, Operand::IDENTITY),
            Choice::Keys(keys) => {
                inputs.extend(&[Operand::FIRST_BIT, Operand::BITS][2 - keys.range as usize..])
            }
        }
        inputs
    }

    /// The headers' functions for it.
    pub fn spellings(self) -> impl Iterator<Item = &'static Spelling> {
        let range = self.keys().map_or(BitRange::Whole, |keys| keys.range);
        // `CustomWithTotal` has this spelling, and a marker that older headers hold.
        let is_taken = self.family == Family::Scan
            && matches!(self.choice, Choice::Custom(_))
            && !self.is_partial;
        let spells = move |own: &&Spelling| {
            own.is_partial() == self.is_partial
                && own.ranges.contains(&range)
                && (own.has_items || !is_taken)
        };
        self.family.row().spellings.iter().filter(spells)
    }

    /// A bin counts down from the highest that its bits can name, so it needs some.
    pub fn has_meaning(self) -> bool {
        let is_whole_descending =
            |keys: Keys| keys.order == Order::Descending && keys.range == BitRange::Whole;
        if self.family == Family::TopK {
            return self.spellings().next().is_some();
        }
        self.family.row().noun != Some("histogram") || !self.keys().is_some_and(is_whole_descending)
    }

    /// In the style of an instruction's, without its `Op`.
    pub fn name(self) -> String {
        let choice = match self.choice {
            Choice::Operator(operator) => format!("{operator:?}"),
            Choice::Keys(Keys { order: Order::Descending, .. }) => "Descending".to_owned(),
            Choice::Custom(_) if self.family.row().choices == Choices::AnyOperator => {
                "Custom".to_owned()
            }
            Choice::None | Choice::Custom(_) | Choice::Keys(_) => String::new(),
        };
        format!("Group{}{:?}{choice}", if self.is_partial { "Partial" } else { "" }, self.family)
    }
}
