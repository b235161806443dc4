//! The one place where strategies are chosen.

use crate::{
    Collective, Host, Injector, Kind, Operation, Operator, Platform, Scalar, Scope, Setting,
    SubgroupOps, Type,
    catalogue::Fold,
    subgroup::{lanes, native},
    workgroup::{atomic, counted},
};
use std::{collections::BTreeMap, fmt};

/// A way to compute a collective. Each has a file under `subgroup/` or `workgroup/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Strategy {
    Native,
    Butterfly,
    ShuffleNetwork,
    Serial,
    Relay,
    /// The workgroup is one subgroup, so a subgroup strategy does its work.
    SingleSubgroup,
    Atomic,
    Mailbox,
    Partials,
    Counted,
    Checked,
    SharedMemory,
}

impl Strategy {
    pub const NAMES: [(Self, &str); 12] = [
        (Self::Native, "native"),
        (Self::Butterfly, "butterfly"),
        (Self::ShuffleNetwork, "shuffle-network"),
        (Self::Serial, "serial"),
        (Self::Relay, "relay"),
        (Self::SingleSubgroup, "single-subgroup"),
        (Self::Atomic, "atomic"),
        (Self::Mailbox, "mailbox"),
        (Self::Partials, "partials"),
        (Self::Counted, "counted"),
        (Self::Checked, "checked"),
        (Self::SharedMemory, "shared-memory"),
    ];
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize].1)
    }
}

/// Why no strategy serves a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    #[error("the target has no subgroup operations")]
    NoSubgroups,
    #[error("on this target it goes through shared memory, and the workgroup size is unknown")]
    UnknownSize,
    #[error("on this target it goes through shared memory, which this stage lacks")]
    NoSharedMemory,
    #[error("on this target it needs a subgroup barrier, which the output language lacks")]
    NoSubgroupBarrier,
    #[error("{0} cannot be translated to the output language")]
    Untranslatable(Scalar),
}

impl Unsupported {
    pub fn remedy(self) -> &'static str {
        match self {
            Self::NoSubgroups => {
                "use workgroup scope, or a target with subgroups: --subgroup-ops basic or more, \
                 and --target-env vulkan1.1 or later for a Shader"
            }
            Self::UnknownSize => "pass --max-workgroup-size N, or add arithmetic to --subgroup-ops",
            Self::NoSharedMemory | Self::NoSubgroupBarrier => "add arithmetic to --subgroup-ops",
            Self::Untranslatable(_) => "use a 32-bit type, or emit SPIR-V",
        }
    }
}

/// The most words that one scratch array takes when there is room to spare.
const FULL_BUDGET: u32 = 2048;

/// The shared memory left for scratch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Room {
    pub bytes: u32,
    /// Where scratch starts, if the host lays out its shared memory itself.
    pub block_offset: Option<u32>,
}

/// The strategies for collectives that share a setting, and so share scratch.
#[derive(Clone, Debug)]
pub struct Plan {
    pub setting: Setting,
    pub strategies: BTreeMap<Collective, Strategy>,
    pub(crate) room: Room,
    pub(crate) budget: u32,
}

impl Plan {
    /// The fastest plan that fits the room, or else the smallest.
    pub fn new(
        setting: Setting,
        collectives: impl Iterator<Item = Collective> + Clone,
        room: Room,
    ) -> Result<Self, (Collective, Unsupported)> {
        let mut budget = FULL_BUDGET;
        loop {
            let choose = |c| Ok((c, choose_within(&setting, budget, c).map_err(|why| (c, why))?));
            let strategies = collectives.clone().map(choose).collect::<Result<_, _>>()?;
            let plan = Self { setting, strategies, room, budget };
            // Bodies size their own scratch, so the way to learn the size is to write them.
            let mut trial = Injector::new(Host { bound: 1, ..Host::default() });
            if budget == 2 || trial.domain(&plan).scratch_bytes <= room.bytes {
                return Ok(plan);
            }
            budget /= 2;
        }
    }
}

/// The strategy for a collective when there is room to spare.
pub fn choose(setting: &Setting, collective: Collective) -> Result<Strategy, Unsupported> {
    choose_within(setting, FULL_BUDGET, collective)
}

fn choose_within(setting: &Setting, budget: u32, c: Collective) -> Result<Strategy, Unsupported> {
    if setting.target.through_naga() && matches!(c.ty.scalar, Scalar::I8 | Scalar::F64) {
        return Err(Unsupported::Untranslatable(c.ty.scalar));
    }
    match c.scope {
        Scope::Subgroup => choose_subgroup(setting, c),
        Scope::Workgroup => Ok(choose_workgroup(setting, budget, c)),
    }
}

fn choose_workgroup(setting: &Setting, budget: u32, collective: Collective) -> Strategy {
    let (target, ty) = (&setting.target, collective.ty);
    let fixed_order =
        target.deterministic && collective.kind.operator().is_some_and(Operator::rounds);
    if fixed_order {
        return Strategy::SharedMemory;
    }
    if target.linear
        && setting.max_subgroups() == Some(1)
        && choose_subgroup(setting, collective).is_ok()
    {
        return Strategy::SingleSubgroup;
    }
    let Some(fold) = collective.fold() else { return Strategy::Mailbox };
    if !fold.is_scan() && atomic::can_reduce(setting, fold.operator, ty) {
        return Strategy::Atomic;
    }
    let steps = [fold, fold.operator.reduce(), fold.operator.by(Operation::ExclusiveScan)];
    let steps = &steps[..if fold.is_scan() { 3 } else { 1 }];
    if !setting.has_subgroup_id()
        || !lanes::counts_in_registers(setting)
        || !steps.iter().all(|step| folds_quickly(setting, *step, ty))
    {
        return Strategy::SharedMemory;
    }
    // A reduction needs only the number of subgroups; a scan needs their order too.
    let is_numbered = target.is_kernel() || setting.full_width().is_some();
    if target.linear || is_numbered && !fold.is_scan() {
        Strategy::Partials
    } else if !setting.keeps_state() || !target.has(SubgroupOps::ARITHMETIC) {
        Strategy::SharedMemory
    } else if !fold.is_scan() && counted::capacity(setting, budget, ty).is_some() {
        Strategy::Counted
    } else if target.platform == Platform::Wgsl {
        // WGSL forbids a barrier in a loop whose length comes from memory.
        Strategy::SharedMemory
    } else {
        Strategy::Checked
    }
}

pub(crate) fn choose_subgroup(setting: &Setting, c: Collective) -> Result<Strategy, Unsupported> {
    let target = &setting.target;
    if !target.has(SubgroupOps::BASIC) {
        return Err(Unsupported::NoSubgroups);
    }
    if let Some(fold) = c.fold() {
        let divergent = matches!(c.kind, Kind::DivergentFold(_)) && c.scope == Scope::Subgroup;
        return choose_fold(setting, fold, c.ty, divergent);
    }
    match c.kind {
        Kind::BallotBitCount => Ok(Strategy::Native),
        Kind::Ballot if target.can_ballot() => Ok(Strategy::Native),
        Kind::Ballot => choose_fold(setting, Operator::BitwiseOr.reduce(), Type::BALLOT, true),
        Kind::Broadcast(_) if lanes::can_broadcast(target) => Ok(Strategy::Native),
        _ if lanes::can_shuffle(target) => can_count(setting).map(|()| Strategy::Native),
        _ => one_lane_at_a_time(setting),
    }
}

pub(crate) fn choose_fold(
    setting: &Setting,
    fold: Fold,
    ty: Type,
    divergent: bool,
) -> Result<Strategy, Unsupported> {
    let target = &setting.target;
    if native::can_fold(target, fold, ty) {
        return Ok(Strategy::Native);
    }
    // A Kernel cannot diverge at a shuffle or a barrier, so without a vote it cannot diverge at all.
    let divergent = divergent && (!target.is_kernel() || lanes::can_vote(target));
    // Vulkan leaves open which lanes of a short subgroup run. A network assumes the first ones,
    // which only a target that gave up native operations has agreed to.
    let may_have_gaps = fold.operator.is_complex()
        && target.has(SubgroupOps::ARITHMETIC)
        && !(target.is_kernel() || target.linear || setting.full_width().is_some());
    if divergent || may_have_gaps || !setting.has_workgroup || !lanes::can_shuffle(target) {
        one_lane_at_a_time(setting)
    } else if fold.is_scan() {
        Ok(Strategy::ShuffleNetwork)
    } else if setting.full_width().is_some_and(u32::is_power_of_two) {
        Ok(Strategy::Butterfly)
    } else {
        can_count(setting).map(|()| Strategy::ShuffleNetwork)
    }
}

/// Whether a subgroup fold takes a logarithmic number of steps and no scratch.
pub(crate) fn folds_quickly(setting: &Setting, fold: Fold, ty: Type) -> bool {
    match choose_fold(setting, fold, ty, false) {
        Ok(Strategy::Native | Strategy::Butterfly) => true,
        Ok(Strategy::ShuffleNetwork) => fold.is_scan() || lanes::counts_in_registers(setting),
        _ => false,
    }
}

fn one_lane_at_a_time(setting: &Setting) -> Result<Strategy, Unsupported> {
    let target = &setting.target;
    if lanes::can_vote(target) && lanes::can_broadcast(target) {
        Ok(Strategy::Serial)
    } else if !setting.has_workgroup {
        Err(Unsupported::NoSharedMemory)
    } else if !target.has_subgroup_barrier() {
        Err(Unsupported::NoSubgroupBarrier)
    } else {
        setting.max_invocations.map(|_| Strategy::Relay).ok_or(Unsupported::UnknownSize)
    }
}

/// Whether `lanes::count` has a way to work.
fn can_count(setting: &Setting) -> Result<(), Unsupported> {
    let target = &setting.target;
    if lanes::counts_in_registers(setting) || !setting.has_workgroup {
        Ok(())
    } else if !(target.has_subgroup_barrier() || setting.has_subgroup_id() && setting.keeps_state())
    {
        Err(Unsupported::NoSubgroupBarrier)
    } else {
        setting.max_invocations.map(drop).ok_or(Unsupported::UnknownSize)
    }
}
