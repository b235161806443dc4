//! Target environments, under spirv-val's names.

use crate::{error::Error, module::SUBGROUP_MINOR};
use std::{fmt, str::FromStr};

/// Each environment's name, and the minor number of the newest SPIR-V version that it accepts.
/// `TargetEnv::vulkan` relies on the order of the first six.
const ENVIRONMENTS: [(&str, u8); 27] = [
    ("vulkan1.0", 0),
    ("vulkan1.1", 3),
    ("vulkan1.1spv1.4", 4),
    ("vulkan1.2", 5),
    ("vulkan1.3", 6),
    ("vulkan1.4", 6),
    ("spv1.0", 0),
    ("spv1.1", 1),
    ("spv1.2", 2),
    ("spv1.3", 3),
    ("spv1.4", 4),
    ("spv1.5", 5),
    ("spv1.6", 6),
    ("opencl1.2", 0),
    ("opencl1.2embedded", 0),
    ("opencl2.0", 0),
    ("opencl2.0embedded", 0),
    ("opencl2.1", 0),
    ("opencl2.1embedded", 0),
    ("opencl2.2", 2),
    ("opencl2.2embedded", 2),
    ("opengl4.0", 0),
    ("opengl4.1", 0),
    ("opengl4.2", 0),
    ("opengl4.3", 0),
    ("opengl4.5", 0),
    ("webgpu", 3),
];

/// The environment whose rules the output is validated under. It is parsed from one of spirv-val's
/// names for environments, or from `webgpu`, which asks for standard WGSL.
///
/// ```
/// let env: spirv_group::TargetEnv = "vulkan1.1".parse()?;
/// assert_eq!(env.to_string(), "vulkan1.1");
/// # Ok::<(), spirv_group::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetEnv {
    name: &'static str,
    /// The minor number of the newest SPIR-V version that it accepts.
    pub(crate) minor: u8,
}

impl TargetEnv {
    pub(crate) fn has_subgroup_operations(self) -> bool {
        self.minor >= SUBGROUP_MINOR
    }

    pub(crate) fn is_graphics(self) -> bool {
        self.name.starts_with("vulkan") || self.name.starts_with("opengl")
    }

    pub(crate) fn is_webgpu(self) -> bool {
        self.name == "webgpu"
    }

    pub(crate) fn is_opencl_1(self) -> bool {
        self.name.starts_with("opencl1")
    }

    /// The environment of a Vulkan 1.`api_minor` device. `has_spirv_1_4` says whether it has
    /// `VK_KHR_spirv_1_4`, which matters only for Vulkan 1.1.
    pub(crate) fn vulkan(api_minor: u32, has_spirv_1_4: bool) -> Self {
        let [v1_0, v1_1, v1_1_with_spirv_1_4, v1_2, v1_3, v1_4, ..] = ENVIRONMENTS;
        let (name, minor) = match api_minor {
            0 => v1_0,
            1 if has_spirv_1_4 => v1_1_with_spirv_1_4,
            1 => v1_1,
            2 => v1_2,
            3 => v1_3,
            _ => v1_4,
        };
        Self { name, minor }
    }

    pub(crate) fn is_opencl(self) -> bool {
        self.name.starts_with("opencl")
    }
}

impl FromStr for TargetEnv {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let known = ENVIRONMENTS.iter().find(|(name, _)| *name == text);
        known.map(|&(name, minor)| Self { name, minor }).ok_or_else(|| {
            Error::target(format!("no target environment is named `{text}`"))
                .with_help(format!("use one of {}", ENVIRONMENTS.map(|(name, _)| name).join(", ")))
        })
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
