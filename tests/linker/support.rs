//! Small modules, and ways to look at what the linker makes of them.

use spirv_group::{Format, Linked, Options, Target};
use std::{
    fs,
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
};

pub const SUM: &str = "%r = OpGroupIAdd %uint %workgroup Reduce %x";
pub const SCAN: &str = "%r = OpGroupIAdd %uint %workgroup InclusiveScan %x";
pub const SUBGROUP_SUM: &str = "%r = OpGroupIAdd %uint %subgroup Reduce %x";

/// A compute shader of 256 invocations whose helper `tile` runs `body` on the uint `%x`.
pub fn shader(body: &str) -> String {
    format!(
        "; Version: 1.3
        OpCapability Shader
        OpCapability Groups
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 256 1 1
        %file = OpString \"blur.comp\"
        OpName %tile \"tile(u1;\"
        ;annotations
        %void = OpTypeVoid
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %main_type = OpTypeFunction %void
        %tile_type = OpTypeFunction %uint %uint
        %one = OpConstant %uint 1
        %workgroup = OpConstant %uint 2
        %subgroup = OpConstant %uint 3
        %half_way = OpConstant %float 0.5
        ;globals
        %main = OpFunction %void None %main_type
        %start = OpLabel
        %result = OpFunctionCall %uint %tile %one
        OpReturn
        OpFunctionEnd
        %tile = OpFunction %uint None %tile_type
        %x = OpFunctionParameter %uint
        %tile_start = OpLabel
        OpLine %file 41 1
        {body}
        OpReturnValue %x
        OpFunctionEnd\n"
    )
}

/// The same, as a fragment shader.
pub fn fragment(body: &str) -> String {
    shader(body).replace("GLCompute", "Fragment").replace("LocalSize 256 1 1", "OriginUpperLeft")
}

/// The same, as a kernel.
pub fn kernel(body: &str) -> String {
    let text =
        shader(body).replace("Capability Shader", "Capability Kernel\nOpCapability Addresses");
    text.replace("Logical GLSL450", "Physical32 OpenCL").replace("GLCompute", "Kernel")
}

/// The same, with specialisation constant 7 for its size.
pub fn specialised(body: &str) -> String {
    shader(body)
        .replace(";annotations", "OpDecorate %size BuiltIn WorkgroupSize\nOpDecorate %n SpecId 7")
        .replace(";globals", "%v3 = OpTypeVector %uint 3\n%n = OpSpecConstant %uint 8\n%size = OpSpecConstantComposite %v3 %n %one %one")
}

/// The same, with `%import` declared under a symbol's name as uint(uint).
pub fn importing(symbol: &str, body: &str) -> String {
    shader(body)
        .replace("Groups", "Linkage")
        .replace(";annotations", &format!("OpDecorate %import LinkageAttributes \"{symbol}\" Import\n;annotations"))
        .replace("%main = OpF", "%import = OpFunction %uint None %tile_type\n%p = OpFunctionParameter %uint\nOpFunctionEnd\n%main = OpF")
}

/// The same, with an array of shared words that the helper touches.
pub fn sharing(words: u32, body: &str) -> String {
    shader(&format!("%own = OpAccessChain %word_ptr %array %one\nOpStore %own %x\n{body}")).replace(
        ";globals",
        &format!(
            "%len = OpConstant %uint {words}\n%words = OpTypeArray %uint %len\n%words_ptr = OpTypePointer Workgroup %words
            %word_ptr = OpTypePointer Workgroup %uint\n%array = OpVariable %words_ptr Workgroup"
        ),
    )
}

pub fn assemble(text: &str) -> Vec<u32> {
    spirv_group::read(text.as_bytes(), &Target::default()).unwrap()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn targeting(change: impl FnOnce(&mut Target)) -> Options {
    let mut options = Options::default();
    change(&mut options.target);
    options
}

pub fn vulkan() -> Options {
    targeting(|target| target.env = "vulkan1.3".parse().ok())
}

/// Links assembly, and gives the output's text too.
pub fn link(text: &str, options: &Options) -> (Linked, String) {
    link_words(&assemble(text), options)
}

pub fn link_words(words: &[u32], options: &Options) -> (Linked, String) {
    let mut options = options.clone();
    if options.emit == Format::Spv {
        options.emit = Format::Spvasm;
    }
    let linked = spirv_group::link(words, &options).unwrap_or_else(|error| panic!("{error}"));
    let text = linked.text.clone().unwrap();
    (linked, text)
}

pub fn refusal(text: &str, options: &Options) -> String {
    spirv_group::link(&assemble(text), options).unwrap_err().to_string()
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in:\n{text}"));
}

pub fn corpus() -> Vec<(PathBuf, Vec<u32>)> {
    let mut paths: Vec<_> =
        fs::read_dir("tests/corpus/spv").unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
        .into_iter()
        .map(|path| (path.clone(), corpus_module(path.file_stem().unwrap().to_str().unwrap())))
        .collect()
}

pub fn corpus_module(name: &str) -> Vec<u32> {
    spirv_group::read(
        &fs::read(format!("tests/corpus/spv/{name}.spv")).unwrap(),
        &Target::default(),
    )
    .unwrap()
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Ran {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}

pub const COMMAND: &str = env!("CARGO_BIN_EXE_spirv-group");

pub fn run(arguments: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
    let mut command = Command::new(COMMAND);
    let mut child = command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The command may exit without reading.
    _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    let output = child.wait_with_output().unwrap();
    Ran {
        code: output.status.code(),
        stdout: output.stdout,
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Options, by the names of their flags.
pub fn with(flags: &[(&str, &str)]) -> Options {
    let mut options = Options::default();
    flags.iter().for_each(|(name, value)| options.set(name, value).unwrap());
    options
}
