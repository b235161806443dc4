//! Joins each read of a cell to the stores that can reach it.
//!
//! In the fine analysis a cell has a node for each store, and one on entry to each block where its
//! value is needed. In the coarse analysis it has one node in the whole module.

use super::builder::{Builder, Cell};
use crate::analysis::{
    blocks::Exit,
    graph::{Edge, Node, OverBudget, Port, Precision},
};
use rustc_hash::FxHashMap;
use spirv_group_builtins::spirv::{Op, StorageClass};

/// Which blocks of a function store to a cell.
#[derive(Clone, Copy)]
enum Stores {
    /// Just one does, and leaves this node there.
    InOneBlock(Node),
    InSeveralBlocks,
}

impl Builder<'_, '_> {
    pub fn coarse_cell(&mut self, cell: Cell) -> Node {
        if let Some(node) = self.coarse_cells.get(&cell) {
            return *node;
        }
        let node = self.graph.add_node();
        self.coarse_cells.insert(cell, node);
        // A global variable or a parameter has some value before any store.
        if self.port(cell).is_some() {
            let initial = self.graph.add_node();
            self.graph.connect(initial, Edge::Copy, node);
        }
        node
    }

    /// The value of a cell after the instructions of a block that have been read so far.
    pub fn read_cell(&mut self, cell: Cell, block: usize) -> Node {
        if self.graph.precision == Precision::Coarse {
            return self.coarse_cell(cell);
        }
        if let Some(node) = self.memory.stored.get(&(cell, block)) {
            return *node;
        }
        *self.memory.on_entry.entry((cell, block)).or_insert_with(|| {
            self.memory.unresolved.push((cell, block));
            self.graph.add_node()
        })
    }

    pub fn write_cell(&mut self, cell: Cell, value: Node) {
        if self.graph.precision == Precision::Coarse {
            let node = self.coarse_cell(cell);
            self.graph.connect(value, Edge::Copy, node);
        } else {
            self.memory.stored.insert((cell, self.block), value);
        }
    }

    /// How callers know a cell. `None` for a local variable.
    fn port(&self, Cell { variable, field }: Cell) -> Option<Port> {
        if let Some(&parameter) = self.memory.parameters.get(&variable) {
            return Some(Port::Pointee { parameter, field });
        }
        let definition = self.module.definition(variable)?;
        let is_global =
            definition.is(Op::Variable) && definition.word(3) == StorageClass::Private as u32;
        is_global.then_some(Port::Global { variable, field })
    }

    /// This runs after every block has been read. It also lists the cells among the function's
    /// inputs and outputs.
    pub fn resolve_reads(&mut self) -> Result<(), OverBudget> {
        let mut stores = FxHashMap::<Cell, Stores>::default();
        for ((cell, _), node) in &self.memory.stored {
            let known = stores.entry(*cell).and_modify(|known| *known = Stores::InSeveralBlocks);
            known.or_insert(Stores::InOneBlock(*node));
        }
        self.add_outputs(stores.keys().copied().collect())?;

        let mut inputs = FxHashMap::<Port, Node>::default();
        while let Some((cell, block)) = self.memory.unresolved.pop() {
            self.graph.check_budget()?;
            let on_entry = self.memory.on_entry[&(cell, block)];
            let port = self.port(cell);
            let cell_stores = stores.get(&cell).copied();
            match cell_stores {
                None => {}
                // Any other value of a local variable is undefined, so no path needs following.
                Some(Stores::InOneBlock(stored)) if port.is_none() => {
                    self.graph.connect(stored, Edge::Copy, on_entry);
                }
                Some(_) => {
                    for &predecessor in &self.instance.flow.predecessors[block] {
                        let earlier = self.read_cell(cell, predecessor);
                        self.graph.connect(earlier, Edge::Copy, on_entry);
                    }
                }
            }
            let may_hold_callers_value = cell_stores.is_none() || block == 0;
            if let Some(port) = port.filter(|_| may_hold_callers_value) {
                let input = *inputs.entry(port).or_insert_with(|| self.add_input(port));
                self.graph.connect(input, Edge::Copy, on_entry);
            }
        }
        Ok(())
    }

    fn add_input(&mut self, port: Port) -> Node {
        let node = self.graph.add_node();
        self.part.inputs.push((port, node));
        node
    }

    /// Makes an output of each written cell that callers can see.
    fn add_outputs(&mut self, mut written: Vec<Cell>) -> Result<(), OverBudget> {
        written.sort_unstable();
        let live_blocks = self.instance.flow.live_blocks.iter().copied();
        let returns: Vec<usize> =
            live_blocks.filter(|block| self.blocks.list[*block].exit == Exit::Return).collect();
        for cell in written {
            let Some(port) = self.port(cell) else { continue };
            let output = self.graph.add_node();
            for &block in &returns {
                let last_value = self.read_cell(cell, block);
                self.graph.connect(last_value, Edge::Copy, output);
            }
            self.part.outputs.push((port, output));
            self.graph.check_budget()?;
        }
        Ok(())
    }
}
