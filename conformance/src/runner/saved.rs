//! A failing case on disk. Its folder has everything that a driver's developers need to run the case,
//! with or without this program.
//!
//! | File | Contents |
//! |---|---|
//! | `unlinked.spvasm` | The test module before linking. It is there only for people to read. |
//! | `linked.spv` | The linked module. |
//! | `linked.txt` | The linked module as source text, if the device takes WGSL, MSL or HLSL. |
//! | `input.bin` | The input buffer, as little-endian words. |
//! | `expected.json` | The checks that the output buffer must pass. |
//! | `launch.json` | How to dispatch the module. |

use crate::{
    backend::{Backend, Job, Promises},
    case::{POISON, oracle::Check},
};
use serde::{Deserialize, Serialize};
use std::{fs, io, path::Path};

pub struct Saved {
    pub backend: Backend,
    pub job: Job,
    /// This is empty if the expected results depend on the lane layout and the driver gave no output.
    pub checks: Vec<Check>,
}

/// The contents of `launch.json`. Users keep these files, so every field added later has a default.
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

/// A limit on the output buffer's size, so that a damaged `launch.json` cannot exhaust memory. No real
/// case comes near it.
const MAX_OUTPUT_WORDS: usize = 1 << 28;

fn write_words(path: &Path, words: &[u32]) -> io::Result<()> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    fs::write(path, bytes)
}

fn read_words(path: &Path) -> io::Result<Vec<u32>> {
    let bytes = fs::read(path)?;
    let (words, _remainder) = bytes.as_chunks();
    Ok(words.iter().copied().map(u32::from_le_bytes).collect())
}

impl Saved {
    /// Writes the case's folder. `unlinked` is the assembly of the module before linking.
    pub fn write(&self, folder: &Path, unlinked: &str) -> io::Result<()> {
        let job = &self.job;
        let launch = Launch {
            entry_point: job.entry_point.clone(),
            shape: job.shape,
            groups: job.groups,
            subgroup_size: job.subgroup_size,
            features: job.features.clone(),
            output_words: job.output.len(),
            backend: Some(self.backend),
            uses_subgroups: job.uses_subgroups,
            promises: job.promises,
            seed: job.seed,
        };
        // Each check gets one line, so that the file is easy to search.
        let check_lines: Vec<String> =
            self.checks.iter().map(serde_json::to_string).collect::<Result<_, _>>()?;

        fs::create_dir_all(folder)?;
        fs::write(folder.join("unlinked.spvasm"), unlinked)?;
        write_words(&folder.join("linked.spv"), &job.module)?;
        if let Some(text) = &job.text {
            fs::write(folder.join("linked.txt"), text)?;
        }
        write_words(&folder.join("input.bin"), &job.input)?;
        fs::write(folder.join("expected.json"), format!("[\n{}\n]\n", check_lines.join(",\n")))?;
        fs::write(folder.join("launch.json"), serde_json::to_string_pretty(&launch)? + "\n")
    }

    pub fn read(folder: &Path) -> io::Result<Self> {
        let launch: Launch = serde_json::from_slice(&fs::read(folder.join("launch.json"))?)?;
        let job = Job {
            module: read_words(&folder.join("linked.spv"))?,
            text: fs::read_to_string(folder.join("linked.txt")).ok(),
            input: read_words(&folder.join("input.bin"))?,
            output: vec![POISON; launch.output_words.min(MAX_OUTPUT_WORDS)],
            overrides: Default::default(),
            entry_point: launch.entry_point,
            shape: launch.shape,
            groups: launch.groups,
            subgroup_size: launch.subgroup_size,
            features: launch.features,
            uses_subgroups: launch.uses_subgroups,
            promises: launch.promises,
            seed: launch.seed,
        };
        let checks = serde_json::from_slice(&fs::read(folder.join("expected.json"))?)?;
        Ok(Self { backend: launch.backend.unwrap_or(Backend::Vulkan), job, checks })
    }

    /// Describes each check that an output buffer fails.
    pub fn faults(&self, output: &[u32]) -> Vec<String> {
        self.checks
            .iter()
            .filter_map(|check| Some(format!("word {}: {}", check.word, check.fault(output)?)))
            .collect()
    }
}
