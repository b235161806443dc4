//! The instructions whose result mixes several components of their operands.
//!
//! They are rare in hot code, so they run one lane at a time. Matrices are held column by column.

use super::{
    arithmetic::{field_mask, float, ones, round, signed},
    program::Step,
};
use rspirv::spirv::{GlslStd450Op as Glsl, Op};

/// One lane's result from its operands, or `None` if the instruction is not one of these.
pub fn evaluate(step: &Step, operands: &[Vec<u64>]) -> Option<Vec<u64>> {
    let bits = step.operands.first()?.bits;
    let as_floats = |operand: &Vec<u64>| operand.iter().map(|value| float(*value, bits)).collect();
    let floats: Vec<Vec<f64>> = operands.iter().map(as_floats).collect();
    let results = match step.op {
        Op::ExtInst => {
            let instruction = Glsl::from_u32(step.extended)?;
            if let Some(words) = with_integers(instruction, operands[0][0], &floats[0], bits) {
                return Some(words);
            }
            geometry(instruction, &floats)?
        }
        Op::Dot | Op::VectorTimesMatrix => {
            floats[1].chunks(floats[0].len()).map(|column| dot(&floats[0], column)).collect()
        }
        Op::MatrixTimesVector => times_vector(&floats[0], &floats[1]),
        Op::MatrixTimesMatrix => {
            let inner = (floats[0].len() * floats[1].len() / step.result.count).isqrt();
            floats[1].chunks(inner).flat_map(|column| times_vector(&floats[0], column)).collect()
        }
        Op::Transpose => {
            let rows = step.offset;
            (0..rows).flat_map(|row| floats[0][row..].iter().step_by(rows).copied()).collect()
        }
        op => return on_integers(op, operands, bits),
    };
    Some(results.into_iter().map(|value| round(value, step.result.bits)).collect())
}

fn on_integers(op: Op, operands: &[Vec<u64>], bits: u32) -> Option<Vec<u64>> {
    let first = &operands[0];
    let pairs = || first.iter().copied().zip(operands[1].iter().copied());
    Some(match op {
        Op::Any => vec![first.contains(&1).into()],
        Op::All => vec![(!first.contains(&0)).into()],
        Op::BitFieldInsert => {
            let offset = operands[2][0] as u32;
            let mask = field_mask(operands[3][0]).wrapping_shl(offset) & ones(bits);
            pairs().map(|(base, field)| base & !mask | field.wrapping_shl(offset) & mask).collect()
        }
        Op::UMulExtended => {
            let products = || pairs().map(|(a, b)| u128::from(a) * u128::from(b));
            let lows = products().map(|product| product as u64 & ones(bits));
            lows.chain(products().map(|product| (product >> bits) as u64)).collect()
        }
        _ => return None,
    })
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

fn times_vector(matrix: &[f64], vector: &[f64]) -> Vec<f64> {
    let rows = matrix.len() / vector.len();
    let row = |row: usize| matrix[row..].iter().step_by(rows).zip(vector).map(|(a, b)| a * b).sum();
    (0..rows).map(row).collect()
}

/// Gives `a * left + b * right`.
fn weighted(a: f64, left: &[f64], b: f64, right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(left, right)| a * left + b * right).collect()
}

/// Expands along the first column.
fn determinant(matrix: &[f64]) -> f64 {
    let size = matrix.len().isqrt();
    if size == 1 {
        return matrix[0];
    }
    let term = |row: usize| {
        let minor = (size..matrix.len()).filter(|at| at % size != row).map(|at| matrix[at]);
        let sign = if row.is_multiple_of(2) { 1.0 } else { -1.0 };
        sign * matrix[row] * determinant(&minor.collect::<Vec<_>>())
    };
    (0..size).map(term).sum()
}

fn geometry(instruction: Glsl, operands: &[Vec<f64>]) -> Option<Vec<f64>> {
    let first = &operands[0][..];
    let second = operands.get(1).map_or(first, Vec::as_slice);
    let length = |vector: &[f64]| dot(vector, vector).sqrt();
    let scaled = |by: f64| first.iter().map(|value| value * by).collect();
    Some(match instruction {
        Glsl::Length => vec![length(first)],
        Glsl::Distance => vec![length(&weighted(1.0, first, -1.0, second))],
        Glsl::Normalize => first.iter().map(|value| value / length(first)).collect(),
        Glsl::Cross => {
            let axes = [(1, 2), (2, 0), (0, 1)];
            axes.map(|(i, j)| first[i] * second[j] - first[j] * second[i]).to_vec()
        }
        Glsl::FaceForward => scaled(if dot(second, &operands[2]) < 0.0 { 1.0 } else { -1.0 }),
        Glsl::Reflect => weighted(1.0, first, -2.0 * dot(first, second), second),
        Glsl::Refract => {
            let ratio = operands[2][0];
            let cosine = dot(first, second);
            let square = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
            match square < 0.0 {
                true => scaled(0.0),
                false => weighted(ratio, first, -(ratio * cosine + square.sqrt()), second),
            }
        }
        Glsl::Determinant => vec![determinant(first)],
        Glsl::ModfStruct => {
            let fractions = first.iter().map(|value| value.fract());
            fractions.chain(first.iter().map(|value| value.trunc())).collect()
        }
        _ => return None,
    })
}

/// The instructions that turn floats into integers or back. `word` and `floats` are two views of
/// the first operand.
fn with_integers(instruction: Glsl, word: u64, floats: &[f64], bits: u32) -> Option<Vec<u64>> {
    let pack = |encode: &dyn Fn(f64, u32) -> u64| {
        let size = 32 / floats.len() as u32;
        let fields = floats.iter().rev().map(|value| encode(*value, size) & ones(size));
        vec![fields.fold(0, |packed, field| packed << size | field)]
    };
    let unpack = |size: u32, decode: &dyn Fn(u64, u32) -> f64| {
        let fields = (0..32 / size).map(|index| word >> (index * size) & ones(size));
        fields.map(|field| round(decode(field, size), 32)).collect()
    };
    let unorm = |field: u64, size: u32| field as f64 / ones(size) as f64;
    let snorm = |field, size: u32| (signed(field, size) as f64 / ones(size - 1) as f64).max(-1.0);
    Some(match instruction {
        Glsl::PackHalf2x16 => pack(&round),
        Glsl::PackUnorm2x16 | Glsl::PackUnorm4x8 => {
            pack(&|value, size| (value.clamp(0.0, 1.0) * ones(size) as f64).round() as u64)
        }
        Glsl::PackSnorm2x16 | Glsl::PackSnorm4x8 => pack(&|value, size| {
            (value.clamp(-1.0, 1.0) * ones(size - 1) as f64).round() as i64 as u64
        }),
        Glsl::UnpackHalf2x16 => unpack(16, &float),
        Glsl::UnpackUnorm2x16 => unpack(16, &unorm),
        Glsl::UnpackUnorm4x8 => unpack(8, &unorm),
        Glsl::UnpackSnorm2x16 => unpack(16, &snorm),
        Glsl::UnpackSnorm4x8 => unpack(8, &snorm),
        Glsl::FrexpStruct => {
            let exponent =
                |value: f64| if value.is_normal() { value.abs().log2().floor() + 1.0 } else { 0.0 };
            let fractions = floats.iter().map(|at| round(at / exponent(*at).exp2(), bits));
            let exponents = floats.iter().map(|at| (exponent(*at) as i32).cast_unsigned().into());
            fractions.chain(exponents).collect()
        }
        _ => return None,
    })
}
