//! Constant operands that no call could honour.

use crate::{error::Result, find::Site, module::Module};
use spirv_group_builtins::{Config, Operand, Scope};
use std::collections::BTreeMap;

pub fn check(module: &Module, site: &Site, config: &Config) -> Result<()> {
    let (call, constants) = (&site.call, site.call.named_constants().collect::<BTreeMap<_, _>>());
    let refuse = |cause: String, help: String| {
        Err(site
            .at
            .error(module, &format!("{} {cause}", site.action(Scope::Workgroup)))
            .with_help(help))
    };
    let tile = config
        .max_invocations
        .filter(|_| !call.has_open_items())
        .map(|size| u64::from(size) * u64::from(call.items));
    for operand in [Operand::K, Operand::VALID, Operand::STRIDE] {
        let most = tile.filter(|_| operand != Operand::STRIDE);
        let is_bad =
            |value: &&u32| **value == 0 || most.is_some_and(|most| u64::from(**value) > most);
        if let Some(bad) = constants.get(operand.name).into_iter().flatten().find(is_bad) {
            let range = most.map_or("1 or more".to_owned(), |most| {
                format!("1 to {most}, the workgroup's items")
            });
            return refuse(format!("whose {} is {bad}", operand.label), format!("give {range}"));
        }
    }
    // Sets of several do not say which values go together.
    let largest =
        |operand: Operand| constants.get(operand.name).and_then(|all| all.last().copied());
    let (Some("histogram"), Some(bits), Some(invocations)) =
        (call.kind.row().noun, largest(Operand::BITS), config.max_invocations)
    else {
        return Ok(());
    };
    let bins = 1u64 << bits.min(32u32.saturating_sub(largest(Operand::FIRST_BIT).unwrap_or(0)));
    let (counts, takers) = match call.kind.row().outputs[0].is_per_item {
        true => (tile.unwrap_or(u64::MAX), "items"),
        false => (invocations.into(), "invocations"),
    };
    if bins <= counts {
        return Ok(());
    }
    refuse(
        format!("of {bins} bins, and there are only {counts} {takers} to take the counts"),
        format!(
            "count at most {} bits at a time, or give a wide histogram more items",
            counts.ilog2()
        ),
    )
}
