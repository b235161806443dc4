//! Constant operands that no call could honour.

use crate::{error::Result, find::Site, module::Module};
use spirv_group_builtins::{Config, Family};

pub fn check(module: &Module, site: &Site, config: &Config) -> Result<()> {
    let (Some(Family::Histogram), Some(invocations)) =
        (site.call.kind.family(), config.max_invocations)
    else {
        return Ok(());
    };
    let (first, bits) = match &site.call.constants[..] {
        [Some(bits)] => (0, bits),
        // Sets of several do not say which values go together.
        [Some(first), Some(bits)] => (first.last().copied().unwrap_or(0), bits),
        [None, Some(bits)] => (0, bits),
        _ => return Ok(()),
    };
    let bins = 1u64 << bits.last().map_or(0, |bits| 32u32.saturating_sub(first).min(*bits));
    if bins <= invocations.into() {
        return Ok(());
    }
    Err(site.at.error(module, &format!("calls a histogram of {bins} bins, and there are only {invocations} invocations to take the counts"))
        .with_help(format!("count at most {} bits at a time", invocations.ilog2())))
}
