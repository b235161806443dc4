//! Vulkan through ash, with the loader opened at run time.
#![allow(unsafe_code)]

mod dispatch;
mod features;

use super::{Backend, Device, DeviceInfo, Fault, Job, Loaded};
use ash::vk;
use features::Features;
use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

impl From<vk::Result> for Fault {
    fn from(result: vk::Result) -> Self {
        Fault(format!("Vulkan returned {result:?}: {result}"))
    }
}

struct Instance {
    raw: ash::Instance,
    /// Keeps the loader library mapped.
    _entry: ash::Entry,
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: every logical device holds an `Rc` of the instance, so none is left.
        unsafe { self.raw.destroy_instance(None) }
    }
}

/// Opens every Vulkan 1.1 device that has a compute queue.
pub fn open() -> Result<Vec<Box<dyn Device>>, Fault> {
    // SAFETY: loading the system's Vulkan loader runs only its initialisers.
    let entry = unsafe { ash::Entry::load() }
        .map_err(|error| Fault(format!("cannot load the Vulkan loader: {error}")))?;
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let create = vk::InstanceCreateInfo::default().application_info(&application);
    // SAFETY: `create` and what it points to outlive the call.
    let raw = unsafe { entry.create_instance(&create, None) }?;
    let instance = Rc::new(Instance { raw, _entry: entry });
    // SAFETY: the instance is live.
    let physical = unsafe { instance.raw.enumerate_physical_devices() }?;
    let devices = physical.into_iter().filter_map(|handle| Physical::query(&instance, handle));
    Ok(devices.map(|device| Box::new(device) as Box<dyn Device>).collect())
}

struct Physical {
    instance: Rc<Instance>,
    handle: vk::PhysicalDevice,
    api_version: u32,
    queue_family: u32,
    /// Nanoseconds per tick and the mask of valid bits, where the queue has timestamps.
    clock: Option<(f64, u64)>,
    /// Whether there are several subgroup sizes, and a pipeline may ask for one.
    selectable_width: bool,
    info: DeviceInfo,
    /// One logical device per set of features, so a job gets just those that it names.
    logical: RefCell<BTreeMap<Vec<String>, Rc<Logical>>>,
}

struct Logical {
    raw: ash::Device,
    _instance: Rc<Instance>,
}

impl Drop for Logical {
    fn drop(&mut self) {
        // SAFETY: every dispatch holds an `Rc` of its device, so none is left.
        unsafe { self.raw.destroy_device(None) }
    }
}

const OPERATIONS: [(vk::SubgroupFeatureFlags, &str); 6] = [
    (vk::SubgroupFeatureFlags::BASIC, "basic"),
    (vk::SubgroupFeatureFlags::VOTE, "vote"),
    (vk::SubgroupFeatureFlags::ARITHMETIC, "arithmetic"),
    (vk::SubgroupFeatureFlags::BALLOT, "ballot"),
    (vk::SubgroupFeatureFlags::SHUFFLE, "shuffle"),
    (vk::SubgroupFeatureFlags::SHUFFLE_RELATIVE, "shuffle-relative"),
];

impl Physical {
    fn query(instance: &Rc<Instance>, handle: vk::PhysicalDevice) -> Option<Self> {
        let raw = &instance.raw;
        // SAFETY: `handle` came from this instance.
        let (base, families) = unsafe {
            (
                raw.get_physical_device_properties(handle),
                raw.get_physical_device_queue_family_properties(handle),
            )
        };
        let api_version = base.api_version;
        let (queue_family, family) = (0..)
            .zip(families)
            .find(|(_, family)| family.queue_flags.contains(vk::QueueFlags::COMPUTE))?;
        if api_version < vk::API_VERSION_1_1 {
            return None;
        }

        let mut subgroup = vk::PhysicalDeviceSubgroupProperties::default();
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut control = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroup);
        if api_version >= vk::API_VERSION_1_2 {
            chain = chain.push_next(&mut driver);
        }
        if api_version >= vk::API_VERSION_1_3 {
            chain = chain.push_next(&mut control);
        }
        // SAFETY: the chain holds only structures that the device's version defines.
        unsafe { raw.get_physical_device_properties2(handle, &mut chain) };

        let selectable_width = control.min_subgroup_size < control.max_subgroup_size
            && control.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
        let offered = control.min_subgroup_size..=control.max_subgroup_size;
        let subgroup_sizes = match selectable_width {
            true => (0..8).map(|bit| 1 << bit).filter(|size| offered.contains(size)).collect(),
            false => vec![subgroup.subgroup_size],
        };
        let limits = base.limits;
        let mut max_invocations = limits.max_compute_work_group_invocations;
        if selectable_width {
            // A pipeline that asks for a width may hold only so many subgroups.
            let narrowest = control.max_compute_workgroup_subgroups;
            max_invocations =
                max_invocations.min(narrowest.saturating_mul(control.min_subgroup_size));
        }
        let text = |name: Result<&std::ffi::CStr, _>| {
            name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
        };
        let driver = [text(driver.driver_name_as_c_str()), text(driver.driver_info_as_c_str())];
        let info = DeviceInfo {
            backend: Backend::Vulkan,
            name: text(base.device_name_as_c_str()),
            driver: driver.join(" ").trim().to_owned(),
            is_cpu: base.device_type == vk::PhysicalDeviceType::CPU,
            spirv_minor: match vk::api_version_minor(api_version) {
                1 => 3,
                2 => 5,
                _ => 6,
            },
            subgroup_sizes,
            subgroup_operations: OPERATIONS
                .iter()
                .filter(|(flag, _)| subgroup.supported_operations.contains(*flag))
                .map(|(_, name)| (*name).to_owned())
                .collect(),
            features: Features::supported(raw, handle, api_version),
            max_invocations,
            max_shape: limits.max_compute_work_group_size,
            shared_memory_bytes: limits.max_compute_shared_memory_size,
        };
        let bits = family.timestamp_valid_bits.min(64);
        Some(Self {
            instance: Rc::clone(instance),
            handle,
            api_version,
            queue_family,
            clock: (bits > 0).then(|| (limits.timestamp_period.into(), u64::MAX >> (64 - bits))),
            selectable_width,
            info,
            logical: RefCell::default(),
        })
    }

    fn logical(&self, names: Vec<String>) -> Result<Rc<Logical>, Fault> {
        if let Some(logical) = self.logical.borrow().get(&names) {
            return Ok(Rc::clone(logical));
        }
        if let Some(name) = names.iter().find(|name| !self.info.features.contains(*name)) {
            return Err(Fault(format!("the device lacks {name}")));
        }
        let mut features = Features::named(&names);
        let extensions = features.extensions();
        let mut chain = features.chain(self.api_version, !extensions.is_empty());
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(self.queue_family)
            .queue_priorities(&[1.0])];
        let create = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut chain);
        // SAFETY: `create` and its chain outlive the call, and name only supported features.
        let raw = unsafe { self.instance.raw.create_device(self.handle, &create, None) }?;
        let logical = Rc::new(Logical { raw, _instance: Rc::clone(&self.instance) });
        self.logical.borrow_mut().insert(names, Rc::clone(&logical));
        Ok(logical)
    }
}

impl Device for Physical {
    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn load<'a>(&'a self, job: &Job) -> Result<Box<dyn Loaded + 'a>, Fault> {
        let width = job.subgroup_size.filter(|_| self.selectable_width);
        let mut features = job.features.clone();
        features.extend(width.map(|_| "subgroupSizeControl".to_owned()));
        Ok(Box::new(dispatch::Dispatch::new(self, self.logical(features)?, job, width)?))
    }
}
