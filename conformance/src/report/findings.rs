//! The report, as its JSON holds it. Later versions only add fields.

use super::predictions::Prediction;
use crate::{
    algorithms::Rate,
    backend::DeviceInfo,
    runner::outcome::{Case, Status},
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    /// 1.
    pub version: u32,
    /// Always `report`, which tells it from the other commands' JSON.
    pub kind: String,
    /// The program that wrote it, with its version.
    pub tool: String,
    pub seed: u64,
    pub seconds: f64,
    /// It was interrupted or ran out of time.
    pub partial: bool,
    pub devices: Vec<Findings>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Findings {
    pub device: DeviceInfo,
    /// As `devices --json` gives them.
    #[serde(default)]
    pub probes: Vec<serde_json::Value>,
    pub collectives: Tests,
    pub algorithms: Tests,
    /// As `bench --json` gives them for one device.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub collective_times: Option<serde_json::Value>,
    #[serde(default)]
    pub rates: Vec<Timing>,
    /// What could not be run, and why.
    #[serde(default)]
    pub errors: Vec<String>,
}

/// The results of some conformance cases. Only the failures are listed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tests {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub not_run: usize,
    pub failures: Vec<Case>,
}

/// One workload's time, beside what the model expected and what others take.
#[derive(Debug, Serialize, Deserialize)]
pub struct Timing {
    #[serde(flatten)]
    pub rate: Rate,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<Prediction>,
    #[serde(default)]
    pub rivals: Vec<Rival>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Rival {
    pub name: String,
    pub milliseconds: f64,
}

impl Findings {
    pub fn new(device: DeviceInfo) -> Self {
        Self {
            device,
            probes: Vec::new(),
            collectives: Tests::default(),
            algorithms: Tests::default(),
            collective_times: None,
            rates: Vec::new(),
            errors: Vec::new(),
        }
    }

    pub fn is_clean(&self) -> bool {
        self.collectives.failed + self.algorithms.failed == 0 && self.errors.is_empty()
    }
}

impl Tests {
    pub fn new(cases: Vec<Case>) -> Self {
        let mut tests = Self::default();
        for case in cases {
            match case.status {
                Status::Passed => tests.passed += 1,
                Status::Skipped => tests.skipped += 1,
                Status::NotRun => tests.not_run += 1,
                Status::Failed => {
                    tests.failed += 1;
                    tests.failures.push(case);
                }
            }
        }
        tests
    }
}
