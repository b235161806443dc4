//! Generates the input buffer of a trial.
//!
//! The operands of a call are first generated as columns. A column holds one scalar of one operand for
//! every invocation. The columns are then written into the invocations' records.

mod columns;
mod extensions;
mod instructions;

use super::{
    number::{self, from_float, to_float},
    program::INPUT_PREFIX_WORDS,
    trial::{Pattern, Trial},
};
use fastrand::Rng;
use spirv_group_builtins::{Class, Collective, Scalar};

/// The bits of the quiet f16 NaN that has no payload.
const F16_QUIET_NAN: u64 = 0x7e00;

/// Replaces a value that this module or device cannot be given with the nearest one that it can.
fn admissible(trial: &Trial, call: &Collective, scalar: Scalar, bits: u64) -> u64 {
    if scalar.class() != Class::Float {
        return bits;
    }
    let value = to_float(scalar, bits);
    if trial.program.is_finite && !value.is_finite() {
        // In a sum, a difference or a product, the largest finite value would overflow to infinity.
        let may_overflow = extensions::subtracts(call)
            || call.kind.operator().is_some_and(|operator| operator.rounds());
        let magnitude = if may_overflow { 1.0 } else { number::largest_finite(scalar) };
        return from_float(scalar, magnitude.copysign(value));
    }
    if scalar == Scalar::F16 && trial.program.is_portable && value.is_nan() {
        // A portable module reads an f16 by way of an f32, which makes any NaN quiet.
        return F16_QUIET_NAN;
    }
    bits
}

/// Generates the whole input buffer. It depends only on the trial, which includes the seed.
pub fn generate(trial: &Trial) -> Vec<u32> {
    let program = &trial.program;
    let invocations = trial.invocations();
    let (call_offsets, record_words) = program.input_offsets();
    let mut buffer =
        vec![0; INPUT_PREFIX_WORDS + trial.patterns.len() * invocations * record_words];
    buffer[0] = invocations as u32;

    let rng = &mut Rng::with_seed(trial.seed);
    for (pattern_number, &pattern) in trial.patterns.iter().enumerate() {
        for (call, call_offset) in program.calls.iter().zip(&call_offsets) {
            let columns = if call.kind.is_extension() {
                extensions::columns(trial, call, pattern, rng)
            } else {
                instructions::columns(trial, call, pattern, rng)
            };
            for invocation in 0..invocations {
                let mut words = Vec::new();
                for column in &columns {
                    let bits = admissible(trial, call, column.scalar, column.values[invocation]);
                    let low_and_high = [bits as u32, (bits >> 32) as u32];
                    words.extend_from_slice(&low_and_high[..number::words(column.scalar)]);
                }
                if program.diverges(call) {
                    // With `Ones`, every lane makes the call, so that this case is tested too.
                    let makes_call = pattern == Pattern::Ones || rng.bool();
                    words.push(makes_call.into());
                }
                let record = pattern_number * invocations + invocation;
                let start = INPUT_PREFIX_WORDS + record * record_words + call_offset;
                for (destination, word) in buffer[start..].iter_mut().zip(words) {
                    *destination = word;
                }
            }
        }
    }
    buffer
}
