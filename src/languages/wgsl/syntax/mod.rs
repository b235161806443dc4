//! Parses WGSL into a tree that points back into the text, so that the text can be edited in place.
//!
//! The parser knows the grammar and nothing of its meaning. Attributes, directives and address spaces
//! are only names here, so those of later versions of the language are accepted.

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
