//! Scalars as the 32-bit words that scratch and shuffles carry.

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
    /// Converts among floats, or among booleans and unsigned integers.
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

    /// The value's bits, low word first.
    ///
    /// Doubles and halves pass through vectors, so that they need no 64- or 16-bit integer.
    pub fn split(&self, value: Value) -> Vec<Value> {
        let resizes = self.config.features.resizing_bitcasts;
        match value.ty.scalar {
            Scalar::F16 if !resizes => self.split(self.convert(value, Scalar::F32)),
            Scalar::F16 if self.config.needs(Workaround::HalvesAsIntegers) => {
                self.split(self.bitcast(value, Scalar::I16))
            }
            Scalar::F16 => vec![self.bitcast(self.vector(&[value, value]), Type::WORD)],
            Scalar::F32 => match value.source {
                // A language's literal may not have the type that the cast needs.
                Source::Constant(bits) => vec![Value::constant(Scalar::I32, bits)],
                _ => vec![self.bitcast(value, Type::WORD)],
            },
            Scalar::I64 if !resizes => {
                let high = self.shift_right(value, 32);
                [value, high].map(|half| self.convert(half, Scalar::I32)).to_vec()
            }
            Scalar::I64 | Scalar::F64 => {
                self.components(self.bitcast(value, Type::vector(Scalar::I32, 2)))
            }
            _ => vec![self.convert(value, Scalar::I32)],
        }
    }

    /// The reverse of `split`.
    pub fn join(&self, scalar: Scalar, words: &[Value]) -> Value {
        match scalar {
            Scalar::F16 if !self.config.features.resizing_bitcasts => {
                self.convert(self.join(Scalar::F32, words), scalar)
            }
            Scalar::F16 if self.config.needs(Workaround::HalvesAsIntegers) => {
                self.bitcast(self.join(Scalar::I16, words), scalar)
            }
            Scalar::F16 => self.components(self.bitcast(words[0], Type::vector(scalar, 2)))[0],
            Scalar::F32 => self.bitcast(words[0], scalar),
            Scalar::I64 if self.config.needs(Workaround::WholeWideValues) => {
                let [low, high] = [0, 1].map(|half| self.convert(words[half], scalar));
                self.or(low, self.shift_left(high, 32))
            }
            Scalar::F64
                if self.config.needs(Workaround::WholeWideValues) && self.config.has_int64 =>
            {
                self.bitcast(self.join(Scalar::I64, words), scalar)
            }
            Scalar::I64 | Scalar::F64 => self.bitcast(self.vector(words), scalar),
            _ => self.convert(words[0], scalar),
        }
    }

    pub fn each_word(&self, value: Value, map: impl Fn(Value) -> Value) -> Value {
        self.join(value.ty.scalar, &self.split(value).into_iter().map(map).collect::<Vec<_>>())
    }
}
