//! The plan for a sort. A whole buffer of scalars takes a radix sort, and all else a merge sort.

pub mod job;
mod merging;
mod radix;

use crate::{
    choices::Element,
    column::{Column, Move, Pairs},
    context::Context,
    draft::{Draft, max_count},
    element::Type,
    error::Error,
    order::Order,
    segments::Segments,
    tile::input,
};
use job::Sort;

const OPTIONS: &[&str] = &[
    "values",
    "descending",
    "first-bit",
    "bits",
    "keep-input",
    "source",
    "row-length",
    "max-segments",
];

pub fn draft(context: &Context) -> Result<Draft, Error> {
    context.request.take_only(OPTIONS)?;
    let order = Order::of(context)?;
    let value = match context.request.values {
        Some(Element::Index) => Some(Type::built_in(Element::Index)),
        _ => Type::of_values(context)?,
    };
    // The method sets the tile.
    let mut draft = Draft::new(context, 0);
    order.note_calls(&mut draft);
    let whole = add_columns(&mut draft, context, &order.key, value.as_ref())?;
    input::check_source_is_used(&draft, context, "`less`, `load`, or a type `Value`")?;
    let sort = Sort { order, value, whole, segments: Segments::of(context)? };
    add_steps(&mut draft, context, &sort)?;
    Ok(draft)
}

/// Adds the steps of a sort, and their scratch.
pub fn add_steps(draft: &mut Draft, context: &Context, sort: &Sort) -> Result<(), Error> {
    if sort.order.has_less || sort.segments.is_some() {
        merging::add_steps(draft, context, sort)
    } else {
        radix::add_steps(draft, context, sort)
    }
}

/// Adds the caller's keys and values, and says where the sort starts and ends.
fn add_columns(
    draft: &mut Draft,
    context: &Context,
    key: &Type,
    value: Option<&Type>,
) -> Result<Move, Error> {
    let keeps_input = context.request.keep_input;
    let sorted_name = if keeps_input { "sorted_keys" } else { "keys" };
    let sorted_keys = Column::output(draft, sorted_name, key, max_count());
    let keys = if keeps_input || context.source.declares("load") {
        Column::input_or_load(draft, context, "keys", key)?
    } else {
        sorted_keys.clone()
    };

    let mut from = Pairs { keys, values: None };
    let mut to = Pairs { keys: sorted_keys, values: None };
    match value {
        None => {}
        Some(value) if value.kind == Element::Index => {
            from.values = Some(Column::Positions);
            to.values = Some(Column::output(draft, "values", value, max_count()));
        }
        Some(value) if keeps_input => {
            from.values = Some(Column::input(draft, "values", value, max_count()));
            to.values = Some(Column::output(draft, "sorted_values", value, max_count()));
        }
        Some(value) => {
            from.values = Some(Column::output(draft, "values", value, max_count()));
            to.values.clone_from(&from.values);
        }
    }
    Ok(Move { from, to })
}
