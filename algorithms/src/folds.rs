//! Plans for scans, reductions and compaction.

use crate::{
    draft::{self, Device, Draft, State},
    plan::Launch,
    request::{Element, Error, Operator, Request},
};

const CHAIN: &str = include_str!("shaders/chain.wgsl");

/// `combine` and `identity`.
fn built_in(operator: Operator, element: Element) -> String {
    let (ty, bits) = (element.wgsl(), element.bits_type());
    let [least, most, one] = match (element.is_float(), element.is_signed()) {
        (true, _) => [f32::NEG_INFINITY, f32::INFINITY, 1.0].map(f32::to_bits),
        (_, true) => [i32::MIN, i32::MAX, 1].map(i32::cast_unsigned),
        _ => [0, u32::MAX, 1],
    };
    let (combined, identity) = match operator {
        Operator::Add => ("a + b", 0),
        Operator::Mul => ("a * b", one),
        Operator::Min => ("min(a, b)", most),
        Operator::Max => ("max(a, b)", least),
        Operator::And => ("a & b", u32::MAX),
        Operator::Or => ("a | b", 0),
        Operator::Xor => ("a ^ b", 0),
    };
    // WGSL refuses an infinity in a constant, so the bits go through a variable.
    format!(
        "fn combine(a: {ty}, b: {ty}) -> {ty} {{ return {combined}; }}\n\
         fn identity() -> {ty} {{ var bits = {bits}({identity:#x}u); return bitcast<{ty}>(bits); }}\n"
    )
}

/// The type that is folded, and its bits as a vector.
fn sums(element: Element) -> String {
    let (ty, bits, words) = (element.wgsl(), element.bits_type(), element.words());
    let (padding, swizzle) = (", 0u".repeat(4 - words as usize), &"xyzw"[..words as usize]);
    format!(
        "alias Sum = {ty};\nconst SUM_WORDS = {words}u;\nconst TRANSPOSES = !IS_CPU;\n\
         fn to_words(x: Sum) -> vec4u {{ return vec4u(bitcast<{bits}>(x){padding}); }}\n\
         fn from_words(words: vec4u) -> Sum {{ return bitcast<{ty}>(words.{swizzle}); }}\n"
    )
}

/// With `input`, and the operator's text.
fn fold(request: &Request, device: Device, state: State) -> Result<(Draft, String), Error> {
    let (element, items) = (request.element, if device.is_cpu { 32 } else { 8 });
    let mut draft = Draft::new(request, device, items / element.words(), state)?;
    draft.is_ordered = element.is_float() || request.source.is_some();
    draft.column("input", element.words(), false)?;
    Ok((
        draft,
        request
            .source
            .clone()
            .unwrap_or_else(|| built_in(request.operator.unwrap_or(Operator::Add), element)),
    ))
}

/// A ticket, and for each tile two sums in half words.
fn chained(words: u32) -> State {
    State { header: 1, per_tile: 4 * words }
}

pub fn scan(request: &Request, device: Device) -> Result<Draft, Error> {
    let (mut draft, operator) = fold(request, device, chained(request.element.words()))?;
    draft.column("output", request.element.words(), false)?;
    let head = format!("{}const EXCLUSIVE = {};", sums(request.element), request.exclusive);
    draft.module(
        "scan",
        &operator,
        &[&head, include_str!("shaders/load.wgsl"), CHAIN, include_str!("shaders/scan.wgsl")],
    );
    draft.step("scan", &["input", "state", "output"], draft::tiles());
    Ok(draft)
}

pub fn reduce(request: &Request, device: Device) -> Result<Draft, Error> {
    let words = request.element.words();
    let (mut draft, operator) = fold(request, device, State { header: 0, per_tile: words })?;
    draft.buffer("output", words.into(), false)?;
    for (name, text, buffers, launch) in [
        ("fold_tiles", include_str!("shaders/fold_tiles.wgsl"), ["input", "state"], draft::tiles()),
        (
            "fold_totals",
            include_str!("shaders/fold_totals.wgsl"),
            ["state", "output"],
            Launch::Workgroups([1; 3]),
        ),
    ] {
        draft.module(
            name,
            &operator,
            &[&sums(request.element), include_str!("shaders/load.wgsl"), text],
        );
        draft.step(name, &buffers, launch);
    }
    Ok(draft)
}

pub fn compact(request: &Request, device: Device) -> Result<Draft, Error> {
    let (element, mut buffers) = (request.element, vec!["input", "state", "output", "kept"]);
    let mut draft = Draft::new(request, device, 8, chained(1))?;
    draft.column("input", element.words(), false)?;
    draft.column("output", element.words(), false)?;
    draft.buffer("kept", 1, false)?;
    let mut head = format!("alias Element = {};\n", element.bits_type());
    if request.source.is_some() {
        head += &format!(
            "fn is_kept(at: u32) -> bool {{ return keep(bitcast<{}>(input[at])); }}",
            element.wgsl()
        );
    } else {
        head += "@group(0) @binding(5) var<storage> flags: array<u32>;\nfn is_kept(at: u32) -> bool { return flags[at] != 0u; }";
        draft.column("flags", 1, false)?;
        buffers.push("flags");
    }
    let counting = built_in(Operator::Add, Element::U32) + &sums(Element::U32);
    draft.module(
        "compact",
        request.source.as_deref().unwrap_or_default(),
        &[&head, &counting, CHAIN, include_str!("shaders/compact.wgsl")],
    );
    draft.step("compact", &buffers, draft::tiles());
    Ok(draft)
}
