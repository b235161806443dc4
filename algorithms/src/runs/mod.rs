//! The plan for runs of equal keys: a scan that counts their heads, and may fold values between them.

use crate::{
    context::Context,
    draft::{Draft, max_count},
    element::Type,
    error::{Error, refuse},
    operators::{self, Monoid},
    segments,
    tile::{
        chain::{self, Chain, Published},
        input, packing,
    },
    tuning::{Family, Shape},
};

pub fn draft(context: &Context) -> Result<Draft, Error> {
    context.request.take_only(&["values", "operator", "source"])?;
    let key = Type::of_elements(context)?;
    let values = Type::of_values(context)?;
    let has_operator = context.request.operator.is_some() || context.source.declares("combine");
    if has_operator && values.is_none() {
        return refuse("an operator needs --values to fold");
    }
    let monoid = values.map(|value| Monoid::without_position(context, value)).transpose()?;
    let shape = shape(context, &key, monoid.as_ref())?;

    let mut draft = Draft::new(context, shape.tile());
    let keys = input::add(&mut draft, context, "keys", &key, "key");
    draft.column("unique", &key);
    draft.buffer("offsets", (max_count() + 1) * 4);
    draft.buffer("segment_count", 4);
    let kernel = shape
        .kernel()
        .module("key", key.module())
        .module("keys", keys)
        .module("packed_keys", packing::module("key", "keys"))
        .module("heads", include_str!("heads.wgsl"))
        .constant("KEY_IS_FLOAT", key.kind.is_float())
        .constant("KEY_IS_WIDE", key.kind.is_wide());

    let chain = if let Some(monoid) = monoid {
        draft.column("values", &monoid.element);
        draft.column("output", &monoid.element);
        let kernel = monoid
            .add_to(kernel, &mut draft)
            .module("input", input::from_buffer("values", "element"))
            .module("packed_values", packing::module("element", "input"))
            .module("sum", operators::SEGMENTED)
            .module("job", include_str!("fold.wgsl"));
        Chain::new("runs", shape, kernel, segments::published(&monoid))
    } else {
        let kernel =
            kernel.module("sum", operators::COUNT).module("job", include_str!("find.wgsl"));
        Chain::new("runs", shape, kernel, Published::Count)
    };
    input::check_source_is_used(&draft, context, "`combine` with `identity`, or `load`")?;
    chain.add(&mut draft, context)?;
    Ok(draft)
}

fn shape(context: &Context, key: &Type, monoid: Option<&Monoid>) -> Result<Shape, Error> {
    let value_bytes = monoid.map_or(0, |monoid| monoid.element.bytes);
    let sum_words = 1 + monoid.map_or(0, Monoid::sum_words);
    // `heads.wgsl` passes a key from each invocation to the next, if the keys go through workgroup memory.
    let passed_bytes = key.bytes.min(packing::MOST_PACKED_BYTES);
    let invocation_bytes = chain::scratch_bytes(sum_words) + passed_bytes;
    packing::shape(
        Family::Runs,
        context,
        key.bytes + value_bytes,
        key.bytes.max(value_bytes),
        invocation_bytes,
    )
}
