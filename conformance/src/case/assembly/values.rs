//! Loads values from the input record, and stores them in the output record.
//!
//! The buffers hold only 32-bit words, so each scalar is converted on the way. Every method takes an
//! `offset` within the record, and advances it past the words that it reads or writes.

use super::writer::Writer;
use crate::case::program::GUARD_WORDS;
use spirv_group_builtins::{Scalar, Type};

impl Writer<'_> {
    /// Loads a scalar or a composite. `type_id` is its declared type, which may be a struct.
    pub(super) fn load_value(&mut self, offset: &mut usize, ty: Type, type_id: &str) -> String {
        let components = ty.scalars().map(|scalar| self.load_scalar(offset, scalar)).collect();
        self.compose(type_id, components)
    }

    pub(super) fn store_value(&mut self, offset: &mut usize, ty: Type, value: &str) {
        if ty.components == 1 {
            return self.store_scalar(offset, ty.scalar, value.to_owned());
        }
        for number in 0..ty.components {
            let component = self.op("CompositeExtract", ty.scalar, &format!("{value} {number}"));
            self.store_scalar(offset, ty.scalar, component);
        }
    }

    /// Builds a composite from its parts. A single part is returned as it is.
    pub(super) fn compose(&mut self, type_id: &str, parts: Vec<String>) -> String {
        match parts.as_slice() {
            [only] => only.clone(),
            _ => self.instruction("CompositeConstruct", type_id, &parts.join(" ")),
        }
    }

    /// Loads one word. If the whole group must agree on it, every invocation reads it from the group's
    /// first record, so that the linker can prove that it is uniform.
    pub(super) fn load_coordinate(&mut self, is_uniform: bool, offset: &mut usize) -> String {
        let record = if is_uniform { "%in_first" } else { "%in_record" };
        let pointer = self.word_pointer("%in", record, *offset);
        *offset += 1;
        self.op("Load", Type::WORD, &pointer)
    }

    fn load_word(&mut self, offset: &mut usize) -> String {
        self.load_coordinate(false, offset)
    }

    pub(super) fn store_word(&mut self, offset: &mut usize, word: &str) {
        let pointer = self.word_pointer("%out", "%out_record", GUARD_WORDS + *offset);
        *offset += 1;
        let store = format!("OpStore {pointer} {word}\n");
        if self.program.holds_results {
            self.text.held_stores += &store;
        } else {
            self.text.code += &store;
        }
    }

    pub(super) fn load_scalar(&mut self, offset: &mut usize, scalar: Scalar) -> String {
        let word = self.load_word(offset);
        match scalar {
            Scalar::Bool => self.op_with_constant("INotEqual", Type::BOOL, &word, 0),
            Scalar::F16 => self.word_to_f16(word),
            Scalar::F32 => self.op("Bitcast", scalar, &word),
            Scalar::I64 | Scalar::F64 => {
                let high = self.load_word(offset);
                self.join_words(scalar, word, high)
            }
            _ => self.resize(word, Scalar::I32, scalar),
        }
    }

    fn store_scalar(&mut self, offset: &mut usize, scalar: Scalar, value: String) {
        let word = match scalar {
            Scalar::Bool => {
                let one = self.constant(1);
                let zero = self.constant(0);
                self.op("Select", Type::WORD, &format!("{value} {one} {zero}"))
            }
            Scalar::F16 => self.f16_to_word(&value),
            Scalar::F32 => self.op("Bitcast", Type::WORD, &value),
            Scalar::I64 | Scalar::F64 => return self.store_two_words(offset, scalar, value),
            _ => self.resize(value, scalar, Scalar::I32),
        };
        self.store_word(offset, &word);
    }

    /// Takes an f16 from the low half of a word. A Shader does so without 16-bit integers, which are a
    /// separate device feature.
    fn word_to_f16(&mut self, word: String) -> String {
        if self.program.is_kernel() {
            let bits = self.resize(word, Scalar::I32, Scalar::I16);
            self.op("Bitcast", Scalar::F16, &bits)
        } else if self.program.is_portable {
            self.text.instruction_sets.insert(("%glsl", "GLSL.std.450"));
            let pair_type = Type::vector(Scalar::F32, 2);
            let pair = self.op("ExtInst", pair_type, &format!("%glsl UnpackHalf2x16 {word}"));
            let float = self.op("CompositeExtract", Scalar::F32, &format!("{pair} 0"));
            self.op("FConvert", Scalar::F16, &float)
        } else {
            let pair = self.op("Bitcast", Type::vector(Scalar::F16, 2), &word);
            self.op("CompositeExtract", Scalar::F16, &format!("{pair} 0"))
        }
    }

    /// Puts an f16 in the low half of a word. A Shader puts it in the high half too.
    fn f16_to_word(&mut self, value: &str) -> String {
        if self.program.is_kernel() {
            let bits = self.op("Bitcast", Scalar::I16, value);
            self.resize(bits, Scalar::I16, Scalar::I32)
        } else if self.program.is_portable {
            let float = self.op("FConvert", Scalar::F32, value);
            let pair = self.pair(Scalar::F32, &float, &float);
            self.op("ExtInst", Type::WORD, &format!("%glsl PackHalf2x16 {pair}"))
        } else {
            let pair = self.pair(Scalar::F16, value, value);
            self.op("Bitcast", Type::WORD, &pair)
        }
    }

    /// Makes a 64-bit scalar from its two words.
    fn join_words(&mut self, scalar: Scalar, low: String, high: String) -> String {
        if !self.program.packs_by_shifts {
            let pair = self.pair(Scalar::I32, &low, &high);
            return self.op("Bitcast", scalar, &pair);
        }
        let low = self.resize(low, Scalar::I32, Scalar::I64);
        let high = self.resize(high, Scalar::I32, Scalar::I64);
        let shifted = self.op_with_constant("ShiftLeftLogical", Scalar::I64.into(), &high, 32);
        let bits = self.op("BitwiseOr", Scalar::I64, &format!("{low} {shifted}"));
        if scalar == Scalar::I64 { bits } else { self.op("Bitcast", scalar, &bits) }
    }

    /// Stores a 64-bit scalar, low word first.
    fn store_two_words(&mut self, offset: &mut usize, scalar: Scalar, value: String) {
        if scalar == Scalar::I64 && self.program.is_portable {
            let low = self.resize(value.clone(), scalar, Scalar::I32);
            self.store_word(offset, &low);
            let shifted = self.op_with_constant("ShiftRightLogical", scalar.into(), &value, 32);
            let high = self.resize(shifted, scalar, Scalar::I32);
            self.store_word(offset, &high);
        } else {
            let pair = self.op("Bitcast", Type::vector(Scalar::I32, 2), &value);
            for half in 0..2 {
                let word = self.op("CompositeExtract", Type::WORD, &format!("{pair} {half}"));
                self.store_word(offset, &word);
            }
        }
    }

    /// Builds a vector of two scalars.
    fn pair(&mut self, scalar: Scalar, first: &str, second: &str) -> String {
        self.op("CompositeConstruct", Type::vector(scalar, 2), &format!("{first} {second}"))
    }
}
