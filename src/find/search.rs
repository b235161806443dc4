//! Lists a module's sites, in one pass over its functions.

use super::{
    callee::{self, Callee},
    constants,
    lacking::Lacking,
    lanes::{self, BuiltIns},
    marked,
    native_subgroups::{is_bound_to_lanes, is_subgroup_builtin},
    site::{Position, Site},
};
use crate::{
    error::{Error, Result},
    module::{Instruction, Module, corrupt},
    options::Options,
};
use spirv_group_builtins::{Id, Kind, Scope, spirv::Op};
use std::{collections::BTreeMap, sync::LazyLock};

/// The sites of a module, and the instructions that are removed or changed along with them.
/// A function's number is its position in `Module::functions`.
#[derive(Default)]
pub struct Found<'a> {
    /// The sites, in module order.
    pub sites: Vec<Site<'a>>,
    /// For each result id, 1 + the position of its site in `sites`, or 0 if it is not a site.
    /// It is empty if there are no sites.
    pub numbers: Vec<u32>,
    /// The imports and stubs that stand for collectives, by function number. All are removed.
    pub callees: BTreeMap<usize, Callee>,
    /// The rest of the call graph, as the function numbers of each caller and its callee.
    pub calls: Vec<(usize, usize)>,
    /// Instructions that only marked a site or computed its pointer. Nothing else uses their results.
    pub leftovers: Vec<Instruction<'a>>,
    /// Calls that a header makes only to say which function is a site's custom operator.
    pub probes: Vec<Instruction<'a>>,
    /// The built-in variables that a polyfill replaces.
    pub replaced_builtins: Vec<Id>,
    /// The barriers at subgroup scope, in module order. They are listed only if subgroups are emulated.
    pub subgroup_barriers: Vec<Position<'a>>,
}

impl<'a> Found<'a> {
    /// The site at an instruction, if there is one.
    pub fn site(&self, instruction: Instruction) -> Option<&Site<'a>> {
        let number = self.numbers.get(instruction.word(2) as usize)?.checked_sub(1)?;
        let site = self.sites.get(number as usize)?;
        // In an instruction without a result, word 2 can be an operand that refers to a site.
        (site.at.instruction.at == instruction.at).then_some(site)
    }

    /// Keeps only the sites for which `keep` holds.
    #[cfg(feature = "naga")]
    pub fn retain(&mut self, keep: impl Fn(&Site) -> bool) {
        self.sites.retain(keep);
        self.number_sites(self.numbers.len());
    }

    fn number_sites(&mut self, id_bound: usize) {
        self.numbers = if self.sites.is_empty() { Vec::new() } else { vec![0; id_bound] };
        for (number, site) in (1..).zip(&self.sites) {
            let result_id = site.at.instruction.word(2);
            self.numbers[result_id as usize] = number;
        }
    }

    pub fn is_site(&self, instruction: Instruction) -> bool {
        self.site(instruction).is_some()
    }

    /// Whether an instruction is one of `subgroup_barriers`.
    pub fn is_subgroup_barrier(&self, instruction: Instruction) -> bool {
        self.subgroup_barriers
            .binary_search_by_key(&instruction.at, |barrier| barrier.instruction.at)
            .is_ok()
    }

    /// Whether there is nothing to link.
    pub fn is_empty(&self) -> bool {
        self.sites.is_empty()
            && self.callees.is_empty()
            && self.replaced_builtins.is_empty()
            && self.subgroup_barriers.is_empty()
    }
}

/// The collective for each bare instruction, indexed by opcode. With a hash map, this look-up would
/// take most of the linker's time.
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
    /// Whether subgroups are emulated in shared memory.
    is_emulated: bool,
    builtins: BuiltIns,
    /// A header follows each marked call with a tripwire, an instruction that survives when
    /// non-semantic instructions are stripped. A tripwire with no call before it shows that the
    /// call was lost.
    has_marked_call_since_tripwire: bool,
    found: Found<'a>,
}

/// Lists the sites of a module.
pub fn find<'a>(module: &Module<'a>, options: &Options) -> Result<Found<'a>> {
    let lacking = Lacking::new(options, Some(module));
    let mut search = Search {
        module,
        options,
        lacking,
        is_emulated: options.emulated_width(Some(module)).is_some(),
        builtins: BuiltIns::new(module, lacking),
        has_marked_call_since_tripwire: false,
        found: Found { callees: callee::all(module)?, ..Found::default() },
    };
    for number in 0..module.functions.len() {
        if !search.found.callees.contains_key(&number) {
            search.visit_function(number)?;
        }
    }
    if search.is_emulated {
        search.check_builtins_are_replaced()?;
    }

    let mut found = search.found;
    found.number_sites(module.bound as usize);
    found.replaced_builtins.extend(search.builtins.variables.into_keys());
    constants::find(module, &mut found.sites);
    for site in &mut found.sites {
        site.add_live_flag(module);
    }
    Ok(found)
}

/// The error for something that needs the device's native subgroups while they are emulated.
fn cannot_emulate(what: &str) -> Error {
    Error::target(format!(
        "the input uses {what}, which would stay on the device's own lanes beside the emulated ones"
    ))
    .with_help(
        "do without it, or use the device's subgroups: drop --emulate-width, and list some in \
         --subgroup-ops",
    )
}

impl<'a> Search<'a, '_> {
    fn visit_function(&mut self, number: usize) -> Result<()> {
        let module = self.module;
        let mut line = None;
        for instruction in module.instructions(module.functions[number].span.clone()) {
            match instruction.op() {
                // A source line applies until the end of its block.
                Some(Op::NoLine | Op::Label) => line = None,
                _ if module.marks_line(instruction) => line = Some(instruction),
                Some(op) => self.visit(op, Position { function: number, instruction, line })?,
                // An unknown instruction might depend on the native subgroups.
                None if self.is_emulated => {
                    let opcode = instruction.word(0) & 0xffff;
                    return Err(cannot_emulate(&format!("the unknown opcode {opcode}")));
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Refuses a subgroup built-in that no polyfill replaces.
    fn check_builtins_are_replaced(&self) -> Result<()> {
        for variable in self.module.globals().filter(|global| global.is(Op::Variable)) {
            let id = variable.id(2);
            if let Some(builtin) = self.module.builtin(id)
                && is_subgroup_builtin(builtin)
                && !self.builtins.variables.contains_key(&id)
            {
                return Err(cannot_emulate(&format!("the built-in {builtin:?}")));
            }
        }
        Ok(())
    }

    fn visit(&mut self, op: Op, at: Position<'a>) -> Result<()> {
        let module = self.module;
        if let Some(site) = self.site_at(op, at)? {
            // The body calls the custom operator, so that call belongs in the call graph.
            if let Some(combiner) = &site.call.combiner
                && let Some(callee) = module.function_number(combiner.function)
            {
                self.found.calls.push((at.function, callee));
            }
            self.found.sites.push(site);
        } else if self.is_emulated
            && op != marked::TRIPWIRE
            && is_bound_to_lanes(module, at.instruction)
        {
            let place = at.place(module);
            return Err(cannot_emulate(&format!("Op{op:?} in {place}")).at(place));
        }
        Ok(())
    }

    /// The site at an instruction, if it is one. Other instructions that matter are recorded.
    fn site_at(&mut self, op: Op, at: Position<'a>) -> Result<Option<Site<'a>>> {
        let module = self.module;
        let instruction = at.instruction;
        let replaces_builtins = !self.builtins.variables.is_empty();
        match op {
            Op::FunctionCall => self.call_site(at),
            Op::ExtInst if marked::is_call(module, instruction) => self.marked_site(at).map(Some),
            marked::TRIPWIRE if marked::is_tripwire(module, instruction) => {
                self.visit_tripwire(at)?;
                Ok(None)
            }
            Op::Load if replaces_builtins => Ok(self.builtins.load_site(at)),
            Op::AccessChain | Op::InBoundsAccessChain if replaces_builtins => {
                if self.builtins.note_pointer(instruction) {
                    self.found.leftovers.push(instruction);
                }
                Ok(None)
            }
            Op::ControlBarrier | Op::MemoryBarrier if self.is_emulated => {
                if has_subgroup_scope(module, instruction) {
                    self.found.subgroup_barriers.push(at);
                }
                Ok(None)
            }
            _ => {
                if let Some(&Some(kind)) = BARE_KINDS.get(op as usize) {
                    self.bare_site(at, kind)
                } else if let Some(lane_op) = lanes::lane_op(instruction) {
                    lanes::instruction_site(module, at, lane_op, self.lacking)
                } else {
                    Ok(None)
                }
            }
        }
    }

    fn visit_tripwire(&mut self, at: Position<'a>) -> Result<()> {
        if !self.has_marked_call_since_tripwire {
            let cause = "call was stripped with the non-semantic instructions";
            return Err(marked::destroyed(self.module, at, cause));
        }
        self.has_marked_call_since_tripwire = false;
        self.found.leftovers.push(at.instruction);
        Ok(())
    }

    fn marked_site(&mut self, at: Position<'a>) -> Result<Site<'a>> {
        let (site, probe) = marked::site(self.module, at)?;
        self.has_marked_call_since_tripwire = true;
        self.found.probes.extend(probe);
        Ok(site)
    }

    /// The site for an `OpFunctionCall`. A call of an ordinary function joins the call graph instead.
    fn call_site(&mut self, at: Position<'a>) -> Result<Option<Site<'a>>> {
        let callee = at.instruction.id(3);
        let number = self.module.function_number(callee).ok_or_else(|| {
            corrupt(format!("it is truncated, or calls %{}, which is no function", callee.0))
        })?;
        let site = match self.found.callees.get(&number) {
            Some(Callee::Import(symbol, call)) => {
                Site::of_call(self.module, at, call, Some(symbol.clone()))?
            }
            Some(Callee::Stub(call)) => Site::of_call(self.module, at, call, None)?,
            Some(Callee::Marked) => self.marked_site(at)?,
            None => {
                self.found.calls.push((at.function, number));
                return Ok(None);
            }
        };
        Ok(Some(site))
    }

    /// The site for a bare instruction, or `None` if it is left to the driver.
    fn bare_site(&self, at: Position<'a>, kind: Kind) -> Result<Option<Site<'a>>> {
        // The shuffles of SPV_INTEL_subgroups are replaced only if their replacement is certain to
        // run: the target lists the standard shuffles, or subgroups are emulated.
        let can_replace_shuffles = self.options.target.names_shuffles() || self.is_emulated;
        if matches!(kind, Kind::IntelShuffle(_)) && !can_replace_shuffles {
            return Ok(None);
        }

        let site = Site::of_instruction(self.module, at, kind)?;
        let keep_native = self.options.keep_native;
        let is_kept = |scope: &Scope| match scope {
            Scope::Workgroup => keep_native.workgroup,
            Scope::Subgroup => keep_native.subgroup,
        };
        if site.call.scopes.iter().all(is_kept) { Ok(None) } else { Ok(Some(site)) }
    }
}

/// Whether a barrier's execution scope or memory scope is the subgroup.
fn has_subgroup_scope(module: &Module, barrier: Instruction) -> bool {
    let is_subgroup = |word| module.constant(barrier.id(word)) == Some(Scope::Subgroup as u32);
    // `OpControlBarrier` starts with two scopes, and `OpMemoryBarrier` with one.
    is_subgroup(1) || (barrier.is(Op::ControlBarrier) && is_subgroup(2))
}
