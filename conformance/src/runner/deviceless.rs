//! The quick matrix's modules, for a compiler with no device, and for a page that brings its own.

use super::matrix::{self, Batch, Extent, Width};
use crate::{
    backend::{Backend, Device, DeviceInfo, Job, simulator::Simulator},
    case::oracle::{Check, Expected, Judge},
};
use serde::Serialize;
use spirv_group::{Error, Format};
use spirv_group_builtins::{Scalar, Scope};

fn each_quick<T>(
    info: &DeviceInfo,
    (language, lanes, seed): (Format, u32, u64),
    make: impl Fn(&Batch) -> Option<T>,
) -> Vec<T> {
    let shapes = matrix::shapes(info, None, lanes).into_iter().map(|shape| (shape, None)).collect();
    let widths = [Width { requested: None, lanes, is_unpinned: false, shapes }];
    let has_types = |batch: &&Batch| {
        matrix::missing_type(info, batch.variant.flavour.model(), batch.calls[0].ty.scalar)
            .is_none()
    };
    matrix::batches(info, &widths, language, Extent::Sample { seed }, false)
        .iter()
        .filter(has_types)
        .filter_map(make)
        .collect()
}

/// What `run --quick` would give a Vulkan driver with this device's features.
pub fn quick_shaders(info: &DeviceInfo, lanes: u32, seed: u64) -> Result<Vec<Vec<u32>>, Error> {
    let info = DeviceInfo {
        backend: Backend::Vulkan,
        max_invocations: 1024,
        max_shape: [1024; 3],
        ..info.clone()
    };
    let link = |batch: &Batch| {
        Some(
            batch
                .trial(&info, batch.shapes[0].0, seed)
                .link(&batch.variant.options(lanes, info.max_invocations)),
        )
    };
    each_quick(&info, (Format::Spv, lanes, seed), link)
        .into_iter()
        .map(|linked| Ok(linked?.words))
        .collect()
}

/// One module. Its job's output is as it starts.
#[derive(Serialize)]
pub struct Exported {
    cases: Vec<String>,
    job: Job,
    /// The output's words that have just one right value, and the checks of the others.
    exact: Vec<Option<u32>>,
    loose: Vec<Check>,
}

/// Those that any browser takes, and whose results do not depend on where the lanes are.
pub fn for_browsers() -> Result<Vec<Exported>, Error> {
    let mut info = DeviceInfo {
        backend: Backend::Webgpu,
        max_invocations: 256,
        max_shape: [256, 256, 64],
        shared_memory_bytes: 16 << 10,
        ..Simulator.info()
    };
    info.features.clear();
    let export = |batch: &Batch| {
        let (mut trial, options) = (
            batch.trial(&info, batch.shapes[0].0, 1),
            info.options(Format::Wgsl, batch.variant.options(32, 256)),
        );
        trial.patterns.truncate(3);
        let job = Job { module: Vec::new(), ..trial.job(&trial.link(&options)?, &options) };
        let (mut exact, mut loose) = (vec![None; job.output.len()], Vec::new());
        for check in
            (Judge { trial: &trial, options: &options, input: &job.input, output: &job.output })
                .checks()
        {
            match (check.expected, check.scalar) {
                (Expected::Bits(bits), Scalar::Bool | Scalar::I32 | Scalar::F32) => {
                    exact[check.word] = Some(bits as u32)
                }
                _ => loose.push(check),
            }
        }
        Ok(Exported {
            cases: batch.calls.iter().map(|call| batch.case_id(call, trial.shape)).collect(),
            job,
            exact,
            loose,
        })
    };
    let suits = |batch: &Batch| {
        batch.calls[0].scope == Scope::Workgroup
            && batch.obstacle(&info, batch.shapes[0].0, None).is_none()
    };
    each_quick(&info, (Format::Wgsl, 32, 1), |batch| suits(batch).then(|| export(batch)))
        .into_iter()
        .collect()
}
