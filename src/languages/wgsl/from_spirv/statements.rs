//! Walks over naga's statements.

use naga::{Block, Expression, Function, Handle, Statement};

/// The blocks directly inside a statement.
pub fn inner_blocks(statement: &mut Statement) -> Vec<&mut Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        _ => vec![],
    }
}

/// Visits the callee and the arguments of every call in a block, at any depth.
pub fn for_each_call<F>(block: &mut Block, visit: &mut F)
where
    F: FnMut(Handle<Function>, &mut Vec<Handle<Expression>>),
{
    for statement in block.iter_mut() {
        if let Statement::Call { function, arguments, .. } = statement {
            visit(*function, arguments);
        }
        for inner in inner_blocks(statement) {
            for_each_call(inner, visit);
        }
    }
}
