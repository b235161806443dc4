//! Adds the bodies to the user's text.

use super::{
    lexer::{TextEdits, tokens},
    outline::Outline,
    typing::{Typed, redirect},
    uses::{Meaning, Use},
};
use crate::{
    error::{Error, Result},
    find::{Found, Site},
    module::{HEADER_WORDS, Module, Section},
    plan::Domains,
};
use naga::{Binding, BuiltIn, TypeInner};
use spirv_group_builtins::{Form, MAGIC, Sign, WgslHost, WgslType, WgslWriter, spirv::Op};
use std::collections::{HashMap, HashSet};

/// One source, as text and as the modules that it compiles to.
pub struct Source<'a> {
    pub outline: &'a Outline<'a>,
    pub uses: &'a [Use<'a>],
    pub typed: &'a Typed,
    pub parsed: &'a naga::Module,
    pub module: &'a Module<'a>,
}

pub struct Spliced {
    pub text: String,
    pub uses_subgroups: bool,
}

/// naga's debug names are the source's own.
fn spell(
    module: &Module,
    form: &Form,
    host: &mut WgslHost,
    members: &HashMap<u32, Vec<String>>,
) -> String {
    let spelling = match form {
        Form::Plain { ty, sign, .. } => {
            let scalar =
                ty.scalar.to_string().replace('i', if *sign == Sign::Signed { "i" } else { "u" });
            return if ty.components == 1 {
                scalar
            } else {
                format!("vec{}<{scalar}>", ty.components)
            };
        }
        Form::Pointer { to, .. } => format!("ptr<function, {}>", spell(module, to, host, members)),
        Form::Composite { id, members: parts } => {
            let inner: Vec<String> =
                parts.iter().map(|part| spell(module, part, host, members)).collect();
            match module.definition(*id).and_then(|ty| ty.op()) {
                Some(Op::TypeArray) => format!("array<{}, {}>", inner[0], inner.len()),
                Some(Op::TypeMatrix) => inner[0].replace("vec", &format!("mat{}x", inner.len())),
                _ => module.name(*id).unwrap_or_default(),
            }
        }
        Form::Elements { .. } => String::new(),
    };
    let names = members.get(&form.id().0).cloned().unwrap_or_default();
    host.types.insert(form.id(), WgslType { spelling: spelling.clone(), members: names });
    spelling
}

fn host(module: &Module, found: &Found) -> WgslHost {
    let (mut host, mut members) = (WgslHost::default(), HashMap::<u32, Vec<String>>::new());
    for name in module
        .instructions(HEADER_WORDS..module.end_of(Section::Names))
        .filter(|own| own.is(Op::MemberName))
    {
        members.entry(name.word(1)).or_default().push(name.string(3).0);
    }
    for call in found.sites.iter().map(|site| &site.call) {
        for signature in
            [&call.signature].into_iter().chain(call.combiner.as_ref().map(|own| &own.signature))
        {
            for form in signature.parameters.iter().map(|own| &own.form).chain(&signature.result) {
                spell(module, form, &mut host, &members);
            }
        }
        host.functions.extend(
            call.combiner.as_ref().map(|own| (own.function, module.function_name(own.function))),
        );
    }
    host
}

/// An entry point's own expression for a built-in, if it has one.
fn builtin(parsed: &naga::Module, entry: &naga::EntryPoint, name: &str) -> Option<String> {
    let wanted = Some(Binding::BuiltIn(match name {
        "subgroup_size" => BuiltIn::SubgroupSize,
        "subgroup_invocation_id" => BuiltIn::SubgroupInvocationId,
        _ => BuiltIn::LocalInvocationIndex,
    }));
    entry.function.arguments.iter().find_map(|argument| match &parsed.types[argument.ty].inner {
        TypeInner::Struct { members, .. } => Some(format!(
            "{}.{}",
            argument.name.as_ref()?,
            members.iter().find(|own| own.binding == wanted)?.name.as_ref()?
        )),
        _ => argument.name.clone().filter(|_| argument.binding == wanted),
    })
}

impl Source<'_> {
    /// Each entry point gains the built-ins that bodies read, and a line that stores them.
    fn prepare_entry_points(&self, edits: &mut TextEdits, domains: &Domains, writer: &WgslWriter) {
        let outline = self.outline;
        let parsed: HashMap<&str, _> =
            self.parsed.entry_points.iter().map(|entry| (&*entry.name, entry)).collect();
        let reached: HashMap<&str, _> = self
            .module
            .entry_points
            .iter()
            .zip(&domains.entries)
            .map(|(entry, uses)| (&*entry.name, &uses.domains))
            .collect();
        for entry in outline.entry_points() {
            let name = outline.word(entry.name);
            let (Some(parsed), Some(reached), Some(brace)) =
                (parsed.get(name), reached.get(name), entry.body)
            else {
                continue;
            };
            let added = |name: &str| format!("sg_{name}");
            let lacking = writer
                .builtins(reached)
                .into_iter()
                .filter(|name| builtin(self.parsed, parsed, name).is_none());
            let parameters: Vec<String> =
                lacking.map(|name| format!("@builtin({name}) {}: u32", added(name))).collect();
            let head = &outline.lists[&entry.name];
            match head.items.last().filter(|_| !parameters.is_empty()) {
                Some(last) => {
                    edits.insert(outline.span(last).end, format!(", {}", parameters.join(", ")))
                }
                None => edits.insert(outline.tokens[head.close].start, parameters.join(", ")),
            }
            let size = outline
                .attribute(entry.tokens.start..entry.keyword, "workgroup_size")
                .and_then(|word| outline.lists.get(&word));
            let extents = [0, 1, 2].map(|axis| {
                size.and_then(|size| size.items.get(axis))
                    .map_or("1".to_owned(), |own| outline.spell(own.clone()))
            });
            let expression =
                |name: &str| builtin(self.parsed, parsed, name).unwrap_or_else(|| added(name));
            edits.insert(
                outline.tokens[brace].end(),
                writer.prologue(reached, expression, &extents),
            );
        }
    }

    /// A function keeps the name that it is called by, unless its calls need several bodies.
    pub fn splice(&self, found: &Found, domains: &Domains, is_standard: bool) -> Result<Spliced> {
        let (outline, host) = (self.outline, host(self.module, found));
        let by_stub = |site: &Site| self.module.name(site.at.instruction.id(3));
        let sites: HashMap<String, &Site> =
            found.sites.iter().filter_map(|site| Some((by_stub(site)?, site))).collect();
        let (mut edits, mut writer) =
            (TextEdits::new(outline.text), WgslWriter::new(&host, &domains.list, is_standard));
        let (mut bodies, mut names, mut taken) = (String::new(), HashMap::new(), HashSet::new());
        for (own, stub) in self.uses.iter().zip(&self.typed.stubs) {
            let called = outline.word(own.call.name);
            let Some(site) = sites.get(&stub.name) else {
                // No entry point reaches this call, so any function of its type will do.
                bodies += &stub
                    .source
                    .replace(&format!("{MAGIC:#x}u"), "0u")
                    .replace(&format!("{MAGIC}u"), "0u");
                redirect(outline, &mut edits, own, &stub.name);
                continue;
            };
            let home = domains.homes(site)[0];
            let name = names.entry((called, &site.call, home)).or_insert_with(|| {
                let is_builtin = matches!(own.meaning, Meaning::Polyfill(_))
                    && !called.starts_with(WgslWriter::PREFIX);
                let name = if !is_builtin && taken.insert(called) { called } else { &stub.name };
                bodies += &writer.body(name, &site.call, home);
                name
            });
            redirect(outline, &mut edits, own, name);
        }
        for stub in outline.stubs().filter(|stub| taken.contains(outline.word(stub.name))) {
            edits.replace(outline.span(&stub.tokens), "");
        }
        self.prepare_entry_points(&mut edits, domains, &writer);
        let added = writer.declarations() + &bodies;
        self.refuse_clashes(&added)?;
        let text = edits.finish();
        let gap = if text.ends_with('\n') { "\n" } else { "\n\n" };
        Ok(Spliced {
            text: format!("{text}{gap}// Added by spirv-group.\n{added}"),
            uses_subgroups: writer.uses_subgroups(),
        })
    }

    /// A declaration of the user's would hide a built-in function, or clash with a name of ours.
    fn refuse_clashes(&self, added: &str) -> Result<()> {
        let prefixes = [WgslWriter::PREFIX, "subgroup", "atomic"];
        let is_needed = |name: &&str| {
            ["select", "countOneBits", "workgroupBarrier", "workgroupUniformLoad"].contains(name)
                || prefixes.iter().any(|prefix| name.starts_with(prefix))
        };
        let stubs: HashSet<&str> =
            self.outline.stubs().map(|stub| self.outline.word(stub.name)).collect();
        let mut needed = tokens(added).into_iter().map(|token| token.text).filter(is_needed);
        match needed.find(|name| self.outline.names.contains(name) && !stubs.contains(name)) {
            None => Ok(()),
            Some(name) => Err(Error::input(format!(
                "the input declares `{name}`, a name that the bodies need"
            ))
            .with_help("rename it; or, if the input was linked before, link its source instead")),
        }
    }
}
