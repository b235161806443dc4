//! Turns plans into the words that a host module gains.

use crate::{
    Call, Collective, Host, HostValue, Id, Injected, Plan, Scalar, Scope, Setting, Strategy,
    build::{Body, Module, Usage, Value, Variable},
    plan, setup, subgroup, workgroup,
};
use rspirv::spirv::{BuiltIn, Op};
use std::collections::{BTreeMap, BTreeSet};

/// The bodies of one plan, with the scratch that they share.
#[derive(Debug)]
pub struct Domain {
    pub scratch_bytes: u32,
    /// Workgroup barriers at the start of each entry point.
    pub setup_barriers: u32,
    /// Each collective's workgroup barriers, in one pass through scratch.
    pub barriers: BTreeMap<Collective, u32>,
    pub bodies: BTreeMap<Collective, Id>,
    setting: Setting,
    usage: Usage,
    setup: Option<Id>,
}

/// Where an entry point's workgroup extents are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntryShape {
    Unknown,
    Fixed([u32; 3]),
    /// Specialisation constants: one vector, or three scalars.
    Constants(Vec<HostValue>),
}

/// What the builder must know of an entry point.
pub struct Entry<'a> {
    pub shape: &'a EntryShape,
    pub is_fragment: bool,
    /// The built-in variables that it lists already.
    pub builtins: BTreeMap<BuiltIn, HostValue>,
}

/// What an entry point gains.
#[derive(Debug, Default)]
pub struct EntryCode {
    /// Instructions to run first.
    pub prologue: Vec<u32>,
    /// Built-in variables, which the interface lists in every version.
    pub inputs: BTreeSet<Id>,
    /// Other variables, which it lists from SPIR-V 1.4.
    pub globals: BTreeSet<Id>,
}

pub struct Injector {
    module: Module,
}

impl Injector {
    pub fn new(host: Host) -> Self {
        Self { module: Module::new(host) }
    }

    pub fn domain(&mut self, plan: &Plan) -> Domain {
        let (module, setting) = (&mut self.module, &plan.setting);
        let block = plan.room.block_offset.map(|_| module.fresh());
        let mut usage = Usage { block, ..Usage::default() };
        let (mut bodies, mut barriers) = (BTreeMap::new(), BTreeMap::new());
        for (&collective, &strategy) in &plan.strategies {
            let b = Body::new(module, &mut usage, setting, plan.budget);
            bodies.insert(collective, emit_body(b, collective, strategy));
            barriers.insert(collective, std::mem::take(&mut usage.barriers));
        }
        let setup = setup::is_needed(&usage).then(|| {
            let void = module.void();
            Body::new(module, &mut usage, setting, plan.budget).function(
                "setup",
                void,
                &[],
                |b, _| {
                    setup::emit(b);
                    None
                },
            )
        });
        let scratch_bytes = usage.declare_scratch(module, plan.room.block_offset.unwrap_or(0));
        let setup_barriers = usage.barriers;
        Domain { scratch_bytes, setup_barriers, barriers, bodies, setting: *setting, usage, setup }
    }

    /// The function that a site calls. `domain_of` gives the site's domain for each of its scopes.
    pub fn adapt<'a>(&mut self, call: &Call, domain_of: impl Fn(Scope) -> &'a Domain) -> Id {
        let (mut usage, setting) = (Usage::default(), &domain_of(call.scopes[0]).setting);
        let b = Body::new(&mut self.module, &mut usage, setting, 0);
        call.emit(b, |collective| domain_of(collective.scope).bodies[&collective])
    }

    /// Prepares an entry point for the domains that it reaches.
    pub fn enter(&mut self, entry: &Entry, domains: &[&Domain]) -> EntryCode {
        let Some(first) = domains.first() else { return EntryCode::default() };
        let usages = || domains.iter().map(|domain| &domain.usage);
        let mut own = Usage::default();
        let b = Body::new(&mut self.module, &mut own, &first.setting, 0);
        let mirrors: BTreeSet<BuiltIn> = usages().flat_map(|u| u.mirrors.iter().copied()).collect();
        for builtin in mirrors {
            let new = || b.variable(Variable::Input { builtin, flat: entry.is_fragment });
            let input = entry.builtins.get(&builtin).copied().unwrap_or_else(new);
            b.store(Variable::Mirror(builtin), b.read_input(input));
        }
        if usages().any(|usage| usage.needs_stored_shape) {
            store_shape(&b, entry.shape);
        }
        for setup in domains.iter().filter_map(|domain| domain.setup) {
            let void = b.module().void();
            b.raw(Op::FunctionCall, void, vec![setup.into()]);
        }
        let mut code = EntryCode { prologue: b.into_instructions(), ..EntryCode::default() };
        for usage in usages().chain([&own]) {
            code.inputs.extend(&usage.inputs);
            code.globals.extend(usage.privates.iter().copied().chain(usage.scratch_variables()));
        }
        code
    }

    pub fn finish(self) -> Injected {
        self.module.out
    }
}

fn store_shape(b: &Body, shape: &EntryShape) {
    let extents = match shape {
        EntryShape::Unknown => return,
        EntryShape::Fixed(extents) => extents.map(Value::from).to_vec(),
        EntryShape::Constants(constants) => (constants.iter())
            .map(|constant| {
                b.convert(b.adopt(constant.id, constant.type_id, constant.ty), Scalar::I32)
            })
            .collect(),
    };
    b.store(Variable::Shape, b.vector(&extents));
}

fn emit_body(b: Body, collective: Collective, strategy: Strategy) -> Id {
    let types = collective.parameters();
    let type_ids: Vec<Id> = types.iter().map(|ty| b.type_id(*ty)).collect();
    let result = b.type_id(collective.kind.result(collective.ty));
    b.function(&format!("{collective}/{strategy}"), result, &type_ids, |b, ids| {
        let arguments: Vec<Value> =
            types.iter().zip(ids).map(|(t, id)| Value::new(*t, *id)).collect();
        if collective.scope == Scope::Subgroup {
            return Some(b.id(subgroup::emit(b, strategy, collective, &arguments)));
        }
        b.measure_shape();
        let value = match (strategy, plan::choose_subgroup(b.setting, collective)) {
            (Strategy::SingleSubgroup, Ok(inner)) => {
                let source = (arguments.len() > 1).then(|| b.linearise(&arguments[1..]));
                let arguments: Vec<Value> = [arguments[0]].into_iter().chain(source).collect();
                subgroup::emit(b, inner, collective, &arguments)
            }
            _ => workgroup::emit(b, strategy, collective, &arguments),
        };
        Some(b.id(value))
    })
}
