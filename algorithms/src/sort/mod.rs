//! The plan for a radix sort: one pass that counts every digit, and one for each digit that moves the keys.

use crate::{
    context::Context,
    draft::{Draft, Grid, max_count},
    element::Type,
    error::{Error, refuse},
    kernel::Kernel,
    tile::{
        chain::SMALL_COUNT,
        input,
        prepare::{self, Preparation, State},
    },
    tuning::{Family, Footprint, Shape},
};

/// A count shares its word with a status. `digit_look_back.wgsl` has the layout.
const MAX_COUNT: u32 = (1 << 27) - 1;
/// The workgroup memory that a scatter takes for each invocation, beside the tile: its digit's offset,
/// and room for the collectives' scratch that cannot be lent.
const SCATTER_BYTES_EACH: u32 = 28;

/// What is sorted, and by which bits.
struct Sort {
    key: Type,
    value: Option<Type>,
    first_bit: u32,
    bits: u32,
    descending: bool,
}

pub fn draft(context: &Context) -> Result<Draft, Error> {
    let sort = Sort::new(context)?;
    let footprint = Footprint {
        held_bytes: sort.key.bytes,
        staged_bytes: 4,
        invocation_bytes: SCATTER_BYTES_EACH,
        prefers_odd_items: false,
    };
    let mut shape = Shape::choose(Family::RadixSort, context.device, footprint)?;
    let small_items = SMALL_COUNT / shape.invocations;
    let fits_small_tile = 4 * SMALL_COUNT <= context.device.shared_bytes / 2;
    let is_small = context.request.max_count <= SMALL_COUNT && fits_small_tile;
    if is_small {
        shape.items = small_items;
    }

    let mut draft = Draft::new(context, shape.tile());
    input::check_source_is_used(&draft, context, "a type `Value`, with `--values struct`")?;
    draft.column("keys", &sort.key);
    if let Some(value) = &sort.value {
        draft.column("values", value);
    }
    if is_small {
        sort.add_small_step(&mut draft, shape)?;
    } else {
        sort.add_onesweep_steps(&mut draft, shape)?;
    }
    Ok(draft)
}

impl Sort {
    fn new(context: &Context) -> Result<Self, Error> {
        let request = context.request;
        request.take_only(&["values", "descending", "first-bit", "bits", "source"])?;
        if !request.element.is_scalar() {
            return refuse("a sort's keys must be scalars");
        }
        let key = Type::of_elements(context)?;
        let key_bits = 8 * key.bytes;
        let first_bit = request.first_bit.unwrap_or(0);
        let bits_left = key_bits.saturating_sub(first_bit);
        let bits = request.bits.unwrap_or(bits_left);
        if !(1..=bits_left).contains(&bits) {
            return refuse(format!(
                "the range of bits must lie within the keys' {key_bits}, and not be empty"
            ));
        }
        let value = Type::of_values(context)?;
        Ok(Self { key, value, first_bit, bits, descending: request.descending })
    }

    /// The fewest rounds, given that each invocation looks after one value of a digit.
    fn least_rounds(&self, shape: Shape) -> u32 {
        self.bits.div_ceil(shape.invocations.ilog2())
    }

    fn kernel(&self, shape: Shape, rounds: u32) -> Kernel {
        let kernel = shape
            .kernel()
            .module("key", self.key.module())
            .module("gather", include_str!("gather.wgsl"))
            .constant("HAS_VALUES", self.value.is_some())
            .constant("IS_FLOAT", self.key.kind.is_float())
            .constant("IS_SIGNED", self.key.kind.is_signed())
            .constant("DESCENDING", self.descending)
            .constant("FIRST_BIT", self.first_bit)
            .constant("BITS", self.bits)
            .constant("ROUNDS", rounds)
            .constant("DIGIT_BITS", self.bits.div_ceil(rounds));
        self.value.iter().fold(kernel, |kernel, value| kernel.module("value", value.module()))
    }

    fn add_small_step(&self, draft: &mut Draft, shape: Shape) -> Result<(), Error> {
        draft.require(&max_count(), shape.tile())?;
        let mut kernel = self
            .kernel(shape, self.least_rounds(shape))
            .entry("sort", include_str!("one_tile.wgsl"))
            .constant("IS_PREPARED", false);
        kernel.scratch_in = Some("moved");
        draft.step(kernel, Grid::one_workgroup());
        Ok(())
    }

    fn add_onesweep_steps(&self, draft: &mut Draft, shape: Shape) -> Result<(), Error> {
        draft.require(&max_count(), MAX_COUNT)?;
        // An even number of rounds ends in the caller's buffers, and a round costs no more than a copy back.
        let rounds = self.least_rounds(shape).next_multiple_of(2);
        // The ticket and each round's histogram, and then a word for each tile and digit.
        let state = State {
            header_words: (1 + rounds) * shape.invocations,
            record_words: shape.invocations,
            tiles_per_record: 1,
        };
        Preparation::new(shape).add(draft, state)?;
        draft.column("other_keys", &self.key).scratch = true;
        if let Some(value) = &self.value {
            draft.column("other_values", value).scratch = true;
        }

        let kernel = self
            .kernel(shape, rounds)
            .module("digit_look_back", include_str!("digit_look_back.wgsl"))
            .constant("IS_PREPARED", true)
            .constant("BATCH", prepare::BATCH);
        let count_digits = kernel.clone().entry("count_digits", include_str!("count_digits.wgsl"));
        draft.step(count_digits, prepare::batches());

        let mut scatter = kernel.entry("scatter", include_str!("scatter.wgsl"));
        scatter.scratch_in = shape.coalesces.then_some("moved");
        for round in 0..rounds {
            let [from, to] = if round % 2 == 0 { ["", "other_"] } else { ["other_", ""] };
            let step = draft.step(scatter.clone(), prepare::tiles());
            for column in ["keys", "values"] {
                step.bind(column, &format!("{from}{column}"));
                step.bind(&format!("sorted_{column}"), &format!("{to}{column}"));
            }
        }
        Ok(())
    }
}
