//! Markers: the numbers by which a header says which collective a function stands for.
//!
//! Users keep copies of headers, so the encoding is fixed for good.
//!
//! | Bits | Hold |
//! |---|---|
//! | 0 to 15 | an opcode, a `Family`, or 0xf000 for a fold whose type decides its opcode |
//! | 16 to 19 | the scope |
//! | 20 to 23 | the operation |
//! | 24 to 27 | a family's verb, or 7 for the user's operator where it also takes built-in ones |
//! | 28 | set for descending order |
//! | 29 | set if integers are signed, whatever their type says |
//! | 30 | set for a polyfill, whose opcode is a driver's own instruction or a built-in's number |
//! | 31 | set if it takes a count of valid items |

use super::{
    extension::Choice,
    family::Family,
    group::{Operation, Order, Scope},
    kind::Kind,
    lane::LaneOp,
    operator::{Operator, Sign, Verb},
    row::Choices,
    types::Class,
};
use rspirv::spirv::BuiltIn;

/// "SGRP".
pub const MAGIC: u32 = 0x5347_5250;

/// A collective, less what its operands' types say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Marker(pub u32);

impl Marker {
    const FOLD: u32 = 0xf000;
    const CUSTOM: u32 = 7 << 24;
    const PARTIAL: u32 = 1 << 31;
    const DESCENDING: u32 = 1 << 28;
    const SIGNED: u32 = 1 << 29;
    const POLYFILL: u32 = 1 << 30;

    /// A polyfill's marker. Those of subgroup arithmetic are a fold's, with this bit.
    pub fn polyfilled(self) -> Self {
        Self(self.0 | Self::POLYFILL)
    }

    pub fn of_number(number: u32, scope: Scope, operation: Operation) -> Self {
        Self(number | (scope as u32) << 16 | (operation as u32) << 20)
    }

    pub fn of_fold(verb: Verb, scope: Scope, operation: Operation) -> Self {
        Self::of_number(Self::FOLD, scope, operation).with_verb(verb)
    }

    fn with_verb(self, verb: Verb) -> Self {
        Self(self.0 | (verb as u32) << 24)
    }

    fn with_order(self, order: Order) -> Self {
        Self(self.0 | if order == Order::Descending { Self::DESCENDING } else { 0 })
    }

    pub fn with_sign(self, sign: Sign) -> Self {
        Self(self.0 | if sign == Sign::Signed { Self::SIGNED } else { 0 })
    }

    /// `None` for complex multiplication and the built-ins but masks, which have no marker.
    pub fn of(kind: Kind, scope: Scope, operation: Operation) -> Option<Self> {
        let mut masks = BuiltIn::SubgroupEqMask as u32..=BuiltIn::SubgroupLtMask as u32;
        let means = |number: u32| {
            Some(Kind::Polyfill(LaneOp::of_builtin(BuiltIn::from_u32(number)?, false)?))
        };
        if let Some(number) = masks.find(|number| means(*number) == Some(kind)) {
            return Some(Self::of_number(number, scope, operation).polyfilled());
        }
        if let Some(op) = kind.opcode() {
            let marker = Self::of_number(op as u32, scope, operation);
            return Some(if matches!(kind, Kind::Polyfill(_)) {
                marker.polyfilled()
            } else {
                marker
            });
        }
        let extension = kind.extension()?;
        let marker = Self::of_number(
            extension.family as u32 | if extension.is_partial { Self::PARTIAL } else { 0 },
            scope,
            operation,
        );
        Some(match extension.choice {
            Choice::Custom(_) if extension.family.row().choices == Choices::AnyOperator => {
                Self(marker.0 | Self::CUSTOM)
            }
            Choice::None | Choice::Custom(_) => marker,
            Choice::Operator(operator) => marker
                .with_verb(operator.row().verb)
                .with_sign(operator.row().sign.unwrap_or(Sign::Unsigned)),
            Choice::Keys(keys) => marker.with_order(keys.order).with_sign(keys.sign),
        })
    }

    pub fn family(self) -> Option<Family> {
        Family::ALL.iter().copied().find(|family| *family as u32 == self.0 & 0xffff)
    }

    /// Whether the call names a function of the user's.
    pub fn is_custom(self) -> bool {
        self.kinds(Class::Integer, Sign::Unsigned).first().is_some_and(|kind| kind.is_custom())
    }

    pub fn scope(self) -> Option<Scope> {
        Scope::ALL.into_iter().find(|scope| *scope as u32 == self.0 >> 16 & 0xf)
    }

    pub fn operation(self) -> Option<Operation> {
        Operation::ALL.into_iter().find(|operation| *operation as u32 == self.0 >> 20 & 0xf)
    }

    /// The kinds that it may mean on data of this class and sign. Where there are several, they
    /// differ in their number of coordinates.
    pub fn kinds(self, class: Class, sign: Sign) -> Vec<Kind> {
        let (number, is_polyfill) = (self.0 & 0xffff, self.0 & Self::POLYFILL != 0);
        let sign = if self.0 & Self::SIGNED == 0 { sign } else { Sign::Signed };
        let verb = Verb::ALL.into_iter().find(|verb| *verb as u32 == self.0 >> 24 & 0xf);
        let operator = verb.and_then(|verb| Operator::new(verb, class, sign));
        if number == Self::FOLD {
            let kind =
                |own| if is_polyfill { Kind::Polyfill(LaneOp::Fold(own)) } else { Kind::Fold(own) };
            return operator.map(kind).into_iter().collect();
        }
        if is_polyfill && self.family().is_none() {
            let builtin =
                BuiltIn::from_u32(number).and_then(|builtin| LaneOp::of_builtin(builtin, false));
            let named = LaneOp::instructions()
                .filter(|op| op.opcode().is_some_and(|op| op as u32 == number));
            return named.chain(builtin).map(Kind::Polyfill).collect();
        }
        let Some(family) = self.family() else {
            let is_named = |kind: &Kind| kind.opcode().is_some_and(|op| op as u32 == number);
            return Kind::instructions().filter(is_named).filter(|_| self.0 >> 24 == 0).collect();
        };
        let order =
            if self.0 & Self::DESCENDING == 0 { Order::Ascending } else { Order::Descending };
        let is_meant = |choice| match choice {
            Choice::None => true,
            Choice::Custom(_) => {
                family.row().choices != Choices::AnyOperator || self.0 & 0xf << 24 == Self::CUSTOM
            }
            Choice::Operator(own) => Some(own) == operator,
            Choice::Keys(keys) => (keys.order, keys.sign) == (order, sign),
        };
        family
            .extensions()
            .filter(|own| is_meant(own.choice) && own.is_partial == (self.0 & Self::PARTIAL != 0))
            .map(Kind::Extension)
            .collect()
    }
}
