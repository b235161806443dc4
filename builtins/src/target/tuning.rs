//! What is cheap where. A tuning only ever chooses among bodies that are right on every device.

use std::str::FromStr;

/// The devices that bodies are made fastest on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tuning {
    /// The best geometric mean over the GPUs.
    #[default]
    Balanced,
    /// AMD's GPUs.
    Amd,
    /// NVIDIA's GPUs.
    Nvidia,
    /// Apple's GPUs.
    Apple,
    /// Qualcomm's GPUs.
    Adreno,
    /// Drivers that run on a CPU, where barriers cost most.
    Cpu,
}

/// What the device's own instructions can do for a monoid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// They fold it, as integers.
    Integers,
    Floats,
    Shuffles,
}

/// How a fold with one barrier divides its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule {
    /// The lanes that shuffles fold before the barrier. With none, an instruction folds the subgroup.
    pub block: Option<u32>,
    /// The slots that each lane folds alone after the barrier.
    pub stretch: u32,
    /// An instruction joins the lanes' stretches, and not a butterfly.
    pub joins_natively: bool,
    /// Every lane stores, which saves the branch around one lane's store.
    pub all_store: bool,
}

impl Tuning {
    #[doc(hidden)]
    pub const NAMES: &[&str] = &["balanced", "amd", "nvidia", "apple", "adreno", "cpu"];

    /// By its PCI or Khronos id.
    #[doc(hidden)]
    pub fn of_vendor(id: u32) -> Self {
        match id {
            0x1002 => Self::Amd,
            0x10de => Self::Nvidia,
            0x106b => Self::Apple,
            0x5143 => Self::Adreno,
            _ => Self::Balanced,
        }
    }

    pub(crate) fn schedule(self, support: Support, is_scan: bool) -> Schedule {
        let _ = (support, is_scan);
        let t: Vec<u32> = std::env::var("TUNE").unwrap_or_default().split(',').filter_map(|x| x.parse().ok()).collect();
        let t = if t.len() < 4 { vec![16, 1, 0, 0] } else { t };
        Schedule { block: Some(t[0]).filter(|x| *x > 0), stretch: t[1], joins_natively: t[2] == 1, all_store: t[3] == 1 }
    }
}

impl FromStr for Tuning {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let all = [Self::Balanced, Self::Amd, Self::Nvidia, Self::Apple, Self::Adreno, Self::Cpu];
        let found = Self::NAMES.iter().position(|own| *own == name);
        found.map(|at| all[at]).ok_or_else(|| format!("`{name}` is not one of {}", Self::NAMES.join(", ")))
    }
}
