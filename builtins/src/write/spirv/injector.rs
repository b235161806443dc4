//! Turns domains into the words that a host module gains.

use super::{
    dispatch::{Dispatch, Variant, is_selector},
    function::Function,
    globals::{Global, Globals, Usage},
    host::{Entry, EntryCode, EntryShape, Host, Injected},
    module::Module,
};
use crate::{
    build::Variable,
    call::{Call, Form, Id, Signature},
    catalogue::{MAGIC, Marker, Operation, Scalar, Scope, Type},
    domain::Domain,
    target::Config,
    unswitching::Version,
};
use rspirv::spirv::{BuiltIn, Op, StorageClass};
use std::collections::{BTreeSet, HashMap};

/// One domain, and what has been written for it so far.
struct Written<'a> {
    domain: &'a Domain,
    usage: Usage,
    /// Its prologue's function, if it has one.
    prologue: Option<Id>,
}

/// Writes bodies as SPIR-V. A domain is named by its position in the list that the injector was
/// made with.
pub struct Injector<'a> {
    module: Module,
    globals: Globals,
    domains: Vec<Written<'a>>,
    /// The function for each call and its domains, so that sites which are alike share one.
    functions: HashMap<(Call, Vec<usize>), Id>,
}

impl<'a> Injector<'a> {
    /// Declares each domain's scratch, and writes its prologue.
    pub fn new(host: Host, domains: &'a [Domain]) -> Self {
        let mut module = Module::new(host);
        let mut globals = Globals::default();
        let mut written = Vec::new();
        for domain in domains {
            let mut usage = Usage::with_scratch(&mut module, domain);
            let prologue = domain.prologue().map(|block| {
                Function::new(&mut module, &mut globals, &mut usage, &domain.config).define(
                    "prologue",
                    None,
                    &[],
                    |function, _| function.block(&block, None).pop(),
                )
            });
            written.push(Written { domain, usage, prologue });
        }
        Self { module, globals, domains: written, functions: HashMap::new() }
    }

    /// Writes a function of a domain that has the call's signature.
    fn define(
        &mut self,
        domain: usize,
        name: &str,
        signature: &Signature,
        write: impl FnOnce(&mut Function, &[Id]) -> Option<Id>,
    ) -> Id {
        let Written { domain, usage, .. } = &mut self.domains[domain];
        let function = Function::new(&mut self.module, &mut self.globals, usage, &domain.config);
        function.define(name, result_type(signature), &parameter_types(signature), write)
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
        let domain = self.domains[home].domain;
        let request = call.request(scope, operation);
        let signature = &call.signature;
        let code = domain.code(&request, signature);
        let strategy = domain.summary(&request).map_or("", |summary| summary.strategy);
        let name = format!("{}/{strategy}", request.collective);
        self.define(home, &name, signature, |function, arguments| {
            let guard = function.pointer_guard(call, arguments);
            let inputs = match guard {
                Some(guard) => function.take_guarded_inputs(call, arguments, guard),
                None => function.take_inputs(signature, arguments),
            };
            function.bind(&code.inputs, &inputs);
            let outputs = function.block(&code.block, call.combiner.as_ref());
            function.give_outputs(signature, arguments, outputs, guard)
        })
    }

    /// A function that chooses a body by the scope and the operation that its parameters give.
    fn dispatcher(&mut self, call: &Call, homes: &[usize]) -> Id {
        let mut plain = call.clone();
        plain.signature.parameters.retain(|parameter| !is_selector(parameter.role));
        let mut variants = Vec::new();
        for (&scope, &home) in call.scopes.iter().zip(homes) {
            for &operation in &call.operations {
                let fixed =
                    Call { scopes: vec![scope], operations: vec![operation], ..plain.clone() };
                variants.push(Variant { scope, operation, body: self.body(&fixed, &[home]) });
            }
        }
        let name = format!("call_{}", call.kind.name());
        self.define(homes[0], &name, &call.signature, |function, arguments| {
            Dispatch::new(function, &call.signature, arguments).emit(function, &variants)
        })
    }

    /// Prepares an entry point for the domains that it reaches. Every body must have been written first.
    pub fn enter(&mut self, entry: &Entry, domains: &[usize]) -> EntryCode {
        let reached: Vec<&Written> = domains.iter().map(|number| &self.domains[*number]).collect();
        let Some(first) = reached.first() else { return EntryCode::default() };
        let usages = || reached.iter().map(|written| &written.usage);
        let mut entry_usage = Usage::default();
        let mut function = Function::new(
            &mut self.module,
            &mut self.globals,
            &mut entry_usage,
            &first.domain.config,
        );

        let mirrors: BTreeSet<BuiltIn> = usages().flat_map(|usage| usage.mirrors.clone()).collect();
        for builtin in mirrors {
            store_mirror(&mut function, entry, builtin);
        }
        if usages().any(|usage| usage.reads_shape) {
            store_shape(&mut function, entry.shape);
        }
        if usages().any(|usage| usage.reads_width)
            && let Some(width) = entry.width
        {
            let variable = function.global(Global::State(Variable::Width));
            let width = function.as_words(width);
            function.statement(Op::Store, &[variable.id.0, width.0]);
        }
        for prologue in reached.iter().filter_map(|written| written.prologue) {
            let void = function.module.void();
            function.instruction(Op::FunctionCall, void, &[prologue.0]);
        }

        let mut code = EntryCode { prologue: function.code, ..EntryCode::default() };
        for usage in usages().chain([&entry_usage]) {
            code.inputs.extend(&usage.inputs);
            code.globals.extend(&usage.globals);
        }
        code
    }

    /// Defines a new entry function, `entry`, that runs the prologue and then calls the user's, `inner`.
    ///
    /// It makes that call from each arm of a branch on the test of the layout. `needs_unrolling` says
    /// that the user's code has calls in loops that the driver should unroll.
    pub fn unswitch(
        &mut self,
        domain: usize,
        [entry, inner]: [Id; 2],
        needs_unrolling: bool,
        code: &mut EntryCode,
    ) {
        let domain = self.domains[domain].domain;
        let mut usage = Usage::default();
        let function =
            Function::new(&mut self.module, &mut self.globals, &mut usage, &domain.config);
        function.define_as(entry, None, &[], |function, _| {
            function.code.append(&mut code.prologue);
            call_first_version(function, domain, &domain.versions(needs_unrolling), inner);
            None
        });
    }

    /// A stub for a call in a module that will be translated to WGSL, and then linked as WGSL.
    pub fn stub(&mut self, config: &Config, call: &Call, marker: Marker) -> Id {
        let mut usage = Usage::default();
        let result = result_type(&call.signature);
        let parameters = parameter_types(&call.signature);
        let function = Function::new(&mut self.module, &mut self.globals, &mut usage, config);
        function.define(&call.kind.name(), result, &parameters, |function, arguments| {
            let pair_type = function.module.ty(Type::vector(Scalar::I32, 2));
            let words = [MAGIC, marker.0].map(|word| function.module.word(word));
            let mark = function.module.intern(Op::ConstantComposite, Some(pair_type), &words);
            let pointer_type = function.module.pointer(StorageClass::Function, pair_type);
            let variable = function.local(pointer_type);
            function.statement(Op::Store, &[variable.0, mark.0]);
            // A stub names the user's function by calling it. A sort may have only one key, so the
            // operands are repeated to make sure of two.
            if let Some(combiner) = &call.combiner {
                let operands = function.take_inputs(&call.signature, arguments);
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

fn result_type(signature: &Signature) -> Option<Id> {
    signature.result.as_ref().map(Form::id)
}

fn parameter_types(signature: &Signature) -> Vec<Id> {
    signature.parameters.iter().map(|parameter| parameter.form.id()).collect()
}

/// Calls `inner` as the first of `versions` whose condition holds. The last one has no condition.
fn call_first_version(function: &mut Function, domain: &Domain, versions: &[Version], inner: Id) {
    let [version, rest @ ..] = versions else { return };
    if !rest.is_empty() {
        let condition = function.block(&domain.condition_of(*version), None)[0];
        function.fork(condition, &[], true, |function, arm| {
            call_first_version(function, domain, [&versions[..1], rest][arm], inner);
            Vec::new()
        });
        return;
    }
    if let Version::LinearAt(width) = version {
        let mirror = function.global(Global::Mirror(BuiltIn::SubgroupSize));
        let width = function.module.word(*width);
        function.statement(Op::Store, &[mirror.id.0, width]);
    }
    function.block(&domain.start_of(*version), None);
    let void = function.module.void();
    function.instruction(Op::FunctionCall, void, &[inner.0]);
}

/// Copies an entry point's variable for a built-in into the private one that bodies read.
fn store_mirror(function: &mut Function, entry: &Entry, builtin: BuiltIn) {
    let input = match entry.builtins.get(&builtin) {
        Some(declared) => *declared,
        None => function.global(Global::Input { builtin, flat: entry.is_fragment }),
    };
    let mirror = function.global(Global::Mirror(builtin));
    let value = function.read_input(input);
    function.statement(Op::Store, &[mirror.id.0, value.0]);
}

fn store_shape(function: &mut Function, shape: &EntryShape) {
    let extents: Vec<u32> = match shape {
        EntryShape::Unknown => return,
        EntryShape::Fixed(extents) => extents.map(|extent| function.module.word(extent)).to_vec(),
        EntryShape::Constants(constants) => {
            constants.iter().map(|constant| function.as_words(*constant).0).collect()
        }
    };
    let variable = function.global(Global::State(Variable::Shape));
    let value = match extents[..] {
        [vector] => vector,
        _ => function.instruction(Op::CompositeConstruct, variable.type_id, &extents).0,
    };
    function.statement(Op::Store, &[variable.id.0, value]);
}
