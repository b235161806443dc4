//! Markers: the numbers by which a header says which collective a function stands for.
//!
//! Users keep copies of headers, so the encoding is fixed for good.
//!
//! | Bits | Hold |
//! |---|---|
//! | 0 to 15 | an opcode, or a `Family` |
//! | 16 to 19 | the scope |
//! | 20 to 23 | the operation |
//! | 24 to 27 | a family's verb |
//! | 28 | set for descending order |
//! | 29 | set if integers are signed, whatever their type says |
//! | 30 | set for a polyfill, whose opcode is a driver's own instruction or a built-in's number |

use super::{
    group::{BitRange, Operation, Order, Scope},
    kind::{Keys, Kind},
    lane::LaneOp,
    operator::{Operator, Sign, Verb},
    types::Class,
};
use rspirv::spirv::BuiltIn;

/// "SGRP".
pub const MAGIC: u32 = 0x5347_5250;

/// Kinds that differ only in what the operands' types decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    Fold = 0xf000,
    Scan = 0xf001,
    Each = 0xf002,
    Arg = 0xf003,
    Row = 0xf004,
    Column = 0xf005,
    Rank = 0xf006,
    Histogram = 0xf007,
    Sort = 0xf008,
    SortPairs = 0xf009,
    Custom = 0xf00a,
    CustomWithTotal = 0xf00b,
}

impl Family {
    pub const ALL: [Self; 12] = {
        use Family::*;
        [
            Fold,
            Scan,
            Each,
            Arg,
            Row,
            Column,
            Rank,
            Histogram,
            Sort,
            SortPairs,
            Custom,
            CustomWithTotal,
        ]
    };
}

/// A collective, less what its operands' types say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Marker(pub u32);

impl Marker {
    const DESCENDING: u32 = 1 << 28;
    const SIGNED: u32 = 1 << 29;
    const POLYFILL: u32 = 1 << 30;

    /// A polyfill's marker. Those of subgroup arithmetic are a `Family::Fold`'s, with this bit.
    pub fn polyfilled(self) -> Self {
        Self(self.0 | Self::POLYFILL)
    }

    pub fn of_number(number: u32, scope: Scope, operation: Operation) -> Self {
        Self(number | (scope as u32) << 16 | (operation as u32) << 20)
    }

    pub fn of_family(family: Family, scope: Scope, operation: Operation) -> Self {
        Self::of_number(family as u32, scope, operation)
    }

    pub fn with_verb(self, verb: Verb) -> Self {
        Self(self.0 | (verb as u32) << 24)
    }

    pub fn with_order(self, order: Order) -> Self {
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
        let family = match kind {
            Kind::Scan(_) => Family::Scan,
            Kind::Each(_) => Family::Each,
            Kind::Arg(_) => Family::Arg,
            Kind::Row(_) => Family::Row,
            Kind::Column(_) => Family::Column,
            Kind::Rank(_) => Family::Rank,
            Kind::Histogram(_) => Family::Histogram,
            Kind::Sort(_) => Family::Sort,
            Kind::SortPairs(_) => Family::SortPairs,
            Kind::Custom => Family::Custom,
            Kind::CustomWithTotal => Family::CustomWithTotal,
            _ => return None,
        };
        let marker = Self::of_family(family, scope, operation);
        Some(match (kind.operator().map(Operator::row), kind.keys()) {
            (Some(row), _) => {
                marker.with_verb(row.verb).with_sign(row.sign.unwrap_or(Sign::Unsigned))
            }
            (_, Some(keys)) => marker.with_order(keys.order).with_sign(keys.sign),
            _ => marker,
        })
    }

    pub fn family(self) -> Option<Family> {
        Family::ALL.into_iter().find(|family| *family as u32 == self.0 & 0xffff)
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
        let sign = if self.0 & Self::SIGNED == 0 { sign } else { Sign::Signed };
        let order =
            if self.0 & Self::DESCENDING == 0 { Order::Ascending } else { Order::Descending };
        let verb = Verb::ALL.into_iter().find(|verb| *verb as u32 == self.0 >> 24 & 0xf);
        let by_operator = |kind: fn(Operator) -> Kind| {
            verb.and_then(|verb| Operator::new(verb, class, sign)).map(kind).into_iter().collect()
        };
        let by_key = |kind: fn(Keys) -> Kind| {
            BitRange::ALL.map(|range| kind(Keys { order, sign, range })).to_vec()
        };
        match family {
            Family::Fold if is_polyfill => {
                by_operator(|operator| Kind::Polyfill(LaneOp::Fold(operator)))
            }
            Family::Fold => by_operator(Kind::Fold),
            Family::Scan => by_operator(Kind::Scan),
            Family::Each => by_operator(Kind::Each),
            Family::Arg if verb.is_some_and(Verb::chooses) => by_operator(Kind::Arg),
            Family::Arg => Vec::new(),
            Family::Row => by_operator(Kind::Row),
            Family::Column => by_operator(Kind::Column),
            Family::Rank => by_key(Kind::Rank),
            Family::Histogram => by_key(Kind::Histogram),
            Family::Sort => by_key(Kind::Sort),
            Family::SortPairs => by_key(Kind::SortPairs),
            Family::Custom => vec![Kind::Custom],
            Family::CustomWithTotal => vec![Kind::CustomWithTotal],
        }
    }
}
