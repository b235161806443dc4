//! A plan while it is put together, and the first step that every plan has.

use crate::{
    plan::{Binding, Buffer, Indirect, Launch, Plan, Step},
    request::{Error, Request},
};
use std::collections::BTreeMap;

/// In every workgroup.
pub const INVOCATIONS: u32 = 256;
/// The tiles in each workgroup of a `batches` launch.
pub const BATCH: u32 = 8;
/// What every device allows: workgroups in a dispatch, and bytes in a binding.
const MAX_WORKGROUPS: u32 = 65_535;
const MAX_BUFFER_BYTES: u64 = 128 << 20;

/// What the kernels are shaped for.
#[derive(Clone, Copy, Debug)]
pub struct Device {
    pub shared_bytes: u32,
    /// Neighbouring invocations gain nothing there by reading neighbouring words.
    pub is_cpu: bool,
}

/// A module's WGSL, with what it needs of the linker.
#[derive(Debug, Default)]
pub struct Source {
    pub text: String,
    pub scratch_in: Option<String>,
}

/// Each module has one entry point, and until it is linked it has that one's name.
#[derive(Debug)]
pub struct Draft {
    pub plan: Plan,
    pub sources: BTreeMap<String, Source>,
    /// The order of combination must be the same in every workgroup and every run.
    pub is_ordered: bool,
    items: u32,
    head: String,
    max_buffer_bytes: u64,
}

/// The words that workgroups talk through, which `prepare` clears.
#[derive(Clone, Copy, Default)]
pub struct State {
    pub header: u32,
    pub per_tile: u32,
}

/// Compilers keep items in registers only if every index is a constant, and not all unroll loops.
fn unrolled(text: &str, items: u32) -> String {
    let line = |line: &str| match line.trim().strip_prefix("for (var k = 0u; k < ITEMS; k++) {") {
        Some(body) => (0..items).map(|k| format!("    {{ const k = {k}u;{body}\n")).collect(),
        None => format!("{line}\n"),
    };
    text.lines().map(line).collect()
}

impl Draft {
    /// With the buffer `count`, and the step that sizes the others' launches.
    pub(crate) fn new(
        request: &Request,
        device: Device,
        items: u32,
        state: State,
    ) -> Result<Self, Error> {
        let (max_count, tile) = (request.max_count, items * INVOCATIONS);
        if max_count.div_ceil(tile) > MAX_WORKGROUPS {
            return Err(Error(format!(
                "--max-count is past this plan's limit of {}",
                MAX_WORKGROUPS * tile
            )));
        }
        let plan = Plan {
            version: 1,
            max_count,
            tile,
            device_features: vec![],
            subgroup_operations: vec![],
            buffers: vec![],
            steps: vec![],
        };
        let words = state.header + max_count.div_ceil(tile).max(1) * state.per_tile;
        let clearers = words.div_ceil(16 * INVOCATIONS);
        let head = format!(
            "const MAX_COUNT = {max_count}u;\nconst ITEMS = {items}u;\nconst BATCH = {BATCH}u;\nconst STATE_HEADER = {}u;\n\
             const STATE_PER_TILE = {}u;\nconst CLEARERS = {clearers}u;\nconst STALLS = {};\nconst IS_CPU = {};\n{}",
            state.header,
            state.per_tile,
            request.stalls,
            device.is_cpu,
            include_str!("shaders/tiles.wgsl")
        );
        let max_buffer_bytes = request.max_buffer_bytes.unwrap_or(MAX_BUFFER_BYTES);
        let mut this = Self {
            plan,
            sources: BTreeMap::new(),
            is_ordered: false,
            items,
            head,
            max_buffer_bytes,
        };
        this.buffer("count", 1, false)?;
        this.buffer("state", words.into(), true)?;
        this.buffer("launches", 6, true)?;
        this.module("prepare", "", &[include_str!("shaders/prepare.wgsl")]);
        this.step("prepare", &["state", "launches"], Launch::Workgroups([clearers, 1, 1]));
        Ok(this)
    }

    pub(crate) fn buffer(
        &mut self,
        name: &str,
        words: u64,
        scratch: bool,
    ) -> Result<&mut Buffer, Error> {
        let (bytes, limit) = (4 * words, self.max_buffer_bytes);
        if bytes > limit {
            return Err(Error(format!(
                "`{name}` would take {bytes} bytes, past the limit of {limit}: lower --max-count, or give the device's --max-buffer-bytes"
            )));
        }
        Ok(self.plan.buffers.push_mut(Buffer {
            name: name.to_owned(),
            bytes,
            scratch,
            initial: vec![],
        }))
    }

    /// A buffer of the most elements, each of this many words.
    pub(crate) fn column(&mut self, name: &str, words: u32, scratch: bool) -> Result<(), Error> {
        self.buffer(name, u64::from(self.plan.max_count.max(1)) * u64::from(words), scratch)
            .map(drop)
    }

    /// The user's text comes first, so that an error there has its own line.
    pub(crate) fn module(&mut self, name: &str, users: &str, parts: &[&str]) -> &mut Source {
        let text = format!("{users}\n{}{}", self.head, unrolled(&parts.join("\n"), self.items));
        self.sources.entry(name.to_owned()).or_insert(Source { text, scratch_in: None })
    }

    /// Binding 0 is `count`, and these follow.
    pub(crate) fn step(&mut self, module: &str, buffers: &[&str], launch: Launch) -> &mut Step {
        let bind = |(binding, name): (u32, &&str)| Binding {
            binding,
            buffer: (*name).to_owned(),
            offset: 0,
        };
        let bindings = (0..).zip(["count"].iter().chain(buffers)).map(bind).collect();
        self.plan.steps.push_mut(Step {
            module: module.to_owned(),
            entry_point: module.to_owned(),
            bindings,
            launch,
        })
    }
}

/// A workgroup for each tile, and one if there are none.
pub fn tiles() -> Launch {
    Launch::Indirect(Indirect { buffer: "launches".to_owned(), offset: 0 })
}

pub fn batches() -> Launch {
    Launch::Indirect(Indirect { buffer: "launches".to_owned(), offset: 12 })
}
