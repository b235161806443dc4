//! The targets and kinds of module that the matrix links for. Together they reach every strategy.

use crate::case::{Flavour, Size};
use spirv_group::{Options, SubgroupOps as Ops};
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
    pub no_extended_types: bool,
    pub deterministic: bool,
    pub shared_memory_bytes: Option<u32>,
    /// Runs the module unlinked, on the driver's own collectives.
    pub is_unlinked: bool,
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
    no_extended_types: false,
    deterministic: false,
    shared_memory_bytes: None,
    is_unlinked: false,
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

fn rounds(call: &Collective) -> bool {
    call.kind.operator().is_some_and(|operator| operator.rounds())
}

#[rustfmt::skip]
pub fn all(model: Model, with_driver_oracle: bool) -> Vec<Variant> {
    let ops = |ops: Ops| Some(Ops::BASIC | ops);
    let promised = |name, base| Variant { name, promises_width: true, promises_linear: true, ..base };
    let shaders = vec![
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
        Variant { name: "plain-types", no_extended_types: true, ..SHADER },
        Variant { name: "deterministic", deterministic: true, scopes: WORKGROUP, in_full: rounds, ..SHADER },
        Variant { deterministic: true, scopes: WORKGROUP, rounds: 3, ..promised("deterministic-promised", SHADER) },
        Variant { name: "tight-memory", shared_memory_bytes: Some(512), scopes: WORKGROUP, ..SHADER },
        Variant { name: "spec-size", size: Size::Open, scopes: WORKGROUP, in_full: is_reduction, ..SHADER },
        Variant { size: Size::Open, ..promised("spec-size-promised", SHADER) },
        Variant { name: "spec-size-none", size: Size::Open, minor: 0, scopes: WORKGROUP, ..SHADER },
        Variant { name: "size-id", size: Size::Id, minor: 6, scopes: WORKGROUP, ..SHADER },
        Variant { name: "memory-model", flavour: Flavour::VulkanMemoryModel, minor: 5, scopes: WORKGROUP, ..SHADER },
        Variant { name: "loop-two-entries", size: Size::Shared, rounds: 3, scopes: WORKGROUP, ..SHADER },
        Variant { name: "two-entries-1.4", size: Size::Shared, minor: 4, ..SHADER },
    ];
    let mut kernels = vec![
        Variant { in_full: every, ..KERNEL },
        Variant { in_full: at_workgroup, ..promised("kernel-promised", KERNEL) },
        Variant { size: Size::Fixed, in_full: |c| at_subgroup(c) && is_reduction(c), ..promised("kernel-fixed", KERNEL) },
        Variant { name: "kernel-native", ops: Some(Ops::all()), in_full: at_subgroup, ..KERNEL },
        Variant { name: "kernel-basic", ops: ops(Ops::empty()), promises_bound: true, scopes: SUBGROUP, in_full: every, ..KERNEL },
        Variant { name: "kernel-1.0-loop", minor: 0, rounds: 3, scopes: WORKGROUP, ..KERNEL },
        Variant { name: "kernel-deterministic", deterministic: true, promises_bound: true, minor: 4, scopes: WORKGROUP, ..KERNEL },
        Variant { name: "kernel-32-bit", flavour: Flavour::Kernel32, ..KERNEL },
    ];
    kernels.extend(with_driver_oracle.then_some(Variant { name: "driver", is_unlinked: true, in_full: every, ..KERNEL }));
    if model == Model::Shader { shaders } else { kernels }
}

impl Variant {
    pub fn options(&self, lanes: u32, max_invocations: u32) -> Options {
        let mut options = Options::default();
        options.deterministic = self.deterministic;
        let target = &mut options.target;
        target.subgroup_ops = self.ops;
        target.subgroup_size = self.promises_width.then_some(lanes);
        target.assume_linear_layout = self.promises_linear;
        target.max_workgroup_size = self.promises_bound.then_some(max_invocations);
        target.no_extended_types = self.no_extended_types;
        target.shared_memory_bytes = self.shared_memory_bytes;
        options
    }
}
