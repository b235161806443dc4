//! The one pass over a module's functions that lists its sites.

use super::{
    callee::{self, Callee},
    constants,
    lacking::Lacking,
    lanes::{self, BuiltIns},
    marked,
    site::{Position, Site},
    unrebuilt::{is_bound_to_lanes, is_builtin_of_lanes},
};
use crate::{
    error::{Error, Result},
    module::{Instruction, Module, corrupt},
    options::Options,
};
use spirv_group_builtins::{Id, Kind, Scope, spirv::Op};
use std::{collections::BTreeMap, sync::LazyLock};

#[derive(Default)]
pub struct Found<'a> {
    /// In module order.
    pub sites: Vec<Site<'a>>,
    /// By result id: each site's number, plus one.
    pub numbers: Vec<u32>,
    /// The imports and stubs that stand for collectives, by function number. They all go.
    pub callees: BTreeMap<usize, Callee>,
    /// Every other call, as the numbers of its caller and its callee.
    pub calls: Vec<(usize, usize)>,
    /// Instructions that only marked or fed a site, and whose results nothing else uses.
    pub leftovers: Vec<Instruction<'a>>,
    /// Calls that only named the user's function for a site.
    pub probes: Vec<Instruction<'a>>,
    /// Built-in variables that a polyfill replaces.
    pub replaced_builtins: Vec<Id>,
    /// Barriers at subgroup scope, where subgroups are emulated.
    pub subgroup_barriers: Vec<Position<'a>>,
}

impl<'a> Found<'a> {
    pub fn site(&self, instruction: Instruction) -> Option<&Site<'a>> {
        let number = self.numbers.get(instruction.word(2) as usize)?.checked_sub(1)?;
        self.sites.get(number as usize).filter(|site| site.at.instruction.at == instruction.at)
    }

    /// Forgets the other sites.
    #[cfg(feature = "naga")]
    pub fn retain(&mut self, keeps: impl Fn(&Site) -> bool) {
        self.sites.retain(keeps);
        self.number_sites(self.numbers.len());
    }

    fn number_sites(&mut self, bound: usize) {
        self.numbers = vec![0; if self.sites.is_empty() { 0 } else { bound }];
        (1..)
            .zip(&self.sites)
            .for_each(|(number, site)| self.numbers[site.at.instruction.word(2) as usize] = number);
    }

    pub fn is_site(&self, instruction: Instruction) -> bool {
        self.site(instruction).is_some()
    }

    pub fn is_subgroup_barrier(&self, instruction: Instruction) -> bool {
        self.subgroup_barriers
            .binary_search_by_key(&instruction.at, |own| own.instruction.at)
            .is_ok()
    }

    pub fn is_empty(&self) -> bool {
        self.sites.is_empty()
            && self.callees.is_empty()
            && self.replaced_builtins.is_empty()
            && self.subgroup_barriers.is_empty()
    }
}

/// By opcode: hashing every one would be most of the linker's time.
static BARE_KINDS: LazyLock<Vec<Option<Kind>>> = LazyLock::new(|| {
    let mut kinds = Vec::new();
    for kind in Kind::instructions().filter(|kind| !kind.is_standard_instruction()) {
        if let Some(op) = kind.opcode() {
            kinds.resize(kinds.len().max(op as usize + 1), None);
            kinds[op as usize] = Some(kind);
        }
    }
    kinds
});

struct Search<'a, 'b> {
    module: &'b Module<'a>,
    options: &'b Options,
    lacking: Option<Lacking>,
    is_emulated: bool,
    builtins: BuiltIns,
    /// A marked call has come since the last tripwire.
    is_armed: bool,
    found: Found<'a>,
}

pub fn find<'a>(module: &Module<'a>, options: &Options) -> Result<Found<'a>> {
    let lacking = Lacking::new(options, Some(module));
    let mut search = Search {
        module,
        options,
        lacking,
        is_emulated: options.emulated_width(Some(module)).is_some(),
        builtins: BuiltIns::new(module, lacking),
        is_armed: false,
        found: Found { callees: callee::all(module)?, ..Found::default() },
    };
    for (number, function) in module.functions.iter().enumerate() {
        if search.found.callees.contains_key(&number) {
            continue;
        }
        let mut line = None;
        for instruction in module.instructions(function.span.clone()) {
            match instruction.op() {
                Some(Op::NoLine | Op::Label) => line = None,
                _ if module.marks_line(instruction) => line = Some(instruction),
                Some(op) => search.visit(op, Position { function: number, instruction, line })?,
                None if search.is_emulated => {
                    return Err(unrebuilt(&format!(
                        "the unknown opcode {}",
                        instruction.word(0) & 0xffff
                    )));
                }
                None => {}
            }
        }
    }
    let Search { mut found, builtins, is_emulated, .. } = search;
    let others = module.globals().filter(|own| {
        is_emulated && own.is(Op::Variable) && !builtins.variables.contains_key(&own.id(2))
    });
    if let Some(builtin) =
        others.filter_map(|own| module.builtin(own.id(2))).find(|own| is_builtin_of_lanes(*own))
    {
        return Err(unrebuilt(&format!("the built-in {builtin:?}")));
    }
    found.number_sites(module.bound as usize);
    found.replaced_builtins.extend(builtins.variables.into_keys());
    constants::find(module, &mut found.sites);
    Ok(found)
}

fn unrebuilt(what: &str) -> Error {
    Error::target(format!("the input uses {what}, which would stay on the device's own lanes beside the emulated ones"))
        .with_help("do without it, or use the device's subgroups: drop --emulate-width, and list some in --subgroup-ops")
}

impl<'a> Search<'a, '_> {
    fn visit(&mut self, op: Op, at: Position<'a>) -> Result<()> {
        let (module, instruction) = (self.module, at.instruction);
        let has_builtins = !self.builtins.variables.is_empty();
        let is_subgroup =
            |word| module.constant(instruction.id(word)) == Some(Scope::Subgroup as u32);
        let site = match op {
            Op::FunctionCall => self.call(at)?,
            Op::ExtInst if marked::is_call(module, instruction) => Some(self.marked(at)?),
            marked::TRIPWIRE if marked::is_tripwire(module, instruction) => {
                if !std::mem::take(&mut self.is_armed) {
                    return Err(marked::destroyed(
                        module,
                        at,
                        "call was stripped with the non-semantic instructions",
                    ));
                }
                self.found.leftovers.push(instruction);
                None
            }
            Op::Load if has_builtins => self.builtins.load_site(at),
            Op::AccessChain | Op::InBoundsAccessChain if has_builtins => {
                self.found
                    .leftovers
                    .extend(self.builtins.note_pointer(instruction).then_some(instruction));
                None
            }
            Op::ControlBarrier | Op::MemoryBarrier if self.is_emulated => {
                self.found.subgroup_barriers.extend(
                    (is_subgroup(1) || op == Op::ControlBarrier && is_subgroup(2)).then_some(at),
                );
                None
            }
            _ => match (BARE_KINDS.get(op as usize), lanes::lane_op(instruction)) {
                (Some(Some(kind)), _) => self.bare(at, *kind)?,
                (_, Some(op)) => lanes::instruction_site(module, at, op, self.lacking)?,
                _ => None,
            },
        };
        if site.is_none()
            && self.is_emulated
            && op != marked::TRIPWIRE
            && is_bound_to_lanes(module, instruction)
        {
            let place = at.place(module);
            return Err(unrebuilt(&format!("Op{op:?} in {place}")).at(place));
        }
        // A body calls the user's function, so whoever reaches the site reaches that too.
        let combiner = site
            .as_ref()
            .and_then(|site| module.function_number(site.call.combiner.as_ref()?.function));
        self.found.calls.extend(combiner.map(|callee| (at.function, callee)));
        self.found.sites.extend(site);
        Ok(())
    }

    fn marked(&mut self, at: Position<'a>) -> Result<Site<'a>> {
        let (site, probe) = marked::site(self.module, at)?;
        self.is_armed = true;
        self.found.probes.extend(probe);
        Ok(site)
    }

    fn call(&mut self, at: Position<'a>) -> Result<Option<Site<'a>>> {
        let Id(id) = at.instruction.id(3);
        let number = self.module.function_number(Id(id));
        let number = number.ok_or_else(|| {
            corrupt(format!("it is truncated, or calls %{id}, which is no function"))
        })?;
        Ok(Some(match self.found.callees.get(&number) {
            Some(Callee::Import(symbol, call)) => {
                Site::of_call(self.module, at, call, Some(symbol.clone()))?
            }
            Some(Callee::Stub(call)) => Site::of_call(self.module, at, call, None)?,
            Some(Callee::Marked) => self.marked(at)?,
            None => {
                self.found.calls.push((at.function, number));
                return Ok(None);
            }
        }))
    }

    /// SPV_INTEL_subgroups' instructions are left to the driver unless the target names shuffles.
    fn bare(&self, at: Position<'a>, kind: Kind) -> Result<Option<Site<'a>>> {
        if matches!(kind, Kind::IntelShuffle(_))
            && !self.options.target.names_shuffles()
            && !self.is_emulated
        {
            return Ok(None);
        }
        let (site, kept) = (Site::of_instruction(self.module, at, kind)?, self.options.keep_native);
        let is_kept =
            |scope: &Scope| if *scope == Scope::Workgroup { kept.workgroup } else { kept.subgroup };
        Ok((!site.call.scopes.iter().all(is_kept)).then_some(site))
    }
}
