//! The plan for top-k.
//!
//! It is a tournament. Each tile of a row passes on its K best keys as candidates, the candidates do the
//! same, and one workgroup for each row picks and orders the winners. So the keys are read once.
//! Where that would hardly thin the keys out, or would waste most of each tile, the rows are sorted.

use crate::{
    choices::Element,
    column::{Column, Move, Pairs},
    context::Context,
    draft::{Draft, Grid, MAX_CAPACITY, MAX_WORKGROUPS, max_count},
    element::Type,
    error::{Error, refuse},
    formula::Formula,
    order::Order,
    segments::Segments,
    sort::{self, job::Sort},
    tile::input,
    tuning::{Family, Footprint, Shape},
};

/// A heat passes on at most one key in this many.
const LEAST_THINNING: u32 = 4;
/// The final takes a row's tiles one after another. Past this many, a heat before it is faster.
const MAX_FINAL_TILES: u32 = 2;
/// A heat's candidates go to the buffer of its number.
const CANDIDATES: [&str; 4] = ["candidates_1", "candidates_2", "candidates_3", "candidates_4"];
/// A sort puts many rows in a tile, which for rows shorter than this outweighs its cost.
const MIN_ROW_LENGTH: u32 = 512;
/// Each invocation has a counter, and takes part in a scan.
const BYTES_EACH: u32 = 12;

/// What both methods start from.
struct TopK {
    order: Order,
    keys: Column,
    top_keys: Column,
    k: Formula,
    row_length: Formula,
    rows: Formula,
}

pub fn draft(context: &Context) -> Result<Draft, Error> {
    let request = context.request;
    request.take_only(&["k", "ascending", "row-length", "source"])?;
    let Some(k) = request.k.filter(|k| *k > 0) else {
        return refuse("top-k needs a --k of 1 or more");
    };
    if context.source.declares("less") || !request.element.is_scalar() {
        return refuse("top-k takes scalar keys, and no `less`: let `load` compute a score");
    }
    let mut order = Order::of(context)?;
    order.descending = !request.ascending;
    let segments = Segments::of(context)?;
    let row_length = match segments {
        Some(Segments::Rows { length }) => Some(length),
        _ => None,
    };

    // An entry is a key and its position.
    let entry_bytes = order.key.bytes + 4;
    let footprint = Footprint {
        held_bytes: order.key.bytes,
        staged_bytes: entry_bytes / LEAST_THINNING,
        invocation_bytes: BYTES_EACH,
        prefers_odd_items: false,
    };
    let shape = Shape::choose(Family::TopK, context.device, footprint)?;
    let is_tournament = k <= max_k(shape) && row_length.is_none_or(|it| it >= MIN_ROW_LENGTH);

    let mut draft = Draft::new(context, shape.tile());
    let keys = Column::input_or_load(&mut draft, context, "keys", &order.key)?;
    input::check_source_is_used(&draft, context, "`load`")?;
    let most_k = draft.capacity("k", k);
    let length = match row_length {
        Some(length) if is_tournament => draft.capacity("row_length", length).at_least(1),
        Some(length) => length.into(),
        None => MAX_CAPACITY.into(),
    };
    draft.numbers("selection", vec![most_k.clone(), length.clone()]);
    let rows = max_count().div_ceil(length.clone()).at_least(1);
    let results = rows.clone() * most_k.clone();
    let top_keys = Column::output(&mut draft, "top_keys", &order.key, results.clone());
    Column::output(&mut draft, "top_indices", &Type::built_in(Element::U32), results);

    let top_k = TopK { order, keys, top_keys, k: most_k, row_length: length, rows };
    if is_tournament {
        let longest = row_length.unwrap_or(MAX_CAPACITY).min(request.max_count);
        top_k.add_tournament(&mut draft, shape, heats_for(longest, k, shape))?;
    } else {
        top_k.add_sort(&mut draft, context, shape, segments)?;
    }
    Ok(draft)
}

/// The largest K that a tournament takes.
fn max_k(shape: Shape) -> u32 {
    shape.tile() / LEAST_THINNING
}

/// How many heats are best. Any number is right, so a plan can be resized.
fn heats_for(row_length: u32, k: u32, shape: Shape) -> u32 {
    let mut entries = row_length;
    let mut heats = 0;
    while entries > MAX_FINAL_TILES * shape.tile() && (heats as usize) < CANDIDATES.len() {
        entries = entries.div_ceil(shape.tile()) * k;
        heats += 1;
    }
    heats
}

impl TopK {
    fn add_tournament(&self, draft: &mut Draft, shape: Shape, heats: u32) -> Result<(), Error> {
        draft.require(&self.k, max_k(shape))?;
        let kernel = self
            .order
            .add_to(shape.kernel())
            .module("entries", include_str!("entries.wgsl"))
            .module("choose", include_str!("choose.wgsl"))
            .constant("IS_PREPARED", false)
            .constant("MAX_K", max_k(shape))
            .constant("DIGIT_BITS", shape.invocations.ilog2())
            .constant("MAX_WORKGROUPS", MAX_WORKGROUPS);

        let mut entries = self.row_length.clone().at_most(max_count()).at_least(1);
        let mut earlier = None;
        for (number, candidates) in (0..heats).zip(CANDIDATES) {
            let tiles_in_row = entries.div_ceil(shape.tile());
            let tiles = self.rows.clone() * tiles_in_row.clone();
            entries = tiles_in_row * self.k.clone().at_least(1);
            let entry_bytes = self.order.key.bytes + 4;
            draft.scratch(candidates, self.rows.clone() * entries.clone() * entry_bytes);

            let heat = kernel.clone().entry("heat", include_str!("heat.wgsl"));
            let workgroups = Grid::Direct(tiles.at_most(MAX_WORKGROUPS));
            let step = draft.step(heat.constant("EARLIER_HEATS", number), workgroups);
            self.keys.attach(step.bind("passed_on", candidates), "keys", "key");
            if let Some(earlier) = earlier.replace(candidates) {
                step.bind("candidates", earlier);
            }
        }

        let last = kernel.entry("top_k", include_str!("final.wgsl"));
        let workgroups = Grid::Direct(self.rows.clone().at_most(MAX_WORKGROUPS));
        let step = draft.step(last.constant("EARLIER_HEATS", heats), workgroups);
        self.keys.attach(step, "keys", "key");
        self.top_keys.attach(step, "top_keys", "key");
        if let Some(earlier) = earlier {
            step.bind("candidates", earlier);
        }
        Ok(())
    }

    fn add_sort(
        &self,
        draft: &mut Draft,
        context: &Context,
        shape: Shape,
        segments: Option<Segments>,
    ) -> Result<(), Error> {
        let index = Type::built_in(Element::Index);
        let from = Pairs { keys: self.keys.clone(), values: Some(Column::Positions) };
        let sorted = Pairs {
            keys: Column::scratch(draft, "ordered_keys", &self.order.key),
            values: Some(Column::scratch(draft, "ordered_indices", &index)),
        };
        let kernel = self
            .order
            .add_to(shape.kernel())
            .entry("take", include_str!("take.wgsl"))
            .module("entries", include_str!("entries.wgsl"))
            .module("value", index.module())
            .constant("IS_PREPARED", false);

        let whole = Move { from, to: sorted.clone() };
        let job = Sort { order: self.order.clone(), value: Some(index), whole, segments };
        sort::add_steps(draft, context, &job)?;

        let taken = self.rows.clone() * self.k.clone().at_most(self.row_length.clone());
        let workgroups = taken.div_ceil(shape.tile()).at_least(1);
        draft.require_workgroups(&workgroups)?;
        let step = draft.step(kernel, Grid::Direct(workgroups));
        sorted.attach(step, "keys", "values");
        self.top_keys.attach(step, "top_keys", "key");
        Ok(())
    }
}
