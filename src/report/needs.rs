//! What the output asks of a device.

use super::format::Report;
use crate::{
    error::Result,
    module::{HEADER_WORDS, Instruction, Module},
    options::{FLOAT_MODES, FeaturesInUse, OPENCL_EXTENSIONS, Options, VULKAN_FEATURES},
    warning::Warning,
};
use spirv_group_builtins::{
    SubgroupOps,
    spirv::{Capability, ExecutionMode, Op},
};
use std::collections::BTreeSet;

/// Fills in the version, the features and the classes of a module that has these parts, and checks
/// them against the target.
pub fn describe_needs(
    report: &mut Report,
    parts: &[&[u32]],
    uses_subgroups: bool,
    options: &Options,
) -> Result<()> {
    // Most modules say all in their first few instructions, so the rest is read only if need be.
    let head = parts.iter().flat_map(|words| {
        let all = std::iter::successors(Instruction::at(words, HEADER_WORDS), |last| {
            Instruction::at(words, last.span().end)
        });
        all.take_while(|own| !own.is(Op::Name) && !own.is(Op::Function))
    });
    let head: Vec<Instruction> = head.collect();
    let declares = |capability: Capability| {
        head.iter().any(|own| own.is(Op::Capability) && own.word(1) == capability as u32)
    };
    let modes = |mode: ExecutionMode| {
        let is_mode = move |own: &&Instruction| {
            (own.is(Op::ExecutionMode) || own.is(Op::ExecutionModeId)) && own.word(2) == mode as u32
        };
        head.iter().filter(is_mode).map(|own| own.word(3)).collect::<BTreeSet<u32>>()
    };
    let minor = parts.iter().map(|words| words[1].to_be_bytes()[2]).max().unwrap_or(0);
    let table =
        if declares(Capability::Kernel) { &OPENCL_EXTENSIONS[..] } else { &VULKAN_FEATURES[..] };
    let mut features: Vec<String> = table
        .iter()
        .filter(|(own, _)| declares(*own))
        .map(|(_, name)| (*name).to_owned())
        .collect();
    let classes: Vec<_> =
        SubgroupOps::classes().filter(|(.., capability)| declares(*capability)).collect();
    if declares(Capability::Kernel) {
        features.extend(uses_subgroups.then(|| "cl_khr_subgroups".to_owned()));
    } else {
        let narrow = [Capability::Int8, Capability::Int16, Capability::Int64, Capability::Float16];
        if !classes.is_empty() && (minor >= 5 || narrow.into_iter().any(declares)) {
            for words in parts {
                features.extend(
                    FeaturesInUse::of(&Module::read(words)?, |_| false).names().map(str::to_owned),
                );
            }
            features.dedup();
        }
        features.extend(
            (!modes(ExecutionMode::LocalSizeId).is_empty()).then(|| "maintenance4".to_owned()),
        );
        for (mode, _, name) in FLOAT_MODES {
            features.extend(modes(mode).into_iter().map(|bits| format!("{name}{bits}")));
        }
    }
    for (class, name, _) in classes.iter().filter(|(class, ..)| *class != SubgroupOps::BASIC) {
        if options.target.subgroup_ops.is_some_and(|ops| !ops.contains(*class)) {
            report.warnings.push(Warning {
                message: format!(
                    "the input itself uses `{name}` operations, which the target lacks"
                ),
                help: "pass --polyfill, which rebuilds them".to_owned(),
                ..Warning::default()
            });
        }
    }
    report.subgroup_operations = classes.into_iter().map(|(_, name, _)| name.to_owned()).collect();
    report
        .subgroup_operations
        .extend(declares(Capability::GroupNonUniformRotateKHR).then(|| "rotate".to_owned()));
    (report.spirv_version, report.device_features) = (format!("1.{minor}"), features);
    options.target.check_features(&report.device_features)
}
