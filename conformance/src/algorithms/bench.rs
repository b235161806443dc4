//! Times a sort of pairs and a scan, beside a copy of the same keys.

use super::{
    execute,
    oracle::{self, Order},
};
use crate::{backend::Fault, runner::Chosen};
use serde::Serialize;
use spirv_group::{Algorithm, Element, Module, Options, Program, Request};

const ROUNDS: usize = 3;

const COPY: &str = "@group(0) @binding(0) var<storage> count: u32;
@group(0) @binding(1) var<storage> input: array<u32>;
@group(0) @binding(3) var<storage, read_write> output: array<u32>;
@compute @workgroup_size(256) fn scan(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) i: u32) {
    for (var at = tile.x * TILE + i; at < min(count, tile.x * TILE + TILE); at += 256) { output[at] = input[at]; }
}";

#[derive(Debug, Serialize)]
pub struct Rate {
    pub algorithm: Algorithm,
    pub count: u32,
    pub milliseconds: f64,
    pub keys_per_second: f64,
    /// Its time over a copy's.
    pub copies: f64,
}

/// A scan's plan, with a plain copy for its kernel.
fn copying(mut program: Program, options: &Options) -> Result<Program, spirv_group::Error> {
    let linked = spirv_group::link_wgsl(
        &format!("const TILE = {}u;\n{COPY}", program.plan.tile),
        "copy.wgsl",
        options,
    )?;
    let step = &mut program.plan.steps[1];
    step.bindings.retain(|own| own.buffer != "state");
    program
        .modules
        .insert(step.module.clone(), linked.text.map_or(Module::Words(linked.words), Module::Text));
    Ok(program)
}

/// Each is the best of a few runs on random keys, whose results are checked.
pub fn rates(device: &Chosen, width: Option<u32>, count: u32) -> Result<[Rate; 2], Fault> {
    let (mut options, failed) =
        (device.info.options(device.language, Options::default()), |why: spirv_group::Error| {
            Fault(why.to_string())
        });
    options.target.tuning = device.info.tuning();
    let time = |request: &Request, program: &Program, is_checked: bool| {
        let mut given = oracle::inputs(
            request,
            &program.plan,
            (count, Order::Random),
            &mut fastrand::Rng::with_seed(1),
        );
        given.retain(|name, _| {
            program.plan.buffers.iter().any(|own| !own.scratch && own.name == *name)
        });
        let mut runs = vec![given.clone(); ROUNDS];
        let best =
            execute(device, program, width, &mut runs)?.into_iter().fold(f64::INFINITY, f64::min);
        is_checked
            .then(|| oracle::check(request, &given, &runs[0]))
            .flatten()
            .map_or(Ok(best), |wrong| Err(Fault(wrong)))
    };
    let [mut sort, scan] =
        [Algorithm::Sort, Algorithm::Scan].map(|own| Request::new(own, Element::U32, count));
    sort.values = Some(Element::U32);
    let copy = time(
        &scan,
        &spirv_group::plan(&scan, &options)
            .and_then(|own| copying(own, &options))
            .map_err(failed)?,
        false,
    )?;
    let rate = |request: &Request| {
        let seconds = time(request, &spirv_group::plan(request, &options).map_err(failed)?, true)?;
        Ok::<_, Fault>(Rate {
            algorithm: request.algorithm,
            count,
            milliseconds: 1e3 * seconds,
            keys_per_second: f64::from(count) / seconds,
            copies: seconds / copy,
        })
    };
    Ok([rate(&sort)?, rate(&scan)?])
}
