//! The input buffer of a trial.

mod columns;
mod extensions;
mod instructions;

use super::{
    number::{self, from_float, to_float},
    trial::{Pattern, Trial},
};
use fastrand::Rng;
use spirv_group_builtins::{Class, Collective, Scalar};

/// The nearest value that the module and the device can be given.
fn admissible(trial: &Trial, call: &Collective, scalar: Scalar, bits: u64) -> u64 {
    if trial.program.is_finite
        && scalar.class() == Class::Float
        && !to_float(scalar, bits).is_finite()
    {
        let size = if call.kind.operator().is_some_and(|own| own.rounds()) {
            1.0
        } else {
            number::limits(scalar).0
        };
        from_float(scalar, size.copysign(to_float(scalar, bits)))
    } else if scalar == Scalar::F16 && trial.program.is_portable && bits & 0x7fff > 0x7c00 {
        // A portable module reads a half through a float, which makes a NaN quiet.
        0x7e00
    } else {
        bits
    }
}

pub fn generate(trial: &Trial) -> Vec<u32> {
    let (program, count) = (&trial.program, trial.invocations());
    let (offsets, stride) = program.input_offsets();
    let mut words = vec![0; 1 + trial.patterns.len() * count * stride];
    words[0] = count as u32;
    let rng = &mut Rng::with_seed(trial.seed);
    for (group, &pattern) in trial.patterns.iter().enumerate() {
        for (call, offset) in program.calls.iter().zip(&offsets) {
            let columns =
                if call.kind.is_extension() { extensions::columns } else { instructions::columns };
            let columns = columns(trial, call, pattern, rng);
            for index in 0..count {
                let scalar = |(scalar, column): &columns::Column| {
                    let bits = admissible(trial, call, *scalar, column[index]);
                    [bits as u32, (bits >> 32) as u32].into_iter().take(number::words(*scalar))
                };
                let switch = program
                    .diverges(call)
                    .then(|| u32::from(pattern == Pattern::Ones || rng.bool()));
                let record = &mut words[1 + (group * count + index) * stride + offset..];
                record
                    .iter_mut()
                    .zip(columns.iter().flat_map(scalar).chain(switch))
                    .for_each(|(word, own)| *word = own);
            }
        }
    }
    words
}
