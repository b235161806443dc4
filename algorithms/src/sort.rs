//! The plan for a sort: one pass that counts every digit, and one for each digit that moves the keys.

use crate::{
    draft::{self, Device, Draft, INVOCATIONS, State},
    plan::Launch,
    request::{Element, Error, Request},
};

/// Each invocation looks after one value of a digit.
const DIGIT_BITS: u32 = INVOCATIONS.ilog2();
/// The alignment of a binding's offset that suits every device, in words.
const ALIGNMENT: u32 = 64;
/// A count shares its word with a status.
const MAX_COUNT: u32 = (1 << 27) - 1;
const KEYS: &str = include_str!("shaders/keys.wgsl");

pub fn sort(request: &Request, device: Device) -> Result<Draft, Error> {
    let (key, first) = (request.element, request.first_bit.unwrap_or(0));
    let (bits, value_words) = (
        request.bits.unwrap_or(32 * key.words() - first),
        request.values.map_or(0, Element::words),
    );
    if request.max_count > MAX_COUNT {
        return Err(Error(format!("--max-count is past a sort's limit of {MAX_COUNT}")));
    }
    // An even number of rounds ends in the caller's buffers, and a round costs no more than a copy back.
    let rounds = bits.div_ceil(DIGIT_BITS).next_multiple_of(2);
    let items = if device.shared_bytes >= 32 << 10 && key.words() == 1 { 16 } else { 8 };
    // For each round a ticket and the start of each digit, and then a word for each tile and digit.
    let mut draft = Draft::new(
        request,
        device,
        items,
        State { header: rounds * (1 + INVOCATIONS), per_tile: INVOCATIONS },
    )?;
    let numbers = (0..(rounds - 1) * ALIGNMENT + 1).map(|at| at / ALIGNMENT);
    draft.buffer("rounds", (rounds * ALIGNMENT).into(), true)?.initial = numbers.collect();
    let columns = [("keys", key.words()), ("values", value_words)]
        .into_iter()
        .filter(|(_, words)| *words > 0);
    let mut pairs = Vec::new();
    for (name, words) in columns {
        let other = format!("other_{name}");
        draft.column(name, words, false)?;
        draft.column(&other, words, true)?;
        pairs.push([name.to_owned(), other]);
    }

    let head = format!(
        "const KEY_WORDS = {}u;\nconst VALUE_WORDS = {value_words}u;\nconst IS_FLOAT = {};\nconst IS_SIGNED = {};\n\
         const DESCENDING = {};\nconst FIRST_BIT = {first}u;\nconst BITS = {bits}u;\nconst ROUNDS = {rounds}u;\n\
         const DIGIT_BITS = {}u;\nconst GATHERS = !IS_CPU;",
        key.words(),
        key.is_float(),
        key.is_signed(),
        request.descending,
        bits.div_ceil(rounds)
    );
    draft.module("count_digits", "", &[&head, KEYS, include_str!("shaders/count_digits.wgsl")]);
    draft.step("count_digits", &["keys", "state"], draft::batches());
    draft.module("place_digits", "", &[&head, include_str!("shaders/place_digits.wgsl")]);
    draft.step("place_digits", &["state"], Launch::Workgroups([rounds, 1, 1]));
    let values = if value_words > 0 {
        include_str!("shaders/values.wgsl")
    } else {
        "fn move_values(tile: u32, i: u32, ranks: Words, places: Words) {}"
    };
    draft
        .module("scatter", "", &[&head, KEYS, include_str!("shaders/scatter.wgsl"), values])
        .scratch_in = Some("moved".to_owned());
    for round in 0..rounds {
        let (from, to) = (round as usize % 2, 1 - round as usize % 2);
        let mut buffers = vec![&*pairs[0][from], "state", "rounds", &pairs[0][to]];
        buffers.extend(pairs[1..].iter().flat_map(|pair| [&*pair[from], &pair[to]]));
        draft.step("scatter", &buffers, draft::tiles()).bindings[3].offset =
            (4 * round * ALIGNMENT).into();
    }
    Ok(draft)
}
