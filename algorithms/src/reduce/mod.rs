//! The plan for a reduction: of the whole buffer, of rows or of segments.

use crate::{
    choices::Element,
    context::Context,
    draft::{Draft, Grid},
    element::Type,
    error::Error,
    formula::Formula,
    kernel::Kernel,
    operators::{self, Monoid},
    segments::{self, Segments},
    tile::{
        chain::{self, Chain},
        input, prepare,
    },
    tuning::{Family, Shape},
};

/// The partial results that each invocation of the last step folds. With that step's invocations it
/// bounds the workgroups of the first, at a number that still fills the largest GPU twice.
const PARTIALS_EACH: u32 = 8;

pub fn draft(context: &Context) -> Result<Draft, Error> {
    context.request.take_only(&["operator", "source", "row-length", "max-segments"])?;
    let segments = Segments::of(context)?;
    let monoid = Monoid::new(context, Type::of_elements(context)?)?;
    let shape = match segments {
        Some(segments) => segments.shape(context, &monoid)?,
        // An operator that commutes can fold its items in the order in which they are loaded.
        None => chain::whole_shape(Family::Reduce, context, &monoid, !monoid.commutes())?,
    };

    let mut draft = Draft::new(context, shape.tile());
    let input = input::add(&mut draft, context, "input", &monoid.element, "element");
    let kernel = monoid
        .add_to(shape.kernel(), &mut draft)
        .module("input", input)
        .module("results", include_str!("results.wgsl"))
        .constant("FINDS_POSITION", monoid.finds_position());
    input::check_source_is_used(&draft, context, "`combine` with `identity`, or `load`")?;

    if let Some(segments) = segments {
        let most = segments.add_buffers(&mut draft);
        add_outputs(&mut draft, &monoid, most.clone().at_least(1));
        // Offsets wait in the elements' workgroup memory, if that holds plain words, to save reading them again.
        let kernel = kernel
            .module("job", include_str!("segmented.wgsl"))
            .constant("KEEPS_BOUNDARIES", monoid.element.kind != Element::Struct);
        let chain = Chain::new("reduce", shape, kernel, segments::published(&monoid));
        segments.chain(&mut draft, context, chain, most).add(&mut draft, context)?;
    } else {
        add_outputs(&mut draft, &monoid, 1.into());
        add_whole_steps(&mut draft, context, &monoid, shape, kernel)?;
    }
    Ok(draft)
}

fn add_outputs(draft: &mut Draft, monoid: &Monoid, results: Formula) {
    draft.buffer("output", results.clone() * monoid.element.bytes);
    if monoid.finds_position() {
        draft.buffer("index", results * 4);
    }
}

/// No workgroup needs another's result within a step, so there is no state to clear.
fn add_whole_steps(
    draft: &mut Draft,
    context: &Context,
    monoid: &Monoid,
    shape: Shape,
    kernel: Kernel,
) -> Result<(), Error> {
    let is_small = chain::take_small_class(draft, context, shape)?;
    let most_shares = if is_small { 1 } else { PARTIALS_EACH * shape.invocations };
    let kernel = kernel
        .module("sum", operators::WHOLE)
        .module("shares", include_str!("shares.wgsl"))
        .constant("IS_PREPARED", false)
        .constant("COMMUTES", monoid.commutes())
        .constant("MOST_SHARES", most_shares);
    let fold_shares = kernel.clone().entry("reduce", include_str!("fold_shares.wgsl"));
    if is_small {
        draft.step(fold_shares, Grid::one_workgroup());
        return Ok(());
    }

    let shares = prepare::max_tiles(shape).at_most(most_shares);
    draft.scratch("partials", most_shares * 4 * monoid.sum_words());
    draft.step(fold_shares, Grid::Direct(shares));
    let fold_partials = kernel.entry("fold_partials", include_str!("fold_partials.wgsl"));
    draft.step(fold_partials, Grid::one_workgroup());
    Ok(())
}
