//! The plan for a histogram: one step clears the counts, and one adds to them.

use crate::{
    choices::Element,
    column::Column,
    context::Context,
    draft::{Draft, Grid, max_count},
    element::Type,
    error::{Error, refuse},
    kernel::Kernel,
    tile::input,
    tuning::{Family, Footprint, Shape},
};

/// Up to this many bins, a workgroup counts in its own memory. More would cost it too much to add up.
const MAX_SHARED_BINS: u32 = 2048;
/// Up to this many bins, an estimate in `f32` is within half a bin.
const MAX_FLOAT_BINS: u32 = 1 << 18;
/// A float bound times the number of bins must neither overflow nor be flushed to zero.
const MAX_FLOAT_BOUND: f64 = 1e30;
/// These fill the largest GPU. Each takes many tiles, so that few counts are added to the output.
const MAX_WORKGROUPS: u32 = 512;

pub fn draft(context: &Context) -> Result<Draft, Error> {
    let request = context.request;
    request.take_only(&["bins", "lower", "upper", "source"])?;
    let (Some(bins), Some(lower), Some(upper)) = (request.bins, request.lower, request.upper)
    else {
        return refuse("histogram needs --bins, --lower and --upper");
    };
    if bins == 0 {
        return refuse("--bins must be 1 or more");
    }
    let element = Type::of_keys(context)?;
    let footprint = Footprint { held_bytes: element.bytes, ..Footprint::default() };
    let shape = Shape::choose(Family::Histogram, context.device, footprint)?;
    let kernel = match element.kind {
        Element::U32 => add_integer_bins(shape.kernel(), lower, upper, 0),
        Element::I32 => add_integer_bins(shape.kernel(), lower, upper, i32::MIN.into()),
        Element::F32 | Element::F16 => add_float_bins(shape.kernel(), lower, upper),
        _ => refuse("a histogram's --type must be u32, i32, f32 or f16"),
    }?;

    let mut draft = Draft::new(context, shape.tile());
    let column = Column::input_or_load(&mut draft, context, "input", &element)?;
    input::check_source_is_used(&draft, context, "`load`")?;
    let most_bins = draft.capacity("bins", bins);
    draft.numbers("bin_count", vec![most_bins.clone()]);
    draft.buffer("output", most_bins.clone().at_least(1) * 4);
    let shared_bins = MAX_SHARED_BINS.min(context.device.shared_bytes / 4);
    let is_shared = bins <= shared_bins;
    if is_shared {
        draft.require(&most_bins, shared_bins)?;
    } else if element.kind.is_float() {
        draft.require(&most_bins, MAX_FLOAT_BINS)?;
    }

    let clearers = most_bins.div_ceil(shape.tile()).at_least(1);
    draft.require_workgroups(&clearers)?;
    draft.step(shape.kernel().entry("clear", include_str!("clear.wgsl")), Grid::Direct(clearers));

    let kernel = kernel
        .entry("histogram", include_str!("count.wgsl"))
        .module("element", element.module())
        .constant("IS_PREPARED", false)
        .constant("IS_HALF", element.kind == Element::F16)
        .constant("IS_SHARED", is_shared)
        .constant("SHARED_BINS", shared_bins)
        .constant("MAX_WORKGROUPS", MAX_WORKGROUPS);
    let workgroups = max_count().div_ceil(shape.tile()).at_least(1).at_most(MAX_WORKGROUPS);
    column.attach(draft.step(kernel, Grid::Direct(workgroups)), "input", "element");
    Ok(draft)
}

/// `least` is the type's least value.
fn add_integer_bins(kernel: Kernel, lower: f64, upper: f64, least: i64) -> Result<Kernel, Error> {
    let end = least + (1 << u32::BITS);
    let are_whole = lower.fract() == 0.0 && upper.fract() == 0.0;
    if !(are_whole && least as f64 <= lower && lower < upper && upper <= end as f64) {
        return refuse(format!(
            "--lower must be below --upper, and both must be whole numbers from {least} to {end}"
        ));
    }
    Ok(kernel
        .module("bins", include_str!("integer_bins.wgsl"))
        .constant("LOWER", lower as i64)
        .constant("UPPER", upper as i64))
}

fn add_float_bins(kernel: Kernel, lower: f64, upper: f64) -> Result<Kernel, Error> {
    let width = f64::from(upper as f32 - lower as f32);
    let are_bounded = lower.abs() <= MAX_FLOAT_BOUND && upper.abs() <= MAX_FLOAT_BOUND;
    if !(are_bounded && width >= MAX_FLOAT_BOUND.recip()) {
        return refuse(format!(
            "as f32, --lower must be below --upper by {:.0e} or more, and both must be within {MAX_FLOAT_BOUND:e} of 0",
            MAX_FLOAT_BOUND.recip()
        ));
    }
    Ok(kernel
        .module("bins", include_str!("float_bins.wgsl"))
        .constant("LOWER", lower)
        .constant("UPPER", upper))
}
