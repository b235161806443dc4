//! A plan, as `plan.json` holds it. Later versions only add fields.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A plan with its modules.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    /// What to run.
    pub plan: Plan,
    /// By the names that the steps give them.
    pub modules: BTreeMap<String, Module>,
}

/// A linked module.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Module {
    /// In a source language, or SPIR-V assembly.
    Text(String),
    /// Binary SPIR-V.
    Words(Vec<u32>),
}

/// Buffers, and the dispatches to run on them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    /// 1.
    pub version: u32,
    /// A larger count is taken as this.
    pub max_count: u32,
    /// The elements that one workgroup takes.
    pub tile: u32,
    /// As in a link's report.
    pub device_features: Vec<String>,
    /// As in a link's report.
    pub subgroup_operations: Vec<String>,
    /// The caller's, and the scratch.
    pub buffers: Vec<Buffer>,
    /// In order. Each must see what the earlier ones wrote.
    pub steps: Vec<Step>,
}

/// A storage buffer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Buffer {
    /// What steps call it.
    pub name: String,
    /// Its least size.
    pub bytes: u64,
    /// It is not the caller's, and may start with any contents but its `initial` ones.
    pub scratch: bool,
    /// Its first words. No step changes them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub initial: Vec<u32>,
}

/// One dispatch.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// The module's file name.
    pub module: String,
    /// Its name in that module.
    pub entry_point: String,
    /// All are storage buffers in group 0.
    pub bindings: Vec<Binding>,
    /// How many workgroups it has.
    #[serde(flatten)]
    pub launch: Launch,
}

/// Where a step finds a buffer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Binding {
    /// Its number in group 0.
    pub binding: u32,
    /// The buffer's name.
    pub buffer: String,
    /// In bytes: a multiple of 256.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub offset: u64,
}

/// A dispatch's size.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Launch {
    /// Along X, Y and Z.
    Workgroups([u32; 3]),
    /// As an earlier step wrote it.
    Indirect(Indirect),
}

/// Three words of a buffer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Indirect {
    /// The buffer's name.
    pub buffer: String,
    /// In bytes.
    pub offset: u64,
}

fn is_zero(offset: &u64) -> bool {
    *offset == 0
}
