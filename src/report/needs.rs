//! Works out what the output needs from a device.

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

/// A broadcast may have a lane that is not a constant from SPIR-V 1.5 on.
const DYNAMIC_BROADCAST_MINOR: u8 = 5;

/// The capabilities for the types that `shaderSubgroupExtendedTypes` covers.
const EXTENDED_TYPES: [Capability; 4] =
    [Capability::Int8, Capability::Int16, Capability::Int64, Capability::Float16];

/// What the output's modules declare at their starts. That is enough to know what most modules
/// need, so the rest of them is read only when necessary.
struct Declarations<'a> {
    /// The instructions before the first debug name or function of each module.
    instructions: Vec<Instruction<'a>>,
    /// The highest SPIR-V minor version among the modules.
    minor: u8,
}

impl<'a> Declarations<'a> {
    fn read(modules: &[&'a [u32]]) -> Self {
        let mut instructions = Vec::new();
        let mut minor = 0;
        for words in modules {
            let [_, _, module_minor, _] = words[1].to_be_bytes();
            minor = minor.max(module_minor);

            let mut offset = HEADER_WORDS;
            while let Some(instruction) = Instruction::at(words, offset)
                && !matches!(instruction.op(), Some(Op::Name | Op::Function))
            {
                instructions.push(instruction);
                offset = instruction.span().end;
            }
        }
        Self { instructions, minor }
    }

    fn has(&self, capability: Capability) -> bool {
        self.instructions.iter().any(|instruction| {
            instruction.is(Op::Capability) && instruction.word(1) == capability as u32
        })
    }

    /// The first operand of every declaration of an execution mode.
    fn mode_operands(&self, mode: ExecutionMode) -> BTreeSet<u32> {
        let declares_mode = |instruction: &&Instruction| {
            matches!(instruction.op(), Some(Op::ExecutionMode | Op::ExecutionModeId))
                && instruction.word(2) == mode as u32
        };
        let declarations = self.instructions.iter().filter(declares_mode);
        declarations.map(|declaration| declaration.word(3)).collect()
    }

    /// The names that a table gives to the declared capabilities.
    fn names_in(&self, table: &[(Capability, &str)]) -> Vec<String> {
        let declared = table.iter().filter(|(capability, _)| self.has(*capability));
        declared.map(|(_, name)| (*name).to_owned()).collect()
    }
}

/// Fills in the report's SPIR-V version, device features and subgroup operations, and checks them
/// against the target. `modules` are the SPIR-V modules that together describe the output.
pub fn describe_needs(
    report: &mut Report,
    modules: &[&[u32]],
    uses_subgroups: bool,
    options: &Options,
) -> Result<()> {
    let declarations = Declarations::read(modules);
    report.spirv_version = format!("1.{}", declarations.minor);
    report.device_features = if declarations.has(Capability::Kernel) {
        opencl_extensions(&declarations, uses_subgroups)
    } else {
        vulkan_features(&declarations, modules)?
    };
    describe_subgroup_operations(report, &declarations, options);
    options.target.check_features(&report.device_features)
}

fn opencl_extensions(declarations: &Declarations, uses_subgroups: bool) -> Vec<String> {
    let mut extensions = declarations.names_in(&OPENCL_EXTENSIONS);
    if uses_subgroups {
        extensions.push("cl_khr_subgroups".to_owned());
    }
    extensions
}

fn vulkan_features(declarations: &Declarations, modules: &[&[u32]]) -> Result<Vec<String>> {
    let mut features = declarations.names_in(&VULKAN_FEATURES);

    // Two features depend on the operands of subgroup instructions. Finding those means reading
    // all the code, which is skipped if the declarations rule out both.
    let has_subgroup_operations =
        SubgroupOps::classes().any(|(.., capability)| declarations.has(capability));
    let may_broadcast_dynamically = declarations.minor >= DYNAMIC_BROADCAST_MINOR;
    let has_extended_types = EXTENDED_TYPES.iter().any(|capability| declarations.has(*capability));
    if has_subgroup_operations && (may_broadcast_dynamically || has_extended_types) {
        for words in modules {
            let in_use = FeaturesInUse::of(&Module::read(words)?, |_| false);
            features.extend(in_use.names().map(str::to_owned));
        }
        features.dedup();
    }

    if !declarations.mode_operands(ExecutionMode::LocalSizeId).is_empty() {
        features.push("maintenance4".to_owned());
    }
    for (mode, _, property) in FLOAT_MODES {
        let float_widths = declarations.mode_operands(mode);
        features.extend(float_widths.into_iter().map(|bits| format!("{property}{bits}")));
    }
    Ok(features)
}

/// Lists the classes of subgroup operations that the output declares, and warns about each one that
/// the target lacks. Generated code never uses such a class, so it must come from the input.
fn describe_subgroup_operations(
    report: &mut Report,
    declarations: &Declarations,
    options: &Options,
) {
    let mut names = Vec::new();
    for (class, name, capability) in SubgroupOps::classes() {
        if !declarations.has(capability) {
            continue;
        }
        names.push(name.to_owned());
        let target_lacks_class =
            options.target.subgroup_ops.is_some_and(|ops| !ops.contains(class));
        if target_lacks_class && class != SubgroupOps::BASIC {
            report.warnings.push(Warning {
                message: format!(
                    "the input itself uses `{name}` operations, which the target lacks"
                ),
                help: "pass --polyfill, which rebuilds them".to_owned(),
                ..Warning::default()
            });
        }
    }
    if declarations.has(Capability::GroupNonUniformRotateKHR) {
        names.push("rotate".to_owned());
    }
    report.subgroup_operations = names;
}
