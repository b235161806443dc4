//! Refuses constant operands that no call could honour.

use crate::{
    error::{Error, Result},
    find::Site,
    module::Module,
};
use spirv_group_builtins::{Config, MAX_WIDTH, Operand};
use std::collections::{BTreeMap, BTreeSet};

/// By name, the values that the calls of a site give each operand.
type Constants = BTreeMap<&'static str, BTreeSet<u32>>;

pub fn check(module: &Module, site: &Site, config: &Config) -> Result<()> {
    let constants: Constants = site.call.named_constants().collect();
    let invocations = config.max_invocations.map(u64::from);
    let items = invocations
        .filter(|_| !site.call.has_open_items())
        .map(|invocations| invocations * u64::from(site.call.items));
    // A row or a subgroup yields one key for each invocation, whatever the workgroup holds.
    let most_keys = items.filter(|_| !site.call.kind.picks_keys());
    check_count(module, site, &constants, Operand::K, most_keys)?;
    check_count(module, site, &constants, Operand::VALID, items)?;
    check_count(module, site, &constants, Operand::STRIDE, None)?;
    check_picks(module, site, &constants)?;

    let row = site.call.kind.row();
    let (Some("histogram" | "digit rank"), Some(invocations)) = (row.noun, invocations) else {
        return Ok(());
    };
    match row.outputs.iter().all(|output| output.is_per_item) {
        true => check_bins(module, site, &constants, items.unwrap_or(u64::MAX), "items"),
        false => check_bins(module, site, &constants, invocations, "invocations"),
    }
}

fn refusal(module: &Module, site: &Site, cause: &str) -> Error {
    site.at.error(module, &format!("{} {cause}", site.action(site.call.scopes[0])))
}

/// Checks that an operand is at least 1, and at most the workgroup's `items` if those are given.
fn check_count(
    module: &Module,
    site: &Site,
    constants: &Constants,
    operand: Operand,
    items: Option<u64>,
) -> Result<()> {
    let allowed = 1..=items.unwrap_or(u64::MAX);
    let mut values = constants.get(operand.name).into_iter().flatten();
    let Some(bad) = values.find(|value| !allowed.contains(&u64::from(**value))) else {
        return Ok(());
    };
    let help = match items {
        Some(items) => format!("give 1 to {items}, the workgroup's items"),
        None => "give 1 or more".to_owned(),
    };
    Err(refusal(module, site, &format!("whose {} is {bad}", operand.label)).with_help(help))
}

/// Checks that a row has an invocation to take each of its `k` best keys.
fn check_picks(module: &Module, site: &Site, constants: &Constants) -> Result<()> {
    let largest = |operand: Operand| constants.get(operand.name)?.last().copied();
    let is_in_subgroup = site.call.kind.picks_keys() && !site.call.kind.has_length();
    if let Some(k) = largest(Operand::K).filter(|k| is_in_subgroup && *k > MAX_WIDTH) {
        let cause = format!("whose k is {k}, and no subgroup has more than {MAX_WIDTH} lanes");
        let help = "each lane receives one key, so give a smaller k, or use the workgroup's top-k";
        return Err(refusal(module, site, &cause).with_help(help));
    }
    match largest(Operand::K).zip(largest(Operand::LENGTH)) {
        Some((k, length)) if k > length.max(1) => {
            let cause = format!("whose k is {k}, in rows of only {length} invocations");
            let help = "each invocation receives one key, so give longer rows or a smaller k";
            Err(refusal(module, site, &cause).with_help(help))
        }
        _ => Ok(()),
    }
}

/// Checks that each bin of a histogram has one of the `receivers` to take its count.
fn check_bins(
    module: &Module,
    site: &Site,
    constants: &Constants,
    receiver_count: u64,
    receivers: &str,
) -> Result<()> {
    // With several calls it is not known which values go together, so each is taken at its largest.
    let largest = |operand: Operand| constants.get(operand.name)?.last().copied();
    let Some(bits) = largest(Operand::BITS) else { return Ok(()) };
    let bits_in_key = u32::BITS.saturating_sub(largest(Operand::FIRST_BIT).unwrap_or(0));
    let bins = 1u64 << bits.min(bits_in_key);
    if bins <= receiver_count {
        return Ok(());
    }
    let cause = format!(
        "of {bins} bins, and there are only {receiver_count} {receivers} to take the counts"
    );
    let most_bits = receiver_count.ilog2();
    let help = match site.call.kind.row().noun {
        Some("histogram") => {
            format!("count at most {most_bits} bits at a time, or give a wide histogram more items")
        }
        _ => format!("take at most {most_bits} bits at a time, or use a rank and a wide histogram"),
    };
    Err(refusal(module, site, &cause).with_help(help))
}
