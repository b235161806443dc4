//! How much shared memory an entry point has left for scratch.

use crate::{
    error::{Error, Result},
    module::SharedUse,
    options::Target,
};

/// The limits that devices have. With none given, a shader stays within the least that it met.
const USUAL_LIMITS: [u32; 4] = [16 << 10, 32 << 10, 48 << 10, 64 << 10];
/// The room to aim for in a shader that is past them all.
const MODEST_BYTES: u32 = 1 << 10;

/// One entry point's shared memory.
#[derive(Clone, Copy)]
pub struct Budget {
    pub own: SharedUse,
    pub scratch_bytes: u32,
    /// The end of its shared memory so far.
    pub used_bytes: u32,
    given: Option<u32>,
    max_scratch: Option<u32>,
}

impl Budget {
    pub fn new(own: SharedUse, target: &Target, stage: &str) -> Self {
        // With `max_scratch` the user answers for open lengths.
        let used_bytes =
            own.most_bytes.filter(|_| target.max_scratch_bytes.is_none()).unwrap_or(own.bytes);
        Self {
            own,
            scratch_bytes: 0,
            used_bytes,
            given: target.shared_limit(stage),
            max_scratch: target.max_scratch_bytes,
        }
    }

    fn limit(&self) -> Option<u32> {
        let own = self.used_bytes - self.scratch_bytes.min(self.used_bytes);
        let usual = || USUAL_LIMITS.into_iter().find(|limit| own <= *limit);
        self.given.or_else(|| usual().filter(|_| self.max_scratch.is_none()))
    }

    pub fn left(&self) -> u32 {
        let limits = [(self.limit(), self.used_bytes), (self.max_scratch, self.scratch_bytes)];
        limits
            .into_iter()
            .filter_map(|(limit, used)| Some(limit?.saturating_sub(used)))
            .min()
            .unwrap_or(MODEST_BYTES)
    }

    /// Adds scratch, at the end or where a block puts it.
    pub fn spend(&mut self, name: &str, bytes: u32, block_offset: Option<u32>) -> Result<()> {
        let (limit, own) = (self.limit(), self.own);
        let refuse = |cause: String, help: &str| {
            Err(Error::target(format!("entry point `{name}` {cause}")).with_help(help))
        };
        if own.has_open_block {
            let cause = "has a shared memory block that scratch must follow, but the size of one is a specialisation constant";
            return refuse(
                cause.to_owned(),
                "fix it with --specialize ID=VALUE, or use plain shared variables",
            );
        }
        if own.bytes > 0 && !own.has_plain && block_offset.is_none() {
            let cause = "has shared memory blocks that scratch must follow, but it shares a collective with an entry point that has no blocks";
            return refuse(
                cause.to_owned(),
                "link each with --entry-point NAME, or use plain shared variables",
            );
        }
        if own.most_bytes.is_none() && self.max_scratch.is_none() {
            return refuse(
                "has a shared array whose length is open to specialisation, so scratch could take it past the device's limit, or --max-shared-memory".to_owned(),
                "fix the length with --specialize ID=VALUE or --override NAME=VALUE, or say how much room it always leaves with --max-scratch BYTES",
            );
        }
        let own_bytes = self.used_bytes - self.scratch_bytes.min(self.used_bytes);
        self.scratch_bytes = self.scratch_bytes.saturating_add(bytes);
        self.used_bytes = block_offset.unwrap_or(self.used_bytes).saturating_add(bytes);
        let needs = self.scratch_bytes;
        if let Some(most) = self.max_scratch.filter(|most| needs > *most) {
            return refuse(
                format!("needs at least {needs} bytes of scratch, and may have {most}"),
                "raise --max-scratch",
            );
        }
        let Some(limit) = limit.filter(|limit| self.used_bytes > *limit) else { return Ok(()) };
        let help = if own.has_lent {
            "the lent array cannot hold this scratch: use less shared memory, or raise --max-shared-memory if the device has more"
        } else {
            "lend the collectives one of its arrays with --scratch-in NAME, use less shared memory, or raise --max-shared-memory if the device has more"
        };
        let uses = if own_bytes > own.bytes { "may use" } else { "uses" };
        refuse(
            format!(
                "exceeds the shared memory limit of {limit} bytes by {}: it {uses} {own_bytes} bytes itself, and its collectives need at least {needs}",
                self.used_bytes - limit
            ),
            help,
        )
    }
}
