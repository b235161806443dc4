//! A domain: requests that share a configuration, and so share scratch and the prologue.

use crate::{
    build::{Array, Body, PrologueValue, Scratch, Value, code::Block},
    call::{Form, Id, Signature},
    catalogue::Scope,
    lent::Lent,
    plan::{Resources, Routine},
    prologue,
    request::{Request, Unsupported},
    select::select,
    target::{Config, Shape, Tuning, Workaround},
};
use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

/// The words that one plan may take when there is room to spare.
const FULL_BUDGET: u32 = 16 << 10;

/// The shared memory left for scratch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Room {
    pub lent: Option<Lent>,
    /// The specialisation constants that give the workgroup's extents, where its callers share them.
    pub extents: Option<[Id; 3]>,
    pub bytes: u32,
    /// Where scratch starts, if the host lays out its shared memory itself.
    pub block_offset: Option<u32>,
}

/// One request's plan, for reports.
#[derive(Clone, Debug)]
pub struct Summary {
    pub strategy: &'static str,
    pub outline: String,
    /// The most workgroup barriers in one pass through scratch.
    pub barriers: u32,
}

#[derive(Debug)]
pub struct Domain {
    pub config: Config,
    pub scratch_bytes: u32,
    /// Workgroup barriers at the start of each entry point.
    pub prologue_barriers: u32,
    pub(crate) room: Room,
    budget: u32,
    pub(crate) scratch: Scratch,
    precomputed: BTreeSet<PrologueValue>,
    plans: BTreeMap<Request, (Rc<dyn Routine>, Summary)>,
}

/// A body: the values that its parameters' scalars get, and code that gives its outputs' scalars.
pub(crate) struct Code {
    pub inputs: Vec<Value>,
    pub block: Block,
}

impl Domain {
    /// The fastest plans that fit the room, or else the smallest.
    pub fn new(
        config: Config,
        requests: &BTreeSet<Request>,
        room: Room,
    ) -> Result<Self, (Request, Unsupported)> {
        let mut budget = FULL_BUDGET;
        loop {
            let domain = Self::within(config, requests, room.clone(), budget)?;
            if budget == 2 || domain.scratch_bytes <= room.bytes {
                return Ok(domain);
            }
            budget /= 2;
        }
    }

    fn within(
        config: Config,
        requests: &BTreeSet<Request>,
        room: Room,
        budget: u32,
    ) -> Result<Self, (Request, Unsupported)> {
        let (mut plans, mut all) = (BTreeMap::new(), Resources::default());
        for request in requests {
            let plan = select(&config, budget, request).map_err(|why| (request.clone(), why))?;
            let resources = plan.resources();
            let summary = Summary {
                strategy: resources.name,
                outline: resources.outline(),
                barriers: resources.barriers + 2 * u32::from(config.borrows_scratch),
            };
            plans.insert(request.clone(), (plan, summary));
            all = all.with(resources);
            if measures_shape(&config, request) {
                all = all.slots(&prologue::extents(&config));
            }
        }
        let prologue = prologue::resources(&config, budget, &all.precomputed);
        let (prologue_barriers, start) = (prologue.barriers, room.block_offset.unwrap_or(0));
        let Resources { mut scratch, mut precomputed, .. } = all.with(prologue);
        room.lent.iter().for_each(|lent| scratch.borrow(lent.words(), lent.takes_atomics));
        precomputed.extend(scratch.pins_index(&config).then_some(PrologueValue::Index));
        // With no state, a call takes its own census.
        precomputed.retain(|_| config.keeps_state());
        let (arrays, end) = scratch.layout(start);
        let padding = |(array, len, _): (Array, u32, u32)| {
            len.wrapping_mul(array.cell.bits() / 8).wrapping_neg() % config.features.shared_granule
        };
        let scratch_bytes = arrays.into_iter().map(padding).fold(end - start, u32::saturating_add);
        Ok(Self {
            config,
            scratch_bytes,
            prologue_barriers,
            room,
            budget,
            scratch,
            precomputed,
            plans,
        })
    }

    /// `None` for a request that it was not made for.
    pub fn summary(&self, request: &Request) -> Option<&Summary> {
        self.plans.get(request).map(|(_, summary)| summary)
    }

    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        self.plans.keys()
    }

    /// The body for one of its requests. OpenCL's `int` predicates and `size_t` ids convert here.
    pub(crate) fn code(&self, request: &Request, signature: &Signature) -> Code {
        let b = Body::new(&self.config, &self.scratch);
        let scalars = signature.inputs().flat_map(|parameter| parameter.form.scalars());
        let inputs: Vec<Value> = scalars.map(|scalar| b.fresh(scalar)).collect();
        let block = b.block(|| {
            if measures_shape(&self.config, request) {
                prologue::measure_shape(&b);
            }
            let converted =
                inputs.iter().zip(request.inputs()).map(|(input, to)| b.convert(*input, to));
            let mut converted: Vec<Value> = converted.collect();
            request.fix_constants(&mut converted);
            // The host may be using a lent array before the call, and use it again straight after.
            let guard = || b.when(self.scratch.borrows().into(), || b.barrier());
            guard();
            let outputs = self.plans[request].0.emit(&b, &converted);
            guard();
            let wanted = signature.outputs().flat_map(Form::scalars);
            outputs.into_iter().zip(wanted).map(|(output, to)| b.convert(output, to)).collect()
        });
        Code { inputs, block }
    }

    /// The workarounds without which its code would differ.
    pub fn applied_workarounds(&self) -> impl Iterator<Item = Workaround> {
        let code = |config: &Config, request: &Request| {
            let (plan, b) =
                (select(config, self.budget, request).ok()?, Body::new(config, &self.scratch));
            let inputs: Vec<Value> =
                request.inputs().into_iter().map(|scalar| b.fresh(scalar)).collect();
            Some(b.block(|| plan.emit(&b, &inputs)))
        };
        let emitted: Vec<_> =
            self.requests().map(|request| (request, code(&self.config, request))).collect();
        let matters = move |workaround: &Workaround| match workaround {
            // The writer and the linker apply these.
            Workaround::InlineCalls | Workaround::InlineHelpers => true,
            Workaround::VolatileFloatLoops => self.config.deterministic && self.scratch_bytes > 0,
            _ => {
                let without = Config {
                    workarounds: self.config.workarounds.without(*workaround),
                    ..self.config
                };
                emitted.iter().any(|(request, own)| code(&without, request) != *own)
            }
        };
        Workaround::ALL.iter().copied().filter(|own| self.config.needs(*own)).filter(matters)
    }

    /// Whether its bodies branch on the prologue's test.
    pub fn tests_layout(&self) -> bool {
        self.precomputed.contains(&PrologueValue::Linear)
    }

    /// Whether it pays to branch on that test once, around a whole entry point.
    pub fn gains_from_unswitching(&self) -> bool {
        self.tests_layout() && self.config.features.specialises && self.config.tuning != Tuning::Cpu
    }

    /// Narrower subgroups are a CPU's, which gains nothing from a second copy of the caller.
    pub(crate) fn is_wide_and_linear(&self) -> Block {
        let b = Body::new(&self.config, &self.scratch);
        b.block(|| vec![b.both(b.at_least(b.width(), 32), b.prologue(PrologueValue::Linear))])
    }

    /// `None` if there is nothing to set up.
    pub(crate) fn prologue(&self) -> Option<Block> {
        let b = Body::new(&self.config, &self.scratch);
        let write = || {
            prologue::emit(&b, self.budget, &self.precomputed);
            b.when((self.scratch.borrows() && self.tests_layout()).into(), || b.barrier());
            Vec::new()
        };
        (!self.precomputed.is_empty()).then(|| b.block(write))
    }
}

fn measures_shape(config: &Config, request: &Request) -> bool {
    config.shape == Shape::Measured && request.collective.scope == Scope::Workgroup
}

/// Why a configuration cannot serve a request, if it cannot.
pub fn why_unsupported(config: &Config, request: &Request) -> Option<Unsupported> {
    select(config, FULL_BUDGET, request).err()
}
