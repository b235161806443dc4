//! An extension: one member of a family, with its operator or its order chosen.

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

/// What tells the members of a family apart.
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
    /// A function that says whether its first operand comes before its second.
    Comparator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Extension {
    pub family: Family,
    pub choice: Choice,
    /// The call takes a count of valid items, and ignores the items after those.
    pub is_partial: bool,
}

fn every_way_to_read_keys() -> Vec<Choice> {
    let mut choices = Vec::new();
    for order in Order::ALL {
        for sign in [Sign::Unsigned, Sign::Signed] {
            choices.extend(BitRange::ALL.map(|range| Choice::Keys(Keys { order, sign, range })));
        }
    }
    choices
}

impl Family {
    fn choices(self) -> Vec<Choice> {
        let operators = Operator::ALL.iter().copied().filter(|operator| !operator.is_complex());
        let user_operator = Choice::Custom(UserFunction::Operator);
        match self.row().choices {
            Choices::None => vec![Choice::None],
            Choices::Extrema => operators
                .filter(|operator| operator.row().verb.chooses())
                .map(Choice::Operator)
                .collect(),
            Choices::AnyOperator => {
                operators.map(Choice::Operator).chain([user_operator]).collect()
            }
            Choices::Custom => vec![user_operator],
            Choices::Comparator => vec![Choice::Custom(UserFunction::Comparator)],
            Choices::Keys => every_way_to_read_keys(),
        }
    }

    /// Every member of the family.
    pub fn extensions(self) -> impl Iterator<Item = Extension> {
        let has_partial_form = self.row().spellings.iter().any(Spelling::is_partial);
        self.choices().into_iter().flat_map(move |choice| {
            let whole = Extension { family: self, choice, is_partial: false };
            let partial = has_partial_form.then_some(Extension { is_partial: true, ..whole });
            std::iter::once(whole).chain(partial)
        })
    }
}

impl Extension {
    pub fn operator(self) -> Option<Operator> {
        if let Choice::Operator(operator) = self.choice { Some(operator) } else { None }
    }

    pub fn keys(self) -> Option<Keys> {
        if let Choice::Keys(keys) = self.choice { Some(keys) } else { None }
    }

    /// Its row's inputs, together with those that its choice adds.
    pub fn inputs(self) -> Vec<Operand> {
        let mut inputs = self.family.row().inputs.to_vec();
        if self.is_partial {
            inputs.push(Operand::VALID);
        }
        match self.choice {
            Choice::None | Choice::Operator(_) | Choice::Custom(UserFunction::Comparator) => {}
            Choice::Custom(UserFunction::Operator) => inputs.insert(1, Operand::IDENTITY),
            Choice::Keys(keys) => match keys.range {
                BitRange::Whole => {}
                BitRange::Low => inputs.push(Operand::BITS),
                BitRange::Range => inputs.extend([Operand::FIRST_BIT, Operand::BITS]),
            },
        }
        inputs
    }

    /// The headers' functions for it.
    pub fn spellings(self) -> impl Iterator<Item = &'static Spelling> {
        let range = self.keys().map_or(BitRange::Whole, |keys| keys.range);
        // A scan of one value with the user's operator is spelt by `CustomWithTotal` instead, whose
        // marker is in stored modules.
        let lacks_single_form = self.family == Family::Scan
            && matches!(self.choice, Choice::Custom(_))
            && !self.is_partial;
        let spells = move |spelling: &&Spelling| {
            spelling.is_partial() == self.is_partial
                && spelling.ranges.contains(&range)
                && (spelling.has_items || !lacks_single_form)
        };
        self.family.row().spellings.iter().filter(spells)
    }

    /// Whether this combination of choices is a real collective.
    pub fn has_meaning(self) -> bool {
        // A top-k takes no range of bits, and a digit rank must have one.
        let is_top_k = self.family.row().noun == Some("top-k");
        if is_top_k || matches!(self.family, Family::DigitRank | Family::DigitRankStriped) {
            return self.spellings().next().is_some();
        }
        // A descending histogram counts its bins down from the highest that its range of bits can
        // name, so it must have a range.
        let is_histogram = self.family.row().noun == Some("histogram");
        let is_descending_without_range =
            |keys: Keys| keys.order == Order::Descending && keys.range == BitRange::Whole;
        !(is_histogram && self.keys().is_some_and(is_descending_without_range))
    }

    /// A name in the style of an instruction's, without the `Op`.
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
