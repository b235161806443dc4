//! Types, as runs of scalars in registers and as bytes in a buffer.

use super::program::Field;
use rspirv::spirv::{Op, StorageClass};
use std::collections::HashMap;

/// What an offset counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Scalars,
    Bytes,
}

#[derive(Default)]
enum Shape {
    #[default]
    Scalar,
    /// A vector, a matrix or an array. An array whose size is set at run time has length 0.
    Sequence {
        element: u32,
        length: usize,
        stride_bytes: usize,
    },
    /// Each member's type and its offset in bytes.
    Structure(Vec<(u32, usize)>),
    Pointer {
        pointee: u32,
        unit: Unit,
    },
}

#[derive(Default)]
pub struct Type {
    /// A pointer counts as one scalar.
    pub scalars: usize,
    /// The bit width of the type's first scalar. A boolean has one bit.
    pub bits: u32,
    bytes: usize,
    shape: Shape,
}

/// Stands for an id that is not a type, so that an invalid module cannot cause a panic.
const UNKNOWN: &Type = &Type { scalars: 0, bits: 0, bytes: 0, shape: Shape::Scalar };

#[derive(Default)]
pub struct Types {
    declared: HashMap<u32, Type>,
    /// The `ArrayStride` decorations, by type.
    pub array_strides: HashMap<u32, usize>,
    /// The `Offset` decorations, by type and member.
    pub member_offsets: HashMap<(u32, u32), usize>,
}

impl Types {
    pub fn get(&self, id: u32) -> &Type {
        self.declared.get(&id).unwrap_or(UNKNOWN)
    }

    /// What a pointer type points to, and what its offsets count.
    pub fn pointee(&self, id: u32) -> (u32, Unit) {
        match self.get(id).shape {
            Shape::Pointer { pointee, unit } => (pointee, unit),
            _ => (0, Unit::Scalars),
        }
    }

    /// The offset and the type of one part. A pointer is treated as an array of its pointees.
    pub fn part(&self, id: u32, index: usize, unit: Unit) -> (usize, u32) {
        let (element, stride_bytes) = match &self.get(id).shape {
            Shape::Scalar => return (0, 0),
            Shape::Structure(members) => {
                let (member, bytes) = members.get(index).copied().unwrap_or_default();
                let earlier = members.iter().take(index);
                let scalars = earlier.map(|(earlier, _)| self.get(*earlier).scalars).sum();
                return (if unit == Unit::Bytes { bytes } else { scalars }, member);
            }
            Shape::Sequence { element, stride_bytes, .. } => (*element, *stride_bytes),
            Shape::Pointer { pointee, .. } => (*pointee, self.get(*pointee).bytes),
        };
        let stride = if unit == Unit::Bytes { stride_bytes } else { self.get(element).scalars };
        (index.saturating_mul(stride), element)
    }

    /// Where each scalar of a type lies in a buffer, if the value starts at byte `start`.
    pub fn fields(&self, id: u32, start: usize) -> Vec<Field> {
        let ty = self.get(id);
        match &ty.shape {
            Shape::Scalar | Shape::Pointer { .. } => vec![Field { offset: start, bits: ty.bits }],
            Shape::Sequence { element, length, stride_bytes } => (0..*length)
                .flat_map(|index| self.fields(*element, start + index * stride_bytes))
                .collect(),
            Shape::Structure(members) => members
                .iter()
                .flat_map(|(member, offset)| self.fields(*member, start + offset))
                .collect(),
        }
    }

    /// Records a type, and says whether the instruction declares one.
    pub fn declare(&mut self, op: Op, words: &[u32], array_length: usize) -> bool {
        let word = |index: usize| words.get(index).copied().unwrap_or(0);
        let id = word(0);
        let scalar =
            |bits: u32| Type { scalars: 1, bits, bytes: bits as usize / 8, shape: Shape::Scalar };
        let ty = match op {
            Op::TypeBool => scalar(1),
            Op::TypeInt | Op::TypeFloat => scalar(word(1)),
            Op::TypeVector => self.sequence(word(1), word(2) as usize, None),
            Op::TypeMatrix => {
                // A column of three is padded to four.
                let stride = self.get(word(1)).bytes.next_power_of_two();
                self.sequence(word(1), word(2) as usize, Some(stride))
            }
            Op::TypeArray | Op::TypeRuntimeArray => {
                self.sequence(word(1), array_length, self.array_strides.get(&id).copied())
            }
            Op::TypeStruct => self.structure(id, words.get(1..).unwrap_or_default()),
            Op::TypePointer => {
                let unit = match StorageClass::from_u32(word(1)) {
                    Some(
                        StorageClass::StorageBuffer
                        | StorageClass::Uniform
                        | StorageClass::CrossWorkgroup,
                    ) => Unit::Bytes,
                    _ => Unit::Scalars,
                };
                Type { shape: Shape::Pointer { pointee: word(2), unit }, ..scalar(64) }
            }
            Op::TypeVoid | Op::TypeFunction => Type::default(),
            _ => return false,
        };
        self.declared.insert(id, ty);
        true
    }

    fn sequence(&self, element: u32, length: usize, stride_bytes: Option<usize>) -> Type {
        let inner = self.get(element);
        let stride_bytes = stride_bytes.unwrap_or(inner.bytes);
        Type {
            scalars: inner.scalars * length,
            bits: inner.bits,
            bytes: stride_bytes * length,
            shape: Shape::Sequence { element, length, stride_bytes },
        }
    }

    /// A member with no `Offset` follows the one before it.
    fn structure(&self, id: u32, member_types: &[u32]) -> Type {
        let mut members = Vec::new();
        let mut end = 0;
        for (index, member) in (0..).zip(member_types) {
            let offset = self.member_offsets.get(&(id, index)).copied().unwrap_or(end);
            members.push((*member, offset));
            end = offset + self.get(*member).bytes;
        }
        Type {
            scalars: member_types.iter().map(|member| self.get(*member).scalars).sum(),
            bits: member_types.first().map_or(0, |first| self.get(*first).bits),
            bytes: end,
            shape: Shape::Structure(members),
        }
    }
}
