//! The plan for compaction and partition: a scan that counts the kept elements.

use crate::{
    choices::Element,
    context::Context,
    draft::Draft,
    element::Type,
    error::Error,
    operators,
    tile::{
        chain::{self, Chain, Published},
        input, packing,
    },
    tuning::Family,
};

pub fn draft(context: &Context) -> Result<Draft, Error> {
    let request = context.request;
    request.take_only(&["source", "indices", "partition"])?;
    let element = Type::of_elements(context)?;
    let word = Type::built_in(Element::U32);
    let has_predicate = context.source.declares("keep");
    let reads_elements = has_predicate || !request.indices;
    let written = if request.indices { &word } else { &element };

    let held_bytes = if reads_elements { element.bytes } else { word.bytes };
    let shape =
        packing::shape(Family::Compact, context, held_bytes, held_bytes, chain::scratch_bytes(1))?;
    let mut draft = Draft::new(context, shape.tile());
    let mut kernel = shape
        .kernel()
        .module("element", element.module())
        .module("written", written.module())
        .module("elements", packing::module("element", "input"))
        .module("sum", operators::COUNT)
        .module("job", include_str!("job.wgsl"))
        .constant("HAS_PREDICATE", has_predicate)
        .constant("WRITES_INDICES", request.indices)
        .constant("PARTITIONS", request.partition);

    if reads_elements {
        kernel =
            kernel.module("input", input::add(&mut draft, context, "input", &element, "element"));
    }
    if has_predicate {
        draft.calls("keep", &[&element.spelling], "bool");
    } else {
        draft.column("flags", &word);
    }
    let wanted =
        if request.indices { "`keep`, and then perhaps `load`" } else { "`keep`, or `load`" };
    input::check_source_is_used(&draft, context, wanted)?;
    draft.column("output", written);
    draft.buffer("kept", 4);
    if request.partition {
        draft.column("dropped", written);
    }
    Chain::new("compact", shape, kernel, Published::Count).add(&mut draft, context)?;
    Ok(draft)
}
