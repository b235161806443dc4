//! The syntax tree. It holds a name as the number of its token.

use super::text::{Text, Tokens};
use spirv_group_builtins::MAGIC;

pub struct Expression {
    pub tokens: Tokens,
    pub shape: Shape,
}

pub enum Shape {
    Literal,
    /// A name, which is the first token. This holds its template list.
    Name(Vec<Expression>),
    /// A call of the first token. This holds its template list and its arguments.
    Call(Vec<Expression>, Vec<Expression>),
    /// The operator is the first token.
    Unary(Box<Expression>),
    Group(Box<Expression>),
    /// Binary operators, applied from left to right. It is flat so that its length costs no stack.
    Chain(Box<Expression>, Vec<(&'static str, Expression)>),
    Path(Box<Expression>, Vec<Step>),
}

pub enum Step {
    Member(usize),
    Index(Expression),
}

pub struct Attribute {
    pub tokens: Tokens,
    pub arguments: Vec<Expression>,
}

/// Anything of the form `name: type = value`, which includes a parameter, a member and an alias.
pub struct Variable {
    pub tokens: Tokens,
    pub attributes: Vec<Attribute>,
    /// `var`, `let`, `const`, `override` or `alias`. It is empty for a parameter or a member.
    pub keyword: &'static str,
    /// The address space and the access mode.
    pub template: Vec<Expression>,
    pub name: usize,
    pub ty: Option<Expression>,
    pub value: Option<Expression>,
}

pub enum Statement {
    Declare(Box<Variable>),
    /// With no target it is `_ = value`, and with no value `++` or `--`.
    Assign {
        target: Option<Expression>,
        operator: Option<&'static str>,
        value: Option<Expression>,
    },
    Call(Expression),
    Block(Vec<Statement>),
    If(Vec<(Expression, Vec<Statement>)>, Vec<Statement>),
    Switch(Expression, Vec<Vec<Statement>>),
    /// Any loop. The names that `body` declares are in scope in `continuing`.
    Loop {
        condition: Option<Expression>,
        body: Vec<Statement>,
        continuing: Vec<Statement>,
    },
    Break(Option<Expression>),
    Continue,
    Return(Option<Expression>),
}

pub struct Function {
    pub attributes: Vec<Attribute>,
    pub parameters: Vec<Variable>,
    /// The parenthesis after the parameters.
    pub close: usize,
    pub result: Option<Expression>,
    /// The brace that opens the body.
    pub brace: usize,
    pub body: Vec<Statement>,
}

pub enum Item {
    Variable(Box<Variable>),
    Struct(Vec<Variable>),
    Function(Function),
}

pub struct Declaration {
    /// From its first attribute to its end.
    pub tokens: Tokens,
    pub name: usize,
    pub item: Item,
    /// The names in its expressions and types.
    pub mentions: Vec<usize>,
}

pub struct Tree<'a> {
    pub text: Text<'a>,
    /// Each `enable`, `requires` and `diagnostic`, with its semicolon.
    pub directives: Vec<Tokens>,
    pub declarations: Vec<Declaration>,
    /// The attributes of statements.
    pub statement_attributes: Vec<Tokens>,
}

impl Tree<'_> {
    pub const STAGES: [&'static str; 9] = [
        "compute",
        "fragment",
        "vertex",
        "task",
        "mesh",
        "ray_generation",
        "any_hit",
        "closest_hit",
        "miss",
    ];

    pub fn attribute<'b>(&self, among: &'b [Attribute], name: &str) -> Option<&'b Attribute> {
        among.iter().find(|attribute| self.text.word(attribute.tokens.start + 1) == name)
    }

    /// The name in a `@builtin`.
    pub fn builtin(&self, variable: &Variable) -> Option<&str> {
        self.attribute(&variable.attributes, "builtin")
            .map(|attribute| self.text.word(attribute.tokens.start + 3))
    }

    /// The index in `STAGES` of a function's stage, if it is an entry point.
    pub fn stage(&self, function: &Function) -> Option<usize> {
        Self::STAGES.iter().position(|stage| self.attribute(&function.attributes, stage).is_some())
    }

    pub fn functions(&self) -> impl Iterator<Item = (&Declaration, &Function)> {
        self.declarations.iter().filter_map(|declaration| match &declaration.item {
            Item::Function(function) => Some((declaration, function)),
            Item::Variable(_) | Item::Struct(_) => None,
        })
    }

    pub fn entry_points(&self) -> impl Iterator<Item = (&Declaration, &Function)> {
        self.functions().filter(|(_, function)| self.stage(function).is_some())
    }

    /// The module-level `var`, `const`, `override` or `alias` declarations.
    pub fn variables(&self, keyword: &'static str) -> impl Iterator<Item = &Variable> {
        self.declarations.iter().filter_map(move |declaration| match &declaration.item {
            Item::Variable(variable) if variable.keyword == keyword => Some(&**variable),
            _ => None,
        })
    }

    /// The extensions that the `enable` or `requires` directives name.
    pub fn extensions(&self, keyword: &'static str) -> impl Iterator<Item = &str> {
        let lists = self
            .directives
            .iter()
            .filter(move |directive| self.text.word(directive.start) == keyword);
        lists
            .flat_map(|directive| directive.clone().skip(1))
            .map(|at| self.text.word(at))
            .filter(|word| !",;".contains(word))
    }

    /// Whether a function is a stub, which is marked by a pair that starts with the magic number.
    pub fn is_stub(&self, function: &Declaration) -> bool {
        let is_magic = |word: &str| {
            let digits = word.strip_suffix('u').unwrap_or_default();
            digits.strip_prefix("0x").map_or(digits.parse(), |hex| u32::from_str_radix(hex, 16))
                == Ok(MAGIC)
        };
        let word = |at| self.text.word(at);
        (function.name..function.tokens.end)
            .any(|at| word(at) == "(" && word(at + 2) == "," && is_magic(word(at + 1)))
    }
}
