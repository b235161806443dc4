//! `transposed`: a reduction over columns or strides of any size.
//!
//! A *column* is the invocations of a row that are a multiple of the stride apart.
//!
//! 1. An exchange rearranges each row, so that the values of each column are consecutive.
//! 2. `segmented` reduces those runs, and each invocation fetches the result of its own column.
//!
//! With a row of 5 and a stride of 2, the values `a b c d e` become `a c e b d`. The even
//! invocations then get `a + c + e`, and the odd ones get `b + d`.
//!
//! - **Preconditions:** none. Any layout will do.
//! - **Barriers:** a scan's, and four more.
//! - **Scratch:** a scan's, and a slot for each invocation.

use super::{exchange::Exchange, segmented::Segmented};
use crate::{
    build::{Body, Value},
    monoid::Folder,
    plan::{Fold, FoldPlan, Planner, Resources, Task},
};
use std::rc::Rc;

#[derive(Debug)]
pub struct Transposed {
    exchange: Exchange,
    rows: Segmented,
}

impl Transposed {
    pub fn plan(planner: &Planner, task: &Task) -> FoldPlan {
        let exchange = Exchange::for_fold(planner, &task.monoid.parts());
        Rc::new(Self { exchange, rows: Segmented::new(planner, task) })
    }
}

impl Fold for Transposed {
    fn resources(&self) -> Resources {
        Resources::new("transposed")
            .with_part("first", self.exchange.resources())
            .with_part("rows", self.rows.resources())
    }

    fn emit(&self, b: &Body, folder: &Folder, value: &[Value]) -> Vec<Value> {
        // A fold over columns has no length, since its one row is the whole workgroup.
        let has_rows = folder.length.is_some();
        let max_length = b.min(folder.length.unwrap_or(b.invocations()), b.invocations());
        let index = b.index();
        let position = if has_rows { b.rem(b.index(), max_length) } else { index };
        let row_start = if has_rows { b.sub(b.index(), position) } else { 0.into() };
        let row_length = b.min(max_length, b.sub(b.invocations(), row_start));
        let stride = b.min(folder.stride.unwrap_or(row_length), row_length);

        // Each column has `height` values, except that the first `tall_columns` have one more.
        let height = b.div(row_length, stride);
        let tall_columns = b.rem(row_length, stride);
        let start_of = |column: Value| b.add(b.mul(column, height), b.min(column, tall_columns));

        let column = b.rem(position, stride);
        let place = b.add(row_start, b.add(start_of(column), b.div(position, stride)));
        let moved = self.exchange.run(b, value, &[place], &[b.index()]);

        let end_of_tall_columns = start_of(tall_columns);
        let starts_column = b.select(
            b.less(position, end_of_tall_columns),
            b.divides(b.add(height, 1), position),
            b.divides(height, b.sub(position, end_of_tall_columns)),
        );
        let last_of_column = b.add(row_start, b.sub(start_of(b.add(column, 1)), 1));
        self.rows.fold_segments(b, folder, &moved, starts_column, last_of_column)
    }
}
