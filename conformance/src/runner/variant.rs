//! The targets and kinds of module that the matrix links for. Together they reach every strategy.

use super::calls::is_opencl_builtin;
use crate::case::{Flavour, LENT, Size, WIDTH_ID};
use spirv_group::{Format, Options, SubgroupOps as Ops, Tuning};
use spirv_group_builtins::{Collective, Kind, Model, Operation, Scope};

/// One way to build and link a case.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub name: &'static str,
    pub flavour: Flavour,
    pub minor: u8,
    pub size: Size,
    pub rounds: u32,
    pub ops: Option<Ops>,
    pub promises_width: bool,
    pub promises_linear: bool,
    pub promises_bound: bool,
    pub extended_types: bool,
    pub no_extended_types: bool,
    pub deterministic: bool,
    pub shared_memory_bytes: Option<u32>,
    pub tuning: Option<Tuning>,
    pub lends: bool,
    /// A specialisation constant holds the promised width.
    pub has_open_width: bool,
    /// Runs the module unlinked, on the driver's own collectives.
    pub is_unlinked: bool,
    /// Its calls are the driver's own subgroup instructions, and not our collectives.
    pub polyfill: bool,
    pub emulate_width: Option<u32>,
    pub scopes: &'static [Scope],
    /// The collectives for which it brings a strategy of its own. They run in every type; the
    /// rest run in a sample that has each kind of collective and each width of type.
    pub in_full: fn(&Collective) -> bool,
}

const WORKGROUP: &[Scope] = &[Scope::Workgroup];
const SUBGROUP: &[Scope] = &[Scope::Subgroup];

const SHADER: Variant = Variant {
    name: "default",
    flavour: Flavour::Shader,
    minor: 3,
    size: Size::Fixed,
    rounds: 1,
    ops: None,
    promises_width: false,
    promises_linear: false,
    promises_bound: false,
    extended_types: false,
    no_extended_types: false,
    deterministic: false,
    shared_memory_bytes: None,
    tuning: None,
    lends: false,
    has_open_width: false,
    is_unlinked: false,
    polyfill: false,
    emulate_width: None,
    scopes: &Scope::ALL,
    in_full: |_| false,
};

const KERNEL: Variant =
    Variant { name: "kernel", flavour: Flavour::Kernel64, size: Size::Open, ..SHADER };

fn every(_: &Collective) -> bool {
    true
}

fn at_workgroup(call: &Collective) -> bool {
    call.scope == Scope::Workgroup
}

fn at_subgroup(call: &Collective) -> bool {
    call.scope == Scope::Subgroup
}

fn is_reduction(call: &Collective) -> bool {
    call.kind.operator().is_some() && call.operation == Operation::Reduce
}

fn is_extension(call: &Collective) -> bool {
    call.kind.is_extension()
}

fn rounds(call: &Collective) -> bool {
    call.kind.operator().is_some_and(|operator| operator.rounds())
}

fn ops(ops: Ops) -> Option<Ops> {
    Some(Ops::BASIC | ops)
}

fn promised(name: &'static str, base: Variant) -> Variant {
    Variant { name, promises_width: true, promises_linear: true, ..base }
}

fn tuned(name: &'static str, tuning: Tuning, base: Variant) -> Variant {
    Variant { name, tuning: Some(tuning), scopes: WORKGROUP, ..base }
}

fn polyfill(name: &'static str, ops: Option<Ops>, base: Variant) -> Variant {
    Variant { name, ops, polyfill: true, scopes: SUBGROUP, in_full: every, ..base }
}

/// For output in a source language. Two entry points take MSL and HLSL by way of WGSL.
#[rustfmt::skip]
pub fn in_language(language: Format) -> Vec<Variant> {
    let subgroups = Variant { name: "subgroups", ops: Some(Ops::all()), in_full: every, ..SHADER };
    let mut all = vec![
        subgroups,
        Variant { in_full: at_workgroup, ..promised("promised", SHADER) },
        Variant { name: "shuffle", ops: ops(Ops::SHUFFLE | Ops::VOTE), ..SHADER },
        Variant { name: "tight-memory", shared_memory_bytes: Some(512), scopes: WORKGROUP, ..SHADER },
        Variant { name: "loop-two-entries", size: Size::Shared, rounds: 3, scopes: WORKGROUP, in_full: is_extension, ..SHADER },
        Variant { name: "loop-two-entries-subgroups", size: Size::Shared, rounds: 3, scopes: WORKGROUP, in_full: |_| false, ..subgroups },
    ];
    all.push(match language {
        Format::Wgsl => Variant { scopes: WORKGROUP, in_full: every, ..SHADER },
        _ => Variant { name: "none", ops: Some(Ops::empty()), scopes: WORKGROUP, ..SHADER },
    });
    all
}

#[rustfmt::skip]
pub fn all(model: Model, with_driver_oracle: bool) -> Vec<Variant> {
    let mut shaders = vec![
        Variant { in_full: every, ..SHADER },
        Variant { in_full: at_workgroup, ..promised("promised", SHADER) },
        Variant { name: "none", minor: 0, scopes: WORKGROUP, in_full: every, ..SHADER },
        Variant { name: "basic", ops: ops(Ops::empty()), in_full: at_subgroup, ..SHADER },
        Variant { name: "shuffle", ops: ops(Ops::SHUFFLE), in_full: |c| at_subgroup(c) && matches!(c.kind, Kind::Fold(_)), ..SHADER },
        Variant { ops: ops(Ops::SHUFFLE | Ops::SHUFFLE_RELATIVE), in_full: |c| at_subgroup(c) && is_reduction(c), ..promised("shuffle-promised", SHADER) },
        Variant { name: "vote-relative", ops: ops(Ops::VOTE | Ops::SHUFFLE_RELATIVE), in_full: |c| at_subgroup(c) && matches!(c.kind, Kind::DivergentFold(_)), ..SHADER },
        Variant { name: "arithmetic", ops: ops(Ops::ARITHMETIC), in_full: |c| at_subgroup(c) && c.kind.coordinates() > 0, ..SHADER },
        Variant { name: "ballot", minor: 5, ops: ops(Ops::BALLOT), scopes: SUBGROUP, ..SHADER },
        Variant { name: "width", promises_width: true, ..SHADER },
        Variant { name: "linear", promises_linear: true, scopes: WORKGROUP, ..SHADER },
        Variant { name: "extended-types", extended_types: true, in_full: |c| c.ty.scalar.is_extended() && matches!(c.kind, Kind::Fold(_)), ..SHADER },
        Variant { name: "deterministic", deterministic: true, scopes: WORKGROUP, in_full: rounds, ..SHADER },
        Variant { deterministic: true, scopes: WORKGROUP, rounds: 3, ..promised("deterministic-promised", SHADER) },
        Variant { name: "tight-memory", shared_memory_bytes: Some(512), scopes: WORKGROUP, ..SHADER },
        Variant { name: "spec-size", size: Size::Open, scopes: WORKGROUP, in_full: is_reduction, ..SHADER },
        Variant { size: Size::Open, ..promised("spec-size-promised", SHADER) },
        Variant { name: "spec-size-none", size: Size::Open, minor: 0, scopes: WORKGROUP, ..SHADER },
        Variant { size: Size::Open, has_open_width: true, ..promised("spec-width", SHADER) },
        Variant { name: "scratch-in", lends: true, scopes: WORKGROUP, ..SHADER },
        tuned("tuned-amd", Tuning::Amd, promised("", SHADER)),
        tuned("tuned-nvidia", Tuning::Nvidia, promised("", SHADER)),
        tuned("tuned-apple", Tuning::Apple, promised("", SHADER)),
        tuned("tuned-adreno", Tuning::Adreno, SHADER),
        tuned("tuned-cpu", Tuning::Cpu, SHADER),
        Variant { name: "size-id", size: Size::Id, minor: 6, scopes: WORKGROUP, ..SHADER },
        Variant { name: "memory-model", flavour: Flavour::VulkanMemoryModel, minor: 5, scopes: WORKGROUP, ..SHADER },
        Variant { name: "loop-two-entries", size: Size::Shared, rounds: 3, scopes: WORKGROUP, ..SHADER },
        Variant { name: "two-entries-1.4", size: Size::Shared, minor: 4, ..SHADER },
        polyfill("polyfill-ballot-shuffle", ops(Ops::BALLOT | Ops::SHUFFLE), SHADER),
        polyfill("polyfill-arithmetic", ops(Ops::ARITHMETIC), SHADER),
        polyfill("polyfill-vote-relative", ops(Ops::VOTE | Ops::SHUFFLE_RELATIVE), SHADER),
        polyfill("polyfill-basic", ops(Ops::empty()), SHADER),
        Variant { no_extended_types: true, in_full: |c| !c.ty.scalar.is_plain(), ..polyfill("polyfill-plain-types", ops(Ops::all()), SHADER) },
        Variant { emulate_width: Some(1), ..polyfill("polyfill-one-lane", None, SHADER) },
        Variant { emulate_width: Some(32), ..polyfill("polyfill-32-lanes", None, SHADER) },
        Variant { name: "emulated", emulate_width: Some(8), ..SHADER },
    ];
    let mut kernels = vec![
        Variant { in_full: every, ..KERNEL },
        Variant { promises_bound: true, in_full: at_workgroup, ..promised("kernel-promised", KERNEL) },
        Variant { size: Size::Fixed, in_full: |c| at_subgroup(c) && is_reduction(c), ..promised("kernel-fixed", KERNEL) },
        Variant { name: "kernel-native", ops: Some(Ops::all()), in_full: at_subgroup, ..KERNEL },
        Variant { name: "kernel-basic", ops: ops(Ops::empty()), promises_bound: true, scopes: SUBGROUP, in_full: every, ..KERNEL },
        Variant { name: "kernel-1.0-loop", minor: 0, rounds: 3, scopes: WORKGROUP, ..KERNEL },
        Variant { name: "kernel-deterministic", deterministic: true, promises_bound: true, minor: 4, scopes: WORKGROUP, ..KERNEL },
        Variant { name: "kernel-32-bit", flavour: Flavour::Kernel32, ..KERNEL },
        polyfill("kernel-polyfill", ops(Ops::SHUFFLE), Variant { promises_bound: true, ..KERNEL }),
        Variant { emulate_width: Some(8), ..polyfill("kernel-polyfill-8-lanes", None, KERNEL) },
    ];
    // The driver's own instructions must agree with the oracle that judges their polyfills.
    shaders.push(Variant { is_unlinked: true, ..polyfill("driver", None, SHADER) });
    kernels.extend(with_driver_oracle.then_some(Variant { name: "driver", is_unlinked: true, in_full: every, ..KERNEL }));
    if model == Model::Shader { shaders } else { kernels }
}

impl Variant {
    /// An instruction that a polyfill leaves alone is the driver's, and `driver` runs those.
    pub fn takes(&self, call: &Collective) -> bool {
        match (call.kind, self.ops) {
            (Kind::Polyfill(op), Some(ops)) => {
                let is_extended = call.ty.scalar.is_extended();
                op.class().is_none_or(|class| !ops.contains(class))
                    || is_extended && self.no_extended_types
            }
            // A tuning changes only the basic folds.
            (Kind::Extension(_), _) if self.tuning.is_some() => call.kind.is_custom(),
            _ => !self.is_unlinked || self.polyfill || is_opencl_builtin(call),
        }
    }

    pub fn options(&self, lanes: u32, max_invocations: u32) -> Options {
        let mut options = Options::default();
        options.polyfill = self.polyfill && !self.is_unlinked;
        options.emulate_width = self.emulate_width;
        options.deterministic = self.deterministic;
        options.scratch_in = self.lends.then(|| LENT.to_owned());
        let target = &mut options.target;
        target.tuning = self.tuning.unwrap_or_default();
        target.subgroup_ops = self.ops;
        target.subgroup_size = (self.promises_width && !self.has_open_width).then_some(lanes);
        target.subgroup_size_id = self.has_open_width.then_some(WIDTH_ID);
        target.assume_linear_layout = self.promises_linear;
        target.max_workgroup_size = self.promises_bound.then_some(max_invocations);
        target.extended_types = self.extended_types;
        target.no_extended_types = self.no_extended_types;
        target.shared_memory_bytes = self.shared_memory_bytes;
        options
    }
}
