//! Rewrites what SPIRV-Cross gets wrong into what it gets right. Under `force_temporary`, which it
//! must run with, a copy of a result is a variable of the result's type.

use crate::{
    find::lane_op,
    module::{Edits, Instruction, Module, Section, encode},
    options::Format,
};
use spirv_group_builtins::{Form, Id, Scalar, Sign, spirv::Op};
use std::collections::BTreeMap;

struct Rewriter<'a> {
    module: &'a Module<'a>,
    edits: Edits<'a>,
    bound: u32,
    /// Each 16-bit integer type's twin of the other sign.
    twins: BTreeMap<Id, u32>,
}

/// The module without three things that SPIRV-Cross gets wrong.
///
/// - It moves a subgroup operation into the `?:` that uses it, where only some lanes run it. A copy
///   of the result keeps it in its place.
/// - In HLSL it writes an atomic store as an exchange into a variable that it may not declare.
/// - In HLSL it writes no cast between 16-bit integers of the two signs. A copy converts them.
pub fn safeguarded(module: &Module, format: Format) -> Vec<u32> {
    let mut own =
        Rewriter { module, edits: Edits::new(module), bound: module.bound, twins: BTreeMap::new() };
    for old in module.all() {
        let mut new = old.words.to_vec();
        if format == Format::Hlsl {
            own.cast_operands(old, &mut new);
        }
        let cast_to = (format == Format::Hlsl && old.is(Op::Bitcast))
            .then(|| own.sign_of_short(old.id(1)))
            .flatten();
        if cast_to == Some(Sign::Signed) && scalar_of(module, old.id(3)) == Some(Scalar::F16) {
            (new[1], new[2]) = (own.twin(old.id(1)), own.fresh());
            new.extend(encode(Op::Bitcast, [old.word(1), old.word(2), new[2]]));
        } else if cast_to.is_some() || lane_op(old).is_some() {
            new[2] = own.fresh();
            new.extend(encode(Op::CopyObject, [old.word(1), old.word(2), new[2]]));
        } else if format == Format::Hlsl && old.is(Op::AtomicStore) {
            let result = [module.type_of(old.id(4)).map_or(0, |ty| ty.0), own.fresh()];
            new = encode(Op::AtomicExchange, [&result, old.from(1)].concat());
        }
        if new != old.words {
            own.edits.replace(old, new);
        }
    }
    let mut words = own.edits.finish();
    words[3] = own.bound;
    words
}

/// A bit cast between 16-bit integers and a wider type, which in HLSL would convert the number.
pub fn repacks_shorts(module: &Module, instruction: Instruction) -> bool {
    let types =
        || Some((module.ty(instruction.id(1))?, module.ty(module.type_of(instruction.id(3))?)?));
    instruction.is(Op::Bitcast)
        && types().is_some_and(|(to, from)| {
            to.components != from.components && [to.scalar, from.scalar].contains(&Scalar::I16)
        })
}

fn scalar_of(module: &Module, value: Id) -> Option<Scalar> {
    Some(module.ty(module.type_of(value)?)?.scalar)
}

/// The sign with which an instruction reads its integers, if that can matter.
fn sign_read(module: &Module, instruction: Instruction) -> Option<Sign> {
    use Op::*;
    match instruction.op()? {
        UConvert | ConvertUToF | ShiftRightLogical | IEqual | INotEqual | ULessThan
        | ULessThanEqual | UGreaterThan | UGreaterThanEqual => Some(Sign::Unsigned),
        SConvert | ConvertSToF | ShiftRightArithmetic | SDiv | SRem | SMod | SLessThan
        | SLessThanEqual | SGreaterThan | SGreaterThanEqual | GroupNonUniformSMin
        | GroupNonUniformSMax => Some(Sign::Signed),
        Bitcast if module.ty(instruction.id(1))?.scalar == Scalar::F16 => Some(Sign::Unsigned),
        _ => module.extended_sign(instruction),
    }
}

impl Rewriter<'_> {
    fn fresh(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    /// The sign of a type that is a 16-bit integer, or a vector of them.
    fn sign_of_short(&self, ty: Id) -> Option<Sign> {
        match self.module.form(ty)? {
            Form::Plain { ty, sign, .. } if ty.scalar == Scalar::I16 => Some(sign),
            _ => None,
        }
    }

    /// It may repeat a type of the module's, which SPIRV-Cross allows.
    fn twin(&mut self, ty: Id) -> u32 {
        if let Some(twin) = self.twins.get(&ty) {
            return *twin;
        }
        let twin = self.fresh();
        let words = match self.module.definition(ty).filter(|own| own.is(Op::TypeVector)) {
            Some(vector) => encode(Op::TypeVector, [twin, self.twin(vector.id(2)), vector.word(3)]),
            None => {
                let is_signed = self.sign_of_short(ty) == Some(Sign::Unsigned);
                encode(Op::TypeInt, [twin, 16, is_signed.into()])
            }
        };
        self.edits.append(Section::Globals, words);
        self.twins.insert(ty, twin);
        twin
    }

    /// Casts each 16-bit operand to the sign that it is read with, and puts the casts in `new`.
    fn cast_operands(&mut self, old: Instruction, new: &mut [u32]) {
        let Some(read) = sign_read(self.module, old) else { return };
        for at in old.id_words() {
            let Some(ty) = self.module.type_of(old.id(at)) else { continue };
            if self.sign_of_short(ty).is_some_and(|own| own != read) {
                let (twin, cast) = (self.twin(ty), self.fresh());
                new[at] = self.fresh();
                self.edits.insert(old.at, encode(Op::Bitcast, [twin, cast, old.word(at)]));
                self.edits.insert(old.at, encode(Op::CopyObject, [twin, new[at], cast]));
            }
        }
    }
}
