//! What an OpenCL device has, and the options that follow from it.

use spirv_group::{Error, Options, Site};
use std::collections::BTreeSet;

/// The extension that gives a device each class of subgroup operation beyond `basic`.
const SUBGROUP_CLASSES: [(&str, &str); 7] = [
    ("cl_khr_subgroup_non_uniform_vote", "vote"),
    ("cl_khr_subgroup_non_uniform_arithmetic", "arithmetic"),
    ("cl_khr_subgroup_ballot", "ballot"),
    ("cl_khr_subgroup_shuffle", "shuffle"),
    ("cl_khr_subgroup_shuffle_relative", "shuffle-relative"),
    ("cl_khr_subgroup_clustered_reduce", "clustered"),
    ("cl_khr_subgroup_rotate", "rotate"),
];
/// The types that the core collectives take, as a report names them.
const CORE_TYPES: [&str; 6] = ["bool", "i32", "i64", "f16", "f32", "f64"];
/// The linker raises a module to SPIR-V 1.3 for subgroup operations, and never further.
const RAISED_MINOR: u32 = 3;

/// One device, or what several have in common.
pub struct Device {
    /// Each N for which it takes SPIR-V 1.N.
    spirv_minors: BTreeSet<u32>,
    extensions: BTreeSet<String>,
    pub has_workgroup_collectives: bool,
    pub has_subgroups: bool,
}

impl Device {
    /// Reads the lists in `CL_DEVICE_IL_VERSION` and `CL_DEVICE_EXTENSIONS`.
    pub fn new(il_versions: &str, extensions: &str) -> Self {
        let minor_of = |name: &str| name.strip_prefix("SPIR-V_1.")?.parse().ok();
        let extensions: BTreeSet<_> = extensions.split_whitespace().map(str::to_owned).collect();
        Self {
            spirv_minors: il_versions.split_whitespace().filter_map(minor_of).collect(),
            has_workgroup_collectives: false,
            has_subgroups: extensions.contains("cl_khr_subgroups")
                || extensions.contains("cl_intel_subgroups"),
            extensions,
        }
    }

    /// What all those devices have that take SPIR-V, since one module must serve them all.
    pub fn common_to(devices: Vec<Self>) -> Option<Self> {
        let takers = devices.into_iter().filter(|device| !device.spirv_minors.is_empty());
        takers.reduce(|first, second| Self {
            spirv_minors: &first.spirv_minors & &second.spirv_minors,
            extensions: &first.extensions & &second.extensions,
            has_workgroup_collectives: first.has_workgroup_collectives
                && second.has_workgroup_collectives,
            has_subgroups: first.has_subgroups && second.has_subgroups,
        })
    }

    /// The options for a module of SPIR-V 1.`input_minor` that has these collectives.
    pub fn options(&self, input_minor: u32, sites: &[Site]) -> Result<Options, Error> {
        let may_raise = self.spirv_minors.contains(&RAISED_MINOR);
        let newest_minor = if may_raise { input_minor.max(RAISED_MINOR) } else { input_minor };

        let mut options = Options::default();
        options.set("target-env", &format!("spv1.{newest_minor}"))?;
        options.set("subgroup-ops", &self.subgroup_classes(newest_minor))?;
        options.keep_native.workgroup =
            self.has_workgroup_collectives && self.runs_all(sites, "workgroup");
        options.keep_native.subgroup = self.has_subgroups && self.runs_all(sites, "subgroup");
        Ok(options)
    }

    /// The list for `--subgroup-ops`. Only `basic` can be written before SPIR-V 1.3.
    fn subgroup_classes(&self, newest_minor: u32) -> String {
        if !self.has_subgroups {
            return "none".to_owned();
        }
        let mut classes = vec!["basic"];
        for (extension, class) in SUBGROUP_CLASSES {
            if newest_minor >= RAISED_MINOR && self.extensions.contains(extension) {
                classes.push(class);
            }
        }
        classes.join(",")
    }

    /// Whether the device has the extensions for every bare instruction at one scope.
    fn runs_all(&self, sites: &[Site], scope: &str) -> bool {
        let bare = sites.iter().filter(|site| site.symbol.is_none() && site.scope == scope);
        bare.filter_map(needed_extension).all(|extension| self.extensions.contains(extension))
    }
}

/// The extension that a collective needs beyond the core ones of its scope.
fn needed_extension(site: &Site) -> Option<&'static str> {
    if site.instruction.ends_with("KHR") {
        Some("cl_khr_work_group_uniform_arithmetic")
    } else if site.instruction.starts_with("OpGroup")
        && site.scope == "subgroup"
        && !CORE_TYPES.contains(&site.ty.as_str())
    {
        Some("cl_khr_subgroup_extended_types")
    } else {
        None
    }
}
