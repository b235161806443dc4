//! Everything that is known of a module before any code is written for it.

use super::{
    domains::Domains,
    lane_rows, messages, operators, reach,
    uniformity::{Doubt, Trust, Uniformity},
};
use crate::{
    analysis::{Graph, LostBarrier, Outline, Program},
    error::Result,
    find::{self, Found, Site},
    module::Module,
    options::{Options, Route},
    warning::Warning,
};
use spirv_group_builtins::Model;

/// What an error starts with if a finer analysis might have accepted the module.
const COARSE_ANALYSIS: &str = "the module has too many variables and calls to follow each store";

pub struct Survey<'a> {
    pub found: Found<'a>,
    pub graph: Graph,
    /// These two are for the report. They are complete once the module is planned.
    pub notes: Vec<String>,
    pub warnings: Vec<Warning>,
    uniformity: Uniformity<'a>,
    lost_barriers: Vec<LostBarrier<'a>>,
    /// The only calls that diverge are row calls that need no other row, so they are accepted.
    pub only_lane_rows_diverge: bool,
}

/// What the report says about a module whose calls are all accepted.
#[derive(Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<Warning>,
}

impl<'a> Survey<'a> {
    pub fn new(module: &Module<'a>, options: &Options) -> Result<Self> {
        Ok(Self::of_sites(module, find::find(module, options)?, options))
    }

    fn of_sites(module: &Module<'a>, found: Found<'a>, options: &Options) -> Self {
        let graph = Graph::new(module.functions.len(), &found.calls);
        let outline = Outline::new(module, &found, &graph, &reach::running(module, &graph));
        let may_diverge = outline.may_diverge();
        let may_lose_barriers = LostBarrier::is_possible(&found.sites);
        let mut uniformity = Uniformity::default();
        let mut lost_barriers = Vec::new();
        let mut only_lane_rows_diverge = false;
        if may_diverge || may_lose_barriers {
            let program = Program::new(outline);
            if may_diverge {
                uniformity = Uniformity::new(&program);
                only_lane_rows_diverge =
                    lane_rows::are_all_that_diverge(&program, &uniformity, options);
            }
            if may_lose_barriers {
                lost_barriers = LostBarrier::find(&program);
            }
        }
        Self {
            found,
            graph,
            notes: vec![],
            warnings: vec![],
            uniformity,
            lost_barriers,
            only_lane_rows_diverge,
        }
    }

    fn doubts(&self, module: &Module) -> Vec<Doubt> {
        let is_accepted = |site: &Site| {
            self.only_lane_rows_diverge && self.uniformity.is_divergent_workgroup_call(site)
        };
        let sites = self.found.sites.iter().filter(|site| !is_accepted(site));
        sites.filter_map(|site| self.uniformity.doubt(module, site)).collect()
    }

    /// Whether only part of the workgroup may reach some workgroup call. Only then is it worth looking
    /// for `EarlyReturns`.
    pub fn has_divergent_calls(&self, options: &Options) -> bool {
        let is_divergent = |site: &Site| self.uniformity.is_divergent_workgroup_call(site);
        !options.assume_uniform && self.found.sites.iter().any(is_divergent)
    }

    pub fn certainly_splits_subgroups(&self) -> bool {
        self.found.sites.iter().any(|site| self.uniformity.certainly_splits_subgroup(site))
    }

    /// The calls that are refused, unless the user promises that they are uniform.
    pub fn refusals(&self, module: &Module) -> Vec<Warning> {
        let refused = self.doubts(module).into_iter().filter(|doubt| doubt.is_refusal);
        refused.map(|doubt| doubt.warning).collect()
    }

    /// Why one call is refused, if it is.
    #[cfg(feature = "naga")]
    pub fn refusal_of(&self, module: &Module, site: &Site) -> Option<Warning> {
        let doubt = self.uniformity.doubt(module, site)?;
        doubt.is_refusal.then_some(doubt.warning)
    }

    /// Refuses an operator that needs other invocations. Planning does so too.
    #[cfg(feature = "naga")]
    pub fn check_operators(&self, module: &Module) -> Result<()> {
        operators::refuse_cooperation(module, &self.found, &self.graph)
    }

    /// Refuses the calls on which the group may not agree, or gives what to say about them.
    pub fn vet(&self, module: &Module, options: &Options) -> Result<Remarks> {
        let mut remarks = Remarks::default();
        let is_coarse = self.uniformity.in_workgroup.is_coarse;
        if !options.assume_uniform {
            messages::refuse(&self.refusals(module)).map_err(|error| match is_coarse {
                true => error.within(COARSE_ANALYSIS),
                false => error,
            })?;
        }
        for Doubt { warning, .. } in self.doubts(module) {
            match options.assume_uniform {
                true => remarks.notes.push(format!("assumed uniform: {}", warning.message)),
                false => remarks.warnings.push(warning),
            }
        }
        let lost_barriers = self.lost_barriers.iter();
        remarks.warnings.extend(lost_barriers.map(|lost| messages::lost_barrier(module, lost)));
        Ok(remarks)
    }

    /// The branches of a WGSL skeleton that may split the workgroup. Each is given by its first
    /// label, with whether it decides if a barrier of ours is reached.
    #[cfg(feature = "naga")]
    pub fn divergent_branches(
        module: &Module<'a>,
        options: &Options,
    ) -> Result<Vec<(spirv_group_builtins::Id, bool)>> {
        use spirv_group_builtins::Scope;

        // Emulated subgroups meet at workgroup barriers, so then their calls count too.
        let is_emulated = options.emulated_width(Some(module)) > Some(1);
        let mut found = find::find(module, options)?;
        found.retain(|site| is_emulated || site.call.scopes.contains(&Scope::Workgroup));
        found.subgroup_barriers.retain(|_| is_emulated);
        let survey = Self::of_sites(module, found, options);
        let branches = survey.uniformity.in_workgroup.branches.iter();
        Ok(branches.map(|branch| (branch.at.instruction.id(2), branch.decides_site)).collect())
    }

    pub fn plan(
        &mut self,
        module: &Module<'a>,
        options: &Options,
        route: &Route,
    ) -> Result<Domains> {
        if !self.found.sites.is_empty() {
            reach::refuse_recursion(module, &self.found, &self.graph)?;
            reach::settle_scopes(module, &mut self.found, &self.graph)?;
            operators::refuse_cooperation(module, &self.found, &self.graph)?;
        }
        // WGSL's own analysis would refuse a shuffle that only some subgroups reach.
        self.only_lane_rows_diverge &= !route.is_wgsl;
        if !route.is_vetted {
            let remarks = self.vet(module, options)?;
            self.notes = remarks.notes;
            self.warnings = remarks.warnings;
        }
        self.uniformity.refuse_divergent_barriers(module, &self.found, options)?;

        self.describe_calls(module, options, Trust::OnlyProofs);
        let proved = Domains::new(module, &self.found, &self.graph, options, route);
        if proved.is_ok() || module.model() != Model::Kernel || module.splits_subgroups {
            return proved;
        }
        // The target may lack a body for any lanes, which a valid kernel does not need.
        self.describe_calls(module, options, Trust::OpenClRules);
        Domains::new(module, &self.found, &self.graph, options, route)
    }

    fn describe_calls(&mut self, module: &Module, options: &Options, trust: Trust) {
        for site in &mut self.found.sites {
            self.warnings.extend(self.uniformity.describe_call(module, site, options, trust));
        }
    }
}
