//! The plan for a merge: one step finds where each tile starts in the two inputs, and one merges the tiles.
//!
//! A merge sort's passes use the same modules.

use crate::{
    column::{Column, Move, Pairs},
    context::Context,
    draft::{Draft, Grid, max_count},
    element::Type,
    error::{Error, refuse},
    formula::Formula,
    kernel::Kernel,
    order::Order,
    tile::input,
    tuning::{Family, Footprint, Shape},
};

/// The kernel that does the tasks which an earlier step has written.
pub const MERGE_TILES: &str = include_str!("merge_tiles.wgsl");
/// The size of a `Task` in `tasks.wgsl`.
const TASK_BYTES: u32 = 24;

pub fn draft(context: &Context) -> Result<Draft, Error> {
    let request = context.request;
    request.take_only(&["values", "descending", "max-second", "source"])?;
    if context.source.declares("load") {
        return refuse("merge reads two buffers, and takes no `load`");
    }
    let order = Order::of(context)?;
    let key = &order.key;
    let value = Type::of_values(context)?;
    let footprint = Footprint {
        held_bytes: key.bytes,
        staged_bytes: 4 * key.words(),
        invocation_bytes: 0,
        prefers_odd_items: true,
    };
    let shape = Shape::choose(Family::Merge, context.device, footprint)?;

    let mut draft = Draft::new(context, shape.tile());
    order.note_calls(&mut draft);
    input::check_source_is_used(&draft, context, "`less`, or a type `Value`")?;
    let max_second = draft.second_count_or_same("second_count", "max_second", request.max_second);
    let max_both = max_count() + max_second.clone();
    let mut add_pairs = |add: fn(&mut Draft, &'static str, &Type, Formula) -> Column,
                         [keys, values]: [&'static str; 2],
                         length: &Formula| Pairs {
        keys: add(&mut draft, keys, key, length.clone()),
        values: value.as_ref().map(|value| add(&mut draft, values, value, length.clone())),
    };
    let first = add_pairs(Column::input, ["keys", "values"], &max_count());
    let second = add_pairs(Column::input, ["second", "second_values"], &max_second);
    let output = add_pairs(Column::output, ["output", "output_values"], &max_both);

    let tiles = max_both.div_ceil(shape.tile()).at_least(1);
    draft.require_workgroups(&tiles)?;
    add_tasks(&mut draft, &tiles);
    let mut kernel = add_tile_modules(order.add_to(shape.kernel()))
        .constant("IS_PREPARED", false)
        .constant("HAS_SECOND", true)
        .constant("HAS_VALUES", value.is_some());
    if let Some(value) = &value {
        kernel = kernel.module("value", value.module());
    }

    let split = kernel.clone().entry("split", include_str!("split.wgsl"));
    let step = draft.step(split, Grid::Direct((tiles.clone() + 1).div_ceil(shape.invocations)));
    first.keys.attach(step, "keys", "key");
    second.keys.attach(step, "second", "key");

    let step = draft.step(kernel.entry("merge", MERGE_TILES), Grid::Direct(tiles));
    second.attach(step, "second", "second_values");
    Move { from: first, to: output }.attach(step);
    Ok(draft)
}

/// Adds the scratch that tells each tile what to merge. The last tile reads the entry after its own.
pub fn add_tasks(draft: &mut Draft, tiles: &Formula) {
    draft.scratch("tasks", (tiles.clone() + 1) * TASK_BYTES);
}

/// Gives a kernel the modules that split merges into tasks, and that merge within a tile.
pub fn add_tile_modules(kernel: Kernel) -> Kernel {
    kernel
        .module("tasks", include_str!("tasks.wgsl"))
        .module("probe", "import tasks::{Sought, is_before};")
        .module("staged", include_str!("staged.wgsl"))
}
