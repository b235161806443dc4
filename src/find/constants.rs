//! The values of sites' coordinates, where they are constants: at the site, or in each call of its
//! function.

use super::site::Site;
use crate::module::Module;
use spirv_group_builtins::{Id, Role, spirv::Op};
use std::collections::{BTreeSet, HashMap};

/// Headers wrap a site once. This allows for the user's own wrappers too.
const MAX_STEPS: u32 = 64;

#[derive(Default)]
struct Sources {
    /// For each parameter, what the calls give it. An export's parameters have none.
    arguments: HashMap<Id, Vec<Id>>,
}

impl Sources {
    fn new(module: &Module) -> Self {
        let parameters: Vec<_> =
            module.functions.iter().map(|function| module.signature(function).1).collect();
        let mut sources = Self::default();
        for call in module.all().filter(|instruction| instruction.is(Op::FunctionCall)) {
            let callee =
                module.function_number(call.id(3)).filter(|_| module.linkage(call.id(3)).is_none());
            for (parameter, argument) in
                callee.into_iter().flat_map(|callee| &parameters[callee]).zip(call.from(4))
            {
                sources.arguments.entry(parameter.id(2)).or_default().push(Id(*argument));
            }
        }
        sources
    }

    fn constants(&self, module: &Module, value: Id) -> Option<BTreeSet<u32>> {
        let (mut work, mut found, mut steps) = (vec![value], BTreeSet::new(), 0..MAX_STEPS);
        while let Some(id) = work.pop() {
            match module.constant(id) {
                Some(value) => _ = found.insert(value),
                None => work.extend(steps.next().and(self.arguments.get(&id))?),
            }
        }
        Some(found)
    }
}

pub fn find(module: &Module, sites: &mut [Site]) {
    let mut sources = None;
    for site in sites.iter_mut().filter(|site| {
        site.call.kind.has_length()
            || site.call.kind.is_extension() && site.call.kind.coordinates() > 0
    }) {
        let sources = sources.get_or_insert_with(|| Sources::new(module));
        let given = site
            .call
            .signature
            .parameters
            .iter()
            .zip(&site.arguments)
            .filter(|(own, _)| own.role == Role::Index);
        site.call.constants = given.map(|(_, id)| sources.constants(module, *id)).collect();
    }
}
