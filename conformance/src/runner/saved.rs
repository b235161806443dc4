//! A failing case on disk: all that a driver team needs to run it with or without this program.

use crate::{
    backend::{Backend, Job, Promises},
    case::{POISON, oracle::Check},
};
use serde::{Deserialize, Serialize};
use std::{fs, io, path::Path};

pub struct Saved {
    pub backend: Backend,
    pub job: Job,
    /// Empty if the driver gave no output, or the case was saved without them.
    pub checks: Vec<Check>,
}

#[derive(Serialize, Deserialize)]
struct Launch {
    entry_point: String,
    shape: [u32; 3],
    groups: u32,
    subgroup_size: Option<u32>,
    features: Vec<String>,
    output_words: usize,
    #[serde(default)]
    backend: Option<Backend>,
    #[serde(default)]
    uses_subgroups: bool,
    #[serde(default)]
    promises: Promises,
    #[serde(default)]
    seed: u64,
}

/// More than any case has.
const MAX_OUTPUT_WORDS: usize = 1 << 28;

impl Saved {
    pub fn write(&self, folder: &Path, unlinked: &str) -> io::Result<()> {
        let bytes =
            |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
        let Job {
            entry_point,
            shape,
            groups,
            subgroup_size,
            features,
            uses_subgroups,
            promises,
            seed,
            ..
        } = self.job.clone();
        let (output_words, backend) = (self.job.output.len(), Some(self.backend));
        let launch = Launch {
            entry_point,
            shape,
            groups,
            subgroup_size,
            features,
            output_words,
            backend,
            uses_subgroups,
            promises,
            seed,
        };
        let checks: Vec<String> =
            self.checks.iter().map(serde_json::to_string).collect::<Result<_, _>>()?;
        fs::create_dir_all(folder)?;
        fs::write(folder.join("unlinked.spvasm"), unlinked)?;
        fs::write(folder.join("linked.spv"), bytes(&self.job.module))?;
        self.job.text.iter().try_for_each(|text| fs::write(folder.join("linked.txt"), text))?;
        fs::write(folder.join("input.bin"), bytes(&self.job.input))?;
        fs::write(folder.join("expected.json"), format!("[\n{}\n]\n", checks.join(",\n")))?;
        fs::write(folder.join("launch.json"), serde_json::to_string_pretty(&launch)? + "\n")
    }

    pub fn read(folder: &Path) -> io::Result<Self> {
        let words = |name| {
            Ok::<_, io::Error>(
                fs::read(folder.join(name))?
                    .as_chunks()
                    .0
                    .iter()
                    .copied()
                    .map(u32::from_le_bytes)
                    .collect(),
            )
        };
        let Launch {
            entry_point,
            shape,
            groups,
            subgroup_size,
            features,
            output_words,
            backend,
            uses_subgroups,
            promises,
            seed,
        } = serde_json::from_slice(&fs::read(folder.join("launch.json"))?)?;
        let job = Job {
            module: words("linked.spv")?,
            text: fs::read_to_string(folder.join("linked.txt")).ok(),
            input: words("input.bin")?,
            output: vec![POISON; output_words.min(MAX_OUTPUT_WORDS)],
            overrides: Default::default(),
            entry_point,
            shape,
            groups,
            subgroup_size,
            features,
            uses_subgroups,
            promises,
            seed,
        };
        let checks = serde_json::from_slice(&fs::read(folder.join("expected.json"))?)?;
        Ok(Self { backend: backend.unwrap_or(Backend::Vulkan), job, checks })
    }

    pub fn faults(&self, output: &[u32]) -> Vec<String> {
        self.checks
            .iter()
            .filter_map(|check| Some(format!("word {}: {}", check.word, check.fault(output)?)))
            .collect()
    }
}
