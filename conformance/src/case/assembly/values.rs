//! Moves scalars between buffer words and their own types.

use super::writer::{Text, Writer};
use crate::case::program::GUARD_WORDS;
use spirv_group_builtins::{Scalar, Type};

impl Writer<'_> {
    pub(super) fn load_word(&mut self, at: &mut usize) -> String {
        let pointer = self.pointer("%in", "%in_record", *at);
        *at += 1;
        self.op("Load", Type::WORD, &pointer)
    }

    /// One that the whole group must agree on comes from its first record.
    pub(super) fn load_coordinate(&mut self, is_uniform: bool, at: &mut usize) -> String {
        let record = if is_uniform { "%in_first" } else { "%in_record" };
        let pointer = self.pointer("%in", record, std::mem::replace(at, *at + 1));
        self.op("Load", Type::WORD, &pointer)
    }

    pub(super) fn store_word(&mut self, at: &mut usize, word: &str) {
        let pointer = self.pointer("%out", "%out_record", GUARD_WORDS + *at);
        *at += 1;
        let Text { held_stores, code, .. } = &mut self.text;
        *(if self.program.holds_results { held_stores } else { code }) +=
            &format!("OpStore {pointer} {word}\n");
    }

    pub(super) fn load_scalar(&mut self, at: &mut usize, scalar: Scalar) -> String {
        let word = self.load_word(at);
        match scalar {
            Scalar::Bool => self.with("INotEqual", Type::BOOL, &word, 0),
            Scalar::F16 if self.program.is_kernel() => {
                let bits = self.resize(word, Scalar::I32, Scalar::I16);
                self.op("Bitcast", scalar, &bits)
            }
            Scalar::F16 if self.program.is_portable => {
                self.text.sets.insert(("%glsl", "GLSL.std.450"));
                let pair = self.op(
                    "ExtInst",
                    Type::vector(Scalar::F32, 2),
                    &format!("%glsl UnpackHalf2x16 {word}"),
                );
                let float = self.op("CompositeExtract", Scalar::F32, &format!("{pair} 0"));
                self.op("FConvert", scalar, &float)
            }
            Scalar::F16 => {
                let pair = self.op("Bitcast", Type::vector(scalar, 2), &word);
                self.op("CompositeExtract", scalar, &format!("{pair} 0"))
            }
            Scalar::F32 => self.op("Bitcast", scalar, &word),
            Scalar::I64 | Scalar::F64 if self.program.packs_by_shifts => {
                let [low, high] = [word, self.load_word(at)]
                    .map(|half| self.resize(half, Scalar::I32, Scalar::I64));
                let high = self.with("ShiftLeftLogical", Scalar::I64.into(), &high, 32);
                let bits = self.op("BitwiseOr", Scalar::I64, &format!("{low} {high}"));
                if scalar == Scalar::I64 { bits } else { self.op("Bitcast", scalar, &bits) }
            }
            Scalar::I64 | Scalar::F64 => {
                let high = self.load_word(at);
                let pair = self.op(
                    "CompositeConstruct",
                    Type::vector(Scalar::I32, 2),
                    &format!("{word} {high}"),
                );
                self.op("Bitcast", scalar, &pair)
            }
            _ => self.resize(word, Scalar::I32, scalar),
        }
    }

    pub(super) fn store_scalar(&mut self, at: &mut usize, scalar: Scalar, value: String) {
        let word = match scalar {
            Scalar::Bool => {
                let (one, zero) = (self.word(1), self.word(0));
                self.op("Select", Type::WORD, &format!("{value} {one} {zero}"))
            }
            Scalar::F16 if self.program.is_kernel() => {
                let bits = self.op("Bitcast", Scalar::I16, &value);
                self.resize(bits, Scalar::I16, Scalar::I32)
            }
            Scalar::F16 if self.program.is_portable => {
                let float = self.op("FConvert", Scalar::F32, &value);
                let pair = self.op(
                    "CompositeConstruct",
                    Type::vector(Scalar::F32, 2),
                    &format!("{float} {float}"),
                );
                self.op("ExtInst", Type::WORD, &format!("%glsl PackHalf2x16 {pair}"))
            }
            Scalar::I64 if self.program.is_portable => {
                let low = self.resize(value.clone(), scalar, Scalar::I32);
                self.store_word(at, &low);
                let high = self.with("ShiftRightLogical", scalar.into(), &value, 32);
                self.resize(high, scalar, Scalar::I32)
            }
            Scalar::F16 => {
                let pair = self.op(
                    "CompositeConstruct",
                    Type::vector(scalar, 2),
                    &format!("{value} {value}"),
                );
                self.op("Bitcast", Type::WORD, &pair)
            }
            Scalar::F32 => self.op("Bitcast", Type::WORD, &value),
            Scalar::I64 | Scalar::F64 => {
                let pair = self.op("Bitcast", Type::vector(Scalar::I32, 2), &value);
                let low = self.op("CompositeExtract", Type::WORD, &format!("{pair} 0"));
                self.store_word(at, &low);
                self.op("CompositeExtract", Type::WORD, &format!("{pair} 1"))
            }
            _ => self.resize(value, scalar, Scalar::I32),
        };
        self.store_word(at, &word);
    }

    pub(super) fn load_value(&mut self, at: &mut usize, ty: Type, named: &str) -> String {
        let parts = ty.scalars().map(|scalar| self.load_scalar(at, scalar)).collect();
        self.compose(named, parts)
    }

    pub(super) fn store_value(&mut self, at: &mut usize, ty: Type, value: &str) {
        for part in 0..ty.components {
            let scalar = if ty.components == 1 {
                value.to_owned()
            } else {
                self.op("CompositeExtract", ty.scalar, &format!("{value} {part}"))
            };
            self.store_scalar(at, ty.scalar, scalar);
        }
    }

    pub(super) fn compose(&mut self, ty: &str, parts: Vec<String>) -> String {
        if parts.len() == 1 {
            parts.concat()
        } else {
            self.typed("CompositeConstruct", ty, &parts.join(" "))
        }
    }
}
