//! Vulkan through ash, with the loader opened at run time.
#![allow(unsafe_code)]

mod buffer;
mod commands;
mod describe;
mod dispatch;
mod features;
mod handles;
mod pipeline;
mod plan;

use super::device::{Device, DeviceInfo, Fault, Job, Loaded, PlanJob};
use ash::{khr, vk};
use features::{Features, Offer};
use handles::{Clock, Context, Instance, Logical, Queue};
use std::{cell::RefCell, rc::Rc};

impl From<vk::Result> for Fault {
    fn from(result: vk::Result) -> Self {
        Fault(format!("Vulkan returned {result:?}: {result}"))
    }
}

/// Opens every Vulkan 1.1 device that has a compute queue.
pub fn open() -> Result<Vec<Box<dyn Device>>, Fault> {
    // SAFETY: loading the system's Vulkan loader runs only its initialisers.
    let entry = unsafe { ash::Entry::load() }
        .map_err(|error| Fault(format!("cannot load the Vulkan loader: {error}")))?;
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    // The loader hides drivers such as MoltenVK from a program that does not ask for them.
    // SAFETY: the loader is loaded.
    let offered = unsafe { entry.enumerate_instance_extension_properties(None) }?;
    let has_portability = offered.iter().any(|extension| {
        extension.extension_name_as_c_str() == Ok(khr::portability_enumeration::NAME)
    });
    let portability = [khr::portability_enumeration::NAME.as_ptr()];
    let mut create = vk::InstanceCreateInfo::default().application_info(&application);
    if has_portability {
        create = create
            .enabled_extension_names(&portability)
            .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
    }
    // SAFETY: `create` and what it points to outlive the call.
    let raw = unsafe { entry.create_instance(&create, None) }?;
    let instance = Rc::new(Instance { raw, _entry: entry });
    // SAFETY: the instance is live.
    let physical = unsafe { instance.raw.enumerate_physical_devices() }?;
    let devices = physical.into_iter().filter_map(|handle| Physical::query(&instance, handle));
    Ok(devices.map(|device| Box::new(device) as Box<dyn Device>).collect())
}

struct Physical {
    queue: Queue,
    offer: Offer,
    info: DeviceInfo,
    /// The last job's logical device, and its features.
    logical: RefCell<Option<(Vec<String>, Rc<Logical>)>>,
}

impl Physical {
    fn query(instance: &Rc<Instance>, physical_device: vk::PhysicalDevice) -> Option<Self> {
        // SAFETY: the physical device came from this instance.
        let base = unsafe { instance.raw.get_physical_device_properties(physical_device) };
        if base.api_version < vk::API_VERSION_1_1 {
            return None;
        }
        // SAFETY: as above.
        let families =
            unsafe { instance.raw.get_physical_device_queue_family_properties(physical_device) };
        let (family, family_properties) = (0..)
            .zip(families)
            .find(|(_, family)| family.queue_flags.contains(vk::QueueFlags::COMPUTE))?;
        let timestamp_bits = family_properties.timestamp_valid_bits.min(u64::BITS);
        let clock = (timestamp_bits > 0).then(|| Clock {
            nanoseconds_per_tick: base.limits.timestamp_period.into(),
            valid_bits: u64::MAX >> (u64::BITS - timestamp_bits),
        });

        let offer = Offer::new(&instance.raw, physical_device, base.api_version);
        Some(Self {
            queue: Queue { instance: Rc::clone(instance), physical_device, family, clock },
            info: describe::describe(&instance.raw, physical_device, &base, &offer),
            offer,
            logical: RefCell::default(),
        })
    }

    /// A logical device for a job that needs these features, and would like this subgroup size.
    fn context(&self, features: &[String], width: Option<u32>) -> Result<Context<'_>, Fault> {
        let required_width = width.filter(|_| self.info.max_pinned_subgroups.is_some());
        let mut features = features.to_vec();
        if features.iter().any(|name| name == "shaderSubgroupRotate") {
            features.extend(self.info.features.get("shaderSubgroupRotateClustered").cloned());
        }
        if required_width.is_some() {
            features.push("subgroupSizeControl".to_owned());
        }
        Ok(Context { queue: &self.queue, logical: self.logical(features)?, required_width })
    }

    /// One device with every feature serves all jobs. Only the validation layers would notice a
    /// feature that a report left out, so under them each job gets just those that it names.
    fn logical(&self, needed: Vec<String>) -> Result<Rc<Logical>, Fault> {
        if let Some(name) = needed.iter().find(|name| !self.info.features.contains(*name)) {
            return Err(Fault(format!("the device lacks {name}")));
        }
        let has_layers = ["VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_ENABLE"]
            .iter()
            .any(|name| std::env::var_os(name).is_some());
        let names = if has_layers { needed } else { self.info.features.iter().cloned().collect() };

        // A device with other features is freed here, before the next is made.
        let reusable = self.logical.take().filter(|(enabled, _)| *enabled == names);
        let logical = match reusable {
            Some((_, logical)) => logical,
            None => Rc::new(self.create_logical(&names)?),
        };
        self.logical.replace(Some((names, Rc::clone(&logical))));
        Ok(logical)
    }

    fn create_logical(&self, names: &[String]) -> Result<Logical, Fault> {
        let (mut features, extensions) = Features::named(names, &self.offer);
        let mut chain = features.chain(self.offer.api_version, &|name| extensions.contains(&name));
        let extension_names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(self.queue.family)
            .queue_priorities(&[1.0])];
        let create = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extension_names)
            .push_next(&mut chain);
        let instance = &self.queue.instance;
        // SAFETY: `create` and its chain outlive the call, and name only supported features.
        let raw = unsafe { instance.raw.create_device(self.queue.physical_device, &create, None) }?;
        Ok(Logical { raw, _instance: Rc::clone(instance) })
    }
}

impl Device for Physical {
    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn run_plan(&self, job: &PlanJob) -> Result<Vec<f64>, Fault> {
        plan::run(&self.context(&job.program.plan.device_features, job.subgroup_size)?, job)
    }

    fn load<'a>(&'a self, job: &Job) -> Result<Box<dyn Loaded + 'a>, Fault> {
        let context = self.context(&job.features, job.subgroup_size)?;
        Ok(Box::new(dispatch::Dispatch::new(context, job)?))
    }
}
