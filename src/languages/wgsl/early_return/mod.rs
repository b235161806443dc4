//! Lets workgroup collectives follow a `return` that only some invocations take.
//!
//! An invocation that has returned takes no part in later collectives, but a body's barriers still
//! need it. So the `return` becomes `live = false`, and the invocation goes on as a *ghost*. A ghost
//! follows only the *spine*: the calls of workgroup collectives and of the helpers that lead to them
//! (together, the *group calls*), and the branches and loops that decide those.
//!
//! ```text
//! if i >= n { return; }                    var live = true; if i >= n { live = false; }
//! let x = data[i];                         var x: f32; if live { x = data[i]; }
//! let sum = workgroupAdd(x);               let sum = workgroupAdd(x, live);
//! out[i] = x / sum;                        if !live { return; } out[i] = x / sum;
//! ```
//!
//! The pass goes from text to text in rounds, and reads the source afresh for each:
//!
//! 1. `reshape` gives the spine's branches and loops a few plain shapes.
//! 2. `hoist` splits statements until those on the spine are harmless, as `effects` defines that.
//! 3. `knowledge` decides what ghosts compute for themselves, and what they learn by a vote.
//! 4. `guards` adds the flag and the guards, with `jumps`, `calls` and `variables`.
//!
//! Before those, `exchanges` takes apart the values that no variable can hold. If the rounds fail,
//! `last_branch` writes out the returns that an entry point's last `if` implies, and they start again.
//!
//! The result is then linked like any other source, so the divergence analysis checks it.

mod calls;
mod editor;
mod effects;
mod exchanges;
mod guards;
mod hoist;
mod jumps;
mod knowledge;
mod last_branch;
mod outline;
mod reshape;
mod rounds;
mod shader;
mod spine;
mod variables;

pub use rounds::rewrite;
