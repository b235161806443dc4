//! Everything that is known of a module before any code is written for it.

use super::{domains::Domains, operators, reach, uniformity};
use crate::{
    analysis::{Among, Divergence, Graph},
    error::Result,
    find::{self, Found},
    module::Module,
    options::{Options, Route},
    warning::Warning,
};
use spirv_group_builtins::Scope;

pub struct Survey<'a> {
    pub found: Found<'a>,
    pub graph: Graph,
    /// For the report, once it is planned.
    pub notes: Vec<String>,
    in_workgroup: Divergence<'a>,
    in_subgroup: Divergence<'a>,
}

impl<'a> Survey<'a> {
    pub fn new(module: &Module<'a>, options: &Options) -> Result<Self> {
        let found = find::find(module, options)?;
        let graph = Graph::new(module.functions.len(), &found.calls);
        let runs = reach::running(module, &graph);
        let among = |group| Divergence::new(module, &found, &graph, &runs, group);
        let in_workgroup = match Divergence::is_possible(module, &found, &graph) {
            true => among(Among::Workgroup),
            false => Divergence::default(),
        };
        // What a workgroup agrees on, so does each of its subgroups.
        let is_in_doubt = found
            .sites
            .iter()
            .any(|site| site.call.scopes.contains(&Scope::Subgroup) && in_workgroup.affects(site));
        let in_subgroup = if is_in_doubt { among(Among::Subgroup) } else { Divergence::default() };
        Ok(Self { found, graph, notes: vec![], in_workgroup, in_subgroup })
    }

    /// The calls on which the group may not agree.
    pub fn disagreements(&self, module: &Module) -> Vec<Warning> {
        let one = |site: &find::Site| match site.call.scopes.contains(&Scope::Workgroup) {
            true => uniformity::divergent_call(module, site, &self.in_workgroup)
                .or_else(|| uniformity::varying_operand(module, site, &self.in_workgroup)),
            false => uniformity::varying_operand(module, site, &self.in_subgroup),
        };
        self.found.sites.iter().filter_map(one).collect()
    }

    /// Refuses those calls, or gives a note for each if the user vouches for them.
    pub fn vet(&self, module: &Module, options: &Options) -> Result<Vec<String>> {
        let all = self.disagreements(module);
        if !options.assume_uniform {
            uniformity::refuse(&all)?;
        }
        Ok(all.iter().map(|own| format!("assumed uniform: {}", own.message)).collect())
    }

    /// The first label of each branch that may part the workgroup, and whether it leads to a barrier of ours.
    #[cfg(feature = "naga")]
    pub fn parting_branches(
        module: &Module,
        options: &Options,
    ) -> Result<Vec<(spirv_group_builtins::Id, bool)>> {
        let (mut found, is_emulated) =
            (find::find(module, options)?, options.emulated_width(Some(module)) > Some(1));
        found.retain(|site| is_emulated || site.call.scopes.contains(&Scope::Workgroup));
        found.subgroup_barriers.retain(|_| is_emulated);
        let graph = Graph::new(module.functions.len(), &found.calls);
        let divergence = Divergence::new(
            module,
            &found,
            &graph,
            &reach::running(module, &graph),
            Among::Workgroup,
        );
        Ok(divergence
            .branches
            .iter()
            .map(|(at, decides)| (at.instruction.id(2), *decides))
            .collect())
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
        if !route.is_vetted {
            self.notes = self.vet(module, options)?;
        }
        uniformity::refuse_parted_barriers(module, &self.found, &self.in_workgroup, options)?;
        for site in &mut self.found.sites {
            site.call.reach =
                uniformity::reach(module, site, [&self.in_workgroup, &self.in_subgroup], options);
        }
        Domains::new(module, &self.found, &self.graph, options, route)
    }
}
