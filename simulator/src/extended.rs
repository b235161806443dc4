//! The instructions of GLSL.std.450 that work on each component alone.

use super::arithmetic::{
    Operation, each_float, float, lanewise, on_floats, on_signed, ones, round, signed,
};
use rspirv::spirv::GlslStd450Op as Glsl;

/// The number of a value's highest set bit, or -1 if it has none.
fn highest_bit(value: u64) -> u64 {
    value.checked_ilog2().map_or(u64::MAX, u64::from)
}

pub fn operation(number: u32) -> Option<Operation> {
    Some(match Glsl::from_u32(number)? {
        Glsl::UMin => lanewise!(|a, b| a.min(b)),
        Glsl::UMax => lanewise!(|a, b| a.max(b)),
        Glsl::UClamp => lanewise!(|a, low, high, _| a.max(low).min(high)),
        Glsl::SMin => on_signed!(|a, b| a.min(b)),
        Glsl::SMax => on_signed!(|a, b| a.max(b)),
        Glsl::SClamp => lanewise!(|a, low, high, widths| {
            let [a, low, high] = [a, low, high].map(|value| signed(value, widths.operand));
            a.max(low).min(high) as u64
        }),
        Glsl::SAbs => on_signed!(|a, _| a.wrapping_abs()),
        Glsl::SSign => on_signed!(|a, _| a.signum()),
        Glsl::FindILsb => lanewise!(|a, _| highest_bit(a & a.wrapping_neg())),
        Glsl::FindUMsb => lanewise!(|a, _| highest_bit(a)),
        Glsl::FindSMsb => on_signed!(|a, _| highest_bit(a.max(!a).cast_unsigned())),
        // With a NaN these may give either operand. Giving the first shows code that relies on it.
        Glsl::FMin => on_floats!(|a, b| if b < a { b } else { a }),
        Glsl::FMax => on_floats!(|a, b| if a < b { b } else { a }),
        Glsl::NMin => on_floats!(|a, b| a.min(b)),
        Glsl::NMax => on_floats!(|a, b| a.max(b)),
        Glsl::FClamp | Glsl::NClamp => on_floats!(|a, low, high| a.max(low).min(high)),
        Glsl::FAbs => on_floats!(|a| a.abs()),
        Glsl::FSign => on_floats!(|a| if a == 0.0 { 0.0 } else { a.signum() }),
        Glsl::Round | Glsl::RoundEven => on_floats!(|a| a.round_ties_even()),
        Glsl::Trunc => on_floats!(|a| a.trunc()),
        Glsl::Floor => on_floats!(|a| a.floor()),
        Glsl::Ceil => on_floats!(|a| a.ceil()),
        Glsl::Fract => on_floats!(|a| a - a.floor()),
        Glsl::Radians => on_floats!(|a| a.to_radians()),
        Glsl::Degrees => on_floats!(|a| a.to_degrees()),
        Glsl::Sin => on_floats!(|a| a.sin()),
        Glsl::Cos => on_floats!(|a| a.cos()),
        Glsl::Tan => on_floats!(|a| a.tan()),
        Glsl::Asin => on_floats!(|a| a.asin()),
        Glsl::Acos => on_floats!(|a| a.acos()),
        Glsl::Atan => on_floats!(|a| a.atan()),
        Glsl::Atan2 => on_floats!(|a, b| a.atan2(b)),
        Glsl::Sinh => on_floats!(|a| a.sinh()),
        Glsl::Cosh => on_floats!(|a| a.cosh()),
        Glsl::Tanh => on_floats!(|a| a.tanh()),
        Glsl::Asinh => on_floats!(|a| a.asinh()),
        Glsl::Acosh => on_floats!(|a| a.acosh()),
        Glsl::Atanh => on_floats!(|a| a.atanh()),
        Glsl::Pow => on_floats!(|a, b| a.powf(b)),
        Glsl::Exp => on_floats!(|a| a.exp()),
        Glsl::Exp2 => on_floats!(|a| a.exp2()),
        Glsl::Log => on_floats!(|a| a.ln()),
        Glsl::Log2 => on_floats!(|a| a.log2()),
        Glsl::Sqrt => on_floats!(|a| a.sqrt()),
        Glsl::InverseSqrt => on_floats!(|a| a.sqrt().recip()),
        Glsl::Fma => on_floats!(|a, b, c| a.mul_add(b, c)),
        Glsl::FMix => on_floats!(|a, b, share| a * (1.0 - share) + b * share),
        Glsl::Step => on_floats!(|edge, a| if a < edge { 0.0 } else { 1.0 }),
        Glsl::SmoothStep => on_floats!(|low, high, a| {
            let share = ((a - low) / (high - low)).clamp(0.0, 1.0);
            share * share * (3.0 - 2.0 * share)
        }),
        Glsl::Ldexp => lanewise!(|a, exponent, _, widths| {
            round(float(a, widths.operand) * 2f64.powi(exponent as i32), widths.result)
        }),
        _ => return None,
    })
}
