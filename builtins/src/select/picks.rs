//! Plans the top-k of a row or of a subgroup.

use super::folds::group_fold;
use crate::{
    build::{Region, Slots},
    catalogue::{Keys, Operand, Operation, Operator, Order, Scope, Verb},
    monoid::Encoding,
    plan::{Planner, RoutinePlan, Rows, Task},
    request::{Reach, Request, Result, Unsupported},
    routine::{
        items::Arrangement,
        picking::{Picking, Rounds, counting_monoid, maximum_monoid},
    },
    target::Layout,
};
use std::rc::Rc;

pub fn top_k(
    planner: &Planner,
    request: &Request,
    arrangement: Arrangement,
) -> Result<RoutinePlan> {
    let config = planner.config;
    let collective = request.collective;
    let scalar = collective.ty.scalar;
    let keys = collective.kind.keys().unwrap_or(Keys::PLAIN);
    let verb = if keys.order == Order::Descending { Verb::Max } else { Verb::Min };
    let operator = Operator::new(verb, scalar.class(), keys.sign).unwrap_or(Operator::UMin);
    let encoding = Encoding::Arg(operator, scalar);

    let is_in_subgroup = collective.scope == Scope::Subgroup;
    let mut task = Task::new(encoding.monoid(1), Operation::Reduce);
    if !is_in_subgroup {
        task.rows = Rows::Each(request.constants.get(Operand::LENGTH.name).cloned());
    }
    let plan = group_fold(planner, request, &task)?;
    if is_in_subgroup && !config.knows_lane() {
        return Err(Unsupported::NoLaneNumber);
    }

    let may_lack_invocations = if is_in_subgroup {
        matches!(request.reach, Reach::Unknown | Reach::Lanes) || !config.has_gapless_lanes()
    } else {
        request.has_live_flag
    };
    let count = Task { monoid: counting_monoid(), operation: Operation::ExclusiveScan, ..task };
    let numbering =
        may_lack_invocations.then(|| group_fold(planner, request, &count)).transpose()?;

    // A row's reduction has barriers exactly if it has scratch.
    let has_barriers = !is_in_subgroup && !plan.resources().scratch.is_empty();
    let has_settled_rounds = request.is_settled(Operand::K)
        && request.is_settled(Operand::LENGTH)
        && config.has_settled_size();
    let needs_proof = config.features.demands_uniformity && has_barriers && !has_settled_rounds;
    let rounds = match config.layout {
        Layout::Emulated(width) if is_in_subgroup => Rounds::EveryLane(width),
        _ if request.has_varying_operand => {
            let maximum = Task::new(maximum_monoid(), Operation::Reduce);
            Rounds::LargestK(group_fold(planner, request, &maximum)?)
        }
        _ if needs_proof => Rounds::ProvedUniform(Slots::words(config, Region::Uniform, 1)),
        _ => Rounds::UpToK,
    };
    Ok(Rc::new(Picking {
        encoding,
        scalar,
        operands: request.operands(),
        arrangement,
        has_open_items: request.has_open_items,
        plan,
        numbering,
        rounds,
    }))
}
