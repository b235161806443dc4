//! A plan, as `plan.json` holds it. Later versions only add fields.

use crate::{
    error::{Error, refuse},
    formula::Formula,
};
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
    /// The algorithm's name, as the command spells it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub algorithm: String,
    /// A larger count is clamped to this.
    pub max_count: u32,
    /// The elements that one workgroup takes.
    pub tile: u32,
    /// As in a link's report.
    pub device_features: Vec<String>,
    /// As in a link's report.
    pub subgroup_operations: Vec<String>,
    /// The numbers that [`Plan::resized`] can change, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub capacities: BTreeMap<String, Capacity>,
    /// What the device must allow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limits: Option<Limits>,
    /// The buffers that the request's source declares in group 1, and uses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<Resource>,
    /// The caller's buffers, and the scratch.
    pub buffers: Vec<Buffer>,
    /// In order. Each must see what the earlier ones wrote.
    pub steps: Vec<Step>,
}

/// A bound on a count, which can change with no new modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Capacity {
    /// The value that the plan's sizes are for.
    pub value: u32,
    /// The largest value that the modules serve.
    pub most: u32,
}

/// The most that any step needs of the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Limits {
    /// Invocations in a workgroup, all along X.
    pub invocations: u32,
    /// Bytes of workgroup memory.
    pub shared_bytes: u32,
    /// Storage buffers, with those of the source.
    pub storage_buffers: u32,
    /// Uniform buffers, which only a source declares.
    pub uniform_buffers: u32,
}

/// A buffer that the request's source declares.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Resource {
    /// Its name in the source.
    pub name: String,
    /// Its number in group 1.
    pub binding: u32,
    /// Its address space.
    pub kind: ResourceKind,
    /// The access that it is declared with.
    pub access: Access,
    /// Its least size.
    pub bytes: u64,
    /// In MSL only: it ends in a run-time array, so the module takes its size.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_array: bool,
}

/// A resource's address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ResourceKind {
    /// A uniform buffer.
    Uniform,
    /// A storage buffer.
    Storage,
}

/// What a module declares that it does with a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// It only reads it.
    Read,
    /// It may also write it.
    ReadWrite,
}

/// A storage buffer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Buffer {
    /// What steps call it.
    pub name: String,
    /// Its least size.
    pub bytes: u64,
    /// How `bytes` follows from the capacities, unless it is fixed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes_formula: Option<Formula>,
    /// Where it holds a count that the caller gives, the capacity that bounds that count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub capacity: Option<String>,
    /// It is not the caller's, and may start with any contents but its `initial` ones.
    pub scratch: bool,
    /// Its first words. No step changes them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub initial: Vec<u32>,
    /// How each word of `initial` follows from the capacities.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub initial_formulas: Vec<Formula>,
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
    /// The names of the plan's resources that it binds in group 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<String>,
    /// How many workgroups it has.
    #[serde(flatten)]
    pub launch: Launch,
    /// How the number of workgroups along X follows from the capacities, unless it is fixed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workgroups_formula: Option<Formula>,
    /// The invocations along X, Y and Z, which Metal's host has to give.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workgroup_size: Option<[u32; 3]>,
    /// In MSL only: the length of each `threadgroup` argument, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub threadgroup_bytes: Vec<u32>,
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: u64,
    /// The access that the module declares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
    /// In MSL only: it is a run-time array, so the module takes its size.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_array: bool,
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

/// The name of the capacity that every plan has.
pub(crate) const MAX_COUNT: &str = "max_count";

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Plan {
    /// The plan for other values of some capacities. It runs on the same modules.
    ///
    /// # Errors
    ///
    /// If the plan has no such capacity, or its modules do not serve so large a value.
    pub fn resized(&self, values: &[(&str, u32)]) -> Result<Self, Error> {
        let mut plan = self.clone();
        for &(name, value) in values {
            let Some(capacity) = plan.capacities.get_mut(name) else {
                return refuse(format!("the plan has no capacity `{name}`"));
            };
            if value > capacity.most {
                let most = capacity.most;
                return refuse(format!(
                    "`{name}` is {value}, and this plan's modules serve at most {most}: make a new plan"
                ));
            }
            capacity.value = value;
        }
        plan.evaluate_formulas()
            .ok_or_else(|| Error("one of the plan's formulas has no value".to_owned()))?;
        Ok(plan)
    }

    /// Sets every number that has a formula.
    fn evaluate_formulas(&mut self) -> Option<()> {
        let capacity = |name: &str| self.capacities.get(name).map(|capacity| capacity.value);
        let word = |formula: &Formula| u32::try_from(formula.evaluate(&capacity)?).ok();
        self.max_count = capacity(MAX_COUNT).unwrap_or(self.max_count);
        for buffer in &mut self.buffers {
            if let Some(formula) = &buffer.bytes_formula {
                buffer.bytes = formula.evaluate(&capacity)?;
            }
            if !buffer.initial_formulas.is_empty() {
                buffer.initial = buffer.initial_formulas.iter().map(word).collect::<Option<_>>()?;
            }
        }
        for step in &mut self.steps {
            if let Some(formula) = &step.workgroups_formula {
                step.launch = Launch::Workgroups([word(formula)?, 1, 1]);
            }
        }
        Some(())
    }
}
