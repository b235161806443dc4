//! Follows an entry point through its helpers, to see which tiles it looks back for and what it accesses.
//!
//! A trace runs the syntax tree with symbols in the place of values. It enters each helper at each call,
//! takes both sides of each branch, and goes round a loop a few times. Two values are the same to it if
//! they are computed in the same way from the same inputs. It does no arithmetic, so it takes any other
//! two tile numbers to differ.

mod expressions;
mod flow;
mod statements;
mod tracer;
mod values;

pub use tracer::Trace;

use super::reach::Reach;
use crate::{
    error::Result,
    languages::wgsl::{model::Model, syntax::Tree},
};
use tracer::Tracer;

/// A trace of each entry point that reaches a look-back. No `recompute` may reach one itself.
pub fn trace_kernels<'a>(
    tree: &'a Tree<'a>,
    model: &'a Model,
    reach: &'a Reach,
) -> Result<Vec<Trace<'a>>> {
    let mut traces = Vec::new();
    for (entry, function) in tree.entry_points() {
        let mut look_backs = model.look_backs.iter().filter(|call| call.form.recompute().is_some());
        if look_backs.any(|call| reach.leads_to(entry.name, call.caller)) {
            let mut tracer = Tracer::new(tree, model, &reach.scopes, entry.name);
            tracer.function(entry, function, &[])?;
            traces.push(tracer.trace);
        }
    }
    Ok(traces)
}
