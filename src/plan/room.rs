//! How much shared memory an entry point has left for scratch.

use crate::{
    error::{Error, Result},
    module::SharedUse,
    options::Target,
};

/// The limits that devices have. If the target gives none, a shader that fitted one of these before
/// linking must still fit it afterwards.
const USUAL_LIMITS: [u32; 4] = [16 << 10, 32 << 10, 48 << 10, 64 << 10];
/// The scratch to aim for in a shader that is already past all of those.
const MODEST_BYTES: u32 = 1 << 10;

/// One entry point's shared memory.
#[derive(Clone, Copy)]
pub struct Budget {
    /// The entry point's own variables.
    pub declared: SharedUse,
    pub scratch_bytes: u32,
    /// The end of its variables and its scratch so far.
    pub used_bytes: u32,
    /// The device's limit, if the target gives one.
    device_limit: Option<u32>,
    max_scratch: Option<u32>,
}

impl Budget {
    pub fn new(declared: SharedUse, target: &Target, stage: &str) -> Self {
        // With `--max-scratch`, the user answers for arrays whose lengths are not yet specialised.
        let used_bytes = match target.max_scratch_bytes {
            Some(_) => declared.bytes,
            None => declared.most_bytes.unwrap_or(declared.bytes),
        };
        Self {
            declared,
            scratch_bytes: 0,
            used_bytes,
            device_limit: target.shared_limit(stage),
            max_scratch: target.max_scratch_bytes,
        }
    }

    fn bytes_without_scratch(&self) -> u32 {
        self.used_bytes.saturating_sub(self.scratch_bytes)
    }

    fn limit(&self) -> Option<u32> {
        if self.device_limit.is_some() || self.max_scratch.is_some() {
            return self.device_limit;
        }
        USUAL_LIMITS.into_iter().find(|limit| self.bytes_without_scratch() <= *limit)
    }

    /// The bytes that further scratch may take.
    pub fn left(&self) -> u32 {
        let within_limit = self.limit().map(|limit| limit.saturating_sub(self.used_bytes));
        let within_max_scratch = self.max_scratch.map(|max| max.saturating_sub(self.scratch_bytes));
        within_limit.into_iter().chain(within_max_scratch).min().unwrap_or(MODEST_BYTES)
    }

    /// The budget as it was before scratch of this size was added.
    pub fn refunded(self, bytes: u32) -> Self {
        Self {
            scratch_bytes: self.scratch_bytes.saturating_sub(bytes),
            used_bytes: self.used_bytes.saturating_sub(bytes),
            ..self
        }
    }

    /// The bytes that would be left under the largest usual limit. A shader that nearly fills even
    /// that is compared with one that leaves scratch the smallest usual limit.
    pub fn left_on_largest_device(&self) -> u32 {
        let [smallest, .., largest] = USUAL_LIMITS;
        largest.saturating_sub(self.used_bytes).max(smallest)
    }

    /// The remedy for a warning: how to leave this many bytes for further scratch.
    pub fn ways_to_leave(&self, bytes: u32) -> String {
        let mut flags = Vec::new();
        let scratch = self.scratch_bytes.saturating_add(bytes);
        if self.max_scratch.is_some_and(|max| max < scratch) {
            flags.push(format!("--max-scratch {scratch}"));
        }
        let total = self.used_bytes.saturating_add(bytes);
        let has_no_bound = self.limit().is_none() && self.max_scratch.is_none();
        if has_no_bound || self.limit().is_some_and(|limit| limit < total) {
            flags.push(format!("--max-shared-memory {total}"));
        }
        let mut remedy = format!("pass {} if the device has {total} bytes", flags.join(" "));
        if self.declared.bytes > 0 && !self.declared.has_lent {
            remedy += ", or lend the collectives an array that is free during the calls with --scratch-in NAME";
        }
        remedy
    }

    /// Adds scratch to the entry point of this name, at the end or else at `block_offset`.
    pub fn spend(&mut self, name: &str, bytes: u32, block_offset: Option<u32>) -> Result<()> {
        let declared = self.declared;
        let refuse = |cause: &str, help: &str| {
            Err(Error::target(format!("entry point `{name}` {cause}")).with_help(help))
        };
        if declared.has_open_block {
            return refuse(
                "has a shared memory block that scratch must follow, but the size of one is a specialisation constant",
                "fix it with --specialize ID=VALUE, or use plain shared variables",
            );
        }
        if declared.bytes > 0 && !declared.has_plain && block_offset.is_none() {
            return refuse(
                "has shared memory blocks that scratch must follow, but it shares a collective with an entry point that has no blocks",
                "link each with --entry-point NAME, or use plain shared variables",
            );
        }
        if declared.most_bytes.is_none() && self.max_scratch.is_none() {
            return refuse(
                "has a shared array whose length is open to specialisation, so scratch could take it past the device's limit, or --max-shared-memory",
                "fix the length with --specialize ID=VALUE or --override NAME=VALUE, or say how much room it always leaves with --max-scratch BYTES",
            );
        }

        let limit = self.limit();
        let declared_bytes = self.bytes_without_scratch();
        self.scratch_bytes = self.scratch_bytes.saturating_add(bytes);
        self.used_bytes = block_offset.unwrap_or(self.used_bytes).saturating_add(bytes);
        let needed = self.scratch_bytes;
        if let Some(max) = self.max_scratch.filter(|max| needed > *max) {
            let cause = format!("needs at least {needed} bytes of scratch, and may have {max}");
            return refuse(&cause, "raise --max-scratch");
        }

        let Some(limit) = limit.filter(|limit| self.used_bytes > *limit) else { return Ok(()) };
        let excess = self.used_bytes - limit;
        let uses = if declared_bytes > declared.bytes { "may use" } else { "uses" };
        let cause = format!(
            "exceeds the shared memory limit of {limit} bytes by {excess}: it {uses} {declared_bytes} \
             bytes itself, and its collectives need at least {needed}"
        );
        let help = if declared.has_lent {
            "the lent array cannot hold this scratch: use less shared memory, or raise --max-shared-memory if the device has more"
        } else {
            "lend the collectives one of its arrays with --scratch-in NAME, use less shared memory, or raise --max-shared-memory if the device has more"
        };
        refuse(&cause, help)
    }
}
