//! Ids for the instructions that an edit adds to a module.

use crate::module::{Edits, Module};

/// The header word that holds the SPIR-V version.
pub const VERSION_WORD: usize = 1;
/// The header word that holds the id bound, which is one more than the highest id.
pub const BOUND_WORD: usize = 3;

/// Hands out ids that the module does not use yet.
pub struct FreshIds {
    bound: u32,
}

impl FreshIds {
    pub fn new(module: &Module) -> Self {
        Self { bound: module.bound }
    }

    pub fn take(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    /// Applies the edits, and raises the module's id bound past every id that was handed out.
    pub fn finish(self, edits: Edits) -> Vec<u32> {
        let mut words = edits.finish();
        words[BOUND_WORD] = self.bound;
        words
    }
}
