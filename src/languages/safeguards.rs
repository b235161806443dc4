//! Rewrites three things that SPIRV-Cross gets wrong into forms that it gets right.
//!
//! - It moves a subgroup operation into the `?:` that uses it, where only some lanes would run it.
//! - In HLSL it writes an atomic store as an exchange, into a variable that it may not declare.
//! - In HLSL it writes no cast between signed and unsigned 16-bit integers.
//!
//! The first and the last are repaired with an `OpCopyObject`. SPIRV-Cross must run with
//! `force_temporary`, which makes each copy a variable of the copy's type. Assigning to that variable
//! both keeps the operation in its place and converts its sign.

use crate::{
    find::lane_op,
    module::{Edits, Instruction, Module, Section, encode},
    options::Format,
    splice::FreshIds,
};
use spirv_group_builtins::{Form, Id, Scalar, Sign, spirv::Op};
use std::collections::BTreeMap;

struct Rewriter<'a> {
    module: &'a Module<'a>,
    edits: Edits<'a>,
    ids: FreshIds,
    /// For a 16-bit integer type, the type of the other sign.
    opposite_types: BTreeMap<Id, u32>,
}

pub fn safeguarded(module: &Module, format: Format) -> Vec<u32> {
    let mut rewriter = Rewriter {
        module,
        edits: Edits::new(module),
        ids: FreshIds::new(module),
        opposite_types: BTreeMap::new(),
    };
    for instruction in module.all() {
        let words = match format {
            Format::Hlsl => rewriter.for_hlsl(instruction),
            _ if lane_op(instruction).is_some() => rewriter.with_copy(instruction.words.to_vec()),
            _ => continue,
        };
        if words != instruction.words {
            rewriter.edits.replace(instruction, words);
        }
    }
    rewriter.ids.finish(rewriter.edits)
}

/// Whether this is a bit cast between 16-bit integers and a wider type. In HLSL, SPIRV-Cross would
/// convert the number instead, and that cannot be repaired here.
pub fn repacks_shorts(module: &Module, instruction: Instruction) -> bool {
    if !instruction.is(Op::Bitcast) {
        return false;
    }
    let to = module.ty(instruction.id(1));
    let from = module.type_of(instruction.id(3)).and_then(|ty| module.ty(ty));
    to.zip(from).is_some_and(|(to, from)| {
        to.components != from.components && [to.scalar, from.scalar].contains(&Scalar::I16)
    })
}

fn scalar_of(module: &Module, value: Id) -> Option<Scalar> {
    Some(module.ty(module.type_of(value)?)?.scalar)
}

/// The sign with which an instruction reads its integer operands, if that can change its result.
fn operand_sign(module: &Module, instruction: Instruction) -> Option<Sign> {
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
    /// The words that replace one instruction in a module for HLSL.
    fn for_hlsl(&mut self, instruction: Instruction) -> Vec<u32> {
        let module = self.module;
        let mut words = self.with_operands_cast(instruction);
        if instruction.is(Op::AtomicStore) {
            // An exchange has the same operands, and SPIRV-Cross declares its result.
            let ty = module.type_of(instruction.id(4)).map_or(0, |ty| ty.0);
            let result = [ty, self.ids.take()];
            return encode(Op::AtomicExchange, [&result, instruction.from(1)].concat());
        }
        let result_type = instruction.id(1);
        let cast_to_short =
            if instruction.is(Op::Bitcast) { self.sign_of_short(result_type) } else { None };
        if cast_to_short == Some(Sign::Signed)
            && scalar_of(module, instruction.id(3)) == Some(Scalar::F16)
        {
            // SPIRV-Cross can take a half's bits only as unsigned, so the cast takes two steps.
            words[1] = self.opposite_type(result_type);
            let unsigned = self.ids.take();
            words[2] = unsigned;
            words.extend(encode(Op::Bitcast, [result_type.0, instruction.word(2), unsigned]));
            return words;
        }
        if cast_to_short.is_some() || lane_op(instruction).is_some() {
            return self.with_copy(words);
        }
        words
    }

    /// Gives an instruction a new result id, and adds a copy that has the old one.
    fn with_copy(&mut self, mut words: Vec<u32>) -> Vec<u32> {
        let result_type = words[1];
        let old_result = words[2];
        let new_result = self.ids.take();
        words[2] = new_result;
        words.extend(encode(Op::CopyObject, [result_type, old_result, new_result]));
        words
    }

    /// An instruction's words, with each 16-bit operand cast to the sign that it is read with. The
    /// casts are inserted before the instruction.
    fn with_operands_cast(&mut self, instruction: Instruction) -> Vec<u32> {
        let mut words = instruction.words.to_vec();
        let Some(wanted) = operand_sign(self.module, instruction) else { return words };
        for word in instruction.id_words() {
            let Some(ty) = self.module.type_of(instruction.id(word)) else { continue };
            if self.sign_of_short(ty).is_some_and(|sign| sign != wanted) {
                let opposite = self.opposite_type(ty);
                let cast = self.ids.take();
                let copy = self.ids.take();
                let mut code = encode(Op::Bitcast, [opposite, cast, instruction.word(word)]);
                code.extend(encode(Op::CopyObject, [opposite, copy, cast]));
                self.edits.insert(instruction.at, code);
                words[word] = copy;
            }
        }
        words
    }

    /// The sign of a type that is a 16-bit integer, or a vector of them.
    fn sign_of_short(&self, ty: Id) -> Option<Sign> {
        match self.module.form(ty)? {
            Form::Plain { ty, sign, .. } if ty.scalar == Scalar::I16 => Some(sign),
            _ => None,
        }
    }

    /// Declares such a type with the other sign. The module may have it already, but SPIRV-Cross
    /// does not mind a type that is declared twice.
    fn opposite_type(&mut self, ty: Id) -> u32 {
        if let Some(opposite) = self.opposite_types.get(&ty) {
            return *opposite;
        }
        let opposite = self.ids.take();
        let declaration = match self.module.definition(ty).filter(|ty| ty.is(Op::TypeVector)) {
            Some(vector) => {
                encode(Op::TypeVector, [opposite, self.opposite_type(vector.id(2)), vector.word(3)])
            }
            None => {
                let is_signed = self.sign_of_short(ty) == Some(Sign::Unsigned);
                encode(Op::TypeInt, [opposite, 16, is_signed.into()])
            }
        };
        self.edits.append(Section::Globals, declaration);
        self.opposite_types.insert(ty, opposite);
        opposite
    }
}
