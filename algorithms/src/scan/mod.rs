//! The plan for a scan: of the whole buffer, of rows or of segments.

use crate::{
    context::Context,
    draft::Draft,
    element::Type,
    error::{Error, refuse},
    operators::{self, Monoid},
    segments::{self, Segments},
    tile::{
        chain::{self, Chain, Published},
        input,
    },
    tuning::Family,
};

const OPTIONS: &[&str] = &[
    "exclusive",
    "reverse",
    "total",
    "in-place",
    "operator",
    "source",
    "row-length",
    "max-segments",
];

pub fn draft(context: &Context) -> Result<Draft, Error> {
    let request = context.request;
    request.take_only(OPTIONS)?;
    let segments = Segments::of(context)?;
    if request.total && segments.is_some() {
        return refuse("--total is for a whole buffer: reduce gives each row's or segment's");
    }
    if request.in_place && context.source.declares("load") {
        return refuse("--in-place needs `input`, which the source's `load` replaces");
    }
    let monoid = Monoid::without_position(context, Type::of_elements(context)?)?;
    let element = &monoid.element;
    let shape = match segments {
        Some(segments) => segments.shape(context, &monoid)?,
        None => chain::whole_shape(Family::Scan, context, &monoid, true)?,
    };

    let mut draft = Draft::new(context, shape.tile());
    let origin = input::add(&mut draft, context, "input", element, "element");
    if !request.in_place {
        draft.column("output", element);
    }
    if request.total {
        draft.buffer("total", element.bytes);
    }

    let kernel = shape
        .kernel()
        .module("origin", origin)
        .module("input", include_str!("buffers.wgsl"))
        .constant("EXCLUSIVE", request.exclusive)
        .constant("IS_REVERSED", request.reverse)
        .constant("IS_IN_PLACE", request.in_place)
        .constant("WRITES_TOTAL", request.total);
    let kernel = if request.reverse {
        monoid.add_reversed_to(kernel, &mut draft)
    } else {
        monoid.add_to(kernel, &mut draft)
    };
    input::check_source_is_used(&draft, context, "`combine` with `identity`, or `load`")?;

    let mut chain = if let Some(segments) = segments {
        let most = segments.add_buffers(&mut draft);
        let kernel = kernel
            .module("job", include_str!("segmented.wgsl"))
            .constant("KEEPS_BOUNDARIES", false);
        let chain = Chain::new("scan", shape, kernel, segments::published(&monoid));
        segments.chain(&mut draft, context, chain, most)
    } else {
        let kernel =
            kernel.module("job", include_str!("whole.wgsl")).module("sum", operators::WHOLE);
        Chain::new("scan", shape, kernel, Published::Words(monoid.sum_words()))
    };
    chain.is_in_place = request.in_place;
    chain.add(&mut draft, context)?;
    Ok(draft)
}
