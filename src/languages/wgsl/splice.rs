//! Adds the bodies to the user's text.

use super::{
    host::Host,
    model::{Meaning, Model},
    rewrite::{redirect, suit_consumer},
    syntax::{TextEdits, Tree},
};
use crate::{find::Found, module::Module, options::Options, plan::Domains};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::WgslWriter;

/// One source, as text and as its skeleton.
pub struct Source<'a> {
    pub tree: &'a Tree<'a>,
    pub model: &'a Model<'a>,
    pub module: &'a Module<'a>,
}

pub struct Spliced {
    /// The user's text, with its edits.
    pub edited: String,
    /// With their variables.
    pub bodies: String,
    /// The other functions that the edits call. They name the user's variables.
    pub glue: String,
    /// The parameters and statements that entry points gain.
    pub prologues: String,
}

impl Source<'_> {
    /// Each entry point gains the built-ins that bodies read, and a line that stores them.
    fn prepare_entry_points(
        &self,
        edits: &mut TextEdits,
        domains: &Domains,
        writer: &WgslWriter,
        out: &mut Spliced,
    ) {
        let text = &self.tree.text;
        for ((declaration, entry), uses) in self.tree.entry_points().zip(&domains.entries) {
            let own =
                |builtin: &str| self.model.inputs.get(&(declaration.name, builtin.to_owned()));
            let lacking =
                writer.builtins(&uses.domains).into_iter().filter(|builtin| own(builtin).is_none());
            let parameters: Vec<String> =
                lacking.map(|builtin| format!("@builtin({builtin}) sg_{builtin}: u32")).collect();
            match entry.parameters.last().filter(|_| !parameters.is_empty()) {
                Some(last) => edits
                    .insert(text.span(&last.tokens).end, format!(", {}", parameters.join(", "))),
                None => edits.insert(text.tokens[entry.close].start, parameters.join(", ")),
            }
            // A parameter could hide a name in the size, so a function gives it.
            let shape = || {
                let size = self
                    .tree
                    .attribute(&entry.attributes, "workgroup_size")
                    .map_or(&[][..], |own| &own.arguments);
                let extent = |axis| {
                    size.get(axis).map_or("1u".to_owned(), |own: &super::syntax::Expression| {
                        format!("u32({})", text.spell(own.tokens.clone()))
                    })
                };
                let name =
                    format!("{}shape_of_{}", WgslWriter::PREFIX, text.word(declaration.name));
                out.glue += &format!(
                    "fn {name}() -> vec3<u32> {{ return vec3<u32>({}); }}\n",
                    [0, 1, 2].map(extent).join(", ")
                );
                name + "()"
            };
            let prologue = writer.prologue(
                &uses.domains,
                |builtin| own(builtin).cloned().unwrap_or(format!("sg_{builtin}")),
                shape,
            );
            out.prologues += &(parameters.join(" ") + &prologue);
            edits.insert(text.tokens[entry.brace].end(), prologue);
        }
    }

    /// A function keeps the name that it is called by, unless its calls need several bodies.
    pub fn splice(
        &self,
        found: &Found,
        domains: &Domains,
        host: &Host,
        options: &Options,
    ) -> Spliced {
        let (tree, model) = (self.tree, self.model);
        let mut edits = TextEdits::new(tree.text.source);
        let mut writer = WgslWriter::new(&host.names, &domains.list, options.is_standard_wgsl());
        let glue = model.operators.values().map(String::as_str).collect();
        let mut out = Spliced {
            edited: String::new(),
            bodies: String::new(),
            glue,
            prologues: String::new(),
        };
        let (mut names, mut taken) = (FxHashMap::default(), FxHashSet::default());
        for own in &model.uses {
            let Some(site) = self.module.definition(own.id).and_then(|call| found.site(call))
            else {
                continue;
            };
            let (called, home, number) =
                (tree.text.word(own.tokens.start), domains.homes(site)[0], names.len());
            let name = names.entry((called, &site.call, home)).or_insert_with(|| {
                let is_builtin = matches!(own.meaning, Meaning::Polyfill(_))
                    && !called.starts_with(WgslWriter::PREFIX);
                let keeps_name = !is_builtin && taken.insert(called);
                let name = if keeps_name {
                    called.to_owned()
                } else {
                    format!("{}{called}_{number}", WgslWriter::PREFIX)
                };
                if let (Meaning::Declared(stub), true) = (&own.meaning, keeps_name) {
                    edits.replace(tree.text.span(&stub.tokens), "");
                }
                out.bodies += &writer.body(&name, &site.call, home);
                name
            });
            out.glue += &redirect(tree, &mut edits, own, name);
        }
        self.prepare_entry_points(&mut edits, domains, &writer, &mut out);
        suit_consumer(
            tree,
            model,
            &mut edits,
            options,
            model.uses_subgroups || writer.uses_subgroups(),
        );
        Spliced { edited: edits.finish(), bodies: writer.declarations() + &out.bodies, ..out }
    }
}

impl Spliced {
    pub fn text(self) -> String {
        let Self { edited, bodies, glue, .. } = self;
        let gap = if edited.ends_with('\n') { "\n" } else { "\n\n" };
        if bodies.is_empty() {
            edited
        } else {
            format!("{edited}{gap}// Added by spirv-group.\n{bodies}{glue}")
        }
    }
}
