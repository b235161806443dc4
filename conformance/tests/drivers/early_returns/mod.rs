//! Random programs with early returns give what an interpreter gives, in every input language.
//!
//! `SPIRV_GROUP_PROGRAMS` sets how many programs each test runs, and `SPIRV_GROUP_FIRST_SEED` the seed
//! of the first. The simulator runs every program. It also finds loads that are out of bounds, races
//! and divergent barriers. The drivers compile slowly, so they take the programs in turns.

mod generate;
mod oracle;
mod print;
mod program;
mod wgsl_shapes;

use crate::{consumers::Consumer, support::*};
use print::Language;
use program::{GROUPS, OUTPUT_WORDS, SIZE, TABLE_WORDS};
use spirv_group::{Format, Options};
use spirv_group_conform::backend::{Device, Fault, Job, Promises, simulator::Simulator};
use std::{env, fs, ops::Range};

/// A driver runs one program in this many.
const DRIVER_PERIOD: u64 = 4;
/// How many failures are shown with their sources.
const SHOWN_FAILURES: usize = 2;

type Connection<'a> = Box<dyn FnMut(&Job) -> Result<Vec<u32>, Fault> + 'a>;

/// A device, with the options that link for it.
struct Runner<'a> {
    name: &'a str,
    options: Options,
    run: Connection<'a>,
}

impl<'a> Runner<'a> {
    fn simulator() -> Self {
        let options = Simulator.info().options(Format::Spv, Options::default());
        Self { name: "the simulator", options, run: Box::new(|job| Simulator.run(job)) }
    }

    fn of(consumer: &'a Consumer) -> Self {
        let options = consumer.options(&[("deny-warnings", "false")]);
        Self { name: &consumer.chosen.info.name, options, run: Box::new(consumer.chosen.connect()) }
    }

    /// Links and runs a source or a module, and compares the output.
    fn check(
        &mut self,
        bytes: &[u8],
        name: &str,
        job: &Job,
        expected: &[u32],
    ) -> Result<(), String> {
        let linked = spirv_group::link_bytes(bytes, name, &self.options)
            .map_err(|error| format!("is refused for {}: {error}", self.name))?;
        // SPIR-V promises that lanes meet again where the whole workgroup's control flow does.
        let promises = Promises { reconvergence: true, ..Promises::default() };
        let job = Job {
            promises,
            module: linked.words,
            text: linked.text,
            uses_subgroups: !linked.report.subgroup_operations.is_empty(),
            features: linked.report.device_features,
            ..job.clone()
        };
        let output =
            (self.run)(&job).map_err(|fault| format!("fails on {}: {fault}", self.name))?;
        match (0..expected.len()).find(|word| output[*word] != expected[*word]) {
            Some(word) => Err(format!(
                "gives {} for {} in word {word} on {}",
                output[word], expected[word], self.name
            )),
            None => Ok(()),
        }
    }
}

fn seeds(default_count: u64) -> Range<u64> {
    let number = |name| env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first = number("SPIRV_GROUP_FIRST_SEED").unwrap_or(0);
    first..first + number("SPIRV_GROUP_PROGRAMS").unwrap_or(default_count)
}

/// The input ends inside the last workgroup or the one before, so a whole workgroup may return.
fn input(seed: u64) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(!seed);
    let count = rng.u32((GROUPS - 2) * SIZE + 1..GROUPS * SIZE);
    let mut words: Vec<u32> = (0..TABLE_WORDS + count).map(|_| rng.u32(..)).collect();
    words[0] = count;
    words
}

/// `compilers` are commands that turn the file `a` into `a.spv`. WGSL needs none.
fn check_programs(
    language: Language,
    compilers: &[&str],
    consumers: &[Consumer],
    seeds: Range<u64>,
) {
    let shop = Workshop::new();
    let mut simulator = Runner::simulator();
    let mut drivers: Vec<Runner> = consumers.iter().map(Runner::of).collect();
    let mut failures = Vec::new();
    let mut partial_count = 0;
    for seed in seeds.clone() {
        let program = generate::generate(seed);
        let source = language.print(&program);
        let job = Job {
            entry_point: if language == Language::OpenCl { "k" } else { "main" }.to_owned(),
            shape: [SIZE, 1, 1],
            groups: GROUPS,
            seed,
            input: input(seed),
            output: vec![0; OUTPUT_WORDS as usize],
            ..Job::default()
        };
        let expected = oracle::run(&program, &job.input);
        partial_count += u64::from(expected.has_partial_call);

        let mut forms = Vec::new();
        for compiler in compilers {
            fs::write(shop.path("a"), &source).unwrap();
            shop.sh(compiler);
            forms.push((*compiler, "a.spv", fs::read(shop.path("a.spv")).unwrap()));
        }
        if compilers.is_empty() {
            forms.push(("WGSL", "a.wgsl", source.clone().into_bytes()));
        }
        for (form, name, bytes) in forms {
            let simulated = Job { subgroup_size: Some(4 << (seed % 3)), ..job.clone() };
            let mut outcome = simulator.check(&bytes, name, &simulated, &expected.output);
            for (turn, driver) in (0..).zip(&mut drivers) {
                // A program that fails in the simulator might hang a driver.
                if outcome.is_ok() && seed % DRIVER_PERIOD == turn % DRIVER_PERIOD {
                    outcome = driver.check(&bytes, name, &job, &expected.output);
                }
            }
            if let Err(fault) = outcome {
                let shown = if failures.len() < SHOWN_FAILURES { &source } else { "" };
                failures.push(format!("seed {seed} ({form}) {fault}\n{shown}"));
            }
        }
    }
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.concat());
    let count = seeds.end - seeds.start;
    assert!(count < 10 || partial_count * 2 > count, "too few programs make a call after a return");
}

fn vulkan_consumers() -> Vec<Consumer> {
    [Driver::lavapipe(8), Driver::swiftshader()].into_iter().filter_map(Consumer::of).collect()
}

#[test]
fn random_wgsl_with_early_returns_matches_the_oracle() {
    let mut consumers = vulkan_consumers();
    consumers.extend([Consumer::dawn(), Consumer::wgpu()].into_iter().flatten());
    check_programs(Language::Wgsl, &[], &consumers, seeds(12));
}

#[test]
fn random_glsl_with_early_returns_matches_the_oracle() {
    let compilers = [
        "glslc -fshader-stage=compute --target-env=vulkan1.1 -Iinclude a -o a.spv",
        "glslc -O -fshader-stage=compute --target-env=vulkan1.1 -Iinclude a -o a.spv",
    ];
    if has_tools(&["glslc"]) {
        check_programs(Language::Glsl, &compilers, &vulkan_consumers(), seeds(6));
    }
}

#[test]
fn random_opencl_with_early_returns_matches_the_oracle() {
    let compilers = [
        "clang-22 -O0 -x cl -cl-std=CL2.0 --target=spirv64 -Iinclude -c a -o a.spv",
        "clang-22 -O2 -x cl -cl-std=CL2.0 --target=spirv64 -Iinclude -c a -o a.spv",
    ];
    if has_tools(&["clang-22"]) {
        let consumers = Vec::from_iter(Consumer::of(Driver::intel()));
        check_programs(Language::OpenCl, &compilers, &consumers, seeds(6));
    }
}
