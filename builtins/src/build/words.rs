//! Taking values apart: into components, and into the 32-bit words that scratch and shuffles carry.

use super::{Body, Value};
use crate::{Class, Scalar, Type};
use rspirv::{dr::Operand, spirv::Op};

impl Body<'_> {
    pub fn component(&self, value: Value, index: u8) -> Value {
        if value.ty.components == 1 {
            return value;
        }
        let operands = vec![self.operand(value), Operand::LiteralBit32(index.into())];
        self.instruction(Op::CompositeExtract, value.ty.scalar.into(), operands)
    }

    pub fn components(&self, value: Value) -> Vec<Value> {
        (0..value.ty.components).map(|index| self.component(value, index)).collect()
    }

    /// Joins one or more scalars of one type.
    pub fn vector(&self, parts: &[Value]) -> Value {
        match parts {
            [scalar] => *scalar,
            _ => {
                let ty = Type::vector(parts[0].ty.scalar, parts.len() as u8);
                self.apply(Op::CompositeConstruct, ty, parts)
            }
        }
    }

    pub fn each_component(&self, value: Value, map: impl Fn(Value) -> Value) -> Value {
        self.vector(&self.components(value).into_iter().map(map).collect::<Vec<_>>())
    }

    /// Converts among floats, or among booleans and unsigned integers.
    pub fn convert(&self, value: Value, to: Scalar) -> Value {
        let ty = value.ty.with(to);
        match (value.ty.scalar.class(), to.class()) {
            _ if ty == value.ty => value,
            (Class::Bool, _) => self.select(value, Value::constant(ty, 1), Value::constant(ty, 0)),
            (_, Class::Bool) => self.differs(value, Value::constant(value.ty, 0)),
            (_, Class::Integer) => self.apply(Op::UConvert, ty, &[value]),
            (_, Class::Float) => self.apply(Op::FConvert, ty, &[value]),
        }
    }

    fn bitcast(&self, value: Value, ty: impl Into<Type>) -> Value {
        self.apply(Op::Bitcast, ty.into(), &[value])
    }

    /// The value's bits, low word first.
    ///
    /// Doubles, and a Shader's halves, pass through vectors so that they need no 64- or 16-bit
    /// integer. naga mistranslates a bitcast that changes the number of components, so it gets
    /// conversions.
    pub fn split(&self, value: Value) -> Vec<Value> {
        let naga = self.target.through_naga();
        let split = |part: Value| match part.ty.scalar {
            Scalar::F16 if naga => vec![self.bitcast(self.convert(part, Scalar::F32), Type::WORD)],
            Scalar::F16 if self.target.is_kernel() => {
                vec![self.convert(self.bitcast(part, Scalar::I16), Scalar::I32)]
            }
            Scalar::F16 => vec![self.bitcast(self.vector(&[part, part]), Type::WORD)],
            Scalar::F32 => vec![self.bitcast(part, Type::WORD)],
            Scalar::I64 if naga => {
                let high = self.apply(Op::ShiftRightLogical, part.ty, &[part, 32.into()]);
                [part, high].map(|half| self.convert(half, Scalar::I32)).to_vec()
            }
            Scalar::I64 | Scalar::F64 => {
                self.components(self.bitcast(part, Type::vector(Scalar::I32, 2)))
            }
            _ => vec![self.convert(part, Scalar::I32)],
        };
        self.components(value).into_iter().flat_map(split).collect()
    }

    /// The reverse of `split`.
    pub fn join(&self, ty: Type, words: &[Value]) -> Value {
        let (naga, scalar) = (self.target.through_naga(), ty.scalar);
        let has_int64 = scalar == Scalar::I64 || self.module().host.has_int64;
        let by_shifts = has_int64 && !self.target.is_kernel();
        let join = |words: &[Value]| match scalar {
            Scalar::F16 if naga => self.convert(self.bitcast(words[0], Scalar::F32), scalar),
            Scalar::F16 if self.target.is_kernel() => {
                self.bitcast(self.convert(words[0], Scalar::I16), scalar)
            }
            Scalar::F16 => self.component(self.bitcast(words[0], Type::vector(scalar, 2)), 0),
            // lavapipe crashes on the bitcast from two words at width 16 and above.
            Scalar::I64 | Scalar::F64 if by_shifts => {
                let [low, high] = [0, 1].map(|half| self.convert(words[half], Scalar::I64));
                let bits = self.apply(Op::BitwiseOr, low.ty, &[low, self.shift_left(high, 32)]);
                if scalar == Scalar::I64 { bits } else { self.bitcast(bits, scalar) }
            }
            Scalar::F32 | Scalar::I64 | Scalar::F64 => self.bitcast(self.vector(words), scalar),
            _ => self.convert(words[0], scalar),
        };
        let parts = words.chunks(Type::from(scalar).words() as usize).map(join);
        self.vector(&parts.collect::<Vec<_>>())
    }

    pub fn each_word(&self, value: Value, map: impl Fn(Value) -> Value) -> Value {
        self.join(value.ty, &self.split(value).into_iter().map(map).collect::<Vec<_>>())
    }
}
