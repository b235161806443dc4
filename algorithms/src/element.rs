//! A buffer's element type, and the WGSL module that describes it to a kernel.
//!
//! Kernels hold a built-in type as its bits, so that moving a float never changes it. The module has:
//!
//! | Name | Meaning |
//! |---|---|
//! | `Element` | what buffers and kernels hold: `u32`, `vec2u`, `vec4u` or the user's type |
//! | `Typed`, `typed`, `stored` | the type that arithmetic and the user's functions take, and the conversions |
//! | `WORDS`, `to_words`, `from_words` | its scalars' bits, with no padding |

use crate::{
    choices::Element,
    context::{Context, Scalar},
    error::{Error, refuse},
};

/// The type of some buffer's elements, with all that a kernel needs to know of it.
#[derive(Clone, Debug)]
pub struct Type {
    pub kind: Element,
    /// The bytes from one element to the next.
    pub bytes: u32,
    /// How the user's functions spell it, with no aliases.
    pub spelling: String,
    /// For a type of the user's, its name in the source.
    declared_as: Option<&'static str>,
    scalars: Vec<Scalar>,
}

impl Type {
    /// The type that `--type` names.
    pub fn of_elements(context: &Context) -> Result<Self, Error> {
        Self::resolve(context, context.request.element, "Element")
    }

    /// The same for an algorithm that reads its keys through a `Column`, and so takes `f16` too.
    pub fn of_keys(context: &Context) -> Result<Self, Error> {
        match context.request.element {
            Element::F16 => Ok(Self::built_in(Element::F16)),
            _ => Self::of_elements(context),
        }
    }

    /// The type that `--values` names.
    pub fn of_values(context: &Context) -> Result<Option<Self>, Error> {
        context.request.values.map(|kind| Self::resolve(context, kind, "Value")).transpose()
    }

    fn resolve(context: &Context, kind: Element, name: &'static str) -> Result<Self, Error> {
        match kind {
            Element::Struct => {}
            Element::Index => return refuse("`index` is only for a sort's --values"),
            Element::F16 => {
                return refuse(
                    "`f16` is only for the --type of sort, top-k, search, merge and histogram",
                );
            }
            _ => return Ok(Self::built_in(kind)),
        }
        let Some(layout) = context.source.types.get(name) else {
            return refuse(format!(
                "`struct` needs a --source that declares `struct {name}` or `alias {name}`"
            ));
        };
        Ok(Self {
            kind,
            bytes: layout.stride,
            spelling: layout.spelling.clone(),
            declared_as: Some(name),
            scalars: layout.scalars.clone(),
        })
    }

    /// `kind` is any but `Struct`.
    pub fn built_in(kind: Element) -> Self {
        let words = kind.words();
        let scalar = match kind {
            _ if kind.is_wide() => "u32",
            _ if kind.is_float() => "f32",
            _ if kind.is_signed() => "i32",
            _ => "u32",
        };
        let path = |word| if words == 1 { String::new() } else { format!("[{word}]") };
        Self {
            kind,
            bytes: 4 * words,
            spelling: vector_of(scalar, words),
            declared_as: None,
            scalars: (0..words).map(|word| Scalar { path: path(word), ty: "u32" }).collect(),
        }
    }

    /// The number of its scalars' words, with no padding.
    pub fn words(&self) -> u32 {
        self.scalars.len() as u32
    }

    /// The text of the module that this file's heading describes.
    pub fn module(&self) -> String {
        let (import, element, typed) = match self.declared_as {
            Some(name) => {
                (format!("import user::{{{name} as Declared}};"), "Declared".to_owned(), "Declared")
            }
            None => (String::new(), vector_of("u32", self.words()), &*self.spelling),
        };
        let convert = |to: &str| {
            if element == typed { "value".to_owned() } else { format!("bitcast<{to}>(value)") }
        };
        let to_typed = convert(typed);
        let to_stored = convert(&element);

        let conversions = word_functions("Element", "WORDS", &self.scalars);
        let words = self.words();
        format!(
            "{import}
            alias Element = {element};
            alias Typed = {typed};
            const WORDS = {words}u;
            fn typed(value: Element) -> Typed {{ return {to_typed}; }}
            fn stored(value: Typed) -> Element {{ return {to_stored}; }}
            {conversions}"
        )
    }
}

/// The functions `to_words` and `from_words` for the type `name`. The constant `count` is its number of scalars.
pub fn word_functions(name: &str, count: &str, scalars: &[Scalar]) -> String {
    let mut reads = Vec::new();
    let mut writes = String::new();
    for (number, Scalar { path, ty }) in scalars.iter().enumerate() {
        let scalar = format!("value{path}");
        let word = format!("words[{number}]");
        let (to_word, from_word) = match *ty {
            "u32" => (scalar.clone(), word),
            "bool" => (format!("u32({scalar})"), format!("{word} != 0u")),
            "f16" => (format!("bitcast<u32>(f32({scalar}))"), format!("f16(bitcast<f32>({word}))")),
            _ => (format!("bitcast<u32>({scalar})"), format!("bitcast<{ty}>({word})")),
        };
        reads.push(to_word);
        writes += &format!("{scalar} = {from_word}; ");
    }
    let reads = reads.join(", ");
    let words = format!("array<u32, {count}>");
    format!(
        "fn to_words(value: {name}) -> {words} {{ return {words}({reads}); }}
fn from_words(words: {words}) -> {name} {{ var value: {name}; {writes}return value; }}"
    )
}

fn vector_of(scalar: &str, components: u32) -> String {
    if components == 1 { scalar.to_owned() } else { format!("vec{components}<{scalar}>") }
}
