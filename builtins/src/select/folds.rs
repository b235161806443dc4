//! Reductions and scans: what they fold, and over what.

use super::{
    subgroup::subgroup_fold,
    workgroup::{strided_fold, workgroup_fold},
};
use crate::{
    catalogue::{Collective, Family, Operand, Operation, Scalar, Scope},
    monoid::{Encoding, Factor, Monoid},
    plan::{Planner, Rows, Task},
    request::{Request, Result},
    routine::{
        folding::Folding,
        open_items::{self, OpenItems},
    },
    subgroup::native::Native,
    target::{Config, Workaround},
    workgroup::{reversed::Reversed, segmented::Transposed, single_subgroup::Twice},
};

fn encoding(config: &Config, request: &Request) -> Encoding {
    let Collective { kind, scope, ty, operation, .. } = request.collective;
    let Some(operator) = kind.operator() else {
        let factor =
            if kind.family() == Some(Family::Reverse) { Factor::Flipped } else { Factor::Custom };
        return if kind.is_custom() {
            Encoding::Plain(Monoid(vec![factor(request.element())]))
        } else {
            Encoding::Count
        };
    };
    let plain = Monoid::of(operator, ty.scalar);
    // The driver's own min and max follow our rule for NaN, but for halves on lavapipe.
    let is_trusted = !config.needs(Workaround::KeyedExtrema)
        && ty.scalar != Scalar::F16
        && !operator.is_complex();
    let is_native = || Native::plan(config, &Task::new(plain.clone(), operation)).is_some();
    if kind.family() == Some(Family::Arg) {
        Encoding::Arg(operator, ty.scalar)
    } else if scope == Scope::Subgroup && !kind.has_length() && is_trusted && is_native() {
        Encoding::Plain(plain)
    } else {
        Encoding::new(operator, ty.scalar)
    }
}

pub fn folding(planner: &Planner, request: &Request) -> Result<Folding> {
    let Collective { kind, scope, operation, items, .. } = request.collective;
    let (encoding, is) =
        (encoding(planner.config, request), |family| kind.family() == Some(family));
    let (items, each) = if is(Family::Each) { (1, items as usize) } else { (items as usize, 1) };
    let (monoid, mut operands) =
        (encoding.monoid(request.element().len() * each), request.operands());
    let operation = if is(Family::Compact) { Operation::ExclusiveScan } else { operation };
    let lengths = || Rows::Each(request.constants.get(Operand::LENGTH.name).cloned());
    let task = Task {
        monoid: if operands.has(Operand::HEADS) { monoid.segmented() } else { monoid.clone() },
        operation: if items > 1 && operation != Operation::Reduce {
            Operation::ExclusiveScan
        } else {
            operation
        },
        with_total: operation != Operation::Reduce && kind.row().outputs.len() > 1,
        rows: if kind.has_length() { lengths() } else { Rows::WholeGroup },
        orders_memory: scope == Scope::Workgroup && kind.orders_shared_memory(),
    };
    let plan = if scope == Scope::Subgroup {
        Twice::plan(&task, |task| subgroup_fold(planner, task, request.reach))?
    } else if is(Family::Column) {
        // A column is a stride through one row of the whole workgroup.
        operands.rename(Operand::LENGTH, Operand::STRIDE);
        Transposed::plan(planner, &task)
    } else if is(Family::Strided) {
        strided_fold(planner, &task)
    } else if is(Family::Reverse) {
        Reversed::plan(planner, &task)
    } else {
        workgroup_fold(planner, &task)
    };
    Ok(Folding { encoding, monoid, operands, items, operation, plan })
}

pub fn open_items(planner: &Planner, request: &Request) -> Result<OpenItems> {
    let collective = Collective { items: open_items::BATCH, ..request.collective };
    let batch = folding(planner, &Request { collective, ..request.clone() })?;
    Ok(OpenItems {
        batch,
        ty: collective.ty,
        is_each: collective.kind.family() == Some(Family::Each),
    })
}
