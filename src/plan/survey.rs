//! Everything that is known of a module before any code is written for it.

use super::{domains::Domains, reach};
use crate::{
    analysis::{self, Divergence, Graph},
    error::{Error, Result},
    find::{self, Found},
    module::Module,
    options::{Options, Route},
};
use spirv_group_builtins::Model;
use std::collections::HashMap;

pub struct Survey<'a> {
    pub found: Found<'a>,
    pub graph: Graph,
    /// By the offset of a site.
    pub divergence: HashMap<usize, Divergence<'a>>,
}

impl<'a> Survey<'a> {
    pub fn new(module: &Module<'a>, options: &Options) -> Result<Self> {
        let found = find::find(module, options)?;
        let graph = Graph::new(module.functions.len(), &found.calls);
        let divergence = analysis::divergence(module, &found, &graph);
        Ok(Self { found, graph, divergence })
    }

    pub fn plan(
        &mut self,
        module: &Module<'a>,
        options: &Options,
        route: &Route,
    ) -> Result<Domains> {
        let Self { found, graph, divergence } = self;
        if !found.sites.is_empty() {
            reach::refuse_recursion(module, found, graph)?;
            reach::settle_scopes(module, found, graph)?;
        }
        let emulated = options.emulated_width(Some(module));
        let parted =
            found.subgroup_barriers.iter().find(|at| divergence.contains_key(&at.instruction.at));
        if let Some(place) = parted.filter(|_| emulated > Some(1)).map(|at| at.place(module)) {
            let cause = "has a subgroup barrier that only some invocations may reach, and emulated lanes meet at a workgroup barrier";
            return Err(Error::target(format!("{place} {cause}"))
                .with_help("move it out of the branch, or drop --emulate-width")
                .at(place));
        }
        // The analysis follows a Shader's pointers, and sees all its callers.
        let is_seen_whole = module.model() == Model::Shader
            && !module.entry_points.is_empty()
            && module.entry_points.iter().all(|entry| entry.has_workgroup());
        for site in &mut found.sites {
            let trusts = options.polyfills() && is_seen_whole || emulated.is_some();
            site.call.is_converged = trusts && !divergence.contains_key(&site.at.instruction.at);
            site.call.lengths.take_if(|_| route.has_overrides);
        }
        Domains::new(module, found, graph, options, route)
    }
}
