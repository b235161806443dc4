//! A declaration of the user's may hide a word of the language that the added text needs.

use super::syntax::{TextEdits, Tree, tokens};
use crate::error::Result;
use rustc_hash::FxHashSet;
use spirv_group_builtins::WgslWriter;

fn is_ours(word: &str) -> bool {
    const WORDS: &str = "array bitcast bool countOneBits f16 f32 f64 function i16 i32 i64 max min private ptr read_write \
        select storage u16 u32 u64 workgroup workgroupBarrier workgroupUniformLoad atomic atomicAdd atomicLoad atomicMax \
        atomicOr atomicStore atomicXor vec2 vec2u vec3 vec4";
    WORDS.split(' ').any(|own| own == word)
        || [WgslWriter::PREFIX, "sg_", "subgroup"].iter().any(|prefix| word.starts_with(prefix))
        || matches!(word.as_bytes(), [b'm', b'a', b't', _, b'x', _])
}

/// The source with each such declaration under another name. `None` if it has none.
///
/// Whatever has that name in the source is the user's, so every token of it changes.
pub fn renamed(tree: &Tree, added: &str, meant: &FxHashSet<&str>) -> Result<Option<String>> {
    let text = &tree.text;
    let needed: FxHashSet<&str> =
        tokens(added).iter().map(|token| token.text).filter(|word| is_ours(word)).collect();
    // The user's own types and operators are named there too, and may look like ours.
    let is_meant = |name: &str| {
        meant.contains(name)
            && (name.starts_with("subgroup") || name.starts_with(WgslWriter::PREFIX))
    };
    let clashing = tree
        .declarations
        .iter()
        .filter(|own| needed.contains(text.word(own.name)) && !is_meant(text.word(own.name)));
    let mut names = FxHashSet::default();
    for own in clashing.filter(|own| !tree.is_stub(own)) {
        let name = text.word(own.name);
        let is_seen_outside = tree.entry_points().any(|(entry, _)| entry.name == own.name)
            || tree.variables("override").any(|other| other.name == own.name);
        if is_seen_outside || name.starts_with(WgslWriter::PREFIX) {
            return Err(text
                .error(
                    own.name,
                    format!("the input declares `{name}`, a name that the bodies need"),
                )
                .with_help(
                    "rename it; or, if the input was linked before, link its source instead",
                ));
        }
        names.insert(name);
    }
    if names.is_empty() {
        return Ok(None);
    }
    let longest = text.tokens.iter().filter(|token| token.text.starts_with("own")).map(|token| {
        token.text.trim_start_matches("own").bytes().take_while(|byte| *byte == b'_').count()
    });
    let (prefix, mut edits) =
        (format!("own{}", "_".repeat(1 + longest.max().unwrap_or(0))), TextEdits::new(text.source));
    let after_directives =
        text.tokens.iter().skip(tree.directives.last().map_or(0, |last| last.end));
    after_directives
        .filter(|token| names.contains(token.text))
        .for_each(|token| edits.insert(token.start, &prefix));
    Ok(Some(edits.finish()))
}
