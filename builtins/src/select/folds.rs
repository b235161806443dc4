//! Plans reductions and scans as whole calls: what is folded, and over which invocations.

use super::{reverse::reverse_scan, subgroup::subgroup_fold, workgroup::workgroup_fold};
use crate::{
    catalogue::{Collective, Family, Operand, Operation, Operator, Scalar, Scope},
    monoid::{Encoding, Factor, Monoid, UserOperator},
    plan::{Columns, FoldPlan, Planner, Rows, Task},
    request::{Request, Result},
    routine::{
        folding::Folding,
        open_items::{self, OpenItems},
    },
    subgroup::{native::Native, scan_then_reduce::ScanThenReduce},
    target::{Config, Workaround},
};

/// Whether one of the driver's own instructions does the whole call, so that nothing need be encoded.
fn is_one_instruction(config: &Config, collective: Collective, operator: Operator) -> bool {
    let scalar = collective.ty.scalar;
    // Vulkan's min and max follow our rule for NaN, except that one driver's do not for halves.
    let follows_nan_rule = !config.needs(Workaround::KeyedExtrema) && scalar != Scalar::F16;
    let is_plain_subgroup_fold = collective.scope == Scope::Subgroup
        && !collective.kind.has_length()
        && !operator.is_complex();
    let task = Task::new(Monoid::built_in(operator, scalar), collective.operation);
    is_plain_subgroup_fold && follows_nan_rule && Native::plan(config, &task).is_some()
}

fn encoding(config: &Config, request: &Request) -> Encoding {
    let collective = request.collective;
    let kind = collective.kind;
    let scalar = collective.ty.scalar;
    match kind.operator() {
        None if kind.is_custom() => {
            let operator = UserOperator {
                scalars: request.element(),
                is_flipped: kind.is_reverse_scan(),
                commutes: request.commutes,
            };
            Encoding::Plain(Factor::Custom(operator).into())
        }
        // The only fold that names no operator is a compaction.
        None => Encoding::Count,
        Some(operator) if kind.is_arg() => Encoding::Arg(operator, scalar),
        // An absent float would become an infinity, on which the encoded form does not rely.
        Some(operator)
            if !request.has_live_flag && is_one_instruction(config, collective, operator) =>
        {
            Encoding::Plain(Monoid::built_in(operator, scalar))
        }
        Some(operator) => Encoding::new(operator, scalar),
    }
}

/// Plans the fold of one element from each invocation.
pub fn group_fold(planner: &Planner, request: &Request, task: &Task) -> Result<FoldPlan> {
    Ok(if request.collective.scope == Scope::Subgroup {
        ScanThenReduce::plan(task, |task| subgroup_fold(planner, task, request.reach))?
    } else if request.collective.kind.is_reverse_scan() {
        reverse_scan(planner, task)
    } else {
        workgroup_fold(planner, task)
    })
}

pub fn folding(planner: &Planner, request: &Request) -> Result<Folding> {
    let collective = request.collective;
    let kind = collective.kind;
    let encoding = encoding(planner.config, request);

    // A reduction of each item treats them all as one element, which has a factor for each.
    let reduces_each = kind.reduces_each();
    let items = if reduces_each { 1 } else { collective.items as usize };
    let items_per_element = if reduces_each { collective.items as usize } else { 1 };
    let monoid = encoding.monoid(request.element().len() * items_per_element);

    let mut operands = request.operands();
    if kind.reduces_columns() {
        // A column is a stride through one row that is the whole workgroup.
        operands.rename(Operand::LENGTH, Operand::STRIDE);
    }
    let is_compaction = kind.family() == Some(Family::Compact);
    let operation = if is_compaction { Operation::ExclusiveScan } else { collective.operation };
    let is_scan = operation != Operation::Reduce;
    let constants = |operand: Operand| request.constants.get(operand.name).cloned();
    let rows = if operands.has(Operand::LENGTH) {
        Rows::Each(constants(Operand::LENGTH))
    } else {
        Rows::WholeGroup
    };
    let columns = match (operands.has(Operand::STRIDE), operands.has(Operand::LENGTH)) {
        (false, _) => Columns::WholeRow,
        (true, true) => Columns::Each(constants(Operand::STRIDE)),
        // The constants still have the name that a column's call gives its stride.
        (true, false) => Columns::Each(constants(Operand::LENGTH)),
    };
    let task = Task {
        monoid: if operands.has(Operand::HEADS) { monoid.segmented() } else { monoid.clone() },
        // With several items, an invocation needs the fold of the invocations before it.
        operation: if is_scan && items > 1 { Operation::ExclusiveScan } else { operation },
        with_total: is_scan && kind.row().outputs.len() > 1,
        rows,
        columns,
        orders_memory: collective.scope == Scope::Workgroup && kind.orders_shared_memory(),
    };
    let plan = group_fold(planner, request, &task)?;
    Ok(Folding { encoding, monoid, operands, items, operation, plan })
}

pub fn open_items(planner: &Planner, request: &Request) -> Result<OpenItems> {
    let collective = Collective { items: open_items::BATCH, ..request.collective };
    Ok(OpenItems {
        batch: folding(planner, &Request { collective, ..request.clone() })?,
        ty: collective.ty,
        reduces_each: collective.kind.reduces_each(),
    })
}
