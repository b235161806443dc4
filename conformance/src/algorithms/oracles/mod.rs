//! A file for each algorithm, with its cases, its workloads and its implementation on the host.

mod compact;
mod expand;
mod histogram;
mod merge;
mod reduce;
mod runs;
mod scan;
mod search;
mod sort;
mod top_k;

use super::case::{Case, Oracle, Workload};

static ORACLES: &[&Oracle] = &[
    &sort::ORACLE,
    &scan::ORACLE,
    &reduce::ORACLE,
    &compact::ORACLE,
    &runs::ORACLE,
    &top_k::ORACLE,
    &histogram::ORACLE,
    &expand::ORACLE,
    &search::ORACLE,
    &merge::ORACLE,
    // A new algorithm adds its line here.
];

pub fn cases() -> Vec<Case> {
    ORACLES.iter().flat_map(|oracle| (oracle.cases)()).collect()
}

pub fn workloads() -> Vec<Workload> {
    ORACLES.iter().flat_map(|oracle| (oracle.workloads)()).collect()
}
