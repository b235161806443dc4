//! A function's statements, each with the tokens that it covers.
//!
//! The syntax tree has only what the analysis needs, so it forgets where a statement or a brace is,
//! and which kind of loop was written. This reads the tree and the tokens side by side to find that.

use crate::languages::wgsl::syntax::{
    Expression, Function, Shape, Statement, Step, Text, Tokens, Tree, Variable,
};
use rustc_hash::FxHashMap;

pub struct Block<'t> {
    /// The opening brace.
    pub open: usize,
    /// The closing brace. In the body of a `loop`, it may be the word `continuing` instead.
    pub close: usize,
    pub nodes: Vec<Node<'t>>,
}

/// One statement.
pub struct Node<'t> {
    /// From its first attribute to its semicolon or brace. A clause of a `for` has no semicolon.
    pub tokens: Tokens,
    /// The first token after its attributes.
    pub keyword: usize,
    pub form: Form<'t>,
}

pub enum Form<'t> {
    Declare(&'t Variable),
    Assign(Assignment<'t>),
    Call(&'t Expression),
    Return(Option<&'t Expression>),
    Break,
    BreakIf(&'t Expression),
    Continue,
    Block(Block<'t>),
    /// The `if` and each `else if`, and then the `else`.
    If(Vec<Arm<'t>>, Option<Block<'t>>),
    Switch(&'t Expression, Vec<Block<'t>>),
    Loop(Box<Loop<'t>>),
}

/// With no target it is `_ = value`, and with no value `++` or `--`.
pub struct Assignment<'t> {
    pub target: Option<&'t Expression>,
    pub operator: Option<&'static str>,
    pub value: Option<&'t Expression>,
}

pub struct Arm<'t> {
    pub condition: &'t Expression,
    pub block: Block<'t>,
}

/// A `for`, a `while` or a `loop`. Only the last has `continuing`.
pub struct Loop<'t> {
    pub start: Option<Node<'t>>,
    pub condition: Option<&'t Expression>,
    pub update: Option<Node<'t>>,
    pub body: Block<'t>,
    pub continuing: Option<Block<'t>>,
}

impl<'t> Loop<'t> {
    /// The first and last clauses of a `for`.
    pub fn clauses(&self) -> impl Iterator<Item = &Node<'t>> {
        self.start.iter().chain(&self.update)
    }
}

impl<'t> Block<'t> {
    /// Every statement in it, at any depth, in the order of the source.
    pub fn descendants(&self) -> Vec<&Node<'t>> {
        self.nodes.iter().flat_map(Node::descendants).collect()
    }
}

impl<'t> Node<'t> {
    /// A number that no other statement has.
    pub fn id(&self) -> usize {
        self.tokens.start
    }

    pub fn blocks(&self) -> Vec<&Block<'t>> {
        match &self.form {
            Form::Block(block) => vec![block],
            Form::If(arms, otherwise) => {
                arms.iter().map(|arm| &arm.block).chain(otherwise).collect()
            }
            Form::Switch(_, arms) => arms.iter().collect(),
            Form::Loop(parts) => [&parts.body].into_iter().chain(&parts.continuing).collect(),
            _ => Vec::new(),
        }
    }

    /// Itself and every statement in it, at any depth.
    pub fn descendants(&self) -> Vec<&Node<'t>> {
        let mut found = vec![self];
        if let Form::Loop(parts) = &self.form {
            found.extend(parts.clauses());
        }
        found.extend(self.blocks().into_iter().flat_map(Block::descendants));
        found
    }

    /// The expressions on which it branches.
    pub fn conditions(&self) -> Vec<&'t Expression> {
        match &self.form {
            Form::If(arms, _) => arms.iter().map(|arm| arm.condition).collect(),
            Form::Switch(condition, _) | Form::BreakIf(condition) => vec![condition],
            Form::Loop(parts) => parts.condition.into_iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Its expressions, apart from those of the statements inside it.
    pub fn expressions(&self) -> Vec<&'t Expression> {
        match &self.form {
            Form::Declare(variable) => variable.value.iter().collect(),
            Form::Assign(assignment) => {
                assignment.target.into_iter().chain(assignment.value).collect()
            }
            Form::Call(call) => vec![call],
            Form::Return(result) => result.iter().copied().collect(),
            _ => self.conditions(),
        }
    }

    /// The same, with every expression inside them.
    pub fn subexpressions(&self) -> Vec<&'t Expression> {
        self.expressions().into_iter().flat_map(subexpressions).collect()
    }

    /// The `return`, `break` and `continue` statements that lead out of it.
    pub fn exits(&self) -> Vec<&Node<'t>> {
        if matches!(self.form, Form::Return(_) | Form::Break | Form::BreakIf(_) | Form::Continue) {
            return vec![self];
        }
        let inner = self.blocks().into_iter().flat_map(|block| &block.nodes).flat_map(Node::exits);
        let leads_out = |exit: &&Node| match self.form {
            Form::Loop(_) => exit.is_return(),
            Form::Switch(..) => !matches!(exit.form, Form::Break),
            _ => true,
        };
        inner.filter(leads_out).collect()
    }

    pub fn is_return(&self) -> bool {
        matches!(self.form, Form::Return(_))
    }

    pub fn may_return(&self) -> bool {
        self.exits().into_iter().any(Node::is_return)
    }

    pub fn may_continue(&self) -> bool {
        self.exits().into_iter().any(|exit| matches!(exit.form, Form::Continue))
    }

    pub fn may_break(&self) -> bool {
        self.exits().into_iter().any(|exit| matches!(exit.form, Form::Break | Form::BreakIf(_)))
    }
}

/// Whether some path reaches the end of these statements, and is not cut short by a jump.
pub fn may_finish(nodes: &[Node]) -> bool {
    nodes.iter().all(|node| {
        let may_finish_inside = || node.blocks().into_iter().any(|block| may_finish(&block.nodes));
        let mut inner = node.blocks().into_iter().flat_map(|block| &block.nodes);
        match &node.form {
            Form::Return(_) | Form::Break | Form::Continue => false,
            Form::Block(_) | Form::If(_, Some(_)) => may_finish_inside(),
            Form::Switch(..) => may_finish_inside() || inner.any(Node::may_break),
            Form::Loop(parts) => parts.condition.is_some() || inner.any(Node::may_break),
            _ => true,
        }
    })
}

/// The expressions directly inside one, in the order in which WGSL evaluates them.
pub fn operands(expression: &Expression) -> Vec<&Expression> {
    match &expression.shape {
        Shape::Literal | Shape::Name(_) => Vec::new(),
        Shape::Call(_, arguments) => arguments.iter().collect(),
        Shape::Unary(inner) | Shape::Group(inner) => vec![inner],
        Shape::Chain(first, rest) => {
            [&**first].into_iter().chain(rest.iter().map(|(_, operand)| operand)).collect()
        }
        Shape::Path(base, steps) => [&**base].into_iter().chain(indices(steps)).collect(),
    }
}

pub fn indices(steps: &[Step]) -> impl Iterator<Item = &Expression> {
    steps.iter().filter_map(|step| match step {
        Step::Index(index) => Some(index),
        Step::Member(_) => None,
    })
}

/// An expression and every expression inside it.
pub fn subexpressions(expression: &Expression) -> Vec<&Expression> {
    let mut found = Vec::new();
    let mut pending = vec![expression];
    while let Some(next) = pending.pop() {
        found.push(next);
        pending.extend(operands(next).into_iter().rev());
    }
    found
}

pub fn without_parentheses(mut expression: &Expression) -> &Expression {
    while let Shape::Group(inner) = &expression.shape {
        expression = inner;
    }
    expression
}

/// Reads the bodies of one source's functions.
pub struct Reader<'t> {
    text: &'t Text<'t>,
    /// The end of each attribute of a statement, by its start.
    attributes: FxHashMap<usize, usize>,
    at: usize,
}

impl<'t> Reader<'t> {
    pub fn new(tree: &'t Tree<'t>) -> Self {
        let attributes = tree.statement_attributes.iter().map(|tokens| (tokens.start, tokens.end));
        Self { text: &tree.text, attributes: attributes.collect(), at: 0 }
    }

    pub fn body(&mut self, function: &'t Function) -> Block<'t> {
        self.at = function.brace;
        self.block(&function.body)
    }

    /// Moves past the next token that is this word, and returns that token.
    fn pass(&mut self, word: &str) -> usize {
        let end = self.text.tokens.len();
        let token = (self.at..end).find(|token| self.text.word(*token) == word).unwrap_or(end);
        self.at = token + 1;
        token
    }

    /// Moves past the statements that the tree leaves out, and returns where the next one starts.
    fn pass_omitted_statements(&mut self) -> usize {
        loop {
            let start = self.at;
            while let Some(end) = self.attributes.get(&self.at) {
                self.at = *end;
            }
            if !matches!(self.text.word(self.at), ";" | "discard" | "const_assert") {
                return start;
            }
            self.pass(";");
        }
    }

    /// No expression has a brace, so the next one opens the block.
    fn block(&mut self, statements: &'t [Statement]) -> Block<'t> {
        let open = self.pass("{");
        let nodes = statements.iter().map(|statement| self.node(statement)).collect();
        self.pass_omitted_statements();
        let close = self.at;
        self.at += 1;
        Block { open, close, nodes }
    }

    fn node(&mut self, statement: &'t Statement) -> Node<'t> {
        let start = self.pass_omitted_statements();
        let keyword = self.at;
        let form = self.form(statement);
        let has_blocks =
            matches!(form, Form::Block(_) | Form::If(..) | Form::Switch(..) | Form::Loop(_));
        if !has_blocks {
            self.pass(";");
        }
        Node { tokens: start..self.at, keyword, form }
    }

    fn form(&mut self, statement: &'t Statement) -> Form<'t> {
        match statement {
            Statement::Declare(variable) => Form::Declare(variable),
            Statement::Assign { target, operator, value } => Form::Assign(Assignment {
                target: target.as_ref(),
                operator: *operator,
                value: value.as_ref(),
            }),
            Statement::Call(call) => Form::Call(call),
            Statement::Return(result) => Form::Return(result.as_ref()),
            Statement::Break(None) => Form::Break,
            Statement::Break(Some(condition)) => Form::BreakIf(condition),
            Statement::Continue => Form::Continue,
            Statement::Block(statements) => match statements.split_last() {
                Some((Statement::Loop { condition, body, continuing }, start))
                    if self.text.word(self.at) != "{" =>
                {
                    self.tested_loop(start.first(), condition.as_ref(), continuing.first(), body)
                }
                _ => Form::Block(self.block(statements)),
            },
            Statement::If(arms, otherwise) => {
                let arms = arms
                    .iter()
                    .map(|(condition, arm)| Arm { condition, block: self.block(arm) })
                    .collect();
                let has_else = self.text.word(self.at) == "else";
                Form::If(arms, has_else.then(|| self.block(otherwise)))
            }
            Statement::Switch(selector, arms) => {
                self.pass("{");
                let arms = arms.iter().map(|arm| self.block(arm)).collect();
                self.pass("}");
                Form::Switch(selector, arms)
            }
            Statement::Loop { body, continuing, .. } => self.plain_loop(body, continuing),
        }
    }

    fn plain_loop(&mut self, body: &'t [Statement], continuing: &'t [Statement]) -> Form<'t> {
        let body = self.block(body);
        let has_continuing = self.text.word(body.close) == "continuing";
        let continuing = has_continuing.then(|| self.block(continuing));
        if has_continuing {
            self.pass("}");
        }
        Form::Loop(Loop { start: None, condition: None, update: None, body, continuing }.into())
    }

    /// A `for` or a `while`. The tree wraps its body in one more block.
    fn tested_loop(
        &mut self,
        start: Option<&'t Statement>,
        condition: Option<&'t Expression>,
        update: Option<&'t Statement>,
        wrapped_body: &'t [Statement],
    ) -> Form<'t> {
        let mut start_tokens = 0..0;
        let mut update_tokens = 0..0;
        if self.text.word(self.at) == "for" {
            start_tokens = self.pass("(") + 1..self.pass(";");
            let first = self.pass(";") + 1;
            let is_past_header = |token: &usize| matches!(self.text.word(*token), "{" | "@" | "");
            let past_header = (first..).find(is_past_header).unwrap_or(first);
            update_tokens = first..past_header - 1;
        }
        let start = start.map(|statement| self.clause(statement, start_tokens));
        let update = update.map(|statement| self.clause(statement, update_tokens));
        let body = match wrapped_body {
            [Statement::Block(statements)] => self.block(statements),
            statements => self.block(statements),
        };
        Form::Loop(Loop { start, condition, update, body, continuing: None }.into())
    }

    fn clause(&mut self, statement: &'t Statement, tokens: Tokens) -> Node<'t> {
        Node { keyword: tokens.start, tokens, form: self.form(statement) }
    }
}
