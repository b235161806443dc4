//! The order of keys, for the modules `tile::order` and `tile::radix_key`.

use crate::{
    choices::Element,
    column::HALF_BITS,
    context::Context,
    draft::Draft,
    element::Type,
    error::{Error, refuse},
    kernel::Kernel,
};

/// A type of key, and how two of them compare.
#[derive(Clone, Debug)]
pub struct Order {
    pub key: Type,
    /// The lowest bit that counts, in the key as a kernel holds it.
    first_bit: u32,
    pub bits: u32,
    pub descending: bool,
    /// The source's `less` decides, and not the keys' bits.
    pub has_less: bool,
}

impl Order {
    pub fn of(context: &Context) -> Result<Self, Error> {
        let request = context.request;
        let key = Type::of_keys(context)?;
        let has_less = context.source.declares("less");
        let is_half = key.kind == Element::F16;
        if has_less && is_half {
            return refuse("`less` does not take f16 keys");
        }
        if has_less && (request.first_bit.is_some() || request.bits.is_some()) {
            return refuse("give a range of bits or a source with `less`, and not both");
        }
        if !has_less && !key.kind.is_scalar() {
            return refuse("keys must be scalars, unless a --source declares `less` for them");
        }

        let padding = if is_half { HALF_BITS } else { 0 };
        let key_bits = 8 * key.bytes - padding;
        let first_bit = request.first_bit.unwrap_or(0);
        let bits_left = key_bits.saturating_sub(first_bit);
        let bits = request.bits.unwrap_or(bits_left);
        if !(1..=bits_left).contains(&bits) {
            return refuse(format!(
                "the range of bits must lie within the keys' {key_bits}, and not be empty"
            ));
        }
        let descending = request.descending;
        Ok(Self { key, first_bit: padding + first_bit, bits, descending, has_less })
    }

    /// Notes the call of the source's `less`, if there is one.
    pub fn note_calls(&self, draft: &mut Draft) {
        if self.has_less {
            draft.calls("less", &[&self.key.spelling, &self.key.spelling], "bool");
        }
    }

    /// Gives a kernel the module `key`, and the constants of the order.
    pub fn add_to(&self, kernel: Kernel) -> Kernel {
        let kernel = kernel
            .module("key", self.key.module())
            .constant("HAS_LESS", self.has_less)
            .constant("DESCENDING", self.descending);
        if self.has_less {
            return kernel;
        }
        // `ordered_bits` puts a key of one word in the high word of a pair.
        let unused_bits = 64 - 8 * self.key.bytes;
        let counted = u64::MAX >> (64 - self.bits) << (self.first_bit + unused_bits);
        kernel
            .constant("IS_FLOAT", self.key.kind.is_float())
            .constant("IS_SIGNED", self.key.kind.is_signed())
            .constant("INFINITY", infinity(self.key.kind))
            .constant("FIRST_BIT", self.first_bit)
            .constant("BITS", self.bits)
            .constant("COUNTED_LOW", counted as u32)
            .constant("COUNTED_HIGH", (counted >> 32) as u32)
    }
}

/// The high word of an infinity, as a kernel holds it.
fn infinity(kind: Element) -> u32 {
    match kind {
        Element::F16 => 0x7c00_0000,
        Element::F64 => 0x7ff0_0000,
        _ => 0x7f80_0000,
    }
}
