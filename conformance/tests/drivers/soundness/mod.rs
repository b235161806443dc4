//! The divergence analysis is sound: no call that it judges uniform is reached by part of the group.
//!
//! Each random program is judged as WGSL, as SPIR-V and as optimised SPIR-V. The simulator then runs
//! it with the whole workgroup in one subgroup, whose lanes meet again only where structured
//! control flow says so. There the program's sum counts the lanes that make the call together.

mod generator;

use crate::support::*;
use generator::{INPUT_COUNTS, Language, Program, program};
use rspirv::{binary::Assemble, dr::Block, grammar::INSTRUCTION_TABLE, spirv::Op};
use spirv_group::{Findings, Options};
use spirv_group_conform::backend::{Job, Promises, simulator::simulate};
use std::{collections::HashMap, fs, ops::Range};

/// `SPIRV_GROUP_SOUNDNESS_PROGRAMS` asks for another number.
const PROGRAMS: u64 = 400;
/// How many programs one run of the compiler takes.
const BATCH: u64 = 200;
const WORKGROUPS: u32 = 3;
/// With how many different inputs each program is run.
const RUNS: u64 = 4;

/// How many of one route's programs had each outcome.
#[derive(Debug, Default)]
struct Tally {
    proved_uniform: u64,
    seen_to_diverge: u64,
}

/// Moves a block, and all that follows it, from `blocks` to `postorder`. A merge instruction names
/// the ends of its construct before the terminator names the arms, so those ends are moved first.
fn move_in_postorder(label: u32, blocks: &mut HashMap<u32, Block>, postorder: &mut Vec<Block>) {
    let Some(block) = blocks.remove(&label) else { return };
    let branching = block.instructions.iter().filter(|instruction| instruction.result_id.is_none());
    for operand in branching.flat_map(|instruction| &instruction.operands) {
        move_in_postorder(operand.id_ref_any().unwrap_or(0), blocks, postorder);
    }
    postorder.push(block);
}

/// The module that the simulator runs. Each workgroup sum becomes a subgroup sum, which has the same
/// operands. Each construct is put before its merge block, since the simulator lets lanes meet at
/// the earliest block that they wait for, and the optimiser does not always keep that order.
fn probe(words: &[u32]) -> Vec<u32> {
    let mut module = rspirv::dr::load_words(words).unwrap();
    for function in &mut module.functions {
        let entry = function.blocks[0].label_id().unwrap();
        let labelled = function.blocks.drain(..).map(|block| (block.label_id().unwrap(), block));
        let mut blocks: HashMap<u32, Block> = labelled.collect();
        move_in_postorder(entry, &mut blocks, &mut function.blocks);
        function.blocks.reverse();
    }
    for instruction in module.all_inst_iter_mut() {
        if instruction.class.opcode == Op::GroupIAdd {
            instruction.class = INSTRUCTION_TABLE.get(Op::GroupNonUniformIAdd);
        }
    }
    module.assemble()
}

/// Whether part of a workgroup makes a call without the rest, for some input.
fn diverges(module: &[u32], program: &Program, seed: u64) -> bool {
    let [x, y] = program.shape;
    let invocations = (WORKGROUPS * x * y) as usize;
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut job = Job {
        module: probe(module),
        entry_point: "main".to_owned(),
        shape: [x, y, 1],
        groups: WORKGROUPS,
        subgroup_size: Some((x * y).next_power_of_two()),
        promises: Promises {
            true_width: true,
            linear_layout: true,
            reconvergence: true,
            ..Promises::default()
        },
        output: vec![0; 2 * invocations],
        ..Job::default()
    };
    (0..RUNS).any(|_| {
        job.input = (0..INPUT_COUNTS).map(|_| rng.u32(..5)).collect();
        job.input.extend((0..INPUT_COUNTS).map(|_| rng.u32(..)));
        let (output, _) =
            simulate(&job).unwrap_or_else(|fault| panic!("{fault}\n{}", program.text));
        output[..invocations].contains(&1)
    })
}

impl Tally {
    fn add(&mut self, findings: Findings, diverges: bool, route: &str, seed: u64, text: &str) {
        let is_judged_uniform = findings.warnings.is_empty();
        assert!(!(is_judged_uniform && diverges), "{route} of seed {seed} diverges:\n{text}");
        self.proved_uniform += u64::from(is_judged_uniform && !findings.sites.is_empty());
        self.seen_to_diverge += u64::from(diverges);
    }
}

/// `tallies` are for WGSL, SPIR-V and optimised SPIR-V.
fn check_batch(seeds: Range<u64>, tallies: &mut [Tally; 3]) {
    let shop = Workshop::new();
    for seed in seeds.clone() {
        fs::write(shop.path(&format!("{seed}.comp")), program(seed, Language::Glsl).text).unwrap();
    }
    shop.sh("mkdir plain optimised
         (cd plain && glslc -c --target-env=vulkan1.1 ../*.comp)
         (cd optimised && glslc -c -O --target-env=vulkan1.1 ../*.comp)");
    let options = Options::default();
    let [of_wgsl, of_plain, of_optimised] = tallies;
    for seed in seeds {
        let glsl = program(seed, Language::Glsl);
        let plain = shop.module(&format!("plain/{seed}.comp.spv"));
        let plain_diverges = diverges(&plain, &glsl, seed);
        let findings = spirv_group::inspect(&plain, &options).unwrap();
        of_plain.add(findings, plain_diverges, "the SPIR-V", seed, &glsl.text);

        let wgsl = program(seed, Language::Wgsl).text;
        let mut to_wgsl = options.clone();
        to_wgsl.emit = spirv_group::Format::Wgsl;
        let findings = spirv_group::inspect_wgsl(&wgsl, "a.wgsl", &to_wgsl);
        let findings = findings.unwrap_or_else(|error| panic!("{error}\n{wgsl}"));
        of_wgsl.add(findings, plain_diverges, "the WGSL", seed, &wgsl);

        // The optimiser may move where lanes meet again, so its module is run too.
        let optimised = shop.module(&format!("optimised/{seed}.comp.spv"));
        let findings = spirv_group::inspect(&optimised, &options).unwrap();
        let optimised_diverges = diverges(&optimised, &glsl, seed);
        of_optimised.add(findings, optimised_diverges, "the optimised SPIR-V", seed, &glsl.text);
    }
}

#[test]
fn no_call_that_is_judged_uniform_diverges() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let asked = std::env::var("SPIRV_GROUP_SOUNDNESS_PROGRAMS");
    let count = asked.map_or(PROGRAMS, |count| count.parse().unwrap());
    let mut tallies = <[Tally; 3]>::default();
    for first in (0..count).step_by(BATCH as usize) {
        check_batch(first..count.min(first + BATCH), &mut tallies);
    }
    // Neither an analysis that refuses everything nor a simulator that sees nothing would pass.
    println!("{tallies:?}");
    for tally in &tallies {
        assert!(
            tally.proved_uniform > count / 5 && tally.seen_to_diverge > count / 20,
            "{tallies:?}"
        );
    }
}
