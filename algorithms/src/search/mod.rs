//! The plan for a search: one step, with a binary search for each query.

use crate::{
    choices::{Element, Side},
    column::Column,
    context::Context,
    draft::{Draft, Grid},
    element::Type,
    error::Error,
    order::Order,
    tile::input,
    tuning::{Family, Footprint, Shape},
};

pub fn draft(context: &Context) -> Result<Draft, Error> {
    let request = context.request;
    request.take_only(&["side", "descending", "max-queries", "source"])?;
    let order = Order::of(context)?;
    let footprint = Footprint { held_bytes: order.key.bytes, ..Footprint::default() };
    let shape = Shape::choose(Family::Search, context.device, footprint)?;

    let mut draft = Draft::new(context, shape.tile());
    order.note_calls(&mut draft);
    let most = draft.second_count_or_same("query_count", "max_queries", request.max_queries);
    let keys = Column::input_or_load(&mut draft, context, "keys", &order.key)?;
    let queries = Column::input(&mut draft, "queries", &order.key, most.clone());
    Column::output(&mut draft, "output", &Type::built_in(Element::U32), most.clone());
    input::check_source_is_used(&draft, context, "`less`, or `load`")?;

    let kernel = order
        .add_to(shape.kernel())
        .entry("search", include_str!("search.wgsl"))
        .constant("IS_PREPARED", false)
        .constant("IS_RIGHT", request.side == Some(Side::Right));
    let workgroups = most.div_ceil(shape.tile()).at_least(1);
    draft.require_workgroups(&workgroups)?;
    let step = draft.step(kernel, Grid::Direct(workgroups));
    step.bind("second_count", "query_count");
    keys.attach(step, "keys", "key");
    queries.attach(step, "queries", "key");
    Ok(draft)
}
