//! Lets a SPIR-V entry point return early, before its workgroup calls.
//!
//! An invocation that has returned takes no part in later calls. But the bodies hold barriers, which
//! every invocation must reach. So the return is rewritten to clear a flag, `live`, and the
//! invocation runs on as a *ghost*:
//!
//! ```text
//! if (id >= n) return;            if (id >= n) live = false;
//! x = a[id];                      if (live) x = a[id];
//! sum = workgroupAdd(x);          sum = workgroupAdd(x, live);
//! o[id] = x / sum;                if (live) o[id] = x / sum;
//! ```
//!
//! A ghost follows only the *spine*: the workgroup calls, and the branches that decide them. All the
//! other code is under guards, so a ghost has no effect.
//!
//! | Step | Does |
//! |---|---|
//! | `normalise` | brings the functions to a plain shape, in which each early return has its own blocks |
//! | `rejoin` | makes each early return clear the flag and go on |
//! | `spine` | finds the blocks that ghosts pass through |
//! | `needs`, with `slices` | finds what ghosts must compute themselves, or learn by a vote |
//! | `guards` | puts the rest under guards |
//! | `repair` | passes values through variables where a guard now skips their definitions |

mod code;
mod guards;
mod needs;
mod normalise;
mod order;
mod rejoin;
mod repair;
mod return_flags;
mod slices;
mod spine;
mod tails;
mod threading;
mod writer;

use crate::{
    analysis::{Graph, Outline, Program, TailCalls},
    error::Result,
    find::{self, Found},
    module::Module,
    options::Options,
    plan::{self, EarlyReturns, Survey},
    report::Report,
    warning::Warning,
};
use spirv_group_builtins::Id;
use std::collections::HashMap;

/// A module in which the whole workgroup makes every workgroup call.
pub struct Rewritten {
    words: Vec<u32>,
    /// By the result id of each call that ghosts make, the flag that says who is live.
    live_flags: HashMap<Id, Id>,
    splits_subgroups: bool,
    notes: Vec<String>,
    warnings: Vec<Warning>,
}

impl Rewritten {
    pub fn module(&self) -> Result<Module<'_>> {
        let mut module = Module::read(&self.words)?;
        module.live_flags = Some(self.live_flags.clone());
        module.splits_subgroups = self.splits_subgroups;
        Ok(module)
    }

    pub fn add_to(&self, report: &mut Report) {
        report.notes.extend(self.notes.iter().cloned());
        report.warnings.extend(self.warnings.iter().cloned());
    }
}

/// Runs one step, which reads a module's control flow.
fn with_outline<'a, T>(
    module: &Module<'a>,
    found: &Found<'a>,
    step: impl FnOnce(Outline<'a, '_>) -> T,
) -> T {
    let graph = Graph::new(module.functions.len(), &found.calls);
    step(Outline::new(module, found, &graph, &plan::running(module, &graph)))
}

/// `None` if the module has no divergent early return, or if that is not why its calls diverge.
pub fn rewrite(module: &Module, survey: &Survey, options: &Options) -> Result<Option<Rewritten>> {
    if module.live_flags.is_some() || !survey.has_divergent_calls(options) {
        return Ok(None);
    }
    let Some(normalised) =
        with_outline(module, &survey.found, |outline| normalise::normalise(&outline))
    else {
        return Ok(None);
    };

    let plain = Module::read(&normalised.words)?;
    let found = find::find(&plain, options)?;
    let Some(returns) = EarlyReturns::find(&plain, &found, TailCalls::Followed)? else {
        return Ok(None);
    };
    // In an optimised Kernel, a return that shares its last stores with the other invocations looks
    // just like a branch around the call. So it is refused or warned of as that would be.
    let mut exits = returns.list.iter().flat_map(|early_return| &early_return.exits);
    let warnings = match exits.any(|exit| normalised.shared_tails.contains(exit)) {
        true => survey.vet(module, options)?.warnings,
        false => Vec::new(),
    };
    let rejoined = with_outline(&plain, &found, |outline| rejoin::rejoin(&outline, &returns));

    let flagged = Module::read(&rejoined.words)?;
    let found = find::find(&flagged, options)?;
    let guarded = with_outline(&flagged, &found, |outline| -> Result<_> {
        let program = Program::new(outline);
        let Some(spines) = spine::find(&program.outline, &rejoined.flags, &returns) else {
            return Ok(None);
        };
        let needs = needs::find(&program, &spines, options)?;
        Ok(Some(guards::guard(&program, &spines, &needs)))
    })?;
    Ok(guarded.map(|guarded| Rewritten {
        words: guarded.words,
        live_flags: guarded.live_flags,
        splits_subgroups: survey.certainly_splits_subgroups(),
        notes: returns.notes(&plain),
        warnings,
    }))
}
