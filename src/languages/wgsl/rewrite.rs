//! Edits to the user's own text: its calls of collectives, and what its consumer would refuse.

use super::{
    model::{Adapter, Argument, Meaning, Model, Use},
    syntax::{Function, TextEdits, Tokens, Tree},
};
use crate::options::{Format, Options};
use spirv_group_builtins::WgslWriter;
use std::ops::Range;

/// The directive that browsers require before a shader may use subgroups.
pub const ENABLE_SUBGROUPS: &str = "enable subgroups; ";

/// Edits a source, and remembers what it inserts, so that the names there can be checked for clashes.
pub struct Rewriter<'a> {
    tree: &'a Tree<'a>,
    edits: TextEdits<'a>,
    insertions: String,
}

/// What a [`Rewriter`] made.
pub struct Rewritten {
    pub source: String,
    /// Each piece of text that was inserted, on a line of its own.
    pub insertions: String,
}

impl<'a> Rewriter<'a> {
    pub fn new(tree: &'a Tree<'a>) -> Self {
        Self { tree, edits: TextEdits::new(tree.text.source), insertions: String::new() }
    }

    pub fn finish(self) -> Rewritten {
        Rewritten { source: self.edits.finish(), insertions: self.insertions }
    }

    /// Inserts text at a byte offset.
    pub fn insert(&mut self, offset: usize, text: &str) {
        self.replace_bytes(offset..offset, text);
    }

    pub fn replace(&mut self, tokens: &Tokens, text: &str) {
        self.replace_bytes(self.tree.text.span(tokens), text);
    }

    fn replace_bytes(&mut self, bytes: Range<usize>, text: &str) {
        self.insertions += text;
        self.insertions.push('\n');
        self.edits.replace(bytes, text);
    }

    /// Adds some parameters after a function's own.
    pub fn add_parameters(&mut self, function: &Function, list: &str) {
        let text = &self.tree.text;
        match function.parameters.last() {
            Some(last) => self.insert(text.span(&last.tokens).end, &format!(", {list}")),
            None => self.insert(text.tokens[function.close].start, list),
        }
    }

    /// Makes a call of a collective call the function named `callee`.
    ///
    /// Returns the declaration of the adapter that the call goes through, or else nothing.
    pub fn redirect(&mut self, call: &Use, callee: &str) -> String {
        let mut callee = callee.to_owned();
        let mut declaration = String::new();
        if let (Some(adapter), Meaning::Collective(instance)) =
            (&call.passing.adapter, &call.meaning)
        {
            let name = format!("{}adapter_{}", WgslWriter::PREFIX, call.id.0);
            declaration = adapter_function(adapter, &name, &callee, instance.result.as_deref());
            callee = name;
        }
        match &call.passing.arguments {
            Some(arguments) => self.replace_call(&call.tokens, &callee, arguments),
            None => self.replace(&(call.tokens.start..call.tokens.start + 1), &callee),
        }
        declaration
    }

    /// Replaces a call with one that has other arguments.
    ///
    /// The arguments may hold calls that have edits of their own. So their text stays where it is,
    /// and only the text between them is replaced.
    pub fn replace_call(&mut self, call: &Tokens, callee: &str, arguments: &[Argument]) {
        let whole = self.tree.text.span(call);
        let mut gap_start = whole.start;
        let mut gap_text = format!("{callee}(");
        for (index, argument) in arguments.iter().enumerate() {
            if index > 0 {
                gap_text += ", ";
            }
            gap_text += argument.before;
            if let Some(tokens) = &argument.tokens {
                let kept = self.tree.text.span(tokens);
                self.replace_bytes(gap_start..kept.start, &std::mem::take(&mut gap_text));
                gap_start = kept.end;
            }
            gap_text += argument.after;
        }
        self.replace_bytes(gap_start..whole.end, &(gap_text + ")"));
    }

    /// Makes the edits that the compiler of the output needs.
    ///
    /// Browsers compile WGSL with Tint or with naga, so the output for WebGPU must suit both.
    pub fn suit_consumer(&mut self, model: &Model, options: &Options, uses_subgroups: bool) {
        let emulated_width = options.emulated_width(None);
        if let Some(width) = emulated_width {
            // Emulated lanes can only wait for each other at a workgroup barrier.
            let replacement = if width == 1 { "" } else { "workgroupBarrier()" };
            for barrier in &model.subgroup_barriers {
                self.replace(barrier, replacement);
            }
        }

        // Standard WGSL requires this directive, and naga refuses it.
        if !options.is_standard_wgsl() || emulated_width.is_some() {
            self.remove_from_directives("enable", |name| name == "subgroups");
        } else if uses_subgroups && !self.tree.extensions("enable").any(|name| name == "subgroups")
        {
            self.insert(0, ENABLE_SUBGROUPS);
        }

        // naga takes a lane's number only as a `u32`.
        for lane in &model.odd_lanes {
            let bytes = self.tree.text.span(lane);
            self.insert(bytes.start, "u32(");
            self.insert(bytes.end, ")");
        }

        // With `alias Key = u32`, naga takes `array<Key, 4>` and `array<u32, 4>` for different types,
        // and likewise an array and an alias of it. Bodies use no aliases, so the user's are spelled out.
        let is_translated = options.emit != Format::Wgsl;
        for (token, spelling) in &model.alias_uses {
            let is_array = spelling.starts_with("array<");
            if model.types_to_spell_out.contains(spelling) || is_translated && is_array {
                self.replace(&(*token..*token + 1), spelling);
            }
        }

        // naga refuses some `requires` directives, and attributes on statements. Neither changes
        // what a shader does.
        if is_translated {
            self.remove_from_directives("requires", |_| true);
            for attribute in &self.tree.statement_attributes {
                self.replace(attribute, "");
            }
        }
    }

    /// Takes names out of the `enable` or the `requires` directives.
    fn remove_from_directives(&mut self, keyword: &str, is_unwanted: impl Fn(&str) -> bool) {
        let tree = self.tree;
        for directive in &tree.directives {
            if tree.text.word(directive.start) != keyword {
                continue;
            }
            let words = directive.clone().skip(1).map(|token| tree.text.word(token));
            let names = words.filter(|word| !matches!(*word, "," | ";"));
            let (removed, kept): (Vec<&str>, Vec<&str>) = names.partition(|name| is_unwanted(name));
            if removed.is_empty() {
                continue;
            }
            // These words name no declaration, so they are not recorded as insertions.
            let rest = if kept.is_empty() {
                String::new()
            } else {
                format!("{keyword} {};", kept.join(", "))
            };
            self.edits.replace(tree.text.span(directive), rest);
        }
    }
}

/// The three extents in an entry point's `@workgroup_size`, as expressions of type `u32`.
pub fn workgroup_extents(tree: &Tree, entry_point: &Function) -> [String; 3] {
    let attribute = tree.attribute(&entry_point.attributes, "workgroup_size");
    let extents = attribute.map_or(&[][..], |attribute| &attribute.arguments);
    [0, 1, 2].map(|axis| match extents.get(axis) {
        Some(expression) => format!("u32({})", tree.text.spell(expression.tokens.clone())),
        None => "1u".to_owned(),
    })
}

/// The declaration of an adapter named `name`, which calls `callee`.
fn adapter_function(adapter: &Adapter, name: &str, callee: &str, result: Option<&str>) -> String {
    let Adapter { parameters, before, arguments, after } = adapter;
    let head = format!("fn {name}({})", parameters.join(", "));
    let call = format!("{callee}({})", arguments.join(", "));
    match result {
        Some(ty) => {
            format!(
                "{head} -> {ty} {{ {before}let sg_result = {call}; {after}return sg_result; }}\n"
            )
        }
        None => format!("{head} {{ {before}{call}; {after}}}\n"),
    }
}
