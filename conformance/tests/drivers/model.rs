//! The model of GPU time, on kernels whose speed is known from other reasoning.

use crate::support::*;
use spirv_group::Options;
use spirv_group_conform::algorithms::{self, Job, Workload};
use spirv_group_simulator::model::{Compilers, GPUS, Gpu};

fn compilers() -> Option<Compilers> {
    existing("the vendors' compilers", cache().join("vendors/compile"))?;
    Some(Compilers::new(checkout().join("scripts/vendors/run")))
}

fn workload(name: &str) -> Workload {
    algorithms::workloads().into_iter().find(|workload| workload.name == name).unwrap()
}

fn rtx_3060() -> Gpu {
    GPUS.into_iter().find(|gpu| gpu.name == "RTX 3060").unwrap()
}

fn fraction(name: &str, gpu: Gpu, compilers: &mut Compilers) -> f64 {
    let count = algorithms::modelled_count(&workload(name), &gpu);
    let job = Job::new(workload(name), count, &Options::default()).unwrap();
    algorithms::estimate(&job, gpu, compilers).unwrap().fraction
}

#[test]
fn a_copy_reaches_the_bandwidth_of_every_gpu() {
    let Some(mut compilers) = compilers() else { return };
    for gpu in GPUS {
        let fraction = fraction("copy", gpu.slice(2), &mut compilers);
        assert!((0.97..=1.0).contains(&fraction), "{}: {fraction}", gpu.name);
    }
}

/// In the stored scan one invocation adds the earlier tiles' totals with a round trip for each. So
/// at most one tile ends in each round trip, however large the GPU is.
#[test]
fn a_serial_look_back_is_bound_by_its_round_trips() {
    let Some(mut compilers) = compilers() else { return };
    let gpu = rtx_3060();
    let folder = checkout().join("conformance/tests/stored/serial-scan");
    let program = algorithms::read_program(&folder).unwrap();
    let bound = 8.0 * f64::from(program.plan.tile) / gpu.bytes_per_ns / gpu.cache_ns;
    let job = Job::with_program(workload("scan"), 1 << 19, program).unwrap();
    let fraction = algorithms::estimate(&job, gpu, &mut compilers).unwrap().fraction;
    assert!((0.5 * bound..bound).contains(&fraction), "{fraction}, with a bound of {bound}");
}
