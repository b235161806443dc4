//! Vulkan through ash, with the loader opened at run time.
#![allow(unsafe_code)]

mod buffer;
mod commands;
mod dispatch;
mod features;
mod handles;
mod pipeline;
mod plan;

use super::device::{Backend, Device, DeviceInfo, Fault, Job, Loaded, PlanJob};
use ash::{ext, khr, vk};
use features::{Features, Offer};
use handles::{Context, Instance, Logical, Queue};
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
    let has_portability = offered
        .iter()
        .any(|own| own.extension_name_as_c_str() == Ok(khr::portability_enumeration::NAME));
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
    /// Whether there are several subgroup sizes, and a pipeline may ask for one.
    selectable_width: bool,
    info: DeviceInfo,
    /// The last job's logical device, and its features.
    logical: RefCell<Option<(Vec<String>, Rc<Logical>)>>,
}

const OPERATIONS: [(vk::SubgroupFeatureFlags, &str); 9] = [
    (vk::SubgroupFeatureFlags::BASIC, "basic"),
    (vk::SubgroupFeatureFlags::VOTE, "vote"),
    (vk::SubgroupFeatureFlags::ARITHMETIC, "arithmetic"),
    (vk::SubgroupFeatureFlags::BALLOT, "ballot"),
    (vk::SubgroupFeatureFlags::SHUFFLE, "shuffle"),
    (vk::SubgroupFeatureFlags::SHUFFLE_RELATIVE, "shuffle-relative"),
    (vk::SubgroupFeatureFlags::CLUSTERED, "clustered"),
    (vk::SubgroupFeatureFlags::QUAD, "quad"),
    (vk::SubgroupFeatureFlags::ROTATE_KHR, "rotate"),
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
        let (offer, mut floats) = (
            Offer::new(raw, handle, api_version),
            vk::PhysicalDeviceFloatControlsProperties::default(),
        );
        if offer.has_from(vk::API_VERSION_1_2, khr::driver_properties::NAME) {
            chain = chain.push_next(&mut driver);
        }
        if offer.has_from(vk::API_VERSION_1_2, khr::shader_float_controls::NAME) {
            chain = chain.push_next(&mut floats);
        }
        if offer.has_from(vk::API_VERSION_1_3, ext::subgroup_size_control::NAME) {
            chain = chain.push_next(&mut control);
        }
        // SAFETY: the chain holds only structures that the device defines.
        unsafe { raw.get_physical_device_properties2(handle, &mut chain) };

        let (mut features, has_several) = (
            Features::supported(raw, handle, &offer),
            control.min_subgroup_size < control.max_subgroup_size,
        );
        let selectable_width = has_several
            && features.contains("subgroupSizeControl")
            && control.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
        let offered = control.min_subgroup_size..=control.max_subgroup_size;
        let subgroup_sizes = match has_several {
            true => (0..8).map(|bit| 1 << bit).filter(|size| offered.contains(size)).collect(),
            false => vec![subgroup.subgroup_size],
        };
        let limits = base.limits;
        let modes = [
            ("shaderRoundingModeRTEFloat16", floats.shader_rounding_mode_rte_float16),
            ("shaderRoundingModeRTEFloat32", floats.shader_rounding_mode_rte_float32),
            ("shaderRoundingModeRTEFloat64", floats.shader_rounding_mode_rte_float64),
            (
                "shaderSignedZeroInfNanPreserveFloat16",
                floats.shader_signed_zero_inf_nan_preserve_float16,
            ),
            (
                "shaderSignedZeroInfNanPreserveFloat32",
                floats.shader_signed_zero_inf_nan_preserve_float32,
            ),
            (
                "shaderSignedZeroInfNanPreserveFloat64",
                floats.shader_signed_zero_inf_nan_preserve_float64,
            ),
        ];
        features.extend(
            modes.into_iter().filter(|(_, has)| *has == vk::TRUE).map(|(name, _)| name.to_owned()),
        );
        let text = |name: Result<&std::ffi::CStr, _>| {
            name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
        };
        let driver = [text(driver.driver_name_as_c_str()), text(driver.driver_info_as_c_str())];
        let info = DeviceInfo {
            backend: Backend::Vulkan,
            name: text(base.device_name_as_c_str()),
            driver: driver.join(" ").trim().to_owned(),
            vendor_id: Some(base.vendor_id),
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
            features,
            max_invocations: limits.max_compute_work_group_invocations,
            max_pinned_subgroups: selectable_width
                .then_some(control.max_compute_workgroup_subgroups),
            chooses_width: has_several && !selectable_width,
            max_shape: limits.max_compute_work_group_size,
            shared_memory_bytes: limits.max_compute_shared_memory_size,
        };
        let bits = family.timestamp_valid_bits.min(64);
        let clock = (bits > 0).then(|| (limits.timestamp_period.into(), u64::MAX >> (64 - bits)));
        let queue = Queue { instance: Rc::clone(instance), handle, queue_family, clock };
        Some(Self { queue, offer, selectable_width, info, logical: RefCell::default() })
    }

    /// With the width that pipelines are to ask for, if they can.
    fn context(
        &self,
        mut features: Vec<String>,
        width: Option<u32>,
    ) -> Result<(Context<'_>, Option<u32>), Fault> {
        let width = width.filter(|_| self.selectable_width);
        let rotates = features.iter().any(|name| name == "shaderSubgroupRotate");
        features.extend(
            self.info.features.get("shaderSubgroupRotateClustered").filter(|_| rotates).cloned(),
        );
        features.extend(width.map(|_| "subgroupSizeControl".to_owned()));
        Ok((Context { queue: &self.queue, logical: self.logical(features)? }, width))
    }

    /// One device with every feature serves all jobs. Only the validation layers would notice a
    /// feature that a report left out, so under them each job gets just those that it names.
    fn logical(&self, names: Vec<String>) -> Result<Rc<Logical>, Fault> {
        if let Some(name) = names.iter().find(|name| !self.info.features.contains(*name)) {
            return Err(Fault(format!("the device lacks {name}")));
        }
        let has_layers = ["VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_ENABLE"]
            .iter()
            .any(|name| std::env::var_os(name).is_some());
        let names = if has_layers { names } else { self.info.features.iter().cloned().collect() };
        // A device with other features is freed before the next is made.
        if let Some((_, logical)) = self.logical.take().filter(|(own, _)| *own == names) {
            self.logical.replace(Some((names, Rc::clone(&logical))));
            return Ok(logical);
        }
        let (mut features, enabled) = Features::named(&names, &self.offer);
        let mut chain = features.chain(self.offer.api_version, &|name| enabled.contains(&name));
        let extensions: Vec<_> = enabled.iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(self.queue.queue_family)
            .queue_priorities(&[1.0])];
        let create = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut chain);
        // SAFETY: `create` and its chain outlive the call, and name only supported features.
        let raw =
            unsafe { self.queue.instance.raw.create_device(self.queue.handle, &create, None) }?;
        let logical = Rc::new(Logical { raw, _instance: Rc::clone(&self.queue.instance) });
        self.logical.replace(Some((names, Rc::clone(&logical))));
        Ok(logical)
    }
}

impl Device for Physical {
    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn run_plan(&self, job: &PlanJob) -> Result<Vec<f64>, Fault> {
        let (context, width) =
            self.context(job.program.plan.device_features.clone(), job.subgroup_size)?;
        plan::run(&context, job, width)
    }

    fn load<'a>(&'a self, job: &Job) -> Result<Box<dyn Loaded + 'a>, Fault> {
        let (context, width) = self.context(job.features.clone(), job.subgroup_size)?;
        Ok(Box::new(dispatch::Dispatch::new(context, job, width)?))
    }
}
