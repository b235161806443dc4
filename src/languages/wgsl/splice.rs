//! Adds the bodies to the user's WGSL text.
//!
//! Each call is pointed at its body, each entry point gains a prologue, and the new functions and
//! variables are appended. No edit moves a line, so a compiler's messages keep the user's line numbers.

use super::{
    clashes::Additions,
    host::Host,
    model::{Meaning, Model, without_live_flag},
    rewrite::{Rewriter, workgroup_extents},
    syntax::{Declaration, Function, Tree},
};
use crate::{find::Found, module::Module, options::Options, plan::Domains};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::WgslWriter;

const PREFIX: &str = WgslWriter::PREFIX;

/// One source, in the three forms that splicing reads.
pub struct Source<'a> {
    pub tree: &'a Tree<'a>,
    pub model: &'a Model<'a>,
    /// The model's skeleton, in which the sites were found.
    pub skeleton: &'a Module<'a>,
}

/// A linked source.
pub struct Spliced<'a> {
    /// The whole output.
    pub text: String,
    /// The bodies and their variables, which can be validated without the user's code.
    pub bodies: String,
    pub additions: Additions<'a>,
}

struct Splicer<'a, 'b> {
    source: &'b Source<'a>,
    rewriter: Rewriter<'a>,
    writer: WgslWriter<'b>,
    bodies: String,
    /// Adapters and wrapped operators. Unlike bodies, adapters may name the user's variables.
    glue: String,
    /// The functions that give an entry point's workgroup size.
    shapes: String,
    /// The names of those that the bodies call.
    called_shapes: Vec<String>,
    replaced_stubs: FxHashSet<&'a str>,
}

impl<'a> Source<'a> {
    pub fn splice(
        &self,
        found: &Found,
        domains: &Domains,
        host: &Host,
        options: &Options,
    ) -> Spliced<'a> {
        let mut splicer = Splicer {
            source: self,
            rewriter: Rewriter::new(self.tree),
            writer: WgslWriter::new(&host.names, &domains.list, options.is_standard_wgsl()),
            bodies: String::new(),
            glue: self.model.operators.values().map(String::as_str).collect(),
            shapes: String::new(),
            called_shapes: Vec::new(),
            replaced_stubs: FxHashSet::default(),
        };
        splicer.redirect_calls(found, domains);
        for ((declaration, function), entry) in self.tree.entry_points().zip(&domains.entries) {
            splicer.prepare_entry_point(declaration, function, &entry.domains);
        }
        let uses_subgroups = self.model.uses_subgroups || splicer.writer.uses_subgroups();
        splicer.rewriter.suit_consumer(self.model, options, uses_subgroups);
        splicer.finish()
    }
}

impl<'a> Splicer<'a, '_> {
    /// Writes a body for each distinct call, and points the calls at them.
    ///
    /// The first body for a name such as `workgroupAdd` takes that name, so that those calls read
    /// as the user wrote them. WGSL has no overloading, so any others are numbered.
    fn redirect_calls(&mut self, found: &Found, domains: &Domains) {
        let Source { tree, model, skeleton } = *self.source;
        let mut body_names = FxHashMap::default();
        let mut taken_names = FxHashSet::default();
        let source_words: FxHashSet<&str> =
            tree.text.tokens.iter().map(|token| token.text).collect();
        for call in &model.uses {
            let site = skeleton.definition(call.id).and_then(|instruction| found.site(instruction));
            let Some(site) = site else { continue };
            let called = tree.text.word(call.tokens.start);
            // A call with a `live` flag gets back the name that the user wrote, if that is free.
            let plain_name = without_live_flag(called).filter(|name| !source_words.contains(name));
            let called = plain_name.unwrap_or(called);
            let domain = domains.homes(site)[0];
            let number = body_names.len();
            let body_name = body_names.entry((called, &site.call, domain)).or_insert_with(|| {
                // A body that took the name of one of WGSL's own functions would hide it.
                let is_builtin =
                    matches!(call.meaning, Meaning::Polyfill(_)) && !called.starts_with(PREFIX);
                let keeps_name = !is_builtin && taken_names.insert(called);
                let name = if keeps_name {
                    called.to_owned()
                } else {
                    format!("{PREFIX}{called}_{number}")
                };
                if keeps_name && let Meaning::Declared(stub) = &call.meaning {
                    self.rewriter.replace(&stub.tokens, "");
                    self.replaced_stubs.insert(called);
                }
                self.bodies += &self.writer.body(&name, &site.call, domain);
                name
            });
            self.glue += &self.rewriter.redirect(call, body_name);
        }
    }

    /// Gives an entry point the built-ins that its bodies read, and a prologue that stores them.
    fn prepare_entry_point(
        &mut self,
        declaration: &Declaration,
        function: &Function,
        domains: &[usize],
    ) {
        let Source { tree, model, .. } = *self.source;
        let text = &tree.text;
        // A built-in may be declared only once, so the user's parameter is used if there is one.
        let declared = |builtin: &str| model.inputs.get(&(declaration.name, builtin.to_owned()));
        let added_name = |builtin: &str| format!("{PREFIX}input_{builtin}");

        let builtins = self.writer.builtins(domains).into_iter();
        let new_parameters: Vec<String> = builtins
            .filter(|builtin| declared(builtin).is_none())
            .map(|builtin| format!("@builtin({builtin}) {}: u32", added_name(builtin)))
            .collect();
        if !new_parameters.is_empty() {
            self.rewriter.add_parameters(function, &new_parameters.join(", "));
        }

        for name in self.writer.shape_functions(domains) {
            if !self.called_shapes.contains(&name) {
                self.shapes += &shape_function(tree, function, &name);
                self.called_shapes.push(name);
            }
        }
        let builtin_value =
            |builtin: &str| declared(builtin).cloned().unwrap_or_else(|| added_name(builtin));
        // A parameter could hide a name in `@workgroup_size`, so a separate function computes it.
        let shape_value = || {
            let name = format!("{PREFIX}shape_of_{}", text.word(declaration.name));
            self.shapes += &shape_function(tree, function, &name);
            name + "()"
        };
        let prologue = self.writer.prologue(domains, builtin_value, shape_value);
        self.rewriter.insert(text.tokens[function.brace].end(), &prologue);
    }

    fn finish(self) -> Spliced<'a> {
        let Self { rewriter, writer, bodies, glue, shapes, called_shapes, replaced_stubs, .. } =
            self;
        let rewritten = rewriter.finish();
        let mut bodies = writer.declarations() + &bodies;

        let mut text = rewritten.source;
        if !bodies.is_empty() {
            text += if text.ends_with('\n') { "\n" } else { "\n\n" };
            text += &format!("// Added by spirv-group.\n{bodies}{glue}{shapes}");
        }
        // A shape function copies the user's own expressions. Of our words it has only these two.
        let shape_words = if shapes.is_empty() { "" } else { "vec3 u32" };
        let additions = Additions {
            declarations: format!("{bodies}{glue}{shape_words}"),
            insertions: rewritten.insertions,
            replaced_stubs,
            calls_collectives: false,
        };
        // The real functions name the user's overrides, so the bodies are validated with stand-ins.
        for name in called_shapes {
            bodies += &format!("fn {name}() -> vec3<u32> {{ return vec3<u32>(1u); }}\n");
        }
        Spliced { text, bodies, additions }
    }
}

/// A function that returns the three extents in an entry point's `@workgroup_size`.
fn shape_function(tree: &Tree, entry_point: &Function, name: &str) -> String {
    let [x, y, z] = workgroup_extents(tree, entry_point);
    format!("fn {name}() -> vec3<u32> {{ return vec3<u32>({x}, {y}, {z}); }}\n")
}
