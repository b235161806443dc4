//! What follows for a site when the group may not make the call together.
//!
//! | The site | In a Shader or WGSL | In a Kernel |
//! |---|---|---|
//! | a workgroup call, or its operand | refused | refused if certain, and otherwise a warning |
//! | a subgroup call | a body for whichever lanes arrive | the same, where the target has one |
//! | the id of a subgroup broadcast | a shuffle | the same, where the target has one |
//! | `k` or `bits` at subgroup scope | a body in which each lane has its own | the same |
//!
//! A Kernel is treated more kindly because OpenCL C and SYCL make uniformity the program's own
//! duty, and a kernel may keep it by its data.

use super::messages;
use crate::{
    analysis::{Among, Divergence, Program},
    error::{Error, Result},
    find::{Found, Site},
    module::Module,
    options::Options,
    warning::Warning,
};
use spirv_group_builtins::{Family, Kind, Model, Reach, Scope};

/// A call on which the group may not agree.
pub struct Doubt {
    pub warning: Warning,
    /// Otherwise it is only a warning.
    pub is_refusal: bool,
}

/// How far the subgroup calls of a module are trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// Each gets a body that is right whatever the analysis could not prove.
    OnlyProofs,
    /// A Kernel keeps OpenCL's rules: whole subgroups make each call, and agree on its id.
    OpenClRules,
}

#[derive(Default)]
pub struct Uniformity<'a> {
    pub in_workgroup: Divergence<'a>,
    in_subgroup: Divergence<'a>,
}

/// Whether a call has a meaning, and a body, for an operand that differs between lanes.
fn takes_varying_operand(site: &Site) -> bool {
    let kind = site.call.kind;
    let has_such_body = matches!(kind, Kind::Broadcast(_))
        || matches!(kind.family(), Some(Family::LaneTopK | Family::MatchBits));
    has_such_body && site.call.scopes == [Scope::Subgroup]
}

/// Whether the analysis has seen every call of every function, and follows every pointer.
fn all_callers_known(module: &Module) -> bool {
    module.model() == Model::Shader
        && !module.entry_points.is_empty()
        && module.entry_points.iter().all(|entry| entry.has_workgroup())
}

impl<'a> Uniformity<'a> {
    pub fn new(program: &Program<'a, '_>) -> Self {
        let in_workgroup = Divergence::new(program, Among::Workgroup);
        // What is uniform in a workgroup is uniform in each of its subgroups.
        let is_in_doubt =
            |site: &Site| site.call.scopes.contains(&Scope::Subgroup) && in_workgroup.affects(site);
        let in_subgroup = match program.outline.found.sites.iter().any(is_in_doubt) {
            true => Divergence::new(program, Among::Subgroup),
            false => Divergence::default(),
        };
        Self { in_workgroup, in_subgroup }
    }

    pub fn is_divergent_workgroup_call(&self, site: &Site) -> bool {
        site.call.scopes.contains(&Scope::Workgroup)
            && self.in_workgroup.control.contains_key(&site.at.instruction.at)
    }

    /// Whether a Kernel is certain to break OpenCL's rule that a whole subgroup makes this call.
    pub fn certainly_splits_subgroup(&self, site: &Site) -> bool {
        let cause = self.in_subgroup.control.get(&site.at.instruction.at);
        site.call.scopes == [Scope::Subgroup]
            && !site.call.kind.takes_any_lanes()
            && cause.is_some_and(|cause| cause.is_certain)
    }

    /// The refusal or the warning for a site that must be uniform and is not proved to be.
    pub fn doubt(&self, module: &Module, site: &Site) -> Option<Doubt> {
        let offset = site.at.instruction.at;
        let (control, operand) = if site.call.scopes.contains(&Scope::Workgroup) {
            (self.in_workgroup.control.get(&offset), self.in_workgroup.operands.get(&offset))
        } else {
            (None, self.in_subgroup.operands.get(&offset).filter(|_| !takes_varying_operand(site)))
        };
        let is_shader = module.model() == Model::Shader;
        let of_control = control.map(|cause| Doubt {
            warning: messages::divergent_call(module, site, cause),
            is_refusal: is_shader || cause.is_certain,
        });
        let of_operand = operand.map(|operand| Doubt {
            warning: messages::divergent_operand(module, site, operand.name, &operand.cause),
            is_refusal: is_shader
                || operand.cause.is_certain && site.call.scopes.contains(&Scope::Workgroup),
        });
        [of_control, of_operand].into_iter().flatten().min_by_key(|doubt| !doubt.is_refusal)
    }

    /// Tells a site's call who makes it together, and whether its operand may differ between lanes.
    /// Gives a warning if that relies on `Trust::OpenClRules`.
    pub fn describe_call(
        &self,
        module: &Module,
        site: &mut Site,
        options: &Options,
        trust: Trust,
    ) -> Option<Warning> {
        let offset = site.at.instruction.at;
        let varying_id = (self.in_subgroup.operands.get(&offset))
            .filter(|_| takes_varying_operand(site) && !options.assume_uniform);
        site.call.has_varying_operand = varying_id.is_some();
        site.call.reach = self.reach(module, site, options);
        if trust == Trust::OnlyProofs || site.call.kind.takes_any_lanes() {
            return None;
        }

        // A cause that is certain among the workgroup most likely splits a subgroup too.
        let mut warning = None;
        if let Some(id) = varying_id.filter(|id| !id.cause.is_certain) {
            site.call.has_varying_operand = false;
            warning = Some(messages::divergent_operand(module, site, id.name, &id.cause));
        }
        let control = self.in_subgroup.control.get(&offset).filter(|cause| !cause.is_certain);
        if let Some(cause) = control.filter(|_| site.call.reach == Reach::Lanes) {
            site.call.reach = Reach::Subgroups;
            warning = Some(messages::divergent_call(module, site, cause));
        }
        warning
    }

    /// Who makes a site's call together, when its scope is the subgroup.
    fn reach(&self, module: &Module, site: &Site, options: &Options) -> Reach {
        // Some calls, such as a ballot, are defined for any set of lanes. A divergent call of one is
        // valid, so `--assume-uniform` is no promise about it.
        let takes_any_lanes = site.call.kind.takes_any_lanes();
        let is_promised_uniform = options.assume_uniform && !takes_any_lanes;
        if !site.call.scopes.contains(&Scope::Subgroup) || is_promised_uniform {
            return Reach::Workgroup;
        }

        let offset = site.at.instruction.at;
        if self.in_subgroup.control.contains_key(&offset) {
            return Reach::Lanes;
        }

        // Lanes can also be missing for reasons that the analysis does not see, such as a branch in
        // a caller from another module. A call that takes any lanes must be right then too.
        let has_all_lanes = options.emulated_width(Some(module)).is_some()
            || options.polyfills() && all_callers_known(module);
        let may_lack_lanes = takes_any_lanes && !has_all_lanes;
        let skips_subgroups = self.in_workgroup.control.contains_key(&offset);
        if may_lack_lanes {
            // `Reach::Unknown` asks for a body that suits any lanes, but accepts one that needs them
            // all if the target has nothing better. A Shader that some subgroups skip cannot accept that.
            let forbids_barriers = skips_subgroups && module.model() == Model::Shader;
            return if forbids_barriers { Reach::Lanes } else { Reach::Unknown };
        }
        if skips_subgroups { Reach::Subgroups } else { Reach::Workgroup }
    }

    /// Emulated lanes meet at a workgroup barrier, so the whole workgroup must reach each subgroup
    /// barrier.
    pub fn refuse_divergent_barriers(
        &self,
        module: &Module,
        found: &Found,
        options: &Options,
    ) -> Result<()> {
        if options.emulated_width(Some(module)) <= Some(1) {
            return Ok(());
        }
        let divergent = (found.subgroup_barriers.iter())
            .find(|barrier| self.in_workgroup.control.contains_key(&barrier.instruction.at));
        let Some(barrier) = divergent else { return Ok(()) };
        let place = barrier.place(module);
        let message = format!(
            "{place} has a subgroup barrier that only some invocations may reach, and emulated \
             lanes meet at a workgroup barrier"
        );
        Err(Error::target(message)
            .with_help("move it out of the branch, or drop --emulate-width")
            .at(place))
    }
}
