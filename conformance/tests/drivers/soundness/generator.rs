//! Writes random programs in GLSL and in WGSL. One seed gives the same program in both.
//!
//! The programs keep to the two assumptions of docs/divergence.md. For that, values come in three
//! classes: a *count* is small, an *index* is an id plus counts, and a *word* may be anything. An id
//! is only ever added to a count, and only a count is multiplied by the workgroup's size.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Glsl,
    Wgsl,
}

/// The input buffer has this many counts, and then as many words.
pub const INPUT_COUNTS: usize = 4;
/// No loop goes round more often than this.
const MAX_ITERATIONS: u32 = 3;

const SHAPES: [[u32; 2]; 7] = [[8, 1], [12, 1], [16, 1], [32, 1], [4, 2], [6, 4], [16, 4]];
const LARGE_CONSTANTS: [u32; 7] =
    [0x3fff_fffc, 0x7fff_fffc, 0x8000_0000, 0x8000_0004, 0xffff_fff0, 0xffff_fffd, 0xffff_ffff];
const MULTIPLIERS: [u32; 7] = [2, 16, 1 << 26, 1 << 31, 1_103_515_245, 2_654_435_761, u32::MAX];

pub struct Program {
    pub text: String,
    pub shape: [u32; 2],
}

/// What a statement is inside of.
#[derive(Clone, Copy)]
struct Nesting {
    depth_left: u32,
    may_break: bool,
    may_continue: bool,
    in_helper: bool,
}

struct Generator {
    rng: Rng,
    language: Language,
    shape: [u32; 2],
    loop_count: u32,
    /// The index of each enclosing loop that has one.
    loop_indices: Vec<String>,
    calls_left: u32,
}

pub fn program(seed: u64, language: Language) -> Program {
    let mut rng = Rng::with_seed(seed);
    let shape = SHAPES[rng.usize(..SHAPES.len())];
    let is_specialised = rng.u8(..3) == 0;
    let mut generator =
        Generator { rng, language, shape, loop_count: 0, loop_indices: vec![], calls_left: 2 };
    let outermost =
        Nesting { depth_left: 2, may_break: false, may_continue: false, in_helper: true };
    let helper = generator.block(outermost);
    let result = generator.index(1);
    generator.calls_left = generator.calls_left.max(1);
    let mut body = generator.block(Nesting { depth_left: 3, in_helper: false, ..outermost });
    if generator.calls_left > 0 && generator.rng.bool() {
        body += &generator.collective();
    }
    let text = match language {
        Language::Glsl => glsl(shape, is_specialised, &helper, &result, &body),
        Language::Wgsl => wgsl(shape, is_specialised, &helper, &result, &body),
    };
    Program { text, shape }
}

fn glsl([x, y]: [u32; 2], is_specialised: bool, helper: &str, result: &str, body: &str) -> String {
    let size = match is_specialised {
        true => "local_size_x_id = 0, local_size_y_id = 1".to_owned(),
        false => format!("local_size_x = {x}, local_size_y = {y}"),
    };
    format!(
        "#version 450
#extension GL_EXT_spirv_intrinsics : require
layout({size}) in;
layout(binding = 0) readonly buffer A {{ uint a[]; }};
layout(binding = 1) writeonly buffer O {{ uint o[]; }};
spirv_instruction(extensions = [\"SPV_AMD_shader_ballot\"], capabilities = [18], id = 264)
uint groupAdd(uint scope, spirv_literal int operation, uint x);
#define workgroupAdd(x) groupAdd(2u, 0, x)
#define X gl_WorkGroupSize.x
#define Y gl_WorkGroupSize.y
#define local gl_LocalInvocationID
#define global gl_GlobalInvocationID
#define group gl_WorkGroupID
#define i gl_LocalInvocationIndex
#define i32 int
uint kept = 0u;
uint helper(uint x0, inout uint written, bool flag) {{
uint c0 = written, c1 = 1u, x1 = i, w0 = 0u, sum; uint pair[2] = uint[](0u, 1u);
{helper}written = c0;
return {result};
}}
void body() {{
uint c0 = 0u, c1 = 1u, x0 = local.x, x1 = i, w0 = 0u, sum; uint pair[2] = uint[](0u, 1u);
bool flag = a[0] > 1u;
{body}}}
void main() {{ body(); o[3u * X * Y + group.x * X * Y + i] = kept; }}
"
    )
}

fn wgsl([x, y]: [u32; 2], is_specialised: bool, helper: &str, result: &str, body: &str) -> String {
    let keyword = if is_specialised { "override" } else { "const" };
    let variables = "var c1 = 1u; var x1 = i; var w0 = 0u; var sum = 0u; var pair = array(0u, 1u);";
    format!(
        "{keyword} X = {x}u;
{keyword} Y = {y}u;
@group(0) @binding(0) var<storage> a: array<u32>;
@group(0) @binding(1) var<storage, read_write> o: array<u32>;
var<private> local: vec3u; var<private> global: vec3u; var<private> group: vec3u;
var<private> i: u32; var<private> kept: u32;
fn helper(first: u32, written: ptr<function, u32>, flag: bool) -> u32 {{
var c0 = *written; var x0 = first; {variables}
{helper}*written = c0;
return {result};
}}
fn body() {{
var c0 = 0u; var x0 = local.x; {variables}
let flag = a[0] > 1u;
{body}}}
@compute @workgroup_size(X, Y)
fn main(@builtin(local_invocation_id) l: vec3u, @builtin(global_invocation_id) g: vec3u,
        @builtin(workgroup_id) w: vec3u, @builtin(local_invocation_index) index: u32) {{
local = l; global = g; group = w; i = index;
body();
}}
"
    )
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    /// A size that makes an id cancel out, or a near miss of one.
    fn size(&mut self) -> String {
        let [x, y] = self.shape;
        if self.rng.bool() {
            return self.pick(&["X", "X", "Y", "(X * Y)", "(X * Y)", "(2u * X)"]).to_owned();
        }
        format!("{}u", self.pick(&[x, x, x * y, x * y, 2 * x, 3 * x * y, x / 2, x + 1, y, 4, 64]))
    }

    fn count(&mut self) -> String {
        match self.rng.u8(..8) {
            0 | 1 => format!("a[{}]", self.rng.usize(..INPUT_COUNTS)),
            2 => format!("{}u", self.rng.u32(..5)),
            _ => self.pick(&["c0", "c1", "kept", "group.x", "pair[0]", "pair[c1 & 1u]"]).to_owned(),
        }
    }

    fn id(&mut self) -> String {
        match self.loop_indices.last().cloned() {
            Some(index) if self.rng.bool() => index,
            _ => self.pick(&["i", "i", "local.x", "local.y", "global.x", "x0", "x1"]).to_owned(),
        }
    }

    fn multiple(&mut self) -> String {
        match self.rng.u8(..4) {
            0 => self.size(),
            1 => self.count(),
            _ => format!("({} * {})", self.count(), self.size()),
        }
    }

    fn index(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 1 } else { 6 }) {
            0..=2 => self.id(),
            3 | 4 => format!("({} + {})", self.multiple(), self.index(depth - 1)),
            _ => format!("({} * 2u)", self.index(depth - 1)),
        }
    }

    fn word(&mut self, depth: u32) -> String {
        if depth == 0 {
            return match self.rng.u8(..8) {
                0 => "w0".to_owned(),
                1 => format!("a[{}]", INPUT_COUNTS + self.rng.usize(..INPUT_COUNTS)),
                _ => self.index(1),
            };
        }
        let operand = self.word(depth - 1);
        let (operator, right) = match self.rng.u8(..10) {
            0 => ("+", format!("{}u", self.pick(&LARGE_CONSTANTS))),
            1 => ("-", self.multiple()),
            2 => ("*", format!("{}u", self.pick(&MULTIPLIERS))),
            3 => (">>", format!("{}u", self.pick(&[1, 3, 4, 5, 6, 31]))),
            4 => ("&", format!("{}u", self.pick(&[7, 15, 63, !7, !15, !63, 1u32 << 31]))),
            5 => ("%", self.size()),
            6 => return format!("({} - {})", self.index(1), self.id()),
            _ => ("/", self.size()),
        };
        format!("({operand} {operator} {right})")
    }

    fn condition(&mut self) -> String {
        let depth = self.rng.u32(1..3);
        let (left, right) = match self.rng.u8(..14) {
            0 => return "flag".to_owned(),
            1 => return format!("(!flag && {})", self.condition()),
            2 => return format!("({} || {})", self.condition(), self.condition()),
            3..=5 => (self.count(), self.count()),
            6 => (self.index(1), self.index(1)),
            7 => (self.index(1), self.multiple()),
            8 => (self.word(depth), self.word(depth - 1)),
            9 => (self.word(depth), self.index(1)),
            10 | 11 => (self.word(depth), format!("{}u", self.pick(&LARGE_CONSTANTS))),
            _ => (self.word(depth), self.multiple()),
        };
        let comparison = self.pick(&["<", "<", "<", ">=", ">=", "<=", ">", "==", "!="]);
        match self.one_in(4) {
            true => format!("(i32({left}) {comparison} i32({right}))"),
            false => format!("({left} {comparison} {right})"),
        }
    }

    fn declare(&self, name: &str, value: &str) -> String {
        let keyword = if self.language == Language::Glsl { "uint" } else { "var" };
        format!("{keyword} {name} = {value};")
    }

    /// A call, and a store that only happens if part of the workgroup made it.
    fn collective(&mut self) -> String {
        self.calls_left = self.calls_left.saturating_sub(1);
        "sum = workgroupAdd(1u); if (sum != X * Y) { o[group.x * X * Y + i] = 1u; }\n".to_owned()
    }

    fn block(&mut self, nesting: Nesting) -> String {
        let mut text: String = (0..self.rng.u8(1..4)).map(|_| self.statement(nesting)).collect();
        let is_nested = nesting.depth_left < 2;
        match self.rng.u8(..9) {
            0 | 1 if nesting.may_break => text += "break;\n",
            2 if nesting.may_continue => text += "continue;\n",
            3 if is_nested && nesting.in_helper => text += "return x0;\n",
            3 if is_nested => text += "return;\n",
            _ => {}
        }
        text
    }

    fn statement(&mut self, nesting: Nesting) -> String {
        let Some(depth_left) = nesting.depth_left.checked_sub(1) else {
            return self.simple(nesting);
        };
        let inner = Nesting { depth_left, ..nesting };
        match self.rng.u8(..12) {
            0..=2 => format!("if ({}) {{\n{}}}\n", self.condition(), self.block(inner)),
            3 => {
                let condition = self.condition();
                format!(
                    "if ({condition}) {{\n{}}} else {{\n{}}}\n",
                    self.block(inner),
                    self.block(inner)
                )
            }
            4 | 5 => self.some_loop(Nesting { may_break: true, may_continue: true, ..inner }),
            6 if self.rng.bool() => self.switch(Nesting { may_break: true, ..inner }),
            _ => self.simple(nesting),
        }
    }

    fn simple(&mut self, nesting: Nesting) -> String {
        let counter = self.pick(&["c0", "c1", "kept", "pair[0]", "pair[1]"]);
        match self.rng.u8(..11) {
            0..=2 if self.calls_left > 0 => self.collective(),
            3 => format!("x{} = {};\n", self.rng.u8(..2), self.index(1)),
            4 => format!("w0 = {};\n", self.word(2)),
            5 => format!("{counter} = {} & 3u;\n", self.word(1)),
            6 => format!("pair[{} & 1u] = {};\n", self.word(1), self.count()),
            7 | 8 if !nesting.in_helper => {
                let pointer = if self.language == Language::Wgsl { "&c1" } else { "c1" };
                let first = if self.rng.bool() { self.index(1) } else { self.multiple() };
                let flag = self.pick(&["true", "false", "flag"]);
                format!("x0 = helper({first}, {pointer}, {flag});\n")
            }
            9 => format!("{counter} += 1u;\n"),
            _ => format!("{counter} = {};\n", self.count()),
        }
    }

    fn some_loop(&mut self, inner: Nesting) -> String {
        self.loop_count += 1;
        let turn = format!("turn{}", self.loop_count);
        let index = format!("k{}", self.loop_count);
        let turns = self.declare(&turn, "0u");
        match self.rng.u8(..4) {
            0 => format!(
                "for ({turns} {turn} < {MAX_ITERATIONS}u; {turn}++) {{\n{}}}\n",
                self.block(inner)
            ),
            // A waterfall, in which every invocation must reach the one exit.
            1 => {
                let key = if self.rng.bool() { self.count() } else { self.word(1) };
                let key = self.declare(&index, &format!("{key} % {MAX_ITERATIONS}u"));
                let exit = self.simple(inner);
                format!(
                    "{key}\nfor ({turns}; {turn}++) {{ if ({turn} == {index}) {{\n{exit}break; }} }}\n"
                )
            }
            _ => {
                let start = self.index(1);
                let start = self.declare(&index, &start);
                let end = if self.one_in(3) { self.index(1) } else { self.multiple() };
                let step = self.size();
                self.loop_indices.push(index.clone());
                let body = self.block(inner);
                self.loop_indices.pop();
                format!(
                    "{turns}\nfor ({start} {index} < {end}; {index} += {step}) {{\n\
                     if ({turn} == {MAX_ITERATIONS}u) {{ break; }} {turn}++;\n{body}}}\n"
                )
            }
        }
    }

    fn switch(&mut self, inner: Nesting) -> String {
        let selector = if self.rng.bool() { self.count() } else { self.word(1) };
        let first = self.block(inner);
        let second = self.block(inner);
        let end = if self.language == Language::Glsl { "break;" } else { "" };
        format!(
            "switch ({selector}) {{\ncase 0u: {{\n{first}}} {end}\ndefault: {{\n{second}}} {end}\n}}\n"
        )
    }
}
