//! Calls under ample and tight limits on shared memory: their results, their barriers and their warnings.

use crate::{complaint, promised, trial, workgroup};
use spirv_group::{Options, SubgroupOps};
use spirv_group_builtins::{
    BitRange, Choice, Collective, Family, Keys, Kind, Model, Operand, Operation, Operator, Scalar,
    Scope,
};
use spirv_group_conform::{
    backend::simulator::simulate,
    case::{Pattern, Size, Trial},
    runner::calls,
};
use std::collections::BTreeSet;

fn limited(options: &Options, bytes: Option<u32>) -> Options {
    let mut options = options.clone();
    options.target.shared_memory_bytes = bytes;
    options
}

/// Makes a trial pass a constant for each operand that can change which body runs.
fn with_constants(mut trial: Trial, row_length: u32) -> Trial {
    trial.program.row_length = Some(row_length);
    trial.program.stride = Some(2);
    trial.program.digit_bits = Some(trial.invocations().ilog2().min(8));
    trial
}

/// How a test module passes its lengths, strides and ranges of bits.
#[derive(PartialEq)]
enum Operands {
    Constant,
    Loaded,
}

#[test]
fn the_report_gives_the_barriers_that_run() {
    let mut no_subgroups = Options::default();
    no_subgroups.target.subgroup_ops = Some(SubgroupOps::empty());
    // The report takes an open size to be 256, so only that is run with one.
    let settings = [
        (Options::default(), Size::Fixed, 96, None, Operands::Constant),
        (Options::default(), Size::Fixed, 96, Some(160), Operands::Constant),
        (promised(32), Size::Fixed, 128, Some(256), Operands::Constant),
        (no_subgroups, Size::Fixed, 64, Some(160), Operands::Constant),
        (Options::default(), Size::Fixed, 64, Some(256), Operands::Loaded),
        (Options::default(), Size::Open, 256, None, Operands::Constant),
    ];
    let mut sample = calls::collectives(Model::Shader, Scope::Workgroup);
    sample.retain(calls::is_sample);
    let mut strategies = BTreeSet::new();
    for (options, size, invocations, limit, operands) in settings {
        let options = limited(&options, limit);
        for &call in &sample {
            let mut trial = trial(vec![call], [invocations, 1, 1], 32);
            if operands == Operands::Constant {
                trial = with_constants(trial, 16);
            }
            trial.program.size = size;
            trial.patterns = vec![Pattern::Random];
            let linked = match trial.link(&options) {
                // A few calls cannot take passes.
                Err(error) if error.message().contains("exceeds the shared memory") => continue,
                linked => linked.unwrap(),
            };
            let mut job = trial.job(&linked, &options);
            job.promises.linear_layout = true;
            job.promises.true_width = true;
            let run = simulate(&job).unwrap().1.barriers;

            let report = &linked.report;
            let in_calls: u32 = report.sites.iter().map(|site| site.barriers).sum();
            let reported = u64::from(in_calls + report.entry_points[0].setup_barriers);
            let case = format!("{call} at {invocations} in {limit:?} bytes: {:?}", report.sites);
            // The report gives the most where the count depends on the keys or on an operand.
            let takes_k = call.kind.inputs().contains(&Operand::K);
            if operands == Operands::Loaded || takes_k {
                assert!(run <= reported, "{run} run for {case}");
            } else {
                assert_eq!(run, reported, "{case}");
            }
            strategies.extend(report.sites.iter().map(|site| site.strategy.clone()));
        }
    }
    assert!(strategies.len() >= 12, "{strategies:?}");
}

/// A random rank, sort, top-k or histogram.
fn keyed_call(rng: &mut fastrand::Rng) -> Collective {
    use Family::*;
    let families = [
        Rank,
        RankStriped,
        DigitRank,
        DigitRankStriped,
        Sort,
        SortPairs,
        TopK,
        Histogram,
        WideHistogram,
    ];
    let family = rng.choice(families);
    let kinds: Vec<Kind> = Kind::extensions().filter(|kind| kind.family() == family).collect();
    let kind = rng.choice(kinds).unwrap();
    let ty = rng.choice(Vec::from_iter(kind.base_types())).unwrap();
    let items = rng.choice([1, 2, 3, 4, 8]).unwrap();
    Collective { items, ..workgroup(kind, Operation::Reduce, ty.scalar) }
}

#[test]
fn keyed_calls_are_right_at_any_size_and_limit() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut strategies = BTreeSet::new();
    let cases = std::env::var("SPIRV_GROUP_PROGRAMS").map_or(60, |count| count.parse().unwrap());
    for seed in 0..cases {
        let call = keyed_call(&mut rng);
        let invocations = rng.choice([1, 2, 7, 16, 32, 33, 64, 96, 130]).unwrap();
        let width = rng.choice([4, 32, 64]).unwrap();
        let mut trial = Trial { seed, ..trial(vec![call; 2], [invocations, 1, 1], width) };
        if let Some(row_length) = rng.choice([None, Some(2), Some(5), Some(16)]).unwrap() {
            trial = with_constants(trial, row_length);
        }
        trial.program.size = rng.choice([Size::Fixed, Size::Open]).unwrap();
        trial.patterns = vec![Pattern::Random, rng.choice(trial.patterns).unwrap()];
        let options = if rng.bool() { promised(width) } else { Options::default() };
        let options =
            limited(&options, rng.choice([None, None, Some(2048), Some(256), Some(128)]).unwrap());

        let linked = trial.link(&options).unwrap();
        let fault = complaint(&trial, &trial.job(&linked, &options), &options);
        assert_eq!(fault, None, "{seed}: {call} at {invocations}: {:?}", linked.report.sites[0]);
        strategies.insert(linked.report.sites[0].strategy.clone());
    }
    let all = ["bins", "bitwise", "merge", "radix", "select"];
    assert_eq!(Vec::from_iter(strategies), all);
}

/// A rank of 2,048 keys by 8 bits.
pub fn large_rank() -> Trial {
    let keys = Choice::Keys(Keys { range: BitRange::Low, ..Keys::PLAIN });
    let kind = Kind::of_family(Family::RankStriped, keys);
    let call = Collective { items: 8, ..workgroup(kind, Operation::Reduce, Scalar::I32) };
    let mut trial = with_constants(trial(vec![call], [256, 1, 1], 32), 8);
    trial.patterns = vec![Pattern::Random];
    trial
}

#[test]
fn half_the_memory_never_triples_a_ranks_work() {
    let trial = large_rank();
    let accesses = [16384, 8192, 4096, 2048, 1024, 512, 256, 128].map(|bytes| {
        let options = limited(&promised(32), Some(bytes));
        let job = trial.job(&trial.link(&options).unwrap(), &options);
        let counts = simulate(&job).unwrap().1;
        counts.shared_reads + counts.shared_writes + counts.shared_atomics
    });
    assert!(accesses.windows(2).all(|pair| pair[1] < 3 * pair[0]), "{accesses:?}");
    assert!(accesses[5] < 4 * accesses[0], "{accesses:?}");
}

#[test]
fn a_call_that_a_limit_makes_dear_is_warned_of_and_the_named_value_cures_it() {
    let exchange = Kind::of_family(Family::BlockedToStriped, Choice::None);
    let exchange = Collective { items: 4, ..workgroup(exchange, Operation::Reduce, Scalar::F32) };
    let scan = workgroup(Kind::Fold(Operator::FAdd), Operation::InclusiveScan, Scalar::F64);
    let cases = [
        (large_rank(), "384"),
        (trial(vec![exchange], [256, 1, 1], 32), "1024"),
        (trial(vec![scan], [1024, 1, 1], 32), "64"),
    ];
    for (trial, bytes) in cases {
        let warnings_with = |flag: &str, bytes: &str| {
            let mut options = Options::default();
            options.set(flag, bytes).unwrap();
            trial.link(&options).unwrap().report.warnings
        };
        for flag in ["max-shared-memory", "max-scratch"] {
            let [warning] = &warnings_with(flag, bytes)[..] else { panic!("{flag} {bytes}") };
            assert!(warning.message.contains(&format!("only {bytes} bytes")), "{warning}");
            let (_, after_flag) = warning.help.split_once(&format!("--{flag} ")).unwrap();
            let cure = after_flag.split(' ').next().unwrap();
            assert_eq!(warnings_with(flag, cure), [], "{warning}");
        }
        assert_eq!(trial.link(&Options::default()).unwrap().report.warnings, []);
    }
}
