//! A family's row, with its choice made.

use super::{
    family::Family,
    group::{BitRange, Order},
    operand::Operand,
    operator::{Operator, Sign},
    row::Choices,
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
    Custom,
    Keys(Keys),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Extension {
    pub family: Family,
    pub choice: Choice,
}

impl Family {
    pub fn extensions(self) -> impl Iterator<Item = Extension> {
        let operators = Operator::ALL.iter().copied().filter(|operator| !operator.is_complex());
        let signs = |order| [Sign::Unsigned, Sign::Signed].map(|sign| (order, sign));
        let ranges =
            |(order, sign)| BitRange::ALL.map(|range| Choice::Keys(Keys { order, sign, range }));
        let choices: Vec<Choice> = match self.row().choices {
            Choices::None => vec![Choice::None],
            Choices::Operators => operators.map(Choice::Operator).collect(),
            Choices::Extrema => {
                operators.filter(|own| own.row().verb.chooses()).map(Choice::Operator).collect()
            }
            Choices::Custom => vec![Choice::Custom],
            Choices::Keys => Order::ALL.into_iter().flat_map(signs).flat_map(ranges).collect(),
        };
        choices.into_iter().map(move |choice| Extension { family: self, choice })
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
        match self.choice {
            Choice::None | Choice::Operator(_) => {}
            Choice::Custom => inputs.insert(1, Operand::IDENTITY),
            Choice::Keys(keys) => {
                inputs.extend(&[Operand::FIRST_BIT, Operand::BITS][2 - keys.range as usize..])
            }
        }
        inputs
    }

    /// A bin counts down from the highest that its bits can name, so it needs some.
    pub fn has_meaning(self) -> bool {
        let is_whole_descending =
            |keys: Keys| keys.order == Order::Descending && keys.range == BitRange::Whole;
        self.family.row().noun != Some("histogram") || !self.keys().is_some_and(is_whole_descending)
    }

    /// In the style of an instruction's, without its `Op`.
    pub fn name(self) -> String {
        let choice = match self.choice {
            Choice::Operator(operator) => format!("{operator:?}"),
            Choice::Keys(Keys { order: Order::Descending, .. }) => "Descending".to_owned(),
            Choice::None | Choice::Custom | Choice::Keys(_) => String::new(),
        };
        format!("Group{:?}{choice}", self.family)
    }
}
