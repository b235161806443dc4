//! A program's pipelines, and how a caller's buffers are bound to them.
//!
//! All scratch lies in one buffer. That also has a staging copy of each small argument, such as a
//! count, for when the caller gives a plain number or a range at an offset that cannot be bound.

use super::{
    bound::{Bound, Bytes, Transfer},
    context::Context,
    pipelines::{self, Pipeline},
    requirements,
    scratch::{self, Scratch},
};
use crate::{
    error::Error,
    plan::{Plan, Program},
    recorder::{
        arguments::{self, Given, SCRATCH},
        slots::{ALIGNMENT, Role, Slot, Slots},
    },
};
use ash::vk::{self, BufferUsageFlags as Usage};
use std::sync::Arc;

/// The usages that an error may name.
const USAGE_NAMES: [(Usage, &str); 5] = [
    (Usage::STORAGE_BUFFER, "STORAGE_BUFFER"),
    (Usage::UNIFORM_BUFFER, "UNIFORM_BUFFER"),
    (Usage::INDIRECT_BUFFER, "INDIRECT_BUFFER"),
    (Usage::TRANSFER_SRC, "TRANSFER_SRC"),
    (Usage::TRANSFER_DST, "TRANSFER_DST"),
];

/// What to use as one of a plan's buffers.
#[derive(Clone, Copy)]
pub enum Argument {
    /// `usage` is what the buffer was made with. If it is empty, it is not checked.
    Range { buffer: vk::Buffer, offset: u64, size: u64, usage: Usage },
    /// A count that the host knows. It must not be past the plan's capacity.
    Count(u32),
}

pub struct Recorder {
    context: Arc<Context>,
    limits: vk::PhysicalDeviceLimits,
    plan: Plan,
    slots: Slots,
    /// One for each step.
    pipelines: Vec<Arc<Pipeline>>,
    /// It is made when first needed, since the caller may lend scratch instead.
    scratch: Option<Arc<Scratch>>,
}

impl Recorder {
    /// Checks the plan against the device, and compiles its modules.
    ///
    /// # Safety
    ///
    /// The context's handles must be valid for as long as the recorder or any [`Bound`] of it
    /// lives, and the modules must be valid SPIR-V.
    pub unsafe fn new(context: Context, program: &Program) -> Result<Self, Error> {
        let context = Arc::new(context);
        let slots = Slots::new(&program.plan)?;
        // SAFETY: the caller's promise.
        unsafe {
            let properties =
                context.instance.get_physical_device_properties(context.physical_device);
            let limits = properties.limits;
            requirements::check_sizes(&limits, &slots)?;
            requirements::check_modules(&context, &properties, program)?;
            let pipelines = pipelines::compile_all(&context, program, &slots)?;
            Ok(Self {
                context,
                limits,
                plan: program.plan.clone(),
                slots,
                pipelines,
                scratch: None,
            })
        }
    }

    /// The plan, with the sizes of the present capacities.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Changes capacities, and compiles nothing. What was bound before stays as it is.
    pub fn resize(&mut self, capacities: &[(&str, u32)]) -> Result<(), Error> {
        let plan = self.plan.resized(capacities)?;
        let slots = Slots::new(&plan)?;
        requirements::check_sizes(&self.limits, &slots)?;
        self.plan = plan;
        self.slots = slots;
        self.scratch = None;
        Ok(())
    }

    /// The size of a range that can be bound as `scratch`. Any number of recorders can share one.
    pub fn scratch_bytes(&self) -> u64 {
        self.pack_scratch().1.max(ALIGNMENT)
    }

    /// Where one of the plan's scratch buffers lies in that range.
    pub fn scratch_offset(&self, name: &str) -> Option<u64> {
        let is_named = |slot: &Slot| slot.role == Role::Scratch && slot.name == name;
        self.pack_scratch().0[self.slots.all.iter().position(is_named)?]
    }

    fn pack_scratch(&self) -> (Vec<Option<u64>>, u64) {
        let can_be_staged = |slot: &Slot| slot.role == Role::Argument && slot.bytes <= ALIGNMENT;
        self.slots.pack(|_, slot| slot.role == Role::Scratch || can_be_staged(slot))
    }

    /// Takes ranges and counts by their names in the plan, the resources of a source by their names
    /// there, and perhaps `scratch`.
    ///
    /// # Safety
    ///
    /// The buffers must belong to the device, and hold their ranges.
    pub unsafe fn bind(&mut self, arguments: &[(&str, Argument)]) -> Result<Bound, Error> {
        let given: Vec<_> =
            arguments.iter().map(|(name, argument)| (*name, argument.given())).collect();
        let checked = arguments::check(&self.slots, self.scratch_bytes(), &given)?;
        let (scratch, private_scratch) = match checked.scratch {
            Some(lent) => {
                require_usage(arguments, SCRATCH, scratch::USAGE)?;
                (lent, None)
            }
            None => {
                // SAFETY: the promise made to `new`.
                let private = unsafe { self.private_scratch() }?;
                (
                    Bytes { buffer: private.buffer, offset: 0, size: self.scratch_bytes() },
                    Some(private),
                )
            }
        };

        let mut placement = Placement::default();
        let (offsets, _) = self.pack_scratch();
        for ((slot, argument), offset) in self.slots.all.iter().zip(checked.by_slot).zip(offsets) {
            let in_scratch = offset.map(|offset| Bytes {
                offset: scratch.offset + offset,
                size: slot.bytes,
                ..scratch
            });
            let usage = placement.add(slot, argument, in_scratch, &self.limits)?;
            require_usage(arguments, &slot.name, usage)?;
        }
        // SAFETY: the caller's promise, and the one made to `new`.
        let mut bound =
            unsafe { Bound::new(&self.context, &self.slots, &self.pipelines, placement.ranges) }?;
        bound.before = placement.before;
        bound.after = placement.after;
        bound.scratch = private_scratch;
        Ok(bound)
    }

    unsafe fn private_scratch(&mut self) -> Result<Arc<Scratch>, Error> {
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            // SAFETY: the context's handles are valid.
            None => Arc::new(unsafe { Scratch::new(&self.context, self.scratch_bytes()) }?),
        };
        Ok(Arc::clone(self.scratch.insert(scratch)))
    }
}

/// Where each slot's bytes are, and the transfers that put them there.
#[derive(Default)]
struct Placement {
    ranges: Vec<Bytes>,
    before: Vec<Transfer>,
    after: Vec<Transfer>,
}

impl Placement {
    /// Places the next slot, and gives the usage that the caller's buffer needs for that.
    fn add(
        &mut self,
        slot: &Slot,
        argument: Option<Given<vk::Buffer>>,
        in_scratch: Option<Bytes>,
        limits: &vk::PhysicalDeviceLimits,
    ) -> Result<Usage, Error> {
        let (alignment, bound_usage) = if slot.is_uniform() {
            (limits.min_uniform_buffer_offset_alignment, Usage::UNIFORM_BUFFER)
        } else {
            (limits.min_storage_buffer_offset_alignment, Usage::STORAGE_BUFFER)
        };
        if let Some(Given::Range(range)) = argument
            && range.offset.is_multiple_of(alignment)
        {
            let size = range.size.min(limits.max_storage_buffer_range.into());
            self.ranges.push(Bytes { size, ..range });
            return Ok(bound_usage);
        }

        let cause = format!("must start at a multiple of {alignment} bytes on this device");
        let staged = in_scratch.ok_or_else(|| slot.refuse(&cause))?;
        self.ranges.push(staged);
        let words = match argument {
            Some(Given::Range(original)) => return Ok(self.stage(slot, original, staged)),
            Some(Given::Count(count)) => vec![count],
            None => slot.initial.clone(),
        };
        if !words.is_empty() {
            self.before.push(Transfer::Write { words, destination: staged });
        }
        Ok(Usage::empty())
    }

    /// Even an output is copied in, so that what the steps leave alone stays as it was.
    fn stage(&mut self, slot: &Slot, original: Bytes, staged: Bytes) -> Usage {
        self.before.push(Transfer::Copy { source: original, destination: staged });
        if !slot.is_written {
            return Usage::TRANSFER_SRC;
        }
        self.after.push(Transfer::Copy { source: staged, destination: original });
        Usage::TRANSFER_SRC | Usage::TRANSFER_DST
    }
}

impl Argument {
    fn given(self) -> Given<vk::Buffer> {
        match self {
            Self::Range { buffer, offset, size, .. } => {
                Given::Range(Bytes { buffer, offset, size })
            }
            Self::Count(count) => Given::Count(count),
        }
    }
}

fn require_usage(arguments: &[(&str, Argument)], name: &str, needed: Usage) -> Result<(), Error> {
    let argument = arguments.iter().find(|(given, _)| *given == name);
    let Some((_, Argument::Range { usage, .. })) = argument else { return Ok(()) };
    let is_lacking =
        |flag: Usage| !usage.is_empty() && needed.contains(flag) && !usage.contains(flag);
    match USAGE_NAMES.iter().find(|(flag, _)| is_lacking(*flag)) {
        Some((_, lacking)) => Err(Error(format!("the buffer `{name}` lacks the usage {lacking}"))),
        None => Ok(()),
    }
}
