//! Finds the call sites of collectives: bare instructions, and calls of imports and of stubs.

mod callee;
mod site;
pub mod stub;

pub use site::Site;

use crate::{
    error::Result,
    module::{Module, corrupt},
};
use callee::Callee;
use spirv_group_builtins::{Id, Kind, spirv::Op};
use std::collections::{BTreeMap, HashMap};

#[derive(Default)]
pub struct Found<'a> {
    pub sites: Vec<Site<'a>>,
    /// The imports and stubs that stand for collectives, by function number. They all go.
    pub callees: BTreeMap<usize, Callee>,
    /// Every other call, as the numbers of its caller and its callee.
    pub calls: Vec<(usize, usize)>,
}

impl Found<'_> {
    pub fn is_empty(&self) -> bool {
        self.sites.is_empty() && self.callees.is_empty()
    }
}

/// SPV_INTEL_subgroups' instructions are left to the driver unless `intel_shuffles` is set.
pub fn find<'a>(module: &Module<'a>, intel_shuffles: bool) -> Result<Found<'a>> {
    let kinds: HashMap<Op, Kind> = Kind::all()
        .filter(|kind| !kind.is_standard_instruction())
        .filter(|kind| intel_shuffles || !matches!(kind, Kind::IntelShuffle(_)))
        .filter_map(|kind| Some((kind.opcode()?, kind)))
        .collect();
    // Hashing every opcode would be most of the linker's time.
    let mut is_collective = vec![false; 1 << u16::BITS];
    kinds.keys().for_each(|op| is_collective[*op as usize] = true);

    let mut found = Found { callees: callee::all(module)?, ..Found::default() };
    for (caller, function) in module.functions.iter().enumerate() {
        if found.callees.contains_key(&caller) {
            continue;
        }
        let mut line = None;
        for instruction in module.instructions(function.span.clone()) {
            let place = site::Place { function: caller, instruction, line };
            match instruction.op() {
                Some(Op::FunctionCall) => {
                    let Id(id) = instruction.id(3);
                    let number = module.function_number(Id(id)).ok_or_else(|| {
                        corrupt(format!("it is truncated, or calls %{id}, which is no function"))
                    })?;
                    match found.callees.get(&number) {
                        Some(callee) => found.sites.push(Site::of_call(module, place, callee)?),
                        None => found.calls.push((caller, number)),
                    }
                }
                Some(op) if is_collective[op as usize] => {
                    found.sites.push(Site::of_instruction(module, place, kinds[&op])?);
                }
                Some(Op::NoLine | Op::Label) => line = None,
                _ if module.marks_line(instruction) => line = Some(instruction),
                _ => {}
            }
        }
    }
    Ok(found)
}
