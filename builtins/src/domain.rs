//! A domain: requests that share a configuration, and so share their scratch and their prologue.

use crate::{
    build::{Body, PlacedArray, PrologueValue, Scratch, Value, code::Block},
    call::{Form, Id, Signature},
    catalogue::{Operand, Scope},
    estimate::{self, Estimate, Estimator, USUAL_WIDTH},
    lent::Lent,
    plan::{Budgets, Resources, RoutinePlan},
    prologue,
    request::{Request, Unsupported},
    select::select,
    target::{Config, Shape, WIDEST_CPU_SUBGROUP, Workaround},
};
use std::collections::{BTreeMap, BTreeSet};

/// For each operand that can change what a body executes, the values that make it execute most: the
/// most keys to pick, the widest range of bits, and rows and strides that are tiny, odd or huge.
const EXTREME_OPERANDS: [(Operand, &[u32]); 5] = [
    (Operand::K, &[1, u32::MAX]),
    (Operand::FIRST_BIT, &[0]),
    (Operand::BITS, &[u32::MAX]),
    (Operand::LENGTH, &[1, 3, 129, u32::MAX]),
    (Operand::STRIDE, &[1, 3]),
];

/// The shared memory that is left for scratch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Room {
    pub lent: Option<Lent>,
    /// The specialisation constants that give the workgroup's extents, if all the callers use the same.
    pub extents: Option<[Id; 3]>,
    /// The same for the number of items, among the calls in which that is open.
    pub item_count: Option<Id>,
    pub bytes: u32,
    /// Where scratch starts, if the user's module lays out its shared memory explicitly.
    pub block_offset: Option<u32>,
}

/// A request that no strategy can serve, and the reason.
pub type Refusal = Box<(Request, Unsupported)>;

/// One request's plan, as a report describes it.
#[derive(Clone, Debug)]
pub struct Summary {
    pub strategy: &'static str,
    pub outline: String,
}

#[derive(Debug)]
struct Planned {
    routine: RoutinePlan,
    summary: Summary,
}

#[derive(Debug)]
pub struct Domain {
    pub config: Config,
    pub scratch_bytes: u32,
    pub(crate) room: Room,
    pub(crate) budgets: Budgets,
    pub(crate) scratch: Scratch,
    precomputed: BTreeSet<PrologueValue>,
    plans: BTreeMap<Request, Planned>,
}

/// One body, ready to be written in some language.
pub(crate) struct Code {
    /// The values that stand for the scalars of its inputs.
    pub inputs: Vec<Value>,
    /// Its statements, whose values are the scalars of its outputs.
    pub block: Block,
}

impl Domain {
    /// Plans the requests, whether or not their scratch then fits the room. `fitting.rs` finds the
    /// budgets with which it does.
    pub(crate) fn with_budgets(
        config: Config,
        requests: &BTreeSet<Request>,
        room: Room,
        budgets: Budgets,
    ) -> Result<Self, Refusal> {
        let mut plans = BTreeMap::new();
        let mut needs = Resources::default();
        for request in requests {
            let routine = select(&config, budgets, request)
                .map_err(|why| Box::new((request.clone(), why)))?;
            let resources = routine.resources();
            let summary = Summary { strategy: resources.name, outline: resources.outline() };
            plans.insert(request.clone(), Planned { routine, summary });
            needs = needs.with_step(resources);
            if measures_shape(&config, request) {
                needs = needs.with_slots(&prologue::extents(&config));
            }
        }
        let prologue = prologue::resources(&config, budgets.folds, &needs.precomputed);
        let Resources { mut scratch, mut precomputed, .. } = needs.with_step(prologue);

        if let Some(lent) = &room.lent {
            scratch.move_into_lent(lent.words(), lent.takes_atomics);
        }
        if scratch.pins_index(&config) {
            precomputed.insert(PrologueValue::Index);
        }
        // Where an invocation can keep no state, there is no prologue, and each call counts its lanes.
        if !config.keeps_state() {
            precomputed.clear();
        }
        Ok(Self {
            config,
            scratch_bytes: scratch_bytes(&config, &scratch, room.block_offset.unwrap_or(0)),
            room,
            budgets,
            scratch,
            precomputed,
            plans,
        })
    }

    /// Returns `None` for a request that the domain was not made for.
    pub fn summary(&self, request: &Request) -> Option<&Summary> {
        self.plans.get(request).map(|planned| &planned.summary)
    }

    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        self.plans.keys()
    }

    /// The body for one of its requests.
    ///
    /// The signature's types may differ from the request's, as OpenCL's `int` predicates and `size_t`
    /// ids do. They are converted here.
    pub(crate) fn code(&self, request: &Request, signature: &Signature) -> Code {
        let b = Body::new(&self.config, &self.scratch);
        let input_scalars = signature.inputs().flat_map(|parameter| parameter.form.scalars());
        let inputs: Vec<Value> = input_scalars.map(|scalar| b.fresh(scalar)).collect();
        let block = b.block(|| {
            if measures_shape(&self.config, request) {
                prologue::measure_shape(&b);
            }
            let mut operands: Vec<Value> = inputs
                .iter()
                .zip(request.inputs())
                .map(|(input, to)| b.convert(*input, to))
                .collect();
            request.substitute_constants(&mut operands);
            let outputs = self.emit(&b, request, &operands);
            let output_scalars = signature.outputs().flat_map(Form::scalars);
            outputs
                .into_iter()
                .zip(output_scalars)
                .map(|(output, to)| b.convert(output, to))
                .collect()
        });
        Code { inputs, block }
    }

    /// The body for one of its requests, with the request's own types.
    fn plain_code(&self, request: &Request) -> Code {
        let b = Body::new(&self.config, &self.scratch);
        let mut inputs: Vec<Value> =
            request.inputs().into_iter().map(|scalar| b.fresh(scalar)).collect();
        request.substitute_constants(&mut inputs);
        let block = b.block(|| self.emit(&b, request, &inputs));
        Code { inputs, block }
    }

    fn emit(&self, b: &Body, request: &Request, operands: &[Value]) -> Vec<Value> {
        // The user's code may be using a lent array just before the call, and again just after it.
        let fence_lent_array = || {
            if self.scratch.uses_lent() {
                b.barrier();
            }
        };
        fence_lent_array();
        let outputs = self.plans[request].routine.emit(b, operands);
        fence_lent_array();
        outputs
    }

    /// What one call of one of its requests executes, at the promised width or else at the usual one.
    pub fn estimate(&self, request: &Request) -> Estimate {
        self.estimate_at(request, USUAL_WIDTH)
    }

    /// The same at another width. Operands that are not constants are taken at their dearest.
    pub(crate) fn estimate_at(&self, request: &Request, width: u32) -> Estimate {
        let code = self.plain_code(request);
        let operands = request.operands();
        // Every combination of the values to try.
        let mut cases: Vec<Vec<(Value, u32)>> = vec![Vec::new()];
        for (operand, extremes) in EXTREME_OPERANDS {
            let Some(input) = operands.word(&code.inputs, operand) else { continue };
            let constants = request.constants.get(operand.name);
            let words = constants.map_or(extremes.to_vec(), |all| all.iter().copied().collect());
            let with_each = |case: &Vec<_>| -> Vec<_> {
                words.iter().map(|word| [case, &[(input, *word)][..]].concat()).collect()
            };
            cases = cases.iter().flat_map(with_each).collect();
        }
        let estimator = Estimator::new(&self.config, width, self.prologue().as_ref());
        let estimates = cases.iter().map(|inputs| estimator.of_body(&code.block, inputs));
        estimates.fold(Estimate::default(), Estimate::max)
    }

    /// Whether a call of one of its requests may have a workgroup barrier, on any device.
    pub fn may_have_barrier(&self, request: &Request) -> bool {
        estimate::has_barrier(&self.plain_code(request).block)
    }

    /// The workgroup barriers at the start of each entry point.
    pub fn prologue_barriers(&self) -> u32 {
        Estimator::new(&self.config, USUAL_WIDTH, self.prologue().as_ref()).of_prologue().barriers
    }

    /// The statements that a request would get under another configuration, if it can be planned there.
    fn code_under(&self, config: &Config, request: &Request) -> Option<Block> {
        let routine = select(config, self.budgets, request).ok()?;
        let b = Body::new(config, &self.scratch);
        let inputs: Vec<Value> =
            request.inputs().into_iter().map(|scalar| b.fresh(scalar)).collect();
        Some(b.block(|| routine.emit(&b, &inputs)))
    }

    /// The workarounds that have changed its code. Each is found by planning again without it.
    pub fn applied_workarounds(&self) -> impl Iterator<Item = Workaround> {
        let actual_code: Vec<_> = self
            .requests()
            .map(|request| (request, self.code_under(&self.config, request)))
            .collect();
        let changes_statements = move |workaround: Workaround| {
            let workarounds = self.config.workarounds.without(workaround);
            let without = Config { workarounds, ..self.config };
            actual_code.iter().any(|(request, code)| self.code_under(&without, request) != *code)
        };
        let changes_code = move |workaround: &Workaround| match workaround {
            // The writer or the linker applies these four, at least in part.
            Workaround::UnbranchedShortSubgroups => {
                let has_open_size = self.config.invocations().is_none();
                let limits_unswitching =
                    self.could_unswitch() && (has_open_size || self.unswitching_meets_bug());
                limits_unswitching || changes_statements(*workaround)
            }
            Workaround::InlineCalls | Workaround::InlineHelpers => true,
            Workaround::VolatileFloatLoops => self.config.deterministic && self.scratch_bytes > 0,
            _ => changes_statements(*workaround),
        };
        let in_force =
            Workaround::ALL.iter().copied().filter(|workaround| self.config.needs(*workaround));
        in_force.filter(changes_code)
    }

    /// Whether its bodies branch on the prologue's test of the layout.
    pub fn tests_layout(&self) -> bool {
        self.precomputes(PrologueValue::IsLinear)
    }

    /// Whether it pays to branch on that test once, around a whole entry point.
    pub fn gains_from_unswitching(&self) -> bool {
        self.could_unswitch() && !self.unswitching_meets_bug()
    }

    fn could_unswitch(&self) -> bool {
        self.tests_layout() && self.config.features.specialises
    }

    /// Whether the workgroup is known to have a short subgroup on the driver of
    /// `unbranched-short-subgroups`, which must then not have a branch around the user's code.
    fn unswitching_meets_bug(&self) -> bool {
        let has_short_rows = matches!(self.config.shape, Shape::Fixed([x, ..]) if !x.is_multiple_of(WIDEST_CPU_SUBGROUP));
        has_short_rows && self.config.needs(Workaround::UnbranchedShortSubgroups)
    }

    pub(crate) fn precomputes(&self, value: PrologueValue) -> bool {
        self.precomputed.contains(&value)
    }

    /// The prologue's statements, or `None` if there is nothing to set up.
    pub(crate) fn prologue(&self) -> Option<Block> {
        if self.precomputed.is_empty() {
            return None;
        }
        let b = Body::new(&self.config, &self.scratch);
        Some(b.block(|| {
            prologue::emit(&b, self.budgets.folds, &self.precomputed);
            // The test reads the lent array, which the user's code may be about to write.
            if self.scratch.uses_lent() && self.tests_layout() {
                b.barrier();
            }
            Vec::new()
        }))
    }
}

fn measures_shape(config: &Config, request: &Request) -> bool {
    config.shape == Shape::Measured && request.collective.scope == Scope::Workgroup
}

/// The bytes that scratch counts for against the device's limit, if it starts at `start`.
fn scratch_bytes(config: &Config, scratch: &Scratch, start: u32) -> u32 {
    let layout = scratch.layout(start);
    // Some APIs round the size of every variable up to a granule.
    let padding = |placed: &PlacedArray| {
        let bytes = placed.len.wrapping_mul(placed.array.cell.bits() / 8);
        bytes.wrapping_neg() % config.features.shared_granule
    };
    layout.arrays.iter().map(padding).fold(layout.end - start, u32::saturating_add)
}

/// The reason why a configuration cannot serve a request, or `None` if it can.
pub fn why_unsupported(config: &Config, request: &Request) -> Option<Unsupported> {
    select(config, Budgets::FULL, request).err()
}
