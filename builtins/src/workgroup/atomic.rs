//! `atomic`: each subgroup folds its result into a shared counter, and everyone reads it.
//!
//! For reductions and votes of integers up to 32 bits, on any layout, with or without subgroups.
//! One barrier and 12 bytes. Calls take three counters in turn, and each clears the next call's:
//! that one was last read before the previous call's barrier. Set-up clears the first.

use crate::{
    Operator, Scalar, Scope, Setting, Type,
    build::{Body, Region, Slots, Value, Variable},
    plan,
    setup::Fact,
    subgroup,
};
use rspirv::spirv::Op;

const COUNTERS: u32 = 3;

pub fn can_reduce(setting: &Setting, operator: Operator, ty: Type) -> bool {
    setting.keeps_state() && operator.row().atomic.is_some() && ty.words() == 1
}

pub fn counters<'b, 'a>(b: &'b Body<'a>) -> Slots<'b, 'a> {
    b.slots(Region::Counters, COUNTERS)
}

pub fn reduce(b: &Body, operator: Operator, value: Value) -> Value {
    let (row, ty, counters) = (operator.row(), value.ty, counters(b));
    let turn = b.load(Variable::Turn(Region::Counters));
    let next = b.select(b.equal(turn, COUNTERS - 1), 0, b.add(turn, 1));
    b.store(Variable::Turn(Region::Counters), next);

    let by_subgroup = plan::folds_quickly(b.setting, operator.reduce(), ty);
    let (part, speaks) = match by_subgroup {
        true => (subgroup::fold(b, operator.reduce(), value), b.fact(Fact::Leader)),
        false => (value, true.into()),
    };
    // Xor with the identity turns each operator into one whose identity is 0, so that a cleared
    // counter suits whichever call comes next.
    let identity = row.identity.bits(ty.scalar) as u32;
    let word = b.xor(b.convert(part, Scalar::I32), identity);
    b.when(speaks, || {
        counters.atomic(row.atomic.unwrap_or(Op::Nop), turn, word);
        let first =
            if by_subgroup && b.setting.has_subgroup_id() { b.subgroup_id() } else { b.index() };
        b.when(b.equal(first, 0), || counters.write(next, 0));
    });
    b.barrier(Scope::Workgroup);
    b.convert(b.xor(counters.read(Type::WORD, turn), identity), ty.scalar)
}
