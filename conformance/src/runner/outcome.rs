//! The results of a run, as JSON, as JUnit XML, and as a summary for people to read.

use crate::backend::DeviceInfo;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde::{Deserialize, Serialize};
use spirv_group_builtins::{Collective, Scalar};
use std::collections::BTreeMap;

/// The summary lists this many failures. The JSON has them all.
const FAILURES_SHOWN: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    Skipped,
    /// The run ended before this case had a result.
    #[serde(rename = "not-run")]
    NotRun,
}

/// The result of one test case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub id: String,
    pub device: String,
    pub status: Status,
    pub instruction: String,
    /// The scalar type. For a vector, this is the type of its components.
    #[serde(rename = "type")]
    pub ty: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strategy: Option<String>,
    /// Why the case failed or was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// For a failed case, the command that runs it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat: Option<String>,
    /// For a failed case, the folder in which its module and inputs were saved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved: Option<String>,
}

impl Case {
    /// A case for a call of a collective, which has not been run yet.
    pub fn new(id: String, device: &str, call: &Collective) -> Self {
        Self::named(id, device, format!("Op{}", call.kind.name()), call.ty.scalar.to_string())
    }

    /// A case of any kind, which has not been run yet.
    pub fn named(id: String, device: &str, instruction: String, ty: String) -> Self {
        Self {
            id,
            device: device.to_owned(),
            status: Status::NotRun,
            instruction,
            ty,
            strategy: None,
            reason: None,
            repeat: None,
            saved: None,
        }
    }

    /// Records a status that needs an explanation, such as a failure or a skip.
    pub fn settle(&mut self, status: Status, reason: &str) {
        self.status = status;
        self.reason = Some(reason.to_owned());
    }

    /// Indented lines that give the reason, the command to repeat the case, and where it was saved.
    fn details(&self) -> String {
        let mut text = String::new();
        for (label, value) in
            [("", &self.reason), ("repeat: ", &self.repeat), ("saved: ", &self.saved)]
        {
            if let Some(value) = value {
                text += &format!("  {label}{value}\n");
            }
        }
        text
    }
}

/// The results of a whole run. Users store these as JSON, so later releases must be able to read them.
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

/// How many cases have each status.
#[derive(Clone, Copy, Default)]
struct Counts {
    passed: usize,
    failed: usize,
    skipped: usize,
    not_run: usize,
}

impl Counts {
    fn of(cases: &[Case]) -> Self {
        let mut counts = Self::default();
        for case in cases {
            counts.add(case.status);
        }
        counts
    }

    fn add(&mut self, status: Status) {
        match status {
            Status::Passed => self.passed += 1,
            Status::Failed => self.failed += 1,
            Status::Skipped => self.skipped += 1,
            Status::NotRun => self.not_run += 1,
        }
    }

    /// The text of a cell in the summary's table.
    fn cell(self) -> String {
        if self.failed > 0 {
            format!("{} FAIL", self.failed)
        } else if self.passed > 0 {
            self.passed.to_string()
        } else if self.skipped > 0 {
            "skipped".to_owned()
        } else {
            "not run".to_owned()
        }
    }
}

impl Outcome {
    pub fn new(seed: u64, devices: Vec<DeviceInfo>, cases: Vec<Case>, partial: bool) -> Self {
        let Counts { passed, failed, skipped, not_run } = Counts::of(&cases);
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

    /// The results as JUnit XML, with one test suite for each device.
    pub fn junit(&self) -> Result<String, quick_junit::SerializeError> {
        let mut report = quick_junit::Report::new("spirv-group-conform");
        for cases in self.cases.chunk_by(|left, right| left.device == right.device) {
            let mut suite = TestSuite::new(&cases[0].device);
            for case in cases {
                let mut status = match case.status {
                    Status::Passed => TestCaseStatus::success(),
                    Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
                    Status::Skipped => TestCaseStatus::skipped(),
                    Status::NotRun => TestCaseStatus::non_success(NonSuccessKind::Error),
                };
                if let Some(reason) = &case.reason {
                    status.set_message(reason).set_description(case.details());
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

/// One line of the summary's table. The first column is wide enough for an instruction's name.
fn table_row(name: &str, cells: impl IntoIterator<Item = String>) -> String {
    let cells: String = cells.into_iter().map(|cell| format!("{cell:>10}")).collect();
    format!("{name:34}{cells}\n")
}

/// Summarises one device's cases. There is a table with a row for each instruction and a column for each
/// type, then the reasons for any skips, and then the `tally`.
pub fn summary(cases: &[Case]) -> String {
    let mut table = BTreeMap::<&str, BTreeMap<&str, Counts>>::new();
    let mut skips_by_reason = BTreeMap::<&str, usize>::new();
    for case in cases {
        let row = table.entry(&case.instruction).or_default();
        row.entry(&case.ty).or_default().add(case.status);
        if case.status == Status::Skipped
            && let Some(reason) = &case.reason
        {
            *skips_by_reason.entry(reason).or_default() += 1;
        }
    }

    let types = Scalar::ALL.map(|scalar| scalar.to_string());
    let mut text = table_row("cases passed", types.clone());
    for (instruction, row) in table {
        let cell =
            |ty: &String| row.get(ty.as_str()).map_or(".".to_owned(), |counts| counts.cell());
        text += &table_row(instruction, types.iter().map(cell));
    }
    for (reason, count) in skips_by_reason {
        text += &format!("skipped {count}: {reason}\n");
    }
    text + &tally(cases)
}

/// Describes the first few failures, and then counts the cases that have each status.
pub fn tally(cases: &[Case]) -> String {
    let mut text = String::new();
    for case in cases.iter().filter(|case| case.status == Status::Failed).take(FAILURES_SHOWN) {
        text += &format!("FAILED {}\n{}", case.id, case.details());
    }
    let Counts { passed, failed, skipped, not_run } = Counts::of(cases);
    text += &format!("{passed} passed, {failed} failed, {skipped} skipped");
    if not_run > 0 {
        text += &format!(", {not_run} not run");
    }
    text + "\n"
}
