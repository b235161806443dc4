//! The ways in which the matrix builds and links a test module.
//!
//! Each variant is a kind of module together with a set of link flags. Between them, the variants make
//! the linker choose every strategy that it has.

use super::calls::is_opencl_builtin;
use crate::case::{Flavour, LENT, Size, WIDTH_ID};
use spirv_group::{Format, Options, SubgroupOps as Ops, Tuning};
use spirv_group_builtins::{Collective, Kind, Model, Operation, Scope};

/// One way to build and link a case.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    /// The name that appears in the ids of cases.
    pub name: &'static str,
    pub flavour: Flavour,
    /// The minor version of SPIR-V: 3 means SPIR-V 1.3.
    pub minor: u8,
    pub size: Size,
    /// How many input patterns each workgroup processes, in a loop.
    pub rounds: u32,
    /// The value of `--subgroup-ops`.
    pub ops: Option<Ops>,
    /// Passes `--subgroup-size`.
    pub promises_width: bool,
    /// Passes `--assume-linear-layout`.
    pub promises_linear: bool,
    /// Passes `--max-workgroup-size`.
    pub promises_bound: bool,
    pub extended_types: bool,
    pub no_extended_types: bool,
    pub deterministic: bool,
    /// The value of `--max-shared-memory`.
    pub shared_memory_bytes: Option<u32>,
    pub tuning: Option<Tuning>,
    /// The module has a workgroup array, and passes it to `--scratch-in`.
    pub lends: bool,
    /// The promised width is a specialisation constant, given by `--subgroup-size-id`.
    pub has_open_width: bool,
    /// The module runs without being linked, on the driver's own instructions.
    pub is_unlinked: bool,
    /// The calls are the driver's own subgroup instructions, and not our collectives.
    pub polyfill: bool,
    pub emulate_width: Option<u32>,
    pub scopes: &'static [Scope],
    /// Selects the calls for which this variant leads to a different strategy. All of those are run. Of
    /// the other calls, only the ones that `calls::is_sample` selects are run.
    pub in_full: fn(&Collective) -> bool,
}

/// A limit on shared memory that is small enough to make collectives take several passes.
const TIGHT_MEMORY_BYTES: u32 = 512;
/// How many rounds a looping variant runs. With three, scratch that alternates between two buffers
/// reuses the first.
const LOOP_ROUNDS: u32 = 3;

const WORKGROUP: &[Scope] = &[Scope::Workgroup];
const SUBGROUP: &[Scope] = &[Scope::Subgroup];

/// A Vulkan shader that is linked with no flags. The other variants are changes to this one.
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
    in_full: no_call,
};

/// An OpenCL kernel of no required size that is linked with no flags.
const KERNEL: Variant =
    Variant { name: "kernel", flavour: Flavour::Kernel64, size: Size::Open, ..SHADER };

fn no_call(_: &Collective) -> bool {
    false
}

fn every_call(_: &Collective) -> bool {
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

/// Whether the result depends on the order of combination, as a float sum's does.
fn may_round(call: &Collective) -> bool {
    call.kind.operator().is_some_and(|operator| operator.rounds())
}

/// A value for `--subgroup-ops`: these classes, together with `basic`.
fn basic_and(classes: Ops) -> Option<Ops> {
    Some(Ops::BASIC | classes)
}

/// Adds the promises of a width and of a linear layout.
fn promised(name: &'static str, base: Variant) -> Variant {
    Variant { name, promises_width: true, promises_linear: true, ..base }
}

/// Adds a tuning. That affects only workgroup scope.
fn tuned(name: &'static str, tuning: Tuning, base: Variant) -> Variant {
    Variant { name, tuning: Some(tuning), scopes: WORKGROUP, ..base }
}

/// Tests the driver's subgroup instructions, rebuilt for a device that has only `ops`.
fn polyfill(name: &'static str, ops: Option<Ops>, base: Variant) -> Variant {
    Variant { name, ops, polyfill: true, scopes: SUBGROUP, in_full: every_call, ..base }
}

/// The variants for output in WGSL, MSL or HLSL. Those with two entry points test another route too,
/// because such a module reaches MSL and HLSL by way of WGSL.
#[rustfmt::skip]
pub fn in_language(language: Format) -> Vec<Variant> {
    let subgroups = Variant { name: "subgroups", ops: Some(Ops::all()), in_full: every_call, ..SHADER };
    let mut variants = vec![
        subgroups,
        Variant { in_full: at_workgroup, ..promised("promised", SHADER) },
        Variant { name: "shuffle", ops: basic_and(Ops::SHUFFLE | Ops::VOTE), ..SHADER },
        Variant { name: "tight-memory", shared_memory_bytes: Some(TIGHT_MEMORY_BYTES), scopes: WORKGROUP, ..SHADER },
        Variant { name: "loop-two-entries", size: Size::Shared, rounds: LOOP_ROUNDS, scopes: WORKGROUP, in_full: is_extension, ..SHADER },
        Variant { name: "loop-two-entries-subgroups", size: Size::Shared, rounds: LOOP_ROUNDS, scopes: WORKGROUP, in_full: no_call, ..subgroups },
    ];
    // This variant uses no subgroup operations. For WGSL, that is the default.
    variants.push(match language {
        Format::Wgsl => Variant { scopes: WORKGROUP, in_full: every_call, ..SHADER },
        _ => Variant { name: "none", ops: Some(Ops::empty()), scopes: WORKGROUP, ..SHADER },
    });
    variants
}

/// The variants for SPIR-V output. `with_driver_oracle` adds one that runs an OpenCL driver's own
/// collectives, which checks the oracle against an independent implementation.
pub fn all(model: Model, with_driver_oracle: bool) -> Vec<Variant> {
    if model == Model::Shader {
        return shaders();
    }
    let mut variants = kernels();
    if with_driver_oracle {
        variants.push(Variant { name: "driver", is_unlinked: true, in_full: every_call, ..KERNEL });
    }
    variants
}

#[rustfmt::skip]
fn shaders() -> Vec<Variant> {
    vec![
        Variant { in_full: every_call, ..SHADER },
        Variant { in_full: at_workgroup, ..promised("promised", SHADER) },
        // Devices with fewer classes of subgroup operations.
        Variant { name: "none", minor: 0, scopes: WORKGROUP, in_full: every_call, ..SHADER },
        Variant { name: "basic", ops: basic_and(Ops::empty()), in_full: at_subgroup, ..SHADER },
        Variant { name: "shuffle", ops: basic_and(Ops::SHUFFLE), in_full: |call| at_subgroup(call) && matches!(call.kind, Kind::Fold(_)), ..SHADER },
        Variant { ops: basic_and(Ops::SHUFFLE | Ops::SHUFFLE_RELATIVE), in_full: |call| at_subgroup(call) && is_reduction(call), ..promised("shuffle-promised", SHADER) },
        Variant { name: "vote-relative", ops: basic_and(Ops::VOTE | Ops::SHUFFLE_RELATIVE), in_full: |call| at_subgroup(call) && matches!(call.kind, Kind::DivergentFold(_)), ..SHADER },
        Variant { name: "arithmetic", ops: basic_and(Ops::ARITHMETIC), in_full: |call| at_subgroup(call) && call.kind.coordinates() > 0, ..SHADER },
        Variant { name: "ballot", minor: 5, ops: basic_and(Ops::BALLOT), scopes: SUBGROUP, ..SHADER },
        // One promise or option at a time.
        Variant { name: "width", promises_width: true, ..SHADER },
        Variant { name: "linear", promises_linear: true, scopes: WORKGROUP, ..SHADER },
        Variant { name: "extended-types", extended_types: true, in_full: |call| call.ty.scalar.is_extended() && matches!(call.kind, Kind::Fold(_)), ..SHADER },
        Variant { name: "deterministic", deterministic: true, scopes: WORKGROUP, in_full: may_round, ..SHADER },
        Variant { deterministic: true, scopes: WORKGROUP, rounds: LOOP_ROUNDS, ..promised("deterministic-promised", SHADER) },
        Variant { name: "tight-memory", shared_memory_bytes: Some(TIGHT_MEMORY_BYTES), scopes: WORKGROUP, ..SHADER },
        // Sizes and widths that are specialisation constants.
        Variant { name: "spec-size", size: Size::Open, scopes: WORKGROUP, in_full: is_reduction, ..SHADER },
        Variant { size: Size::Open, ..promised("spec-size-promised", SHADER) },
        Variant { name: "spec-size-none", size: Size::Open, minor: 0, scopes: WORKGROUP, ..SHADER },
        Variant { size: Size::Open, has_open_width: true, ..promised("spec-width", SHADER) },
        // Scratch in the module's own array, and each tuning.
        Variant { name: "scratch-in", lends: true, scopes: WORKGROUP, ..SHADER },
        tuned("tuned-amd", Tuning::Amd, promised("", SHADER)),
        tuned("tuned-nvidia", Tuning::Nvidia, promised("", SHADER)),
        tuned("tuned-apple", Tuning::Apple, promised("", SHADER)),
        tuned("tuned-adreno", Tuning::Adreno, SHADER),
        tuned("tuned-cpu", Tuning::Cpu, SHADER),
        // Other forms of module.
        Variant { name: "size-id", size: Size::Id, minor: 6, scopes: WORKGROUP, ..SHADER },
        Variant { name: "memory-model", flavour: Flavour::VulkanMemoryModel, minor: 5, scopes: WORKGROUP, ..SHADER },
        Variant { name: "loop-two-entries", size: Size::Shared, rounds: LOOP_ROUNDS, scopes: WORKGROUP, ..SHADER },
        Variant { name: "two-entries-1.4", size: Size::Shared, minor: 4, ..SHADER },
        // Polyfills and emulated subgroups.
        polyfill("polyfill-ballot-shuffle", basic_and(Ops::BALLOT | Ops::SHUFFLE), SHADER),
        polyfill("polyfill-arithmetic", basic_and(Ops::ARITHMETIC), SHADER),
        polyfill("polyfill-vote-relative", basic_and(Ops::VOTE | Ops::SHUFFLE_RELATIVE), SHADER),
        polyfill("polyfill-basic", basic_and(Ops::empty()), SHADER),
        Variant { no_extended_types: true, in_full: |call| !call.ty.scalar.is_plain(), ..polyfill("polyfill-plain-types", basic_and(Ops::all()), SHADER) },
        Variant { emulate_width: Some(1), ..polyfill("polyfill-one-lane", None, SHADER) },
        Variant { emulate_width: Some(32), ..polyfill("polyfill-32-lanes", None, SHADER) },
        Variant { name: "emulated", emulate_width: Some(8), ..SHADER },
        // The driver's own instructions must agree with the oracle that judges their polyfills.
        Variant { is_unlinked: true, ..polyfill("driver", None, SHADER) },
    ]
}

#[rustfmt::skip]
fn kernels() -> Vec<Variant> {
    vec![
        Variant { in_full: every_call, ..KERNEL },
        Variant { promises_bound: true, in_full: at_workgroup, ..promised("kernel-promised", KERNEL) },
        Variant { size: Size::Fixed, in_full: |call| at_subgroup(call) && is_reduction(call), ..promised("kernel-fixed", KERNEL) },
        Variant { name: "kernel-native", ops: Some(Ops::all()), in_full: at_subgroup, ..KERNEL },
        Variant { name: "kernel-basic", ops: basic_and(Ops::empty()), promises_bound: true, scopes: SUBGROUP, in_full: every_call, ..KERNEL },
        Variant { name: "kernel-1.0-loop", minor: 0, rounds: LOOP_ROUNDS, scopes: WORKGROUP, ..KERNEL },
        Variant { name: "kernel-deterministic", deterministic: true, promises_bound: true, minor: 4, scopes: WORKGROUP, ..KERNEL },
        Variant { name: "kernel-32-bit", flavour: Flavour::Kernel32, ..KERNEL },
        polyfill("kernel-polyfill", basic_and(Ops::SHUFFLE), Variant { promises_bound: true, ..KERNEL }),
        Variant { emulate_width: Some(8), ..polyfill("kernel-polyfill-8-lanes", None, KERNEL) },
    ]
}

impl Variant {
    /// Whether this variant tests a call at all.
    pub fn takes(&self, call: &Collective) -> bool {
        match (call.kind, self.ops) {
            // Only an instruction that the polyfill rebuilds is tested. The others would just run on the
            // driver, and the variant `driver` already covers that.
            (Kind::Polyfill(op), Some(ops)) => {
                let lacks_class = op.class().is_none_or(|class| !ops.contains(class));
                let lacks_type = self.no_extended_types && call.ty.scalar.is_extended();
                lacks_class || lacks_type
            }
            // A tuning changes only the basic folds, so most extensions need not be tested again.
            (Kind::Extension(_), _) if self.tuning.is_some() => call.kind.is_custom(),
            // An OpenCL driver can run only the collectives that OpenCL defines.
            _ if self.is_unlinked && !self.polyfill => is_opencl_builtin(call),
            _ => true,
        }
    }

    /// The link options. `lanes` and `max_invocations` are the values to use in any promises.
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
