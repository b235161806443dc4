//! Writes a program in WGSL, GLSL or OpenCL C.

use super::program::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Wgsl,
    Glsl,
    OpenCl,
}

/// Each prelude declares `compose`, which applies one map `x -> ax + b` after another. A word holds
/// `a - 1` in its high half and `b` in its low half, so the identity is 0.
const WGSL_PRELUDE: &str = "\
struct Output { counters: array<atomic<u32>, COUNTERS>, cells: array<u32> }
@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: Output;
var<private> lid: u32;
var<private> wid: u32;
fn compose(f: u32, g: u32) -> u32 {
  let scale = (g >> 16u) + 1u;
  return ((((f >> 16u) + 1u) * scale - 1u) << 16u) | ((f * scale + g) & 65535u);
}
";
const GLSL_PRELUDE: &str = "\
#version 450
#extension GL_GOOGLE_include_directive : require
#include \"spirv_group.glsl\"
layout(local_size_x = SIZE) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };
#define lid gl_LocalInvocationIndex
#define wid gl_WorkGroupID.x
uint compose(uint f, uint g) {
  uint scale = (g >> 16u) + 1u;
  return ((((f >> 16u) + 1u) * scale - 1u) << 16u) | ((f * scale + g) & 65535u);
}
SPIRV_GROUP_OPERATOR(Compose, uint, compose, 0u)
";
const OPENCL_PRELUDE: &str = "\
#include \"spirv_group_opencl.h\"
#define lid ((uint)get_local_id(0))
#define wid ((uint)get_group_id(0))
#define BUFFERS global const uint *restrict src, global uint *restrict dst
uint compose(uint f, uint g) {
  uint scale = (g >> 16u) + 1u;
  return ((((f >> 16u) + 1u) * scale - 1u) << 16u) | ((f * scale + g) & 65535u);
}
SPIRV_GROUP_OPERATOR(compose, uint, compose, 0u)
";

/// A call in WGSL, GLSL and OpenCL C. `$0` and `$1` stand for its operands.
fn spellings(collective: Collective) -> [&'static str; 3] {
    let shared = |shader, kernel| [shader, shader, kernel];
    match collective {
        Collective::Add => shared("workgroupAdd($0)", "work_group_reduce_add($0)"),
        Collective::Min => shared("workgroupMin($0)", "work_group_reduce_min($0)"),
        Collective::FloatMax => [
            "u32(workgroupMax(f32($0 % 1000u) - 2000.0) + 2000.0)",
            "uint(workgroupMax(float($0 % 1000u) - 2000.0) + 2000.0)",
            "(uint)(work_group_reduce_max((float)($0 % 1000u) - 2000.0f) + 2000.0f)",
        ],
        Collective::Any => [
            "u32(workgroupAny($0 % 3u == 0u))",
            "uint(workgroupAny($0 % 3u == 0u))",
            "(uint)(work_group_any($0 % 3u == 0u) != 0)",
        ],
        Collective::All => [
            "u32(workgroupAll($0 % 3u == 0u))",
            "uint(workgroupAll($0 % 3u == 0u))",
            "(uint)(work_group_all($0 % 3u == 0u) != 0)",
        ],
        Collective::Compose => [
            "workgroupReduce($0, compose, 0u)",
            "workgroupCompose($0)",
            "work_group_reduce_compose($0)",
        ],
        Collective::Broadcast => shared(
            "workgroupBroadcast($0, workgroupMin(lid))",
            "work_group_broadcast($0, work_group_reduce_min(lid))",
        ),
        Collective::InclusiveAdd => {
            shared("workgroupInclusiveAdd($0)", "work_group_scan_inclusive_add($0)")
        }
        Collective::ExclusiveMin => {
            shared("workgroupExclusiveMin($0)", "work_group_scan_exclusive_min($0)")
        }
        Collective::ExclusiveCompose => [
            "workgroupExclusiveScan($0, compose, 0u)",
            "workgroupExclusiveCompose($0)",
            "work_group_scan_exclusive_compose($0)",
        ],
        Collective::ReverseExclusiveAdd => {
            shared("workgroupReverseExclusiveAdd($0)", "work_group_reverse_scan_exclusive_add($0)")
        }
        Collective::SegmentedAdd => shared(
            "workgroupSegmentedInclusiveAdd($0, $1 % 4u == 0u)",
            "work_group_segmented_scan_inclusive_add($0, $1 % 4u == 0u)",
        ),
        Collective::Histogram => {
            shared("workgroupHistogram($0 % SIZEu)", "work_group_histogram($0 % SIZEu)")
        }
        Collective::RowAdd => {
            shared("workgroupRowAdd($0, $1)", "work_group_row_reduce_add($0, $1)")
        }
        Collective::RowInclusiveMax => {
            shared("workgroupRowInclusiveMax($0, $1)", "work_group_row_scan_inclusive_max($0, $1)")
        }
        Collective::ColumnMin => {
            shared("workgroupColumnMin($0, $1)", "work_group_column_reduce_min($0, $1)")
        }
    }
}

/// The same, where `$1` is the variable for the second result.
fn paired_spellings(collective: Paired) -> [&'static str; 3] {
    match collective {
        Paired::ScanWithTotal => [
            "workgroupExclusiveAdd($0, &$1)",
            "workgroupExclusiveAdd($0, $1)",
            "work_group_scan_exclusive_add($0, &$1)",
        ],
        Paired::ArgMin => [
            "workgroupArgMin($0, lid, &$1)",
            "workgroupArgMin($0, lid, $1)",
            "work_group_arg_min($0, lid, &$1)",
        ],
        Paired::Compact => [
            "workgroupCompact($0 % 2u == 1u, &$1)",
            "workgroupCompact($0 % 2u == 1u, $1)",
            "work_group_compact($0 % 2u == 1u, &$1)",
        ],
    }
}

impl Language {
    pub fn print(self, program: &Program) -> String {
        let mut text = self.choose([WGSL_PRELUDE, GLSL_PRELUDE, OPENCL_PRELUDE]).to_owned();
        for (number, Helper { parameters: [first, second], body }) in
            program.helpers.iter().enumerate()
        {
            text += &self.choose([
                format!("fn helper{number}(v{first}: u32, v{second}: u32) -> u32 "),
                format!("uint helper{number}(uint v{first}, uint v{second}) "),
                format!("uint helper{number}(BUFFERS, uint v{first}, uint v{second}) "),
            ]);
            text += &format!("{{\n{}}}\n", self.statements(body, 1));
        }
        text += self.choose([
            "@compute @workgroup_size(SIZE)\n\
             fn main(@builtin(local_invocation_index) index: u32, @builtin(workgroup_id) id: vec3u) {\n  \
             lid = index;\n  wid = id.x;\n",
            "void main() {\n",
            "__attribute__((reqd_work_group_size(SIZE, 1, 1))) kernel void k(BUFFERS) {\n",
        ]);
        text += &self.statements(&program.main, 1);
        text.replace("SIZE", &SIZE.to_string()).replace("COUNTERS", &COUNTERS.to_string()) + "}\n"
    }

    fn choose<T>(self, [wgsl, glsl, opencl]: [T; 3]) -> T {
        match self {
            Self::Wgsl => wgsl,
            Self::Glsl => glsl,
            Self::OpenCl => opencl,
        }
    }

    fn atomic_add(self, index: &str, value: &str) -> String {
        self.choose([
            format!("atomicAdd(&dst.counters[{index}], {value})"),
            format!("atomicAdd(dst[{index}], {value})"),
            format!("atomic_add(&dst[{index}], {value})"),
        ])
    }

    fn expression(self, expression: &Expression) -> String {
        match expression {
            Expression::Constant(value) => format!("{value}u"),
            Expression::Variable(variable) => format!("v{variable}"),
            Expression::LocalId => "lid".to_owned(),
            Expression::GroupId => "wid".to_owned(),
            Expression::GlobalId => "(wid * SIZEu + lid)".to_owned(),
            Expression::Count => "src[0]".to_owned(),
            Expression::Table(index) => format!("src[{} % {TABLE_WORDS}u]", self.expression(index)),
            Expression::Item => format!("src[{TABLE_WORDS}u + wid * SIZEu + lid]"),
            Expression::Tick => self.atomic_add(&format!("{GROUPS}u + wid * SIZEu + lid"), "1u"),
            Expression::RowLength(value) => format!("(1u << ({} % 4u))", self.expression(value)),
            Expression::Binary(operator, left, right) => {
                let sign = match operator {
                    Arithmetic::Add => "+",
                    Arithmetic::Multiply => "*",
                    Arithmetic::Xor => "^",
                    Arithmetic::Remainder => "%",
                };
                format!("({} {sign} {})", self.expression(left), self.expression(right))
            }
            Expression::Collective(collective, operands) => {
                let mut call = self.choose(spellings(*collective)).to_owned();
                for (number, operand) in operands.iter().enumerate() {
                    call = call.replace(&format!("${number}"), &self.expression(operand));
                }
                call
            }
            Expression::Helper(number, first, second) => {
                let buffers = self.choose(["", "", "src, dst, "]);
                let first = self.expression(first);
                format!("helper{number}({buffers}{first}, {})", self.expression(second))
            }
        }
    }

    fn condition(self, condition: &Condition) -> String {
        let compare = |left, sign, right| {
            format!("{} {sign} {}", self.expression(left), self.expression(right))
        };
        let join = |left, sign, right| {
            format!("({}) {sign} ({})", self.condition(left), self.condition(right))
        };
        match condition {
            Condition::Less(left, right) => compare(left, "<", right),
            Condition::AtLeast(left, right) => compare(left, ">=", right),
            Condition::And(left, right) => join(left, "&&", right),
            Condition::Or(left, right) => join(left, "||", right),
        }
    }

    fn statements(self, block: &Block, depth: usize) -> String {
        let indent = "  ".repeat(depth);
        let line = |statement| format!("{indent}{}\n", self.statement(statement, depth));
        block.iter().map(line).collect()
    }

    fn block(self, block: &Block, depth: usize) -> String {
        format!("{{\n{}{}}}", self.statements(block, depth + 1), "  ".repeat(depth))
    }

    fn declaration(self, variable: Variable, is_mutable: bool, value: &str) -> String {
        let wgsl_keyword = if is_mutable { "var" } else { "let" };
        format!("{} v{variable} = {value};", self.choose([wgsl_keyword, "uint", "uint"]))
    }

    fn statement(self, statement: &Statement, depth: usize) -> String {
        match statement {
            Statement::Declare { variable, is_mutable, value } => {
                self.declaration(*variable, *is_mutable, &self.expression(value))
            }
            Statement::Increase(variable, value) => {
                format!("v{variable} += {};", self.expression(value))
            }
            Statement::Paired { collective, operand, first, second } => {
                let template = self.choose(paired_spellings(*collective));
                let call = template.replace("$1", &format!("v{second}"));
                let call = call.replace("$0", &self.expression(operand));
                self.declaration(*second, true, "0u")
                    + " "
                    + &self.declaration(*first, false, &call)
            }
            Statement::Store(cell, value) => {
                let array = self.choose(["dst.cells[", "dst[COUNTERSu + ", "dst[COUNTERSu + "]);
                let place = format!("{array}(wid * SIZEu + lid) * {CELLS}u + {cell}u]");
                format!("{place} = {place} * 31u + {};", self.expression(value))
            }
            Statement::Count(value) => self.atomic_add("wid", &self.expression(value)) + ";",
            Statement::If(condition, then, otherwise) => {
                let head =
                    format!("if ({}) {}", self.condition(condition), self.block(then, depth));
                match &otherwise[..] {
                    [] => head,
                    [chained @ Statement::If(..)] => {
                        format!("{head} else {}", self.statement(chained, depth))
                    }
                    _ => format!("{head} else {}", self.block(otherwise, depth)),
                }
            }
            Statement::Switch(selector, arms) => self.switch(selector, arms, depth),
            Statement::For { counter, bound, body } => format!(
                "for ({} v{counter} < {}; v{counter}++) {}",
                self.declaration(*counter, true, "0u"),
                self.expression(bound),
                self.block(body, depth)
            ),
            Statement::Break => "break;".to_owned(),
            Statement::Continue => "continue;".to_owned(),
            Statement::Return(None) => "return;".to_owned(),
            Statement::Return(Some(value)) => format!("return {};", self.expression(value)),
        }
    }

    fn switch(self, selector: &Expression, arms: &[Block], depth: usize) -> String {
        let indent = "  ".repeat(depth);
        let ending = self.choose(["", " break;", " break;"]);
        let mut text = format!("switch ({} % {}u) {{\n", self.expression(selector), arms.len());
        for (number, arm) in arms.iter().enumerate() {
            let is_last = number + 1 == arms.len();
            let label = if is_last { "default".to_owned() } else { format!("case {number}u") };
            text += &format!("{indent}  {label}: {}{ending}\n", self.block(arm, depth + 1));
        }
        text + &indent + "}"
    }
}
