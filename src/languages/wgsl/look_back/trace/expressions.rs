//! Follows expressions, and the calls in them.

use super::{
    tracer::Tracer,
    values::{Location, Part, Term, Value},
};
use crate::{
    error::Result,
    languages::wgsl::{
        model::{LookBack, LookBackForm},
        syntax::{Declaration, Expression, Item, Shape, Step},
    },
};

/// As in WGSL, an expression that names memory is read only where its value is needed.
enum Evaluated<'a> {
    Value(Value),
    Reference(Location<'a>),
}

impl<'a> Tracer<'a> {
    pub fn value(&mut self, expression: &Expression) -> Result<Value> {
        Ok(match self.nested(|tracer| tracer.evaluate(expression))? {
            Evaluated::Value(value) => value,
            Evaluated::Reference(location) => self.load(&location),
        })
    }

    /// The memory that an expression names or points to. `None` if it does neither.
    pub fn location(&mut self, expression: &Expression) -> Result<Option<Location<'a>>> {
        Ok(match self.dereferenced(expression)? {
            Evaluated::Value(_) => None,
            Evaluated::Reference(location) => Some(location),
        })
    }

    /// Evaluates an expression, and turns a pointer into a reference.
    fn dereferenced(&mut self, expression: &Expression) -> Result<Evaluated<'a>> {
        let evaluated = self.nested(|tracer| tracer.evaluate(expression))?;
        let Evaluated::Value(value) = evaluated else { return Ok(evaluated) };
        Ok(self.values.pointee(value).map_or(evaluated, Evaluated::Reference))
    }

    fn evaluate(&mut self, expression: &Expression) -> Result<Evaluated<'a>> {
        let first = expression.tokens.start;
        let word = self.text.word(first);
        let value = match &expression.shape {
            Shape::Literal | Shape::Name(_) => return Ok(self.name_or_literal(first)),
            Shape::Group(inner) => return self.nested(|tracer| tracer.evaluate(inner)),
            Shape::Path(base, steps) => return self.path(base, steps),
            Shape::Unary(inner) if word == "*" => return self.dereferenced(inner),
            Shape::Unary(inner) if word == "&" => match self.location(inner)? {
                Some(location) => self.values.of(Term::Pointer(location)),
                None => self.values.unique(),
            },
            Shape::Unary(inner) => {
                let operand = self.value(inner)?;
                self.values.operation(word, &[operand])
            }
            Shape::Chain(leftmost, rest) => {
                let mut left = self.value(leftmost)?;
                for (operator, right) in rest {
                    let right = self.value(right)?;
                    left = self.values.operation(operator, &[left, right]);
                }
                left
            }
            Shape::Call(_, arguments) => {
                let arguments = arguments.iter().map(|argument| self.value(argument));
                let arguments = arguments.collect::<Result<Vec<Value>>>()?;
                self.call(first, &arguments)?
            }
        };
        Ok(Evaluated::Value(value))
    }

    fn name_or_literal(&mut self, token: usize) -> Evaluated<'a> {
        let term = match (self.scopes.declaration_of(token), self.text.word(token)) {
            (Some(variable), _) if self.memories.contains_key(&variable) => {
                return Evaluated::Reference(Location { variable, parts: Vec::new() });
            }
            (Some(declaration), _) => match self.bindings.get(&declaration) {
                Some(value) => return Evaluated::Value(*value),
                None => Term::Initial(declaration),
            },
            (None, "false") => Term::Literal(0),
            (None, "true") => Term::Literal(1),
            (None, word) => match word.trim_end_matches(['u', 'i']).parse() {
                Ok(number) => Term::Literal(number),
                Err(_) => Term::Operation(word, Vec::new()),
            },
        };
        Evaluated::Value(self.values.of(term))
    }

    fn path(&mut self, base: &Expression, steps: &[Step]) -> Result<Evaluated<'a>> {
        let mut evaluated = self.dereferenced(base)?;
        for step in steps {
            let part = match step {
                Step::Member(member) => Part::Member(self.text.word(*member)),
                Step::Index(index) => Part::Index(self.value(index)?),
            };
            match &mut evaluated {
                Evaluated::Value(value) => *value = self.values.part_of(*value, part),
                Evaluated::Reference(location) => location.parts.push(part),
            }
        }
        Ok(evaluated)
    }

    /// The declaration outside functions that a token refers to.
    fn declaration(&self, token: usize) -> Option<&'a Declaration> {
        self.declarations.get(&self.scopes.declaration_of(token)?).copied()
    }

    /// `name` is the token that names what is called.
    fn call(&mut self, name: usize, arguments: &[Value]) -> Result<Value> {
        if let Some(look_back) = self.look_backs.get(&name).copied() {
            self.look_back(look_back, arguments)?;
            return Ok(self.values.unique());
        }
        let Some(declaration) = self.declaration(name) else {
            return Ok(self.builtin(name, arguments));
        };
        match &declaration.item {
            // WGSL has no recursion, and the compiler will say so.
            Item::Function(_) if self.route.contains(&name) => Ok(self.values.unique()),
            Item::Function(function) if !self.stubs.contains(&declaration.name) => {
                self.route.push(name);
                let result = self.function(declaration, function, arguments)?;
                self.route.pop();
                Ok(result)
            }
            Item::Struct(members) => {
                let mut structure = self.values.of(Term::Initial(declaration.name));
                for (member, value) in members.iter().zip(arguments) {
                    let part = Part::Member(self.text.word(member.name));
                    structure = self.values.replace(structure, &[part], *value);
                }
                Ok(structure)
            }
            Item::Function(_) | Item::Variable(_) => Ok(self.builtin(name, arguments)),
        }
    }

    /// A call of one of WGSL's functions, of a collective, or of a constructor.
    fn builtin(&mut self, name: usize, arguments: &[Value]) -> Value {
        let word = self.text.word(name);
        let pointees = arguments.iter().filter_map(|argument| self.values.pointee(*argument));
        let pointees: Vec<Location> = pointees.collect();
        match (word, arguments, &pointees[..]) {
            ("u32" | "i32", [converted], _) => *converted,
            ("arrayLength", ..) | (_, _, []) => self.values.operation(word, arguments),
            ("workgroupUniformLoad", _, [location]) => self.load(location),
            ("atomicLoad", _, [location]) => {
                self.load(location);
                self.values.unique()
            }
            // Every other call that takes a pointer writes through it.
            _ => {
                for location in &pointees {
                    let written = self.values.unique();
                    self.store(location, written, name);
                }
                self.values.unique()
            }
        }
    }

    fn look_back(&mut self, call: &'a LookBack, arguments: &[Value]) -> Result<()> {
        let (recompute, tile, leading_arguments) = match (&call.form, arguments) {
            (LookBackForm::Fold { recompute, .. }, [_, tile, ..]) => (*recompute, *tile, vec![]),
            (LookBackForm::Counts { recompute }, [_, round, tile, ..]) => {
                (*recompute, *tile, vec![*round])
            }
            _ => return Ok(()),
        };
        self.visit(call, tile);

        self.trace.late_tiles.entry(call.tokens.start).or_default().recompute = recompute;
        // Usually no tile is late, so the kernel goes on from what was known before the recomputation.
        let before = self.fork();
        self.recomputing = Some(call.tokens.start);
        self.call(recompute, &leading_arguments)?;
        self.recomputing = None;
        self.flow = before;
        Ok(())
    }
}
