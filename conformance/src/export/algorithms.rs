//! The whole-buffer suite as data: each request, with the caller's buffers before and after one run.
//!
//! The page plans each request for its own device, so no shader is exported. The sizes of the
//! caller's buffers do not depend on the device.

use crate::{
    algorithms::{Case, Pattern, Run, case::USUAL_CAPACITY, small_cases},
    backend::Fault,
    case::POISON,
    runner::outcome,
};
use serde::Serialize;
use spirv_group::{Format, Options, Request, Validation};
use std::collections::{BTreeMap, BTreeSet};

/// A case that sets no capacity gets this one. It is a few of a GPU's tiles, and is smaller than
/// the suite's usual capacity so that the download is small.
const CAPACITY: u32 = 3 * 4096 + 5;
/// The count stops this far short of the capacity, so that a write past the count shows.
const UNUSED_ELEMENTS: u32 = 3;

/// What a buffer holds: a stretch of the request's file of words, and then poison.
#[derive(Clone, Copy, Serialize)]
struct Contents {
    start: usize,
    length: usize,
    poisoned: usize,
}

#[derive(Serialize)]
struct Buffer {
    before: Contents,
    after: Contents,
}

#[derive(Serialize)]
pub struct Exported {
    request: Request,
    poison: u32,
    buffers: BTreeMap<String, Buffer>,
    /// These go in a binary file of their own, and the JSON has only their number.
    #[serde(skip)]
    pub words: Vec<u32>,
    word_count: usize,
}

/// Adds a buffer to the file of words, without the poison at its end.
fn store(words: &mut Vec<u32>, buffer: &[u32]) -> Contents {
    let start = words.len();
    let length = buffer.iter().rposition(|word| *word != POISON).map_or(0, |last| last + 1);
    words.extend(&buffer[..length]);
    Contents { start, length, poisoned: buffer.len() - length }
}

/// Every case that is not large, at one capacity. Small inputs get other shaders, which take one
/// dispatch, so each algorithm's first case also runs at that capacity.
pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut ids = BTreeSet::new();
    let mut algorithms_repeated = BTreeSet::new();
    for case in small_cases() {
        let is_repeat = !ids.insert(case.id());
        if case.number("max_count").is_none() {
            cases.push(case.with_capacity(CAPACITY));
        } else if case.capacity() <= USUAL_CAPACITY
            && (!is_repeat || algorithms_repeated.insert(case.algorithm()))
        {
            cases.push(case);
        }
    }
    cases
}

pub fn name(case: &Case) -> outcome::Case {
    let id = format!("{}/max{}", case.id(), case.capacity());
    let ty = case.text("type").unwrap_or_default().to_owned();
    outcome::Case::named(id, "", case.algorithm(), ty)
}

pub fn export(case: &Case, seed: u64) -> Result<Exported, Fault> {
    let request = case.request()?;
    let mut options = Options::default();
    options.emit = Format::Wgsl;
    options.validation = Validation::Skip;
    let program = spirv_group::plan(&request, &options);
    let plan = program.map_err(|error| Fault(format!("{}: {error}", case.id())))?.plan;

    let count = case.capacity().saturating_sub(UNUSED_ELEMENTS);
    let given = case.given(&plan, &mut Run::new(&plan, count, Pattern::Random, seed))?;
    let expected = case.expected(&given)?;
    let mut words = Vec::new();
    let mut buffers = BTreeMap::new();
    for (name, contents) in given {
        let before = store(&mut words, &contents);
        let is_unchanged = expected[&name] == contents;
        let after = if is_unchanged { before } else { store(&mut words, &expected[&name]) };
        buffers.insert(name, Buffer { before, after });
    }
    Ok(Exported { request, poison: POISON, buffers, word_count: words.len(), words })
}
