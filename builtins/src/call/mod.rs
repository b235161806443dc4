//! A call site: which collective it is, and how the user's module holds its operands.

mod form;
mod site;

pub use form::{Combiner, Form, Id, OpenArray, Parameter, Role, Signature};
pub use site::Call;
