//! Fits a domain's plans into the shared memory that is left, and finds the calls that this makes dear.

use crate::{
    domain::{Domain, Refusal, Room},
    plan::Budgets,
    request::Request,
    target::Config,
};
use std::collections::BTreeSet;

/// The smallest budget that is tried. Every strategy has shrunk as far as it can by then.
const MIN_BUDGET: u32 = 2;
/// Below this budget, the folds' scratch is a large part of the whole, and items may need it more.
const SCARCE_BUDGET: u32 = 1024;
/// Folds give up no scratch below this budget for the sake of items.
const MIN_CHOSEN_BUDGET: u32 = 8;
/// With no promised width, plans are compared at these widths, each with a weight. Folds that have
/// too little scratch hurt narrow subgroups first.
const WEIGHTED_WIDTHS: [(u32, u64); 3] = [(32, 16), (16, 2), (8, 1)];
/// A budget for items is a multiple of this many words, which keeps wide accesses aligned.
const ITEM_BUDGET_STEP: u32 = 4;
/// A call is reported if a lack of memory multiplies its cost by more than this.
const TOLERATED_FACTOR: f64 = 2.0;
/// More memory counts as a cure if it brings a call within this factor of its least cost.
const CURED_FACTOR: f64 = 1.25;

/// A call that costs much more than it would with more shared memory.
#[derive(Clone, Debug)]
pub struct Shortage {
    pub request: Request,
    /// Its estimated instructions, as a multiple of the fewest that it could take.
    pub factor: f64,
    /// The bytes of scratch with which none of the domain's calls is much dearer than it could be.
    pub cure_bytes: u32,
}

impl Domain {
    /// Plans the requests with the largest budgets whose scratch fits the room. If none fit, it
    /// returns the smallest plans, and the caller reports that they are too large.
    pub fn new(config: Config, requests: &BTreeSet<Request>, room: Room) -> Result<Self, Refusal> {
        let plan = |budgets| Self::with_budgets(config, requests, room.clone(), budgets);
        let ample = plan(Budgets::FULL)?;
        if ample.fits() {
            return Ok(ample);
        }
        let has_items = ample.scratch.holds_items();
        let mut best = ample;
        while !best.fits() && best.budgets.folds > MIN_BUDGET {
            let half = best.budgets.folds / 2;
            best = plan(Budgets { folds: half, items: half })?;
        }
        if !best.fits() || !has_items {
            return Ok(best);
        }

        // Halving may have left nearly half of the room unused, and items gain from every word.
        let halved = best.budgets;
        best = best.with_most_items(&plan)?;
        let mut least_cost = None;
        let mut folds = halved.folds / 2;
        while halved.folds <= SCARCE_BUDGET && folds >= MIN_CHOSEN_BUDGET {
            let other = plan(Budgets { folds, ..halved })?.with_most_items(&plan)?;
            let cost = other.weighted_cost();
            if other.fits() && cost < *least_cost.get_or_insert_with(|| best.weighted_cost()) {
                least_cost = Some(cost);
                best = other;
            }
            folds /= 2;
        }
        Ok(best)
    }

    fn fits(&self) -> bool {
        self.scratch_bytes <= self.room.bytes
    }

    /// The estimate for one call of each of its requests, over the likely devices.
    fn weighted_cost(&self) -> u64 {
        let mut cost = 0;
        for request in self.requests() {
            for (width, weight) in WEIGHTED_WIDTHS {
                cost += weight * u64::from(self.estimate_at(request, width).instructions);
            }
        }
        cost
    }

    /// Plans again with the largest budget for items that fits, which bisection finds.
    fn with_most_items(
        mut self,
        plan: &impl Fn(Budgets) -> Result<Self, Refusal>,
    ) -> Result<Self, Refusal> {
        let mut too_many = Budgets::FULL.items.min(4 * self.budgets.items);
        loop {
            let middle = self.budgets.items.midpoint(too_many);
            let items = middle - middle % ITEM_BUDGET_STEP;
            if items <= self.budgets.items {
                return Ok(self);
            }
            match plan(Budgets { items, ..self.budgets })? {
                larger if larger.fits() => self = larger,
                _ => too_many = items,
            }
        }
    }

    /// The same requests, planned for a room of this size.
    fn in_room(&self, bytes: u32) -> Option<Self> {
        let requests = self.requests().cloned().collect();
        Self::new(self.config, &requests, Room { bytes, ..self.room.clone() }).ok()
    }

    /// A request's estimated cost, as a multiple of its cost in another domain.
    fn factor_over(&self, other: &Self, request: &Request) -> f64 {
        let instructions = |domain: &Self| f64::from(domain.estimate(request).instructions.max(1));
        instructions(self) / instructions(other)
    }

    /// A small room in which every call is nearly as cheap as it is in `ample`.
    fn cure(&self, ample: &Self) -> u32 {
        let is_cured = |domain: &Self| {
            self.requests().all(|request| domain.factor_over(ample, request) <= CURED_FACTOR)
        };
        let mut bytes = self.room.bytes.max(1);
        while bytes < ample.room.bytes {
            bytes = bytes.saturating_mul(2).min(ample.room.bytes);
            if let Some(cured) = self.in_room(bytes).filter(is_cured) {
                let exact = self.in_room(cured.scratch_bytes).filter(is_cured);
                return exact.map_or(bytes, |exact| exact.room.bytes);
            }
        }
        bytes
    }

    /// The bytes that its scratch was allowed.
    pub fn room_bytes(&self) -> u32 {
        self.room.bytes
    }

    /// The calls that cost more than twice what they would with `ample_bytes` for scratch.
    pub fn shortages(&self, ample_bytes: u32) -> Vec<Shortage> {
        let could_gain = self.budgets != Budgets::FULL && self.room.bytes < ample_bytes;
        let Some(ample) = could_gain.then(|| self.in_room(ample_bytes)).flatten() else {
            return Vec::new();
        };
        let mut cure_bytes = None;
        let mut shortages = Vec::new();
        for request in self.requests() {
            let factor = self.factor_over(&ample, request);
            if factor > TOLERATED_FACTOR {
                let cure_bytes = *cure_bytes.get_or_insert_with(|| self.cure(&ample));
                shortages.push(Shortage { request: request.clone(), factor, cure_bytes });
            }
        }
        shortages
    }
}
