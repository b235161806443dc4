//! A plan's buffers and resources in one numbered list, so that a recorder treats them alike.

use crate::{
    error::Error,
    plan::{Access, Launch, Plan, ResourceKind, Step},
};

/// The alignment of a binding's offset that suits every device.
pub const ALIGNMENT: u64 = 256;

/// Who provides a slot's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The caller gives it, as one of the algorithm's own buffers.
    Argument,
    /// The caller gives it, because the user's source declares it.
    Resource(ResourceKind),
    /// The recorder provides it, or takes it from the caller's scratch.
    Scratch,
}

/// One buffer that some steps bind.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: String,
    /// Its least size.
    pub bytes: u64,
    pub role: Role,
    pub initial: Vec<u32>,
    /// Some step may write it.
    pub is_written: bool,
    /// For a count, the name and the value of the capacity that bounds it.
    pub capacity: Option<(String, u32)>,
}

/// Where a step finds a slot.
#[derive(Clone, Copy, Debug)]
pub struct SlotBinding {
    pub group: u32,
    pub binding: u32,
    /// Its position in [`Slots::all`].
    pub slot: usize,
    pub offset: u64,
    /// A plan that an earlier release stored does not say.
    pub access: Option<Access>,
}

/// How many workgroups a step has.
#[derive(Clone, Copy, Debug)]
pub enum SlotLaunch {
    Direct([u32; 3]),
    Indirect { slot: usize, offset: u64 },
}

/// A step, with slots in place of names.
#[derive(Clone, Debug)]
pub struct SlotStep {
    pub bindings: Vec<SlotBinding>,
    pub launch: SlotLaunch,
}

/// A plan's buffers followed by its resources, and how each step uses them.
#[derive(Clone, Debug)]
pub struct Slots {
    pub all: Vec<Slot>,
    pub steps: Vec<SlotStep>,
}

impl Slot {
    pub fn is_uniform(&self) -> bool {
        self.role == Role::Resource(ResourceKind::Uniform)
    }

    /// An error about this slot. The cause continues the sentence.
    pub fn refuse(&self, cause: &str) -> Error {
        Error(format!("the buffer `{}` {cause}", self.name))
    }
}

impl SlotStep {
    /// How many groups the step binds: 1, or 2 with resources.
    pub fn group_count(&self) -> u32 {
        self.bindings.iter().map(|binding| binding.group + 1).max().unwrap_or(1)
    }

    pub fn bindings_in(&self, group: u32) -> impl Iterator<Item = &SlotBinding> {
        self.bindings.iter().filter(move |binding| binding.group == group)
    }
}

impl Slots {
    /// Fails if the plan has another version, or names a buffer that it does not list.
    pub fn new(plan: &Plan) -> Result<Self, Error> {
        if plan.version != 1 {
            return Err(Error(format!("the plan has version {}, not 1", plan.version)));
        }
        let steps = plan.steps.iter().map(|step| number_step(plan, step));
        let steps: Vec<SlotStep> = steps.collect::<Result<_, _>>()?;

        let mut all = Vec::new();
        for buffer in &plan.buffers {
            if 4 * buffer.initial.len() as u64 > buffer.bytes {
                return Err(Error(format!("`{}` is smaller than its initial words", buffer.name)));
            }
            all.push(Slot {
                name: buffer.name.clone(),
                bytes: buffer.bytes,
                role: if buffer.scratch { Role::Scratch } else { Role::Argument },
                initial: buffer.initial.clone(),
                is_written: false,
                capacity: capacity_of(plan, &buffer.name, buffer.capacity.as_deref()),
            });
        }
        all.extend(plan.resources.iter().map(|resource| Slot {
            name: resource.name.clone(),
            bytes: resource.bytes,
            role: Role::Resource(resource.kind),
            initial: Vec::new(),
            is_written: false,
            capacity: None,
        }));
        for binding in steps.iter().flat_map(|step| &step.bindings) {
            let slot = &mut all[binding.slot];
            slot.is_written |= binding.access != Some(Access::Read) && slot.capacity.is_none();
        }
        Ok(Self { all, steps })
    }

    /// Packs the slots that are chosen into one buffer. It gives each one's offset, and the size.
    pub fn pack(&self, is_chosen: impl Fn(usize, &Slot) -> bool) -> (Vec<Option<u64>>, u64) {
        let mut offsets = vec![None; self.all.len()];
        let mut end = 0u64;
        for (index, slot) in self.all.iter().enumerate() {
            if is_chosen(index, slot) {
                offsets[index] = Some(end);
                end = end.saturating_add(slot.bytes.div_ceil(ALIGNMENT).saturating_mul(ALIGNMENT));
            }
        }
        (offsets, end)
    }

    /// Fails if some buffer is larger than the device can bind.
    pub fn check_binding_size(&self, limit: u64, limit_name: &str) -> Result<(), Error> {
        match self.all.iter().find(|slot| slot.bytes > limit) {
            Some(slot) => Err(slot.refuse(&format!(
                "needs {} bytes, and the device's {limit_name} is {limit}",
                slot.bytes
            ))),
            None => Ok(()),
        }
    }
}

/// Fails if the plan needs more than one of the device's limits allows.
pub fn check_limit(needed: u32, limit: u32, limit_name: &str) -> Result<(), Error> {
    if needed > limit {
        return Err(Error(format!(
            "the plan needs {needed} of {limit_name}, and the device has {limit}"
        )));
    }
    Ok(())
}

/// Plans from earlier releases name no capacities, and their only count is `count`.
fn capacity_of(plan: &Plan, buffer: &str, capacity: Option<&str>) -> Option<(String, u32)> {
    match capacity {
        Some(name) => Some((name.to_owned(), plan.capacities.get(name)?.value)),
        None => (buffer == "count").then(|| ("max_count".to_owned(), plan.max_count)),
    }
}

fn number_step(plan: &Plan, step: &Step) -> Result<SlotStep, Error> {
    let unlisted =
        |name: &str| Error(format!("a step uses `{name}`, which the plan does not list"));
    // The slot of a buffer, which must hold this many bytes.
    let slot_of = |name: &str, end: u64| {
        let slot = plan.buffers.iter().position(|buffer| buffer.name == name);
        let slot = slot.ok_or_else(|| unlisted(name))?;
        if end > plan.buffers[slot].bytes {
            return Err(Error(format!("a step's offset is past the end of `{name}`")));
        }
        Ok(slot)
    };

    let mut bindings = Vec::new();
    for binding in &step.bindings {
        bindings.push(SlotBinding {
            group: 0,
            binding: binding.binding,
            slot: slot_of(&binding.buffer, binding.offset.saturating_add(4))?,
            offset: binding.offset,
            access: binding.access,
        });
    }
    for name in &step.resources {
        let position = plan.resources.iter().position(|resource| resource.name == *name);
        let position = position.ok_or_else(|| unlisted(name))?;
        bindings.push(SlotBinding {
            group: 1,
            binding: plan.resources[position].binding,
            slot: plan.buffers.len() + position,
            offset: 0,
            access: Some(plan.resources[position].access),
        });
    }
    let launch = match &step.launch {
        Launch::Workgroups(counts) => SlotLaunch::Direct(*counts),
        Launch::Indirect(indirect) => SlotLaunch::Indirect {
            slot: slot_of(&indirect.buffer, indirect.offset.saturating_add(12))?,
            offset: indirect.offset,
        },
    };
    Ok(SlotStep { bindings, launch })
}
