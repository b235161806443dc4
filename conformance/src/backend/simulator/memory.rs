//! Buffers, and shared memory with its race detector.
//!
//! Two accesses are ordered if they are one invocation's, or a barrier that orders memory lies
//! between them. Nothing else counts, not even that they are in one subgroup, so a race is found
//! whatever the schedule.

use super::{
    counts::Counts,
    decode::{FIRST_SHARED, INPUT_BUFFER, OUTPUT_BUFFER, Program},
    registers::Mask,
};
use crate::backend::device::Job;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Atomic,
}

/// Who makes an access, and how many of its subgroup's barriers came before.
#[derive(Clone, Copy)]
pub struct Actor {
    pub subgroup: u32,
    pub lane: u32,
    pub subgroup_epoch: u32,
    /// The lanes that the last of those waited for.
    pub peers: Mask,
}

/// What a word holds. Shared memory may hold an undefined value, as a register may.
#[derive(Clone, Copy)]
pub struct Content {
    pub bits: u64,
    pub is_defined: bool,
}

/// Stands for more than one subgroup or lane.
const SEVERAL: u32 = u32::MAX;
const RUBBISH: u32 = 0x5bad_5bad;

#[derive(Clone, Default)]
struct Word {
    value: Option<Content>,
    /// For each kind of access: the latest epoch with one, and who made those.
    last: [Option<(u32, Actor)>; 3],
}

pub struct Memory<'a> {
    input: &'a [u32],
    pub output: Vec<u32>,
    shared: Vec<Vec<Word>>,
    epoch: u32,
    /// An undefined value becomes `RUBBISH` in the output, and is no fault.
    pub takes_undefined: bool,
    pub counts: Counts,
}

impl<'a> Memory<'a> {
    pub fn new(program: &Program, job: &'a Job) -> Self {
        let shared = program.shared.iter().map(|len| vec![Word::default(); *len]).collect();
        Self {
            input: &job.input,
            output: job.output.clone(),
            shared,
            epoch: 0,
            takes_undefined: job.promises.stores_undefined,
            counts: Counts::default(),
        }
    }

    pub fn start_workgroup(&mut self) {
        self.shared.iter_mut().for_each(|array| array.fill(Word::default()));
    }

    pub fn barrier(&mut self, orders_memory: bool) {
        self.counts.barriers += 1;
        self.epoch += u32::from(orders_memory);
    }

    pub fn buffer_len(&self, pointer: u64) -> usize {
        if pointer >> 32 == INPUT_BUFFER { self.input.len() } else { self.output.len() }
    }

    pub fn is_shared(pointer: u64) -> bool {
        pointer >> 32 >= FIRST_SHARED
    }

    /// Replaces a word by `update` of it, and gives the result. `None` is an unwritten word.
    pub fn access(
        &mut self,
        pointer: u64,
        access: Access,
        actor: Actor,
        update: impl Fn(Option<Content>) -> Option<Content>,
    ) -> Result<Content, String> {
        let (object, offset) = (pointer >> 32, pointer as u32 as usize);
        let defined = |word: u32| Content { bits: word.into(), is_defined: true };
        let outside = |what| format!("out-of-bounds access: word {offset} of {what}");
        match object {
            INPUT_BUFFER if access != Access::Read => {
                return Err("a write to the input buffer".to_owned());
            }
            INPUT_BUFFER => {
                return self
                    .input
                    .get(offset)
                    .map(|word| defined(*word))
                    .ok_or_else(|| outside("the input"));
            }
            OUTPUT_BUFFER => {
                let word = self.output.get_mut(offset).ok_or_else(|| outside("the output"))?;
                let bits = |new: Content| if new.is_defined { new.bits as u32 } else { RUBBISH };
                *word = update(Some(defined(*word))).map_or(*word, bits);
                return Ok(defined(*word));
            }
            _ => {}
        }
        let array = self.shared.get_mut((object - FIRST_SHARED) as usize);
        let word = array
            .and_then(|array| array.get_mut(offset))
            .ok_or_else(|| outside("shared memory"))?;
        *match access {
            Access::Read => &mut self.counts.shared_reads,
            Access::Write => &mut self.counts.shared_writes,
            Access::Atomic => &mut self.counts.shared_atomics,
        } += 1;
        word.record(self.epoch, access, actor).map_err(|clash| {
            format!(
                "race on shared word {offset}: lane {} of subgroup {} {clash}",
                actor.lane, actor.subgroup
            )
        })?;
        word.value = update(word.value);
        word.value.ok_or_else(|| format!("read of unwritten scratch: shared word {offset}"))
    }
}

impl Word {
    fn record(&mut self, epoch: u32, access: Access, actor: Actor) -> Result<(), String> {
        const VERBS: [&str; 3] = ["reads", "writes", "atomically updates"];
        let unordered = |earlier: Option<(u32, Actor)>| {
            let (_, other) = earlier.filter(|(then, _)| *then == epoch)?;
            let has_met = other.lane == SEVERAL || actor.peers >> other.lane & 1 == 1;
            let is_ordered = other.subgroup == actor.subgroup
                && (other.lane == actor.lane
                    || has_met && other.subgroup_epoch < actor.subgroup_epoch);
            (!is_ordered).then_some(other)
        };
        for other in [Access::Read, Access::Write, Access::Atomic] {
            let conflicts = other != access || access == Access::Write;
            if conflicts && unordered(self.last[other as usize]).is_some() {
                let [mine, theirs] = [access, other].map(|access| VERBS[access as usize]);
                return Err(format!(
                    "{mine} what another invocation {theirs}, with no barrier between"
                ));
            }
        }
        let merged = unordered(self.last[access as usize]).map_or(actor, |other| {
            let subgroup = if other.subgroup == actor.subgroup { actor.subgroup } else { SEVERAL };
            Actor { subgroup, lane: SEVERAL, ..actor }
        });
        self.last[access as usize] = Some((epoch, merged));
        Ok(())
    }
}
