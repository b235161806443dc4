//! The quick matrix as WGSL modules, each with the values that its output must hold.
//!
//! A result at subgroup scope depends on which invocations share a subgroup, and only the device
//! knows that. So such a module has expected values for a linear layout of each width that WebGPU
//! allows. The module also writes where each invocation is, and by that the page picks among them.

use crate::{
    backend::{Backend, Device, DeviceInfo, Fault, Job, simulator::Simulator},
    case::{
        GUARD_WORDS, POISON, Trial,
        oracle::{Check, Expected, Judge},
    },
    runner::{
        matrix::{self, Batch, Extent, Width},
        outcome::Case,
    },
};
use serde::Serialize;
use spirv_group::{Format, Options};
use spirv_group_builtins::Scope;

/// WebGPU's default limits, which every device has outside compatibility mode.
const MAX_INVOCATIONS: u32 = 256;
const MAX_SHAPE: [u32; 3] = [256, 256, 64];
const SHARED_MEMORY_BYTES: u32 = 16 << 10;
const WEBGPU_WIDTHS: [u32; 6] = [4, 8, 16, 32, 64, 128];
/// The width around which the matrix chooses its shapes. No exported module is promised it.
const NOMINAL_WIDTH: u32 = 32;
/// This leaves a short last subgroup at every width. It is one row, where every browser gives lane numbers.
const SUBGROUP_SHAPE: [u32; 3] = [67, 1, 1];
/// Each module takes only its first few input patterns, which keeps the download small.
const PATTERNS: usize = 3;

/// One dispatch. Binding 0 is the input, and binding 1 is the output, which starts as poison.
#[derive(Serialize)]
pub struct Module {
    code: Option<String>,
    workgroups: u32,
    invocations: usize,
    uses_subgroups: bool,
    input: Vec<u32>,
    poison: u32,
    /// The output is guard words, a record for each invocation of each pattern, and more guard words.
    guard_words: usize,
    record_words: usize,
    /// Where each call's results start in a record.
    call_starts: Vec<usize>,
    expectations: Vec<Expectation>,
}

#[derive(Serialize)]
struct Expectation {
    /// The width of the linear layout that it assumes. `None` holds for any layout.
    lanes: Option<u32>,
    /// For each word of the output, its value if only one is right.
    exact: Vec<Option<u32>>,
    /// The checks of the words that have several right values.
    loose: Vec<Check>,
}

impl Expectation {
    fn new(lanes: Option<u32>, judge: &Judge) -> Self {
        let mut exact = vec![None; judge.output.len()];
        let mut loose = Vec::new();
        for check in judge.checks() {
            match check.expected {
                // The browser's device has only types of 32 bits.
                Expected::Bits(bits) => exact[check.word] = Some(bits as u32),
                _ => loose.push(check),
            }
        }
        Self { lanes, exact, loose }
    }
}

/// A device with subgroups, and with no type that is optional.
fn browser() -> DeviceInfo {
    DeviceInfo {
        backend: Backend::Webgpu,
        max_invocations: MAX_INVOCATIONS,
        max_shape: MAX_SHAPE,
        shared_memory_bytes: SHARED_MEMORY_BYTES,
        features: Default::default(),
        ..Simulator.info()
    }
}

fn link_job(trial: &Trial, options: &Options) -> Result<Job, Fault> {
    let linked = trial.link(options).map_err(|error| Fault(error.to_string()))?;
    Ok(trial.job(&linked, options))
}

/// The oracle reads the layout, and the lane that a broadcast chose, from an output. The simulator
/// supplies one for each width. The expected values themselves are still the oracle's.
fn expectations_by_width(trial: &Trial, options: &Options) -> Result<Vec<Expectation>, Fault> {
    let mut job = link_job(trial, options)?;
    job.promises.linear_layout = true;
    job.promises.true_width = true;
    let mut expectations = Vec::new();
    for lanes in WEBGPU_WIDTHS {
        job.subgroup_size = Some(lanes);
        let output = Simulator.run(&job)?;
        let judge = Judge { trial, options, input: &job.input, output: &output };
        expectations.push(Expectation::new(Some(lanes), &judge));
    }
    Ok(expectations)
}

fn module(info: &DeviceInfo, batch: &Batch, trial: &Trial) -> Result<Module, Fault> {
    let variant_options = batch.variant.options(NOMINAL_WIDTH, MAX_INVOCATIONS);
    let options = info.options(Format::Wgsl, variant_options.clone());
    let job = link_job(trial, &options)?;
    let expectations = match batch.calls[0].scope {
        Scope::Subgroup => expectations_by_width(trial, &variant_options)?,
        Scope::Workgroup => {
            let judge = Judge { trial, options: &options, input: &job.input, output: &job.output };
            vec![Expectation::new(None, &judge)]
        }
    };
    let (call_starts, record_words) = trial.program.output_offsets();
    Ok(Module {
        code: job.text,
        workgroups: job.groups,
        invocations: trial.invocations(),
        uses_subgroups: job.uses_subgroups,
        input: job.input,
        poison: POISON,
        guard_words: GUARD_WORDS,
        record_words,
        call_starts,
        expectations,
    })
}

fn cases(batch: &Batch, shape: [u32; 3]) -> Vec<Case> {
    // The device chooses the width, so the ids name none.
    let width_suffix = format!("/w{NOMINAL_WIDTH}");
    let case = |call| {
        let id = batch.case_id(call, shape);
        Case::new(id.trim_end_matches(&width_suffix).to_owned(), "", call)
    };
    batch.calls.iter().map(case).collect()
}

/// Each module that needs no promise, with its cases. Workgroup scope has so many that it is sampled.
pub fn modules(seed: u64) -> Result<Vec<(Vec<Case>, Module)>, Fault> {
    let info = browser();
    let shapes = matrix::shapes(&info, None, NOMINAL_WIDTH);
    let shapes = shapes.into_iter().map(|shape| (shape, None)).collect();
    let widths = [Width { requested: None, lanes: NOMINAL_WIDTH, is_unpinned: false, shapes }];
    let batches = |scope: Scope, extent: Extent| {
        let all = matrix::batches(&info, &widths, Format::Wgsl, extent, false);
        all.into_iter().filter(move |batch| batch.calls[0].scope == scope)
    };
    let workgroup_batches = batches(Scope::Workgroup, Extent::Sample { seed });
    let subgroup_batches = batches(Scope::Subgroup, Extent::OneShape);
    let mut modules = Vec::new();
    for batch in workgroup_batches.chain(subgroup_batches) {
        let shape = match batch.calls[0].scope {
            Scope::Subgroup => SUBGROUP_SHAPE,
            Scope::Workgroup => batch.shapes[0].0,
        };
        if batch.obstacle(&info, shape, None).is_some() {
            continue;
        }
        let mut trial = batch.trial(&info, shape, seed);
        trial.patterns.truncate(PATTERNS);
        modules.push((cases(&batch, shape), module(&info, &batch, &trial)?));
    }
    Ok(modules)
}
