//! A workload at one size, ready to be timed on a device or in the model.

use super::{
    case::{Buffers, Case, Oracle, Run, Workload, buffers, output},
    element::Type,
    oracles,
};
use crate::backend::Fault;
use serde_json::json;
use spirv_group::{Module, Options, Plan, Program};

/// The elements that a workgroup of `copy.wgsl` takes.
const COPY_TILE: u32 = 4096;

/// A plain copy. The planner has no such algorithm, so `copy_program` writes its plan.
static COPY: Oracle = Oracle {
    name: "copy",
    cases: Vec::new,
    workloads: Vec::new,
    inputs: |_, run| Ok(buffers([("input", run.keys(Type::U32))])),
    apply: |case, given, results| {
        let count = case.count(given);
        output(results, "output")?[..count].copy_from_slice(&given["input"][..count]);
        Ok(())
    },
};

pub fn copy_workload() -> Workload {
    Workload::new(COPY.name, 2.0, |_| Case::new(&COPY, "copy", json!({"type": "u32"})))
}

/// The copy, and then every algorithm's workloads.
pub fn workloads() -> Vec<Workload> {
    [vec![copy_workload()], oracles::workloads()].concat()
}

fn copy_program(count: u32, options: &Options) -> Result<Program, Fault> {
    let linked = spirv_group::link_wgsl(include_str!("copy.wgsl"), "copy.wgsl", options);
    let linked = linked.map_err(|error| Fault(error.to_string()))?;
    let buffer =
        |name, words: u32| json!({"name": name, "bytes": 4 * u64::from(words), "scratch": false});
    let binding =
        |number, name, access| json!({"binding": number, "buffer": name, "access": access});
    let plan = json!({
        "version": 1,
        "max_count": count,
        "tile": COPY_TILE,
        "device_features": [],
        "subgroup_operations": [],
        "buffers": [buffer("count", 1), buffer("input", count), buffer("output", count)],
        "steps": [{
            "module": "copy",
            "entry_point": "copy",
            "workgroups": [count.div_ceil(COPY_TILE), 1, 1],
            "bindings": [
                binding(0, "count", "read"),
                binding(1, "input", "read"),
                binding(2, "output", "read_write"),
            ],
        }],
    });
    let plan: Plan = serde_json::from_value(plan).map_err(|error| Fault(error.to_string()))?;
    let module = linked.text.map_or(Module::Words(linked.words), Module::Text);
    Ok(Program { plan, modules: [("copy".to_owned(), module)].into() })
}

pub struct Job {
    pub workload: Workload,
    pub case: Case,
    pub program: Program,
    pub count: u32,
    pub given: Buffers,
}

impl Job {
    pub fn new(workload: Workload, count: u32, options: &Options) -> Result<Self, Fault> {
        let case = (workload.case)(count).with_capacity(count);
        let program = match case.oracle.name == COPY.name {
            true => copy_program(count, options)?,
            false => spirv_group::plan(&case.request()?, options)
                .map_err(|error| Fault(error.to_string()))?,
        };
        Self::with_program(workload, count, program)
    }

    /// The workload's inputs, for a program that was planned elsewhere.
    pub fn with_program(workload: Workload, count: u32, program: Program) -> Result<Self, Fault> {
        let plan = &program.plan;
        let count = count.min(plan.max_count);
        let case = (workload.case)(plan.max_count).with_capacity(plan.max_count);
        let given = case.given(plan, &mut Run::new(plan, count, workload.pattern, 1))?;
        Ok(Self { workload, case, program, count, given })
    }

    /// The bytes that any method must move.
    pub fn least_bytes(&self) -> f64 {
        4.0 * self.workload.least_words * f64::from(self.count)
    }
}
