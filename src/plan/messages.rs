//! The wording of what the analyses find.

use crate::{
    analysis::{Cause, LostBarrier},
    error::{Error, Result},
    find::Site,
    module::Module,
    warning::Warning,
};

/// An error lists this many calls, and counts the rest.
const MAX_LISTED: usize = 10;

const MOVE_THE_CALL: &str = "\
let every invocation make the call, with the operator's identity where it has no value, and branch afterwards:
    x = 0; if (i < n) { x = a[i]; }   // was: if (i < n) { o[i] = workgroupAdd(a[i]); }
    sum = workgroupAdd(x);
    if (i < n) { o[i] = sum; }
or return from the entry point itself, not from a helper, in the invocations that should not make it;
or, if the whole workgroup always goes the same way, pass --assume-uniform";

/// The start of a warning, as in "`main` (a.comp:9) calls a workgroup scan, through `helper`,".
fn call_of(module: &Module, site: &Site, cause: &Cause) -> Warning {
    let place = cause.call.place(module);
    let helper = site.at.place(module).function.filter(|_| cause.call.function != site.at.function);
    let through = helper.map(|function| format!(", through `{function}`,")).unwrap_or_default();
    Warning {
        message: format!("{place} {}{through}", site.action(site.call.scopes[0])),
        branch: cause.branch.map(|branch| branch.place(module)).unwrap_or_default(),
        value: cause.source.to_string(),
        place,
        ..Warning::default()
    }
}

pub fn divergent_call(module: &Module, site: &Site, cause: &Cause) -> Warning {
    let call = call_of(module, site, cause);
    let group = site.call.scopes[0];
    let reason = match cause.branch {
        Some(_) => format!("the branch in {} depends on {}", call.branch, call.value),
        None => format!("it depends on {}", call.value),
    };
    Warning {
        message: format!("{} that only part of the {group} may reach: {reason}", call.message),
        help: MOVE_THE_CALL.to_owned(),
        ..call
    }
}

pub fn divergent_operand(module: &Module, site: &Site, name: &str, cause: &Cause) -> Warning {
    let call = call_of(module, site, cause);
    Warning {
        message: format!(
            "{} whose {name} may differ between invocations: it depends on {}",
            call.message, call.value
        ),
        help: format!(
            "give every invocation the same {name}; if they always have the same, pass --assume-uniform"
        ),
        ..call
    }
}

pub fn lost_barrier(module: &Module, lost: &LostBarrier) -> Warning {
    let place = lost.call.place(module);
    let name = module.name(lost.variable).filter(|name| !name.is_empty());
    let name = name.unwrap_or_else(|| format!("%{}", lost.variable.0));
    Warning {
        message: format!(
            "{place} has a row, column or strided call that is all that separates a write of the \
             shared variable `{name}` from another invocation's read, and such a call may have no barrier"
        ),
        help: "add a workgroup barrier between the write and the read".to_owned(),
        place,
        ..Warning::default()
    }
}

/// Fails with one error for all these calls, if there are any.
pub fn refuse(calls: &[Warning]) -> Result<()> {
    let [first, ..] = calls else { return Ok(()) };
    let mut lines: Vec<String> =
        calls.iter().take(MAX_LISTED).map(|call| call.message.clone()).collect();
    if calls.len() > MAX_LISTED {
        lines.push(format!("and {} more", calls.len() - MAX_LISTED));
    }
    Err(Error::input(lines.join("\n")).with_help(&first.help).at(first.place.clone()))
}
