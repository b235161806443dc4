//! The versions of each function that are analysed: one for each set of constant flags passed to it.

use super::{control::Flow, flags::Flags, program::Program};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::Id;
use std::collections::BTreeMap;

/// The instances that have flags may together hold this many times the module's words. Past that,
/// a call uses the instance that knows no flag.
const MAX_GROWTH: usize = 4;

/// The parameters whose values a call fixes, each by its position.
type Arguments = Vec<(usize, bool)>;

pub struct Instance {
    pub function: usize,
    pub flow: Flow,
    /// Code that the analysis does not see may call it, with arguments that are taken to be uniform.
    pub is_root: bool,
    /// By the offset of each call, the instance that it calls.
    pub callees: FxHashMap<usize, usize>,
}

/// The instances that calls have asked for. Each has a ticket, until its place in the list is known.
struct Requests {
    by_function: Vec<BTreeMap<Arguments, usize>>,
    tickets: usize,
    spare_words: usize,
}

impl Requests {
    fn ticket(&mut self, function: usize, words: usize, mut arguments: Arguments) -> usize {
        let requested = &mut self.by_function[function];
        if !arguments.is_empty() && !requested.contains_key(&arguments) {
            match self.spare_words.checked_sub(words) {
                Some(spare_words) => self.spare_words = spare_words,
                None => arguments.clear(),
            }
        }
        *requested.entry(arguments).or_insert_with(|| {
            self.tickets += 1;
            self.tickets - 1
        })
    }
}

/// Lists the instances, each after those that it calls.
pub fn find(program: &Program) -> Vec<Instance> {
    let outline = &program.outline;
    let module = outline.module;
    let mut requests = Requests {
        by_function: vec![BTreeMap::new(); module.functions.len()],
        tickets: 0,
        spare_words: MAX_GROWTH * module.words.len(),
    };

    let entry_points: FxHashSet<Id> =
        module.entry_points.iter().map(|entry| entry.function()).collect();

    // Callers come first here, so that a function's requests are complete when its turn comes.
    let mut ticketed = Vec::new();
    for &function in outline.functions.iter().rev() {
        let id = module.functions[function].id;
        let has_unseen_callers = entry_points.contains(&id)
            || module.linkage(id).is_some()
            || !outline.calls.has_callers(function);
        let is_root = outline.reaches_site[function] && has_unseen_callers;
        if is_root {
            requests.ticket(function, 0, Arguments::new());
        }
        for (arguments, ticket) in std::mem::take(&mut requests.by_function[function]) {
            let mut instance = instantiate(program, function, &arguments, &mut requests);
            instance.is_root = is_root && arguments.is_empty();
            ticketed.push((ticket, instance));
        }
    }
    ticketed.reverse();

    let mut places = vec![0; requests.tickets];
    for (place, (ticket, _)) in ticketed.iter().enumerate() {
        places[*ticket] = place;
    }
    let mut instances: Vec<Instance> = ticketed.into_iter().map(|(_, instance)| instance).collect();
    for callee in instances.iter_mut().flat_map(|instance| instance.callees.values_mut()) {
        *callee = places[*callee];
    }
    instances
}

/// The instance's `callees` hold tickets.
fn instantiate(
    program: &Program,
    function: usize,
    arguments: &Arguments,
    requests: &mut Requests,
) -> Instance {
    let outline = &program.outline;
    let module = outline.module;
    let blocks = &outline.blocks[function];
    let (_, parameters) = module.signature(&module.functions[function]);
    let known_parameters = (arguments.iter())
        .filter_map(|(position, value)| Some((parameters.get(*position)?.id(2), *value)));
    let flags = Flags::new(module, blocks, &program.variables, known_parameters);
    let flow = outline.flow(function, |block| flags.only_successor(block));

    let mut callees = FxHashMap::default();
    for &block in &flow.live_blocks {
        for call in module.instructions(blocks.list[block].span.clone()) {
            let Some(callee) = outline.callee(call) else { continue };
            let passed_flags = (call.from(4).iter().enumerate())
                .filter_map(|(position, argument)| Some((position, flags.get(Id(*argument))?)));
            let words = module.functions[callee].span.len();
            callees.insert(call.at, requests.ticket(callee, words, passed_flags.collect()));
        }
    }
    Instance { function, flow, is_root: false, callees }
}
