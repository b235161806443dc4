//! The report as plain data, which `--report` writes as JSON.

use crate::warning::Warning;
use serde::{Deserialize, Serialize};

/// What a link did, and what its output needs. Later releases only add fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format: 1.
    pub version: u32,
    /// The output's SPIR-V version, such as `1.3`.
    pub spirv_version: String,
    /// Every call site that was linked, in module order.
    pub sites: Vec<Site>,
    /// Every entry point, in module order.
    pub entry_points: Vec<EntryPoint>,
    /// The Vulkan features or OpenCL extensions that the output needs for its types, memory model,
    /// shared memory and subgroup operations.
    pub device_features: Vec<String>,
    /// The classes of subgroup operation that the output declares, as `--subgroup-ops` names them.
    pub subgroup_operations: Vec<String>,
    /// Things that the user should know, such as a raised version.
    pub notes: Vec<String>,
    /// The notes that change what the host must do, such as a buffer that it must fill.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// Reasons to think that the output will not run on the target, or will be needlessly slow.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// The workarounds for driver bugs that the generated code uses, by their names in the manual.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workarounds: Vec<String>,
    /// The entry points that were renamed because the output language does not allow their names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub renames: Vec<Rename>,
}

/// An entry point's name in the input, and in the output.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rename {
    /// The name in the input.
    pub from: String,
    /// The name in the output.
    pub to: String,
}

/// A place where a module uses a collective.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Site {
    /// The name of the function that contains the site, or its id, such as `%12`.
    pub function: String,
    /// The source position as `file:line`, if the module has debug information.
    pub location: Option<String>,
    /// The instruction that it is or stands for, such as `OpGroupFAdd`.
    pub instruction: String,
    /// The import that it calls, if it calls one.
    pub symbol: Option<String>,
    /// `workgroup`, `subgroup`, or `runtime` if an operand chooses the scope at run time.
    pub scope: String,
    /// `reduce`, `inclusive-scan`, `exclusive-scan` or `runtime`, if the instruction takes one.
    pub operation: Option<String>,
    /// The type of its value, such as `i32` or `f16x4`. Integer types have no sign.
    #[serde(rename = "type")]
    pub ty: String,
    /// The strategy's name. If an operand chooses among several at run time, they are joined by
    /// `+`. It is empty for a site that has not been linked.
    pub strategy: String,
    /// The workgroup barriers that one call runs, over all its passes and rounds. If that depends on
    /// the operands, it is the most. It is for a linear layout, at the promised width or else at 32
    /// lanes. A workgroup of open size is taken to be as large as it may be, or else to be 256.
    pub barriers: u32,
    /// The strategy and the strategies that it builds on, as in `atomic { within: native }`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub plan: String,
}

/// What linking added to one entry point.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The entry point's name.
    pub name: String,
    /// Its stage, such as `compute` or `kernel`.
    pub stage: String,
    /// The bytes of shared memory that linking added.
    pub scratch_bytes: u32,
    /// The bytes of shared memory that it used before, with specialisation constants at their defaults.
    pub shared_bytes: u32,
    /// The number of workgroup barriers that linking added at its start.
    pub setup_barriers: u32,
    /// In MSL from WGSL, the length that the host sets for each `threadgroup` argument, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub threadgroup_bytes: Vec<u32>,
}

impl std::fmt::Display for Site {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}`", self.function)?;
        if let Some(location) = &self.location {
            write!(f, " ({location})")?;
        }
        write!(f, ": {} {}", self.instruction, self.scope)?;
        if let Some(operation) = &self.operation {
            write!(f, " {operation}")?;
        }
        write!(f, " {}", self.ty)?;
        if let Some(symbol) = &self.symbol {
            write!(f, ", as {symbol}")?;
        }
        Ok(())
    }
}

#[cfg(any(feature = "naga", feature = "spirv-cross"))]
impl Report {
    /// Adds a note that the host must act on. The command prints it even without `--verbose`.
    pub(crate) fn add_notice(&mut self, notice: String) {
        self.notes.push(notice.clone());
        self.notices.push(notice);
    }

    /// HLSL has no built-in for the number of workgroups, so the host supplies it in a buffer.
    pub(crate) fn count_workgroups_at(&mut self, space: u32) {
        self.add_notice(format!(
            "the HLSL reads the number of workgroups from three uints in a constant buffer at \
             register(b1, space{space}), which the host must fill"
        ));
    }

    pub(crate) fn rename(&mut self, from: &str, to: &str, language: &str) {
        if from != to {
            self.add_notice(format!("entry point `{from}` is `{to}` in the {language}"));
            self.renames.push(Rename { from: from.to_owned(), to: to.to_owned() });
        }
    }
}
