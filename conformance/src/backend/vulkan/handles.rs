//! Vulkan objects that others must not outlive.

use ash::vk;
use std::rc::Rc;

pub struct Instance {
    pub raw: ash::Instance,
    /// Keeps the loader library mapped.
    pub _entry: ash::Entry,
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: every logical device holds an `Rc` of the instance, so none is left.
        unsafe { self.raw.destroy_instance(None) }
    }
}

pub struct Logical {
    pub raw: ash::Device,
    pub _instance: Rc<Instance>,
}

impl Drop for Logical {
    fn drop(&mut self) {
        // SAFETY: every dispatch holds an `Rc` of its device, so none is left.
        unsafe { self.raw.destroy_device(None) }
    }
}

/// A device's compute queue.
pub struct Queue {
    pub instance: Rc<Instance>,
    pub physical_device: vk::PhysicalDevice,
    pub family: u32,
    /// Present if the queue has timestamps.
    pub clock: Option<Clock>,
}

/// How to read a queue's timestamps.
#[derive(Clone, Copy)]
pub struct Clock {
    pub nanoseconds_per_tick: f64,
    /// A mask of the bits that a timestamp has.
    pub valid_bits: u64,
}

/// What every object of a job needs, and must not outlive.
#[derive(Clone)]
pub struct Context<'a> {
    pub queue: &'a Queue,
    pub logical: Rc<Logical>,
    /// The subgroup size that each pipeline asks for, where the device lets it choose.
    pub required_width: Option<u32>,
}

impl Context<'_> {
    pub fn device(&self) -> &ash::Device {
        &self.logical.raw
    }
}
