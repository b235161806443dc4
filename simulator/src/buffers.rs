//! The buffers that all workgroups share, and the stale values that they may be shown.

use super::{
    arithmetic::ones,
    program::{Field, Slot},
    shared::Access,
};
use fastrand::Rng;
use std::collections::HashMap;

#[derive(Clone)]
pub struct Buffer {
    /// How a fault names it.
    pub name: String,
    pub words: Vec<u32>,
}

/// The part of a buffer that a binding shows.
#[derive(Clone, Copy)]
pub struct View {
    /// Its place in `Buffers::all`.
    pub buffer: usize,
    pub first_word: usize,
    pub is_writable: bool,
}

/// One word, as its buffer's place in `Buffers::all` and its index there.
type Address = (usize, usize);

/// A value that a word has lost.
#[derive(Clone, Copy)]
struct Lost {
    value: u32,
    /// The workgroup that replaced it.
    writer: u32,
}

/// What workgroups have yet to see of each other's writes, within one dispatch.
///
/// A read may give any value that its word has held, but never one older than the workgroup has
/// already seen there. An atomic update always works on the newest. This is all that relaxed
/// atomics promise.
#[derive(Clone)]
pub struct Staleness {
    /// The values that each written word has lost, oldest first.
    history: HashMap<Address, Vec<Lost>>,
    /// By workgroup and word, the place in the history of the newest value that it has seen.
    seen: HashMap<(u32, Address), usize>,
    rng: Rng,
}

impl Staleness {
    /// One workgroup in this many always reads the oldest value that it may.
    const BLIND_ONE_IN: u32 = 3;
    /// A workgroup sees the writes of those that started more than this many places before it.
    /// Otherwise a blind one would redo every earlier tile, and the work would grow as their square.
    const HORIZON: u32 = 8;

    pub fn new(rng: Rng) -> Self {
        Self { history: HashMap::new(), seen: HashMap::new(), rng }
    }

    fn read(&mut self, workgroup: u32, address: Address, newest: u32) -> u32 {
        let Some(history) = self.history.get(&address) else { return newest };
        let seen = self.seen.entry((workgroup, address)).or_insert_with(|| {
            let settled = history.iter().rposition(|lost| lost.writer + Self::HORIZON < workgroup);
            settled.map_or(0, |last| last + 1)
        });
        if workgroup % Self::BLIND_ONE_IN != 1 {
            *seen = self.rng.usize(*seen..=history.len());
        }
        history.get(*seen).map_or(newest, |lost| lost.value)
    }

    fn overwrite(&mut self, workgroup: u32, address: Address, value: u32) {
        let history = self.history.entry(address).or_default();
        history.push(Lost { value, writer: workgroup });
        self.seen.insert((workgroup, address), history.len());
    }
}

#[derive(Clone, Default)]
pub struct Buffers {
    pub all: Vec<Buffer>,
    /// By slot.
    views: Vec<Option<View>>,
    /// If this is `None`, every read gives the newest value.
    pub staleness: Option<Staleness>,
    /// A store of an undefined value writes rubbish, and is not a fault.
    pub takes_undefined: bool,
}

impl Buffers {
    pub fn new(all: Vec<Buffer>) -> Self {
        Self { all, ..Self::default() }
    }

    pub fn unbind_all(&mut self) {
        self.views.clear();
    }

    pub fn bind(&mut self, Slot(slot): Slot, view: View) {
        self.views.resize(self.views.len().max(slot + 1), None);
        self.views[slot] = Some(view);
    }

    fn view(&self, Slot(slot): Slot) -> Result<View, String> {
        let view = self.views.get(slot).copied().flatten();
        view.ok_or_else(|| "an access to a binding that has no buffer".to_owned())
    }

    /// A number for a binding's first byte that no other buffer's bytes have.
    pub fn base_address(&self, slot: Slot) -> u64 {
        let address = |view: View| (view.buffer as u64) << 40 | (4 * view.first_word as u64);
        self.view(slot).map_or(0, address)
    }

    pub fn bound_bytes(&self, slot: Slot) -> Result<usize, String> {
        let view = self.view(slot)?;
        Ok(4 * self.all[view.buffer].words.len().saturating_sub(view.first_word))
    }

    /// Gives the scalar at `field`. Unless the access is a read, `update` then replaces it.
    #[inline]
    pub fn access(
        &mut self,
        workgroup: u32,
        slot: Slot,
        field: Field,
        access: Access,
        update: impl Fn(u64) -> u64,
    ) -> Result<u64, String> {
        let view = self.view(slot)?;
        let Buffer { name, words } = &mut self.all[view.buffer];
        let first = view.first_word + field.offset / 4;
        let Some(words) = words.get_mut(first..first + field.bits.div_ceil(32) as usize) else {
            return Err(format!("out-of-bounds access: word {first} of {name}"));
        };
        let mut whole = 0;
        for (index, word) in words.iter().enumerate().rev() {
            let word = match &mut self.staleness {
                Some(staleness) if access == Access::Read => {
                    staleness.read(workgroup, (view.buffer, first + index), *word)
                }
                _ => *word,
            };
            whole = whole << 32 | u64::from(word);
        }
        // A scalar that is narrower than a word takes only a part of one.
        let shift = 8 * (field.offset % 4);
        let mask = ones(field.bits);
        let old = whole >> shift & mask;
        if access == Access::Read {
            return Ok(old);
        }
        if !view.is_writable {
            return Err(format!("a write to {name}"));
        }
        let whole = whole & !(mask << shift) | (update(old) & mask) << shift;
        for (index, word) in words.iter_mut().enumerate() {
            if let Some(staleness) = &mut self.staleness {
                staleness.overwrite(workgroup, (view.buffer, first + index), *word);
            }
            *word = (whole >> (32 * index)) as u32;
        }
        Ok(old)
    }
}
