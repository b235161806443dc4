//! WGSL's grammar, and nothing of its meaning. Attributes, directives and address spaces are just
//! names here, so those of later versions of the language pass.

mod declarations;
mod edits;
mod expressions;
mod lexer;
mod parser;
mod statements;
mod text;
mod tree;

pub use declarations::parse;
pub use edits::TextEdits;
pub use lexer::tokens;
pub use text::{Origin, Text, Tokens};
pub use tree::{Declaration, Expression, Function, Item, Shape, Statement, Step, Tree, Variable};
