//! Small test modules, and helpers that link them and inspect the result.

use spirv_group::{Format, Linked, Options, Report, Target};
use std::{
    fs,
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
};

pub const SUM: &str = "%r = OpGroupIAdd %uint %workgroup Reduce %x";
pub const SCAN: &str = "%r = OpGroupIAdd %uint %workgroup InclusiveScan %x";
pub const SUBGROUP_SUM: &str = "%r = OpGroupIAdd %uint %subgroup Reduce %x";

/// The assembly of a compute shader with 256 invocations. Its function `tile` runs `body`, which can
/// use the uint `%x`. Tests add to it by replacing the comments `;annotations` and `;globals`.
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

/// Like `shader`, but a fragment shader.
pub fn fragment(body: &str) -> String {
    shader(body).replace("GLCompute", "Fragment").replace("LocalSize 256 1 1", "OriginUpperLeft")
}

/// Like `shader`, but an OpenCL kernel.
pub fn kernel(body: &str) -> String {
    let text =
        shader(body).replace("Capability Shader", "Capability Kernel\nOpCapability Addresses");
    text.replace("Logical GLSL450", "Physical32 OpenCL").replace("GLCompute", "Kernel")
}

/// Like `shader`, but the workgroup's size is the specialisation constant with id 7.
pub fn specialised(body: &str) -> String {
    shader(body)
        .replace(";annotations", "OpDecorate %size BuiltIn WorkgroupSize\nOpDecorate %n SpecId 7")
        .replace(";globals", "%v3 = OpTypeVector %uint 3\n%n = OpSpecConstant %uint 8\n%size = OpSpecConstantComposite %v3 %n %one %one")
}

/// Like `shader`, with a function `%import` of type uint(uint) that is imported as `symbol`.
pub fn importing(symbol: &str, body: &str) -> String {
    shader(body)
        .replace("Groups", "Linkage")
        .replace(";annotations", &format!("OpDecorate %import LinkageAttributes \"{symbol}\" Import\n;annotations"))
        .replace("%main = OpF", "%import = OpFunction %uint None %tile_type\n%p = OpFunctionParameter %uint\nOpFunctionEnd\n%main = OpF")
}

/// Like `shader`, but `tile` also writes to a shared array of this many words.
pub fn sharing(words: u32, body: &str) -> String {
    let body =
        format!("%element = OpAccessChain %word_ptr %array %one\nOpStore %element %x\n{body}");
    let globals = format!(
        "%len = OpConstant %uint {words}
         %words = OpTypeArray %uint %len
         %words_ptr = OpTypePointer Workgroup %words
         %word_ptr = OpTypePointer Workgroup %uint
         %array = OpVariable %words_ptr Workgroup"
    );
    shader(&body).replace(";globals", &globals)
}

/// Adds a capability to a module's assembly.
pub fn with_capability(assembly: &str, capability: &str) -> String {
    assembly.replace("OpMemoryModel", &format!("OpCapability {capability}\nOpMemoryModel"))
}

/// Adds an extension, and the capability that it provides, to a module's assembly.
pub fn with_extension(assembly: &str, extension: &str, capability: &str) -> String {
    with_capability(assembly, capability)
        .replace("OpMemoryModel", &format!("OpExtension \"{extension}\"\nOpMemoryModel"))
}

pub fn assemble(text: &str) -> Vec<u32> {
    spirv_group::read(text.as_bytes(), &Target::default()).unwrap()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The default options, with a change to their target.
pub fn targeting(change: impl FnOnce(&mut Target)) -> Options {
    let mut options = Options::default();
    change(&mut options.target);
    options
}

/// The default options, for Vulkan 1.3.
pub fn vulkan() -> Options {
    targeting(|target| target.env = "vulkan1.3".parse().ok())
}

/// Links assembly, and returns the result with its text. The text of SPIR-V is its disassembly.
pub fn link(text: &str, options: &Options) -> (Linked, String) {
    link_words(&assemble(text), options)
}

/// Links assembly, and returns only the report.
pub fn report_of(assembly: &str, options: &Options) -> Report {
    let (linked, _) = link(assembly, options);
    linked.report
}

/// Links assembly, and returns only the output's text.
pub fn text_of(assembly: &str, options: &Options) -> String {
    let (_, text) = link(assembly, options);
    text
}

/// Like `link`, for a binary module.
pub fn link_words(words: &[u32], options: &Options) -> (Linked, String) {
    let mut options = options.clone();
    if options.emit == Format::Spv {
        options.emit = Format::Spvasm;
    }
    let linked = spirv_group::link(words, &options).unwrap_or_else(|error| panic!("{error}"));
    let text = linked.text.clone().unwrap();
    (linked, text)
}

/// Links assembly that must be refused, and returns the error's text.
pub fn refusal(text: &str, options: &Options) -> String {
    spirv_group::link(&assemble(text), options).unwrap_err().to_string()
}

/// Asserts that the text contains every one of the phrases.
#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
    }
}

/// Asserts that the text contains none of the phrases.
#[track_caller]
pub fn assert_omits(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(!text.contains(phrase), "unexpected `{phrase}` in:\n{text}");
    }
}

/// Every module of the corpus, which real compilers produced, with its path.
pub fn corpus() -> Vec<(PathBuf, Vec<u32>)> {
    let entries = fs::read_dir("tests/corpus/spv").unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let mut modules = Vec::new();
    for path in paths {
        let words = corpus_module(path.file_stem().unwrap().to_str().unwrap());
        modules.push((path, words));
    }
    modules
}

pub fn corpus_module(name: &str) -> Vec<u32> {
    let bytes = fs::read(format!("tests/corpus/spv/{name}.spv")).unwrap();
    spirv_group::read(&bytes, &Target::default()).unwrap()
}

/// The outcome of running the command.
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Ran {
    /// Standard output as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}

pub const COMMAND: &str = env!("CARGO_BIN_EXE_spirv-group");

/// Runs the `spirv-group` command.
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

/// Options from pairs of a flag's name and its value.
pub fn with(flags: &[(&str, &str)]) -> Options {
    let mut options = Options::default();
    for (name, value) in flags {
        options.set(name, value).unwrap();
    }
    options
}
