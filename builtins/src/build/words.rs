//! Converts scalars to and from the 32-bit words that scratch and shuffles carry.

use super::{
    body::Body,
    value::{Source, Value},
};
use crate::{
    catalogue::{Class, Scalar, Type},
    target::Workaround,
};
use rspirv::spirv::Op;

impl Body<'_> {
    /// Converts a float to another float, or converts among booleans and unsigned integers.
    pub fn convert(&self, value: Value, to: Scalar) -> Value {
        match (value.ty.scalar.class(), to.class()) {
            _ if value.ty.scalar == to => value,
            (Class::Bool, _) => self.select(value, Value::constant(to, 1), Value::constant(to, 0)),
            (_, Class::Bool) => self.differs(value, Value::constant(value.ty.scalar, 0)),
            (_, Class::Integer) => self.apply(Op::UConvert, to, &[value]),
            (_, Class::Float) => self.apply(Op::FConvert, to, &[value]),
        }
    }

    pub fn bitcast(&self, value: Value, ty: impl Into<Type>) -> Value {
        self.apply(Op::Bitcast, ty, &[value])
    }

    /// A scalar's bits as words, with the low word first.
    ///
    /// Doubles and halves are cast through vectors, so that the module needs no 64-bit or 16-bit
    /// integers. In a language without such casts, a half is converted to a float.
    pub fn split_words(&self, value: Value) -> Vec<Value> {
        let casts_vectors = self.config.features.resizing_bitcasts;
        match value.ty.scalar {
            Scalar::F16 if !casts_vectors => self.split_words(self.convert(value, Scalar::F32)),
            Scalar::F16 if self.config.needs(Workaround::HalvesAsIntegers) => {
                self.split_words(self.bitcast(value, Scalar::I16))
            }
            Scalar::F16 => vec![self.bitcast(self.vector(&[value, value]), Type::WORD)],
            Scalar::F32 => match value.source {
                // A constant is cast here, since a source language may give its literal another type.
                Source::Constant(bits) => vec![Value::constant(Scalar::I32, bits)],
                Source::Result(_) => vec![self.bitcast(value, Type::WORD)],
            },
            Scalar::I64 if !casts_vectors => {
                let high = self.shift_right(value, 32);
                vec![self.convert(value, Scalar::I32), self.convert(high, Scalar::I32)]
            }
            Scalar::I64 | Scalar::F64 => {
                self.components(self.bitcast(value, Type::vector(Scalar::I32, 2)))
            }
            Scalar::Bool | Scalar::I8 | Scalar::I16 | Scalar::I32 => {
                vec![self.convert(value, Scalar::I32)]
            }
        }
    }

    /// The reverse of `split_words`.
    pub fn join_words(&self, scalar: Scalar, words: &[Value]) -> Value {
        let joins_by_shifts = self.config.needs(Workaround::WholeWideValues);
        match scalar {
            Scalar::F16 if !self.config.features.resizing_bitcasts => {
                self.convert(self.join_words(Scalar::F32, words), scalar)
            }
            Scalar::F16 if self.config.needs(Workaround::HalvesAsIntegers) => {
                self.bitcast(self.join_words(Scalar::I16, words), scalar)
            }
            Scalar::F16 => self.components(self.bitcast(words[0], Type::vector(scalar, 2)))[0],
            Scalar::F32 => self.bitcast(words[0], scalar),
            Scalar::I64 if joins_by_shifts => {
                let low = self.convert(words[0], scalar);
                let high = self.convert(words[1], scalar);
                self.bit_or(low, self.shift_left(high, 32))
            }
            Scalar::F64 if joins_by_shifts && self.config.has_int64 => {
                self.bitcast(self.join_words(Scalar::I64, words), scalar)
            }
            Scalar::I64 | Scalar::F64 => self.bitcast(self.vector(words), scalar),
            Scalar::Bool | Scalar::I8 | Scalar::I16 | Scalar::I32 => self.convert(words[0], scalar),
        }
    }

    /// Applies `map` to each word of a scalar, and puts the scalar together again.
    pub fn map_words(&self, value: Value, map: impl Fn(Value) -> Value) -> Value {
        let words: Vec<Value> = self.split_words(value).into_iter().map(map).collect();
        self.join_words(value.ty.scalar, &words)
    }
}
