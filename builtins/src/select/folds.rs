//! Reductions and scans: what they fold, and over what.

use super::{subgroup::subgroup_fold, workgroup::workgroup_fold};
use crate::{
    catalogue::{Collective, Family, Operand, Operation, Scalar, Scope},
    monoid::{Encoding, Factor, Monoid},
    plan::{Planner, Rows, Task},
    request::{Request, Result},
    routine::folding::Folding,
    subgroup::native::Native,
    target::{Config, Workaround},
    workgroup::{segmented::Transposed, single_subgroup::Twice},
};

fn encoding(config: &Config, request: &Request) -> Encoding {
    let Collective { kind, scope, ty, operation, .. } = request.collective;
    let Some(operator) = kind.operator() else {
        return Encoding::Plain(Monoid(vec![Factor::Custom(request.element())]));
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
    let (encoding, is_each) =
        (encoding(planner.config, request), kind.family() == Some(Family::Each));
    let has_items = items > 1 && !is_each;
    let monoid =
        encoding.monoid(request.element().len() * if is_each { items as usize } else { 1 });
    let task = Task {
        monoid: monoid.clone(),
        operation: if has_items { Operation::ExclusiveScan } else { operation },
        with_total: kind.row().outputs.contains(&Operand::TOTAL),
        rows: if kind.has_length() {
            Rows::Each(request.lengths.clone())
        } else {
            Rows::WholeGroup
        },
    };
    let plan = match scope {
        Scope::Subgroup => Twice::plan(&task, |task| subgroup_fold(planner, task, request.reach))?,
        Scope::Workgroup if kind.family() == Some(Family::Column) => {
            Transposed::plan(planner, &task)
        }
        Scope::Workgroup => workgroup_fold(planner, &task),
    };
    let items = has_items.then_some((items as usize, operation));
    Ok(Folding { encoding, monoid, operands: request.operands(), items, plan })
}
