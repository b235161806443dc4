//! Checks what a caller gives for a plan's buffers. Every error names the buffer.

use super::slots::{ALIGNMENT, Role, Slot, Slots};
use crate::{error::Error, plan::ResourceKind};

/// The name under which a caller lends scratch.
pub const SCRATCH: &str = "scratch";

/// Some bytes of a buffer of any API.
#[derive(Clone, Copy, Debug)]
pub struct Range<B> {
    pub buffer: B,
    pub offset: u64,
    pub size: u64,
}

/// What a caller gives under one name.
#[derive(Clone, Copy, Debug)]
pub enum Given<B> {
    Range(Range<B>),
    Count(u32),
}

/// A caller's arguments, which suit the plan.
pub struct Checked<B> {
    /// For each slot, its argument, cut to the bytes that steps bind. Scratch has none.
    pub by_slot: Vec<Option<Given<B>>>,
    pub scratch: Option<Range<B>>,
}

impl<B: PartialEq> Range<B> {
    fn overlaps(&self, other: &Self) -> bool {
        self.buffer == other.buffer
            && self.offset < other.offset.saturating_add(other.size)
            && other.offset < self.offset.saturating_add(self.size)
    }
}

/// Matches the arguments with the slots. A caller's scratch must hold `scratch_bytes`.
pub fn check<B: Clone + PartialEq>(
    slots: &Slots,
    scratch_bytes: u64,
    arguments: &[(&str, Given<B>)],
) -> Result<Checked<B>, Error> {
    let is_slot =
        |name: &str| slots.all.iter().any(|slot| slot.role != Role::Scratch && slot.name == name);
    let find = |name: &str| arguments.iter().find(|(given, _)| *given == name).map(|(_, it)| it);
    for (position, (name, _)) in arguments.iter().enumerate() {
        if !is_slot(name) && *name != SCRATCH {
            return Err(Error(format!("the buffer `{name}` is not in the plan")));
        }
        if arguments[..position].iter().any(|(earlier, _)| earlier == name) {
            return Err(Error(format!("the buffer `{name}` is given twice")));
        }
    }

    let mut by_slot = Vec::new();
    for slot in &slots.all {
        by_slot.push(match find(&slot.name) {
            _ if slot.role == Role::Scratch => None,
            Some(argument) => Some(check_one(slot, argument)?),
            None => return Err(slot.refuse("is missing")),
        });
    }
    // A user's source may have taken the name for a resource.
    let scratch = find(SCRATCH).filter(|_| !is_slot(SCRATCH));
    let scratch = scratch.map(|argument| check_scratch(argument, scratch_bytes)).transpose()?;

    let checked = Checked { by_slot, scratch };
    check_overlaps(slots, &checked)?;
    Ok(checked)
}

fn check_one<B: Clone>(slot: &Slot, argument: &Given<B>) -> Result<Given<B>, Error> {
    match (argument, &slot.capacity) {
        (Given::Count(_), None) => Err(slot.refuse("is not a count, so it cannot be a number")),
        (Given::Count(count), Some((capacity, most))) if count > most => {
            Err(Error(format!("`{}` is {count}, and `{capacity}` is {most}", slot.name)))
        }
        (Given::Count(count), Some(_)) => Ok(Given::Count(*count)),
        (Given::Range(range), _) if !range.offset.is_multiple_of(4) => {
            Err(slot.refuse(&format!("has the offset {}, which is no multiple of 4", range.offset)))
        }
        (Given::Range(range), _) if range.size < slot.bytes => {
            Err(slot.refuse(&format!("has {} bytes, and needs {}", range.size, slot.bytes)))
        }
        (Given::Range(range), _) => {
            // A source's storage buffer may end in an array of any length, so all of it is bound.
            let is_open_ended = slot.role == Role::Resource(ResourceKind::Storage);
            let size = if is_open_ended { range.size - range.size % 4 } else { slot.bytes };
            Ok(Given::Range(Range { size, ..range.clone() }))
        }
    }
}

fn check_scratch<B: Clone>(argument: &Given<B>, bytes: u64) -> Result<Range<B>, Error> {
    let cause = match argument {
        Given::Count(_) => "is not a count, so it cannot be a number".to_owned(),
        Given::Range(range) if !range.offset.is_multiple_of(ALIGNMENT) => {
            format!("has the offset {}, which is no multiple of {ALIGNMENT}", range.offset)
        }
        Given::Range(range) if range.size < bytes => {
            format!("has {} bytes, and needs {bytes}", range.size)
        }
        Given::Range(range) => return Ok(Range { size: bytes, ..range.clone() }),
    };
    Err(Error(format!("the buffer `{SCRATCH}` {cause}")))
}

/// Two ranges may share bytes only if no step writes either.
fn check_overlaps<B: PartialEq>(slots: &Slots, checked: &Checked<B>) -> Result<(), Error> {
    let mut ranges: Vec<(&str, &Range<B>, bool)> = Vec::new();
    for (slot, argument) in slots.all.iter().zip(&checked.by_slot) {
        if let Some(Given::Range(range)) = argument {
            ranges.push((&slot.name, range, slot.is_written));
        }
    }
    ranges.extend(checked.scratch.as_ref().map(|range| (SCRATCH, range, true)));

    for (position, (name, range, is_written)) in ranges.iter().enumerate() {
        for (other_name, other_range, is_other_written) in &ranges[position + 1..] {
            if (*is_written || *is_other_written) && range.overlaps(other_range) {
                return Err(Error(format!(
                    "the buffer `{name}` is also given as `{other_name}`, and their ranges overlap"
                )));
            }
        }
    }
    Ok(())
}
