//! The instructions that each lane runs on its own registers.

use super::{
    arithmetic::{self, Function, ones},
    decode::{Place, Step},
    registers::{Registers, lanes},
};
use rspirv::spirv::Op;

/// GLSL.std.450's numbers.
const PACK_HALVES: u32 = 58;
const UNPACK_HALVES: u32 = 62;

/// Says whether the instruction is one of these.
pub fn run(own: &mut Registers, step: &Step) -> bool {
    let (to, a) = (step.result, step.places.first().copied().unwrap_or_default());
    let last = step.places.last().copied().unwrap_or_default();
    match step.op {
        Op::CopyObject | Op::CopyLogical | Op::CompositeExtract => {
            own.copy(to.first, a.first + step.offset, to.count)
        }
        Op::CompositeInsert => {
            own.copy(to.first, step.places[1].first, to.count);
            own.copy(to.first + step.offset, a.first, a.count);
        }
        Op::CompositeConstruct => {
            step.places.iter().fold(to.first, |at, part| {
                own.copy(at, part.first, part.count);
                at + part.count
            });
        }
        Op::VectorExtractDynamic => {
            for lane in lanes(own.active) {
                let from = a.first + (own.get(last.first, lane) as usize).min(a.count - 1);
                own.set_lane(to.first, lane, own.get(from, lane), own.is_defined(from, lane));
            }
        }
        Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::InBoundsPtrAccessChain => {
            let indices =
                || step.strides.iter().map(|(at, stride)| (step.places[*at].first, *stride as u64));
            own.set(
                to.first,
                indices().fold(0, |mask, (index, _)| mask | own.undefined[index]),
                |own, lane| {
                    let offset = indices().fold(step.offset as u64, |sum, (index, stride)| {
                        sum + own.get(index, lane).min(u32::MAX.into()) * stride
                    });
                    own.get(a.first, lane) + offset.min(u32::MAX as u64 / 2)
                },
            );
        }
        Op::Select => (0..to.count).for_each(|part| {
            let (condition, yes, no) =
                (a.first + part.min(a.count - 1), step.places[1].first + part, last.first + part);
            let chosen = own.truth(condition);
            let undefined = own.undefined[condition]
                | own.undefined[yes] & chosen
                | own.undefined[no] & !chosen;
            own.set(to.first + part, undefined, |own, lane| {
                own.get(if chosen >> lane & 1 == 1 { yes } else { no }, lane)
            });
        }),
        Op::Bitcast => bitcast(own, to, a),
        Op::ExtInst if step.words[1] == UNPACK_HALVES => (0..2).for_each(|half| {
            let widen = |word: u64| {
                arithmetic::round(arithmetic::float(word >> (16 * half) & 0xffff, 16), 32)
            };
            own.set(to.first + half, own.undefined[last.first], |own, lane| {
                widen(own.get(last.first, lane))
            });
        }),
        Op::ExtInst if step.words[1] == PACK_HALVES => {
            own.set(to.first, own.undefined[last.first], |own, lane| {
                let narrow = |half: usize| {
                    arithmetic::round(arithmetic::float(own.get(last.first + half, lane), 32), 16)
                };
                narrow(0) | narrow(1) << 16
            })
        }
        Op::ExtInst => {
            return arithmetic::extended(step.words[1])
                .map(|function| apply(own, step, function, step.places[2]))
                .is_some();
        }
        op => {
            return arithmetic::function(op)
                .map(|function| apply(own, step, function, a))
                .is_some();
        }
    }
    true
}

fn apply(own: &mut Registers, step: &Step, function: Function, a: Place) {
    let (to, last) = (step.result, step.places[step.places.len() - 1]);
    for part in 0..to.count {
        let (x, y) = (a.first + part, last.first + part.min(last.count - 1));
        let spoilt = match step.op {
            Op::UDiv | Op::UMod => !own.truth(y),
            Op::ShiftLeftLogical | Op::ShiftRightLogical => {
                own.lanes_where(y, |by| by >= a.bits.into())
            }
            _ => 0,
        };
        own.set(to.first + part, own.undefined[x] | own.undefined[y] | spoilt, |own, lane| {
            function(own.get(x, lane), own.get(y, lane), a.bits, to.bits) & ones(to.bits)
        });
    }
}

fn bitcast(own: &mut Registers, to: Place, from: Place) {
    if to.count == from.count {
        return own.copy(to.first, from.first, to.count);
    }
    // Only values of at most 64 bits change their number of components.
    let parts = || (0..from.count as u32).zip(from.first..);
    let undefined = parts().fold(0, |mask, (_, register)| mask | own.undefined[register]);
    for part in 0..to.count {
        own.set(to.first + part, undefined, |own, lane| {
            let whole = parts().fold(0, |bits, (n, register)| {
                bits | own.get(register, lane).wrapping_shl(n * from.bits)
            });
            whole.wrapping_shr(part as u32 * to.bits) & ones(to.bits)
        });
    }
}
