//! What the output asks of a device.

use super::format::Report;
use crate::{
    error::Result,
    find::lane_op,
    module::{HEADER_WORDS, Instruction, Module},
    options::{FLOAT_MODES, OPENCL_EXTENSIONS, Options, VULKAN_FEATURES},
};
use spirv_group_builtins::{
    Id, LaneOp, Scalar, SubgroupOps,
    spirv::{Capability, ExecutionMode, Op},
};
use std::collections::BTreeSet;

/// Features that follow from how subgroup instructions are used, and from no capability.
fn by_use(module: &Module) -> impl Iterator<Item = &'static str> {
    let (mut extended_types, mut dynamic_id) = (false, false);
    for (instruction, op) in module.all().filter_map(|own| Some((own, lane_op(own)?))) {
        let types = instruction
            .operand_ids()
            .filter_map(|id| module.type_of(id))
            .chain([instruction.id(1)]);
        extended_types |= types
            .filter_map(|ty| module.ty(ty))
            .any(|ty| !ty.scalar.is_plain() && ty.scalar != Scalar::F64);
        let is_constant = |id: Id| module.default_value(id).is_some();
        dynamic_id |= matches!(op, LaneOp::Broadcast | LaneOp::QuadBroadcast)
            && !is_constant(instruction.id(5));
    }
    let all = [
        (extended_types, "shaderSubgroupExtendedTypes"),
        (dynamic_id, "subgroupBroadcastDynamicId"),
    ];
    all.into_iter().filter(|(is_needed, _)| *is_needed).map(|(_, name)| name)
}

/// Fills in the version, the features and the classes, and checks them against the target.
pub fn describe_needs(
    report: &mut Report,
    words: &[u32],
    uses_subgroups: bool,
    options: &Options,
) -> Result<()> {
    // Most modules say all in their first few instructions, so the rest is read only if need be.
    let all = std::iter::successors(Instruction::at(words, HEADER_WORDS), |last| {
        Instruction::at(words, last.span().end)
    });
    let head: Vec<Instruction> =
        all.take_while(|own| !own.is(Op::Name) && !own.is(Op::Function)).collect();
    let declares = |capability: Capability| {
        head.iter().any(|own| own.is(Op::Capability) && own.word(1) == capability as u32)
    };
    let modes = |mode: ExecutionMode| {
        let is_mode = move |own: &&Instruction| {
            (own.is(Op::ExecutionMode) || own.is(Op::ExecutionModeId)) && own.word(2) == mode as u32
        };
        head.iter().filter(is_mode).map(|own| own.word(3)).collect::<BTreeSet<u32>>()
    };
    let minor = words[1].to_be_bytes()[2];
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
            features.extend(by_use(&Module::read(words)?).map(str::to_owned));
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
            report.notes.push(format!("the input itself uses `{name}` operations, which the target lacks; --polyfill would rebuild them"));
        }
    }
    report.subgroup_operations = classes.into_iter().map(|(_, name, _)| name.to_owned()).collect();
    report
        .subgroup_operations
        .extend(declares(Capability::GroupNonUniformRotateKHR).then(|| "rotate".to_owned()));
    (report.spirv_version, report.device_features) = (format!("1.{minor}"), features);
    options.target.check_features(&report.device_features)
}
