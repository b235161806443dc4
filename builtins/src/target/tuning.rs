//! What is cheap where. A tuning only ever chooses among bodies that are right on every device.

use super::features::Consumer;
use std::str::FromStr;

/// The devices that bodies are made fastest on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tuning {
    /// The best geometric mean over AMD's and NVIDIA's GPUs.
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
    /// They fold it, and so would one atomic.
    Word,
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

    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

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

    /// The tuning to use for an API. With none chosen, Metal gets that of Apple's GPUs.
    #[doc(hidden)]
    pub fn for_consumer(self, consumer: Consumer) -> Self {
        if self == Self::Balanced && consumer == Consumer::Metal { Self::Apple } else { self }
    }

    /// `scripts/gpucost/table.py` gives the counts behind these.
    pub(crate) fn schedule(self, support: Support, is_scan: bool, width: Option<u32>) -> Schedule {
        use {Support::*, Tuning::*};
        let (block, stretch, joins_natively) = match (self, support, is_scan) {
            (Balanced, ..) if width > Some(32) => return Amd.schedule(support, is_scan, width),
            (Balanced, Word, false) => (None, 2, false),
            (Apple, Word | Integers | Floats, _) | (Nvidia, Word | Integers, false) => {
                (None, 1, true)
            }
            (Nvidia, Word | Integers, true) => (Some(32), 1, true),
            (Nvidia, _, true) => (Some(32), 1, false),
            (Apple | Adreno, _, false) | (Nvidia | Balanced, Floats, false) => (Some(16), 4, false),
            (_, _, false) => (Some(16), 1, false),
            (_, _, true) => (None, 1, false),
        };
        Schedule { block, stretch, joins_natively, all_store: self != Cpu }
    }
}

impl FromStr for Tuning {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let all = [Self::Balanced, Self::Amd, Self::Nvidia, Self::Apple, Self::Adreno, Self::Cpu];
        let found = Self::NAMES.iter().position(|own| *own == name);
        found
            .map(|at| all[at])
            .ok_or_else(|| format!("`{name}` is not one of {}", Self::NAMES.join(", ")))
    }
}
