//! What a run found: as JSON, as JUnit XML, and for people.

use crate::backend::DeviceInfo;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde::{Deserialize, Serialize};
use spirv_group_builtins::{Collective, Scalar};
use std::collections::{BTreeMap, BTreeSet};

/// The summary lists this many failures. The JSON has them all.
const FAILURES_SHOWN: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    Skipped,
    /// The run ended before it had a result.
    #[serde(rename = "not-run")]
    NotRun,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub id: String,
    pub device: String,
    pub status: Status,
    pub instruction: String,
    /// The scalar type, also for a vector.
    #[serde(rename = "type")]
    pub ty: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strategy: Option<String>,
    /// Why it failed or was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The command that runs it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat: Option<String>,
    /// The folder with its module and inputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved: Option<String>,
}

impl Case {
    pub fn new(id: String, device: &str, call: &Collective) -> Self {
        Self::named(id, device, format!("Op{}", call.kind.name()), call.ty.scalar.to_string())
    }

    pub fn named(id: String, device: &str, instruction: String, ty: String) -> Self {
        let (device, status) = (device.to_owned(), Status::NotRun);
        Self {
            id,
            device,
            status,
            instruction,
            ty,
            strategy: None,
            reason: None,
            repeat: None,
            saved: None,
        }
    }

    pub fn settle(&mut self, status: Status, reason: &str) {
        (self.status, self.reason) = (status, Some(reason.to_owned()));
    }

    fn failure(&self) -> String {
        let lines = [("", &self.reason), ("repeat: ", &self.repeat), ("saved: ", &self.saved)];
        lines
            .iter()
            .filter_map(|(label, text)| Some(format!("  {label}{}\n", text.as_ref()?)))
            .collect()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub version: u32,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_run: usize,
    /// The run was interrupted, or a device could not be tested.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
    pub seed: u64,
    pub devices: Vec<DeviceInfo>,
    pub cases: Vec<Case>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn count<'a>(cases: impl IntoIterator<Item = &'a Case>) -> [usize; 4] {
    let mut counts = [0; 4];
    cases.into_iter().for_each(|case| counts[case.status as usize] += 1);
    counts
}

impl Outcome {
    pub fn new(seed: u64, devices: Vec<DeviceInfo>, cases: Vec<Case>, partial: bool) -> Self {
        let [passed, failed, skipped, not_run] = count(&cases);
        Self {
            version: 1,
            passed,
            failed,
            skipped,
            not_run,
            partial: partial || not_run > 0,
            seed,
            devices,
            cases,
        }
    }

    pub fn junit(&self) -> Result<String, quick_junit::SerializeError> {
        let mut report = quick_junit::Report::new("spirv-group-conform");
        for cases in self.cases.chunk_by(|a, b| a.device == b.device) {
            let mut suite = TestSuite::new(&cases[0].device);
            for case in cases {
                let mut status = match case.status {
                    Status::Passed => TestCaseStatus::success(),
                    Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
                    Status::Skipped => TestCaseStatus::skipped(),
                    Status::NotRun => TestCaseStatus::non_success(NonSuccessKind::Error),
                };
                if let Some(reason) = &case.reason {
                    status.set_message(reason).set_description(case.failure());
                }
                let mut test = TestCase::new(&case.id, status);
                test.set_classname(&case.instruction);
                suite.add_test_case(test);
            }
            report.add_test_suite(suite);
        }
        report.to_string()
    }
}

/// One device's table of operation by type, its reasons for skips, and its first failures.
pub fn summary(cases: &[Case]) -> String {
    let mut cells = BTreeMap::<(&str, &str), [usize; 4]>::new();
    let mut skips = BTreeMap::<&str, usize>::new();
    for case in cases {
        cells.entry((&case.instruction, &case.ty)).or_default()[case.status as usize] += 1;
        if let (Status::Skipped, Some(reason)) = (case.status, &case.reason) {
            *skips.entry(reason).or_default() += 1;
        }
    }
    let types = Scalar::ALL.map(|scalar| scalar.to_string());
    let row = |name: &str, cells: [String; 8]| {
        format!("{name:34}{}\n", cells.map(|cell| format!("{cell:>10}")).concat())
    };
    let mut text = row("cases passed", types.clone());
    for name in cells.keys().map(|(name, _)| *name).collect::<BTreeSet<_>>() {
        text += &row(
            name,
            types.each_ref().map(|ty| match cells.get(&(name, ty.as_str())) {
                None => ".".to_owned(),
                Some([0, 0, 0, _]) => "not run".to_owned(),
                Some([0, 0, ..]) => "skipped".to_owned(),
                Some([passed, 0, ..]) => passed.to_string(),
                Some([_, failed, ..]) => format!("{failed} FAIL"),
            }),
        );
    }
    text.extend(skips.iter().map(|(reason, count)| format!("skipped {count}: {reason}\n")));
    text + &tally(cases)
}

/// The first failures, and the counts.
pub fn tally(cases: &[Case]) -> String {
    let failures = cases.iter().filter(|case| case.status == Status::Failed).take(FAILURES_SHOWN);
    let text: String =
        failures.map(|case| format!("FAILED {}\n{}", case.id, case.failure())).collect();
    let [passed, failed, skipped, not_run] = count(cases);
    let rest = if not_run > 0 { format!(", {not_run} not run") } else { String::new() };
    text + &format!("{passed} passed, {failed} failed, {skipped} skipped{rest}\n")
}
