//! Markers: the numbers by which a header says which collective a function stands for.
//!
//! Users keep compiled modules and copies of headers, so the meaning of a marker never changes.
//!
//! | Bits | Hold |
//! |---|---|
//! | 0 to 15 | an opcode, a `Family`, or 0xf000 for a fold whose type decides its opcode |
//! | 16 to 18 | the scope |
//! | 19 | the escape |
//! | 20 to 23 | the operation |
//! | 24 to 27 | a family's `Verb`, or 7 for the user's operator where it also takes built-in ones |
//! | 28 | set for descending order |
//! | 29 | set if integers are signed, whatever their type says |
//! | 30 | set for a polyfill, whose opcode is a driver's own instruction or a built-in's number |
//! | 31 | set if the call takes a count of valid items |
//!
//! # Room to grow
//!
//! - A new collective takes the next `Family` number.
//! - A new operator takes a verb from 8 to 15.
//! - A new flag is a `Modifier`. A marker that has any modifier sets the escape bit. Its bits 0 to 7
//!   are then the low byte of its family's number, and bits 8 to 15 hold up to eight modifiers.
//!
//! No stored marker has the escape bit, because it was part of the scope, which is 2 or 3. For the
//! same reason an earlier linker refuses an escaped marker, and cannot misread it.

use super::{
    extension::{Choice, Extension},
    family::Family,
    group::{Operation, Order, Scope},
    kind::Kind,
    lane::LaneOp,
    operator::{Operator, Sign, Verb},
    row::Choices,
    types::Class,
};
use rspirv::spirv::BuiltIn;

/// The number that comes before a marker in a stub. It is "SGRP" in ASCII.
pub const MAGIC: u32 = 0x5347_5250;

/// A collective, without the facts that its operands' types give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Marker(pub u32);

/// A flag of an escaped marker. Its value is its bit, which is fixed for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    /// The user's operator commutes.
    Commutes = 1 << 8,
}

impl Modifier {
    const ALL: [Self; 1] = [Self::Commutes];
}

const NUMBER_MASK: u32 = 0xffff;
/// The number of a fold whose type decides its opcode. The families' numbers follow it.
const TYPED_FOLD: u32 = 0xf000;
const MODIFIER_MASK: u32 = 0xff00;
const SCOPE_SHIFT: u32 = 16;
const ESCAPE: u32 = 1 << 19;
const OPERATION_SHIFT: u32 = 20;
const VERB_SHIFT: u32 = 24;
/// The value of the verb's field that stands for the user's operator.
const CUSTOM_VERB: u32 = 7;
const DESCENDING: u32 = 1 << 28;
const SIGNED: u32 = 1 << 29;
const POLYFILL: u32 = 1 << 30;
const PARTIAL: u32 = 1 << 31;

// Every verb fits its field, and none can be mistaken for the user's operator.
const _: () = {
    let mut index = 0;
    while index < Verb::ALL.len() {
        let number = Verb::ALL[index] as u32;
        assert!(number < 16 && number != CUSTOM_VERB);
        index += 1;
    }
};

/// The polyfill of the built-in that has this number, if there is one.
fn builtin_polyfill(number: u32) -> Option<LaneOp> {
    LaneOp::of_builtin(BuiltIn::from_u32(number)?, false)
}

impl Marker {
    pub fn of_number(number: u32, scope: Scope, operation: Operation) -> Self {
        Self(number | (scope as u32) << SCOPE_SHIFT | (operation as u32) << OPERATION_SHIFT)
    }

    /// The marker of a fold whose type decides its opcode.
    pub fn of_fold(verb: Verb, scope: Scope, operation: Operation) -> Self {
        Self::of_number(TYPED_FOLD, scope, operation).with_verb(verb as u32)
    }

    /// Returns `None` for complex multiplication and for the built-ins other than masks, which have
    /// no marker.
    pub fn of(kind: Kind, scope: Scope, operation: Operation) -> Option<Self> {
        let mut masks = BuiltIn::SubgroupEqMask as u32..=BuiltIn::SubgroupLtMask as u32;
        let mask = masks.find(|number| builtin_polyfill(*number).map(Kind::Polyfill) == Some(kind));
        match mask.or(kind.opcode().map(|op| op as u32)) {
            Some(number) => {
                let marker = Self::of_number(number, scope, operation);
                Some(marker.with_flag(POLYFILL, matches!(kind, Kind::Polyfill(_))))
            }
            None => Some(Self::of_extension(kind.extension()?, scope, operation)),
        }
    }

    fn of_extension(extension: Extension, scope: Scope, operation: Operation) -> Self {
        let marker = Self::of_number(extension.family as u32, scope, operation)
            .with_flag(PARTIAL, extension.is_partial);
        match extension.choice {
            Choice::Custom(_) if extension.family.row().choices == Choices::AnyOperator => {
                marker.with_verb(CUSTOM_VERB)
            }
            Choice::None | Choice::Custom(_) => marker,
            Choice::Operator(operator) => marker
                .with_verb(operator.row().verb as u32)
                .with_sign(operator.row().sign.unwrap_or(Sign::Unsigned)),
            Choice::Keys(keys) => {
                marker.with_flag(DESCENDING, keys.order == Order::Descending).with_sign(keys.sign)
            }
        }
    }

    fn with_flag(self, flag: u32, is_set: bool) -> Self {
        if is_set { Self(self.0 | flag) } else { self }
    }

    fn with_verb(self, verb: u32) -> Self {
        Self(self.0 | verb << VERB_SHIFT)
    }

    pub fn with_sign(self, sign: Sign) -> Self {
        self.with_flag(SIGNED, sign == Sign::Signed)
    }

    /// The marker of the same operation as a polyfill.
    pub fn polyfilled(self) -> Self {
        self.with_flag(POLYFILL, true)
    }

    /// Adds a modifier to the marker of a family.
    pub fn with(self, modifier: Modifier) -> Self {
        let escaped = self.0 & !MODIFIER_MASK | ESCAPE | self.modifiers();
        Self(escaped | modifier as u32)
    }

    fn has_flag(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    fn modifiers(self) -> u32 {
        if self.has_flag(ESCAPE) { self.0 & MODIFIER_MASK } else { 0 }
    }

    pub fn has(self, modifier: Modifier) -> bool {
        self.modifiers() & modifier as u32 != 0
    }

    /// Whether it has a family or a modifier that only a later version knows.
    pub fn is_from_later_version(self) -> bool {
        let known = Modifier::ALL.into_iter().fold(0, |bits, modifier| bits | modifier as u32);
        let is_unknown_family = self.number() > TYPED_FOLD && self.family().is_none();
        is_unknown_family || self.modifiers() & !known != 0
    }

    /// Its opcode, or its family's number.
    fn number(self) -> u32 {
        let low_bits = self.0 & NUMBER_MASK;
        if self.has_flag(ESCAPE) { TYPED_FOLD | low_bits & !MODIFIER_MASK } else { low_bits }
    }

    fn verb_field(self) -> u32 {
        self.0 >> VERB_SHIFT & 0xf
    }

    pub fn family(self) -> Option<Family> {
        Family::ALL.iter().copied().find(|family| *family as u32 == self.number())
    }

    pub fn scope(self) -> Option<Scope> {
        Scope::ALL.into_iter().find(|scope| *scope as u32 == self.0 >> SCOPE_SHIFT & 0x7)
    }

    pub fn operation(self) -> Option<Operation> {
        let field = self.0 >> OPERATION_SHIFT & 0xf;
        Operation::ALL.into_iter().find(|operation| *operation as u32 == field)
    }

    /// Whether the call names a function of the user's.
    pub fn is_custom(self) -> bool {
        self.kinds(Class::Integer, Sign::Unsigned).first().is_some_and(|kind| kind.is_custom())
    }

    /// The kinds that it may mean for data of this class and sign. If there are several, they differ
    /// in their number of coordinates.
    pub fn kinds(self, class: Class, sign: Sign) -> Vec<Kind> {
        if self.is_from_later_version() {
            return Vec::new();
        }
        let number = self.number();
        let sign = if self.has_flag(SIGNED) { Sign::Signed } else { sign };
        let verb = Verb::ALL.into_iter().find(|verb| *verb as u32 == self.verb_field());
        let operator = verb.and_then(|verb| Operator::new(verb, class, sign));
        let is_polyfill = self.has_flag(POLYFILL);

        if let Some(family) = self.family() {
            let is_meant = |extension: &Extension| self.means(*extension, operator, sign);
            family.extensions().filter(is_meant).map(Kind::Extension).collect()
        } else if number == TYPED_FOLD && is_polyfill {
            operator.map(LaneOp::Fold).map(Kind::Polyfill).into_iter().collect()
        } else if number == TYPED_FOLD {
            operator.map(Kind::Fold).into_iter().collect()
        } else if is_polyfill {
            let has_opcode = |op: &LaneOp| op.opcode().is_some_and(|op| op as u32 == number);
            let instructions = LaneOp::instructions().filter(has_opcode);
            instructions.chain(builtin_polyfill(number)).map(Kind::Polyfill).collect()
        } else if self.0 >> VERB_SHIFT == 0 {
            let has_opcode = |kind: &Kind| kind.opcode().is_some_and(|op| op as u32 == number);
            Kind::instructions().filter(has_opcode).collect()
        } else {
            // An opcode says everything, so the marker of one has no verb and no flags.
            Vec::new()
        }
    }

    /// Whether it stands for this member of its family.
    fn means(self, extension: Extension, operator: Option<Operator>, sign: Sign) -> bool {
        let order = if self.has_flag(DESCENDING) { Order::Descending } else { Order::Ascending };
        let is_same_choice = match extension.choice {
            Choice::None => true,
            Choice::Custom(_) => {
                let is_only_choice = extension.family.row().choices != Choices::AnyOperator;
                is_only_choice || self.verb_field() == CUSTOM_VERB
            }
            Choice::Operator(chosen) => Some(chosen) == operator,
            Choice::Keys(keys) => keys.order == order && keys.sign == sign,
        };
        is_same_choice && extension.is_partial == self.has_flag(PARTIAL)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(marker: Marker) -> Vec<Kind> {
        marker.kinds(Class::Integer, Sign::Unsigned)
    }

    #[test]
    fn stored_markers_keep_their_meanings() {
        let names = [0x0002_0108, 0x0012_f000, 0x0702_f004, 0x9002_f006, 0x4003_015d]
            .map(|bits| kinds(Marker(bits))[0].name());
        let expected = [
            "GroupIAdd",
            "GroupIAdd",
            "GroupRowCustom",
            "GroupPartialRankDescending",
            "GroupNonUniformIAdd",
        ];
        assert_eq!(names, expected);
    }

    #[test]
    fn a_modifier_changes_nothing_else_about_a_marker() {
        for kind in Kind::extensions() {
            let plain = Marker::of(kind, kind.scopes()[0], kind.operations()[0]).unwrap();
            let modified = plain.with(Modifier::Commutes);
            assert!(modified.has(Modifier::Commutes) && !plain.has(Modifier::Commutes));
            assert_eq!(modified.with(Modifier::Commutes), modified);
            assert_eq!(kinds(modified), kinds(plain), "{kind:?}");
            assert_eq!(modified.scope(), plain.scope());
            assert_eq!(modified.operation(), plain.operation());
        }
    }

    #[test]
    fn an_unknown_modifier_or_family_means_nothing() {
        let row = Marker::of_number(Family::Row as u32, Scope::Workgroup, Operation::Reduce);
        let unknown_modifier = Marker(row.with(Modifier::Commutes).0 | 1 << 15);
        let unknown_family = Marker::of_number(0xf0ff, Scope::Workgroup, Operation::Reduce);
        for marker in [unknown_modifier, unknown_family] {
            assert!(marker.is_from_later_version());
            assert_eq!(kinds(marker), []);
        }
    }
}
