//! Turns domains into the words that a host module gains.

use super::{
    function::Function,
    globals::{Global, Globals, Usage},
    host::{Entry, EntryCode, EntryShape, Host, Injected},
    module::Module,
};
use crate::{
    build::{PrologueValue, Variable},
    call::{Call, Id, Parameter, Role, Signature},
    catalogue::{MAGIC, Marker, Operation, Scalar, Scope, Type},
    domain::Domain,
    target::Config,
};
use rspirv::spirv::{BuiltIn, Op, StorageClass};
use std::collections::{BTreeSet, HashMap};

/// Domains are named by their places in the list that it was made with.
pub struct Injector<'a> {
    module: Module,
    globals: Globals,
    domains: Vec<(&'a Domain, Usage, Option<Id>)>,
    functions: HashMap<(Call, Vec<usize>), Id>,
}

impl<'a> Injector<'a> {
    pub fn new(host: Host, domains: &'a [Domain]) -> Self {
        let (mut module, mut globals) = (Module::new(host), Globals::default());
        let declare = |domain: &'a Domain| {
            let mut usage = Usage::with_scratch(&mut module, domain);
            let prologue = domain.prologue().map(|block| {
                let function = Function::new(&mut module, &mut globals, &mut usage, &domain.config);
                function
                    .define("prologue", None, &[], |function, _| function.block(&block, None).pop())
            });
            (domain, usage, prologue)
        };
        let domains = domains.iter().map(declare).collect();
        Self { module, globals, domains, functions: HashMap::new() }
    }

    fn function(&mut self, domain: usize) -> Function<'_> {
        let (domain, usage, _) = &mut self.domains[domain];
        Function::new(&mut self.module, &mut self.globals, usage, &domain.config)
    }

    /// The function that a site calls. `homes` has the site's domain for each of its scopes.
    pub fn body(&mut self, call: &Call, homes: &[usize]) -> Id {
        let key = (call.clone(), homes.to_vec());
        if let Some(id) = self.functions.get(&key) {
            return *id;
        }
        let id = match (&call.scopes[..], &call.operations[..]) {
            (&[scope], &[operation]) => self.plain_body(call, scope, operation, homes[0]),
            _ => self.dispatcher(call, homes),
        };
        self.functions.insert(key, id);
        id
    }

    fn plain_body(&mut self, call: &Call, scope: Scope, operation: Operation, home: usize) -> Id {
        let (request, signature, domain) =
            (call.request(scope, operation), &call.signature, self.domains[home].0);
        let (code, (result, types)) = (domain.code(&request, signature), types(signature));
        let strategy = domain.summary(&request).map_or("", |summary| summary.strategy);
        self.function(home).define(
            &format!("{}/{strategy}", request.collective),
            result,
            &types,
            |function, arguments| {
                let inputs = function.take_inputs(signature, arguments);
                function.bind(&code.inputs, &inputs);
                let outputs = function.block(&code.block, call.combiner.as_ref());
                function.give_outputs(signature, arguments, outputs)
            },
        )
    }

    /// Picks a body by the scope and the operation that its parameters give.
    fn dispatcher(&mut self, call: &Call, homes: &[usize]) -> Id {
        let selects = |role: Role| matches!(role, Role::Scope | Role::Operation);
        let mut plain = call.clone();
        plain.signature.parameters.retain(|parameter| !selects(parameter.role));
        let mut options = Vec::new();
        for (&scope, &home) in call.scopes.iter().zip(homes) {
            for &operation in &call.operations {
                let one =
                    Call { scopes: vec![scope], operations: vec![operation], ..plain.clone() };
                options.push((scope, operation, self.body(&one, &[home])));
            }
        }
        let (result, types) = types(&call.signature);
        self.function(homes[0]).define(
            &format!("call_{}", call.kind.name()),
            result,
            &types,
            |function, arguments| {
                let (selectors, passed): (Vec<_>, Vec<_>) = call
                    .signature
                    .parameters
                    .iter()
                    .zip(arguments)
                    .partition(|(own, _)| selects(own.role));
                let mut read = |(parameter, argument): (&Parameter, &Id)| {
                    let (id, scalar) =
                        (function.take(&parameter.form, *argument)[0], parameter.form.scalars()[0]);
                    let is_word = Type::from(scalar) == Type::WORD;
                    (
                        parameter.role,
                        if is_word {
                            id
                        } else {
                            function.typed(Op::UConvert, Type::WORD, &[id.0])
                        },
                    )
                };
                let selectors: Vec<(Role, Id)> = selectors.into_iter().map(&mut read).collect();
                let passed: Vec<u32> = passed.into_iter().map(|(_, id)| id.0).collect();
                dispatch(function, &options, &selectors, (result, &passed)).pop()
            },
        )
    }

    /// Prepares an entry point for the domains that it reaches. Every body must be written first.
    pub fn enter(&mut self, entry: &Entry, domains: &[usize]) -> EntryCode {
        let reached = || domains.iter().map(|number| &self.domains[*number]);
        let Some((first, ..)) = reached().next() else { return EntryCode::default() };
        let mirrors: BTreeSet<BuiltIn> =
            reached().flat_map(|(_, usage, _)| usage.mirrors.clone()).collect();
        let mut own = Usage::default();
        let mut function =
            Function::new(&mut self.module, &mut self.globals, &mut own, &first.config);
        for builtin in mirrors {
            let own = entry.builtins.get(&builtin).copied();
            let input = own.unwrap_or_else(|| {
                function.global(Global::Input { builtin, flat: entry.is_fragment })
            });
            let operands =
                [function.global(Global::Mirror(builtin)).id.0, function.read_input(input).0];
            function.statement(Op::Store, &operands);
        }
        if reached().any(|(_, usage, _)| usage.reads_shape) {
            store_shape(&mut function, entry.shape);
        }
        if let Some(width) =
            entry.width.filter(|_| reached().any(|(_, usage, _)| usage.reads_width))
        {
            let operands =
                [function.global(Global::State(Variable::Width)).id.0, function.as_words(width).0];
            function.statement(Op::Store, &operands);
        }
        for prologue in reached().filter_map(|(.., prologue)| *prologue) {
            let void = function.module.void();
            function.instruction(Op::FunctionCall, void, &[prologue.0]);
        }
        let mut code = EntryCode { prologue: function.code, ..EntryCode::default() };
        for usage in reached().map(|(_, usage, _)| usage).chain([&own]) {
            code.inputs.extend(&usage.inputs);
            code.globals.extend(&usage.globals);
        }
        code
    }

    /// Defines `entry` to run the prologue and then `inner`, from one of two calls. In the first the
    /// driver knows that the layout passed its test, and so can drop each body's other path from loops.
    pub fn unswitch(&mut self, domain: usize, [entry, inner]: [Id; 2], code: &mut EntryCode) {
        let (config, mut usage) = (&self.domains[domain].0.config, Usage::default());
        let function = Function::new(&mut self.module, &mut self.globals, &mut usage, config);
        function.define_as(entry, None, &[], |function, _| {
            function.code.append(&mut code.prologue);
            let (void, yes) = (function.module.void(), function.module.constant(Scalar::Bool, 1));
            let linear =
                function.global(Global::State(Variable::PrologueValue(PrologueValue::Linear))).id;
            let is_fast = function.block(&self.domains[domain].0.is_wide_and_linear(), None)[0];
            function.fork(is_fast, &[], true, |function, arm| {
                if arm == 0 {
                    function.statement(Op::Store, &[linear.0, yes.0]);
                }
                function.instruction(Op::FunctionCall, void, &[inner.0]);
                Vec::new()
            });
            None
        });
    }

    /// A function that stands for a call until the module is WGSL, and is linked as that.
    pub fn stub(&mut self, config: &Config, call: &Call, marker: Marker) -> Id {
        let (mut usage, (result, types)) = (Usage::default(), types(&call.signature));
        let function = Function::new(&mut self.module, &mut self.globals, &mut usage, config);
        function.define(&call.kind.name(), result, &types, |function, arguments| {
            let pair = function.module.ty(Type::vector(Scalar::I32, 2));
            let words = [MAGIC, marker.0].map(|word| function.module.word(word));
            let value = function.module.intern(Op::ConstantComposite, Some(pair), &words);
            let pointer = function.module.pointer(StorageClass::Function, pair);
            let variable = function.local(pointer);
            function.statement(Op::Store, &[variable.0, value.0]);
            if let Some(combiner) = &call.combiner {
                let operands = function.take_inputs(&call.signature, arguments);
                // A comparator's call may have only one key.
                function.combine(combiner, operands.repeat(2));
            }
            result.map(|ty| function.module.intern(Op::ConstantNull, Some(ty), &[]))
        })
    }

    pub fn fresh(&mut self) -> Id {
        self.module.fresh()
    }

    pub fn void(&mut self) -> Id {
        self.module.void()
    }

    /// The id of a constant word, for the linker's own edits.
    pub fn word(&mut self, word: u32) -> Id {
        Id(self.module.word(word))
    }

    pub fn finish(self) -> Injected {
        self.module.out
    }
}

fn types(signature: &Signature) -> (Option<Id>, Vec<Id>) {
    let parameters = signature.parameters.iter().map(|parameter| parameter.form.id());
    (signature.result.as_ref().map(|form| form.id()), parameters.collect())
}

/// Calls the option that the selectors name, or the last if they name none.
fn dispatch(
    function: &mut Function,
    options: &[(Scope, Operation, Id)],
    selectors: &[(Role, Id)],
    (result, passed): (Option<Id>, &[u32]),
) -> Vec<Id> {
    let (scope, operation, body) = options[0];
    if options.len() == 1 {
        let ty = result.unwrap_or_else(|| function.module.void());
        let value = function.instruction(Op::FunctionCall, ty, &[&[body.0], passed].concat());
        return result.map(|_| value).into_iter().collect();
    }
    // The scope is settled first, and then the operation.
    let same_scope = options.iter().take_while(|(own, ..)| *own == scope).count();
    let (role, number, count) = match same_scope < options.len() {
        true => (Role::Scope, scope as u32, same_scope),
        false => (Role::Operation, operation as u32, 1),
    };
    let selector = selectors.iter().find(|(own, _)| *own == role).map_or(0, |(_, id)| id.0);
    let operands = [selector, function.module.word(number)];
    let (condition, arms) =
        (function.typed(Op::IEqual, Type::BOOL, &operands), options.split_at(count));
    function.fork(condition, result.as_slice(), true, |function, arm| {
        dispatch(function, [arms.0, arms.1][arm], selectors, (result, passed))
    })
}

fn store_shape(function: &mut Function, shape: &EntryShape) {
    let extents: Vec<u32> = match shape {
        EntryShape::Unknown => return,
        EntryShape::Fixed(extents) => extents.map(|extent| function.module.word(extent)).to_vec(),
        EntryShape::Constants(constants) => {
            constants.iter().map(|own| function.as_words(*own).0).collect()
        }
    };
    let variable = function.global(Global::State(Variable::Shape));
    let value = match extents[..] {
        [vector] => vector,
        _ => function.instruction(Op::CompositeConstruct, variable.type_id, &extents).0,
    };
    function.statement(Op::Store, &[variable.id.0, value]);
}
