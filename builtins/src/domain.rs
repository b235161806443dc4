//! A domain: requests that share a setting, and so share scratch and set-up.

use crate::{
    build::{Array, Body, Fact, Scratch, Value, code::Block},
    call::{Form, Signature},
    catalogue::Scope,
    plan::{Routine, Sheet},
    request::{Request, Unsupported},
    select::select,
    setting::{Setting, Shape},
    setup,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

/// The words that one plan may take when there is room to spare.
const FULL_BUDGET: u32 = 16 << 10;

/// The shared memory left for scratch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Room {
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
    pub setting: Setting,
    pub scratch_bytes: u32,
    /// Workgroup barriers at the start of each entry point.
    pub setup_barriers: u32,
    pub(crate) room: Room,
    pub(crate) scratch: Scratch,
    facts: BTreeSet<Fact>,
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
        setting: Setting,
        requests: &BTreeSet<Request>,
        room: Room,
    ) -> Result<Self, (Request, Unsupported)> {
        let mut budget = FULL_BUDGET;
        loop {
            let domain = Self::within(setting, requests, room, budget)?;
            if budget == 2 || domain.scratch_bytes <= room.bytes {
                return Ok(domain);
            }
            budget /= 2;
        }
    }

    fn within(
        setting: Setting,
        requests: &BTreeSet<Request>,
        room: Room,
        budget: u32,
    ) -> Result<Self, (Request, Unsupported)> {
        let (mut plans, mut all) = (BTreeMap::new(), Sheet::default());
        for request in requests {
            let plan = select(&setting, budget, request).map_err(|why| (request.clone(), why))?;
            let sheet = plan.sheet();
            let summary = Summary {
                strategy: sheet.name,
                outline: sheet.outline(),
                barriers: sheet.barriers,
            };
            plans.insert(request.clone(), (plan, summary));
            all = all.with(sheet);
            if measures_shape(&setting, request) {
                all = all.slots(&setup::extents(&setting));
            }
        }
        let setup = setup::sheet(&setting, &all.facts);
        let (setup_barriers, start) = (setup.barriers, room.block_offset.unwrap_or(0));
        let Sheet { scratch, mut facts, .. } = all.with(setup);
        // With no state, a call takes its own census.
        facts.retain(|_| setting.keeps_state());
        let (arrays, end) = scratch.layout(start);
        let padding = |(array, len, _): (Array, u32, u32)| {
            len.wrapping_mul(array.cell.bits() / 8).wrapping_neg() % setting.features.shared_granule
        };
        let scratch_bytes = arrays.into_iter().map(padding).fold(end - start, u32::saturating_add);
        Ok(Self { setting, scratch_bytes, setup_barriers, room, scratch, facts, plans })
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
        let b = Body::new(&self.setting, &self.scratch);
        let scalars = signature.inputs().flat_map(|parameter| parameter.form.scalars());
        let inputs: Vec<Value> = scalars.map(|scalar| b.fresh(scalar)).collect();
        let block = b.block(|| {
            if measures_shape(&self.setting, request) {
                setup::measure_shape(&b);
            }
            let converted =
                inputs.iter().zip(request.inputs()).map(|(input, to)| b.convert(*input, to));
            let mut converted: Vec<Value> = converted.collect();
            if let Some((only, length)) = request.only_length().zip(converted.last_mut()) {
                *length = only.into();
            }
            let outputs = self.plans[request].0.emit(&b, &converted);
            let wanted = signature.outputs().flat_map(Form::scalars);
            outputs.into_iter().zip(wanted).map(|(output, to)| b.convert(output, to)).collect()
        });
        Code { inputs, block }
    }

    /// `None` if there is nothing to set up.
    pub(crate) fn setup(&self) -> Option<Block> {
        let b = Body::new(&self.setting, &self.scratch);
        let write = || {
            setup::emit(&b, &self.facts);
            Vec::new()
        };
        (!self.facts.is_empty()).then(|| b.block(write))
    }
}

fn measures_shape(setting: &Setting, request: &Request) -> bool {
    setting.shape == Shape::Measured && request.collective.scope == Scope::Workgroup
}

/// Why a setting cannot serve a request, if it cannot.
pub fn obstacle(setting: &Setting, request: &Request) -> Option<Unsupported> {
    select(setting, FULL_BUDGET, request).err()
}
