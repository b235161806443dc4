//! Code that treats each of an invocation's items alike.
//!
//! If their number is known, the code is repeated for each item. If it is a specialisation constant,
//! the items are in arrays and the code is a loop, which the driver unrolls.

use super::{
    body::Body,
    code::{Expression, ItemArray, Statement, Unrolling},
    value::Value,
};
use crate::catalogue::Type;

/// The number of items in each invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemCount {
    Known(u32),
    /// It is a specialisation constant.
    Open,
}

impl ItemCount {
    /// An open number of items gets scratch for up to this many. More take several passes.
    const PLANNED_IF_OPEN: u32 = 16;

    pub fn known(self) -> Option<u32> {
        if let Self::Known(count) = self { Some(count) } else { None }
    }

    /// The number to size scratch for.
    pub fn planned(self) -> u32 {
        self.known().unwrap_or(Self::PLANNED_IF_OPEN)
    }
}

/// One value for each of an invocation's items.
#[derive(Clone, Debug)]
pub enum PerItem {
    Values(Vec<Value>),
    Array(ItemArray, Type),
}

impl PerItem {
    /// The value for the item of this number, which must be known unless the count is open.
    pub fn get(&self, b: &Body, number: Value) -> Value {
        match self {
            Self::Values(values) => values[number.known().unwrap_or(0) as usize],
            Self::Array(array, ty) => b.evaluate(*ty, Expression::Item(*array, number)),
        }
    }

    pub fn ty(&self) -> Type {
        match self {
            Self::Values(values) => values[0].ty,
            Self::Array(_, ty) => *ty,
        }
    }

    /// Regroups the scalars of `count` items, given item after item, by their position in an item.
    pub fn from_items(scalars: &[Value], count: usize) -> Vec<Self> {
        let per_item = scalars.len() / count;
        let at = |position| scalars.iter().copied().skip(position).step_by(per_item).collect();
        (0..per_item).map(|position| Self::Values(at(position))).collect()
    }

    /// The reverse of `from_items`. Arrays have no values of their own, and give nothing.
    pub fn to_items(parts: &[Self]) -> Vec<Value> {
        let mut lists = Vec::new();
        for part in parts {
            if let Self::Values(values) = part {
                lists.push(values);
            }
        }
        let count = lists.first().map_or(0, |values| values.len());
        (0..count).flat_map(|number| lists.iter().map(move |values| values[number])).collect()
    }
}

/// What a visit to one item gives.
pub struct Visit {
    /// New values for this item.
    pub item: Vec<Value>,
    /// What is passed on to the next item.
    pub state: Vec<Value>,
}

/// Takes values for each item round a loop, or out of a branch. Known items go as part of the
/// loop's state or the branch's results. Open ones go through arrays, and add nothing to those.
pub struct Carrier {
    count: ItemCount,
    arrays: Vec<PerItem>,
}

impl Carrier {
    pub fn new(b: &Body, count: ItemCount, types: impl IntoIterator<Item = Type>) -> Self {
        let arrays = types.into_iter().map(|ty| PerItem::Array(b.local_array(), ty)).collect();
        Self { count, arrays }
    }

    pub fn put(&self, b: &Body, parts: &[PerItem]) -> Vec<Value> {
        if self.count == ItemCount::Open {
            for (carried, part) in self.arrays.iter().zip(parts) {
                if let PerItem::Array(array, _) = carried {
                    b.copy_items(part, *array);
                }
            }
        }
        PerItem::to_items(parts)
    }

    /// `values` are what `put` returned, after the loop or the branch has passed them on.
    pub fn get(&self, values: &[Value]) -> Vec<PerItem> {
        match self.count {
            ItemCount::Known(count) => PerItem::from_items(values, count as usize),
            ItemCount::Open => self.arrays.clone(),
        }
    }
}

impl Body<'_> {
    pub fn item_count(&self, count: ItemCount) -> Value {
        match count {
            ItemCount::Known(count) => count.into(),
            ItemCount::Open => self.evaluate(Type::WORD, Expression::ItemCount),
        }
    }

    /// The number of items in the whole workgroup.
    pub fn tile_items(&self, count: ItemCount) -> Value {
        self.mul(self.invocations(), self.item_count(count))
    }

    fn local_array(&self) -> ItemArray {
        ItemArray::Local(self.fresh_temp())
    }

    /// Copies an open number of items.
    pub fn copy_items(&self, from: &PerItem, to: ItemArray) {
        self.map_items(ItemCount::Open, &[from], |number, item| {
            self.push(Statement::SetItem(to, number, item[0]));
            Vec::new()
        });
    }

    /// Calls `visit` with each item's number, its values in `parts`, and the state so far. It returns
    /// the items' new values, and the last state.
    pub fn visit_items(
        &self,
        count: ItemCount,
        parts: &[&PerItem],
        start: &[Value],
        visit: impl Fn(Value, &[Value], &[Value]) -> Visit,
    ) -> (Vec<PerItem>, Vec<Value>) {
        let visit_number = |number: Value, state: &[Value]| {
            let item: Vec<Value> = parts.iter().map(|part| part.get(self, number)).collect();
            visit(number, &item, state)
        };
        if let ItemCount::Known(count) = count {
            let mut scalars = Vec::new();
            let mut state = start.to_vec();
            for number in 0..count {
                let visited = visit_number(number.into(), &state);
                scalars.extend(visited.item);
                state = visited.state;
            }
            return (PerItem::from_items(&scalars, count as usize), state);
        }

        let mut results = Vec::new();
        let end = self.item_count(count);
        let state = self.fold_range_with(Unrolling::Requested, end, 1, start, |number, state| {
            let visited = visit_number(number, state);
            for value in visited.item {
                let array = self.local_array();
                self.push(Statement::SetItem(array, number, value));
                results.push(PerItem::Array(array, value.ty));
            }
            visited.state
        });
        (results, state)
    }

    /// `visit_items` with no state.
    pub fn map_items(
        &self,
        count: ItemCount,
        parts: &[&PerItem],
        map: impl Fn(Value, &[Value]) -> Vec<Value>,
    ) -> Vec<PerItem> {
        let visit = |number, item: &[Value], _: &[Value]| Visit {
            item: map(number, item),
            state: Vec::new(),
        };
        self.visit_items(count, parts, &[], visit).0
    }

    /// `map_items`, for one new value for each item.
    pub fn map_to_one(
        &self,
        count: ItemCount,
        parts: &[&PerItem],
        map: impl Fn(Value, &[Value]) -> Value,
    ) -> PerItem {
        self.map_items(count, parts, |number, item| vec![map(number, item)]).remove(0)
    }

    /// `map_items`, for code that has only effects.
    pub fn for_each_item(&self, count: ItemCount, parts: &[&PerItem], run: impl Fn(&[Value])) {
        self.map_items(count, parts, |_, item| {
            run(item);
            Vec::new()
        });
    }
}
