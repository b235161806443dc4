//! The plan for expansion: a scan finds where each owner's slots end, and a merge path shares the
//! owners and slots evenly among tiles.

use crate::{
    choices::Element,
    context::Context,
    draft::{Draft, Grid, MAX_CAPACITY, max_count},
    element::Type,
    error::{Error, refuse},
    tile::{
        chain::{self, Chain, Published},
        input,
    },
    tuning::{Family, Footprint, Shape},
};

pub fn draft(context: &Context) -> Result<Draft, Error> {
    let request = context.request;
    request.take_only(&["max-output", "source"])?;
    let Some(max_output) = request.max_output else {
        return refuse("expand needs --max-output");
    };
    if request.element != Element::U32 {
        return refuse("expand's --type is that of its lengths, and must be u32");
    }
    let word = Type::built_in(Element::U32);
    let footprint = Footprint {
        held_bytes: word.bytes,
        staged_bytes: word.bytes,
        invocation_bytes: chain::scratch_bytes(1),
        prefers_odd_items: true,
    };
    let scan_shape = Shape::choose(Family::Scan, context.device, footprint)?;
    let shape = Shape::choose(Family::Expand, context.device, footprint)?;

    let mut draft = Draft::new(context, shape.tile());
    let lengths = input::add(&mut draft, context, "input", &word, "element");
    input::check_source_is_used(&draft, context, "`load`")?;
    let most_slots = draft.capacity("max_output", max_output);
    draft.numbers("max_slots", vec![most_slots.clone()]);
    draft.buffer("output", most_slots.clone().at_least(1) * 4);
    draft.buffer("ranks", most_slots.clone().at_least(1) * 4);
    draft.buffer("total", 4);
    draft.column("ends", &word).scratch = true;

    let scan = scan_shape
        .kernel()
        .module("element", word.module())
        .module("input", lengths)
        .module("sum", include_str!("saturating.wgsl"))
        .module("job", include_str!("ends.wgsl"))
        .constant("FILLED_TILE", shape.tile())
        .constant("SATURATION", MAX_CAPACITY);
    Chain::new("add_lengths", scan_shape, scan, Published::Count).add(&mut draft, context)?;

    let tiles = (max_count() + most_slots).div_ceil(shape.tile()).at_least(1);
    draft.require_workgroups(&tiles)?;
    draft.scratch("splits", (tiles.clone() + 1) * 4);
    let fill = shape.kernel().entry("expand", include_str!("fill.wgsl"));
    draft.step(fill.constant("IS_PREPARED", false), Grid::Direct(tiles));
    Ok(draft)
}
