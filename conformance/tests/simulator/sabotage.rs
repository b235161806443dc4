//! Each fault that others have shipped, put into a linked module, is caught.

use crate::{complaint, promised, trial, workgroup};
use spirv_group::{Format, Options, SubgroupOps};
use spirv_group_builtins::{Collective, Kind, Operation::*, Operator::*, Scalar::*, Scope};
use spirv_group_conform::case::Trial;

/// Links a trial, checks that it is right, edits its assembly, and gives the complaint.
fn sabotaged(trial: &Trial, options: &Options, edit: impl Fn(&str) -> String) -> String {
    let mut as_text = options.clone();
    as_text.emit = Format::Spvasm;
    let linked = trial.link(&as_text).unwrap();
    let mut job = trial.job(&linked, options);
    assert_eq!(complaint(trial, &job, options), None);
    job.module =
        spirv_group::read(edit(&linked.text.unwrap()).as_bytes(), &Default::default()).unwrap();
    complaint(trial, &job, options).expect("the sabotage went unnoticed")
}

/// Removes the `nth` line that contains a word.
fn without_line(text: &str, word: &str, nth: usize) -> String {
    let doomed =
        text.lines().enumerate().filter(|(_, line)| line.contains(word)).nth(nth).unwrap().0;
    text.lines()
        .enumerate()
        .filter(|(at, _)| *at != doomed)
        .map(|(_, line)| format!("{line}\n"))
        .collect()
}

fn no_subgroups() -> Options {
    let mut options = Options::default();
    options.target.subgroup_ops = Some(SubgroupOps::empty());
    options
}

fn scans() -> Trial {
    trial(vec![workgroup(Kind::Fold(IAdd), InclusiveScan, I32); 2], [32, 4, 1], 8)
}

#[test]
fn any_removed_barrier() {
    let mut on_cpu = no_subgroups();
    on_cpu.target.tuning = spirv_group::Tuning::Cpu;
    for (options, barriers) in [(promised(8), 2), (on_cpu, 3), (no_subgroups(), 2)] {
        for nth in 0..barriers {
            let fault =
                sabotaged(&scans(), &options, |text| without_line(text, "OpControlBarrier", nth));
            assert!(fault.contains("race") || fault.contains("unwritten"), "{fault}");
        }
    }
    // With no flags, some barriers are on paths that these layouts never take. So all go at once.
    let fault = sabotaged(&scans(), &Options::default(), |text| {
        text.lines()
            .filter(|line| !line.contains("OpControlBarrier"))
            .collect::<Vec<_>>()
            .join("\n")
    });
    assert!(fault.contains("race") || fault.contains("unwritten"), "{fault}");
}

#[test]
fn a_barrier_without_memory_semantics() {
    // 264 is AcquireRelease with WorkgroupMemory.
    let fault = sabotaged(&scans(), &promised(8), |text| {
        text.replace("OpConstant %uint 264", "OpConstant %uint 0")
    });
    assert!(fault.contains("race"), "{fault}");
}

#[test]
fn a_wrong_identity() {
    let minimum = trial(vec![workgroup(Kind::Fold(UMin), ExclusiveScan, I32)], [1, 1, 1], 8);
    let fault = sabotaged(&minimum, &no_subgroups(), |text| {
        text.replace("%uint 4294967295", "%uint 2147483647")
    });
    assert!(fault.contains("invocation 0") && fault.contains("0xffffffff"), "{fault}");
}

#[test]
fn a_scan_that_assumes_linear_lanes() {
    let trial = scans();
    let options = promised(8);
    let mut job = trial.job(&trial.link(&options).unwrap(), &options);
    job.promises.linear_layout = false;
    let fault = complaint(&trial, &job, &options).unwrap();
    assert!(["expected", "dead lane", "race"].iter().any(|sign| fault.contains(sign)), "{fault}");
}

#[test]
fn a_butterfly_over_dead_lanes() {
    let call = Collective { scope: Scope::Subgroup, ..workgroup(Kind::Fold(SMax), Reduce, I32) };
    let full = trial(vec![call], [16, 1, 1], 8);
    let mut options = promised(8);
    options.target.subgroup_ops = Some(SubgroupOps::SHUFFLE);
    let short = Trial { shape: [11, 1, 1], ..full.clone() };
    let job = short.job(&full.link(&options).unwrap(), &options);
    assert!(complaint(&short, &job, &options).unwrap().contains("dead lane"));
}

#[test]
fn scratch_that_is_too_small() {
    let small = trial(scans().program.calls, [16, 1, 1], 8);
    let options = Options::default();
    let large = Trial { shape: [200, 1, 1], ..small.clone() };
    let job = large.job(&small.link(&options).unwrap(), &options);
    assert!(complaint(&large, &job, &options).unwrap().contains("out-of-bounds"));
}

#[test]
fn a_counter_that_is_never_cleared() {
    let sum = trial(vec![workgroup(Kind::Fold(IAdd), Reduce, I32)], [17, 1, 1], 8);
    let without_clears = |text: &str| {
        text.lines()
            .filter(|line| !(line.contains("OpStore") && line.contains("%uint_0")))
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert!(sabotaged(&sum, &Options::default(), without_clears).contains("unwritten scratch"));
}

#[test]
fn a_vote_that_splits_the_workgroup() {
    let mut looped = scans();
    looped.program.rounds = 3;
    let fault = sabotaged(&looped, &promised(8), |text| {
        let without_voting = |line: &str| match line.split_once("OpFunctionCall %bool ") {
            Some((result, call)) => {
                format!("{result}OpLogicalOr %bool {0} {0}", call.split(' ').nth(1).unwrap())
            }
            None => line.to_owned(),
        };
        text.lines().map(without_voting).collect::<Vec<_>>().join("\n")
    });
    assert!(fault.contains("divergent barrier"), "{fault}");
}

#[test]
fn an_unknown_instruction_is_refused_by_name() {
    let fault =
        sabotaged(&scans(), &Options::default(), |text| text.replace("OpIMul", "OpOrdered"));
    assert!(fault.starts_with("OpOrdered is not simulated"), "{fault}");
}

#[test]
fn a_subgroup_operation_after_a_branch_that_diverged() {
    let sum = trial(vec![workgroup(Kind::Fold(IAdd), Reduce, I32)], [100, 1, 1], 8);
    let diverge = |text: &str| {
        let line = text.lines().find(|line| line.contains("= OpGroupNonUniformIAdd")).unwrap();
        let branch = "%leads = OpGroupNonUniformElect %bool %uint_3
            OpSelectionMerge %met None
            OpBranchConditional %leads %alone %met
            %alone = OpLabel
            OpBranch %met
            %met = OpLabel";
        text.replacen(line, &format!("{branch}\n{line}"), 1)
    };
    assert!(sabotaged(&sum, &Options::default(), diverge).contains("expected"));
}
