//! Writes the frame of a test module: its buffers, its functions and its header.
//!
//! Every test module has this structure:
//!
//! ```text
//! helper(first):                    // `first` is the number of the workgroup's first record.
//!     write this invocation's header, if the program locates lanes
//!     for each call: load its operands, call the collective, and store its results
//!
//! main():
//!     for each round: helper((workgroup id * rounds + round) * workgroup size)
//! ```

use super::writer::{Text, Writer};
use crate::case::program::{Flavour, INPUT_PREFIX_WORDS, LENT, Program, Size, WIDTH_ID};
use spirv_group_builtins::{Collective, Kind, Operation, Scope, Type};

/// The length of the lent array. Each invocation writes one word of it, and no device allows this many.
const LENT_WORDS: usize = 2048;
/// The workgroup size of the second entry point. It only needs to differ from the usual test shapes.
const OTHER_ENTRY_POINT_SIZE: u32 = 7;

impl Program {
    /// The unlinked module, as binary SPIR-V.
    pub fn words(&self, shape: [u32; 3]) -> Result<Vec<u32>, spirv_group::Error> {
        spirv_group::read(self.assembly(shape).as_bytes(), &Default::default())
    }

    /// The unlinked module, as assembly.
    pub fn assembly(&self, shape: [u32; 3]) -> String {
        let mut writer = Writer { program: self, text: Text::default() };
        writer.declare_buffers();
        writer.helper();
        for name in self.entry_points() {
            writer.entry_point(name);
        }
        writer.finish(shape)
    }

    fn entry_points(&self) -> &'static [&'static str] {
        if self.size == Size::Shared { &["main", "other"] } else { &["main"] }
    }
}

impl Writer<'_> {
    /// Declares the type `%word_pointer`. A Shader also gets the global buffers `%in` and `%out`,
    /// whereas a Kernel receives its buffers as parameters.
    fn declare_buffers(&mut self) {
        self.ty(Type::WORD);
        self.text.globals += "%void = OpTypeVoid\n";
        if self.program.is_kernel() {
            self.text.globals += "%word_pointer = OpTypePointer CrossWorkgroup %i32\n";
            return;
        }
        // The `StorageBuffer` class is new in SPIR-V 1.3.
        let has_storage_buffers = self.program.minor >= 3;
        let storage = if has_storage_buffers { "StorageBuffer" } else { "Uniform" };
        let block = if has_storage_buffers { "Block" } else { "BufferBlock" };
        self.text.globals += &format!(
            "%word_pointer = OpTypePointer {storage} %i32\n\
             %words = OpTypeRuntimeArray %i32\n\
             %buffer = OpTypeStruct %words\n\
             %buffer_pointer = OpTypePointer {storage} %buffer\n\
             %in = OpVariable %buffer_pointer {storage}\n\
             %out = OpVariable %buffer_pointer {storage}\n"
        );
        self.text.annotations += &format!(
            "OpDecorate %words ArrayStride 4\n\
             OpDecorate %buffer {block}\n\
             OpMemberDecorate %buffer 0 Offset 0\n\
             OpDecorate %in NonWritable\n\
             OpDecorate %in DescriptorSet 0\n\
             OpDecorate %in Binding 0\n\
             OpDecorate %out DescriptorSet 0\n\
             OpDecorate %out Binding 1\n"
        );
        // From SPIR-V 1.4, an entry point must list every global variable that it uses.
        if self.program.minor >= 4 {
            self.text.interface.extend(["%in".to_owned(), "%out".to_owned()]);
        }
    }

    /// Starts a function. In a Kernel, its first parameters are the two buffers.
    fn begin_function(&mut self, name: &str, buffers: [&str; 2], word_parameter: Option<&str>) {
        let mut parameters = Vec::new();
        if self.program.is_kernel() {
            parameters.extend(buffers.map(|buffer| (buffer, "%word_pointer")));
        }
        parameters.extend(word_parameter.map(|parameter| (parameter, "%i32")));
        let types: Vec<&str> = parameters.iter().map(|(_, ty)| *ty).collect();
        let function_type = self.global(
            format!("%function{}", types.len()),
            &format!("OpTypeFunction %void {}", types.join(" ")),
        );
        self.line(&format!("%{name} = OpFunction %void None {function_type}"));
        for (parameter, ty) in parameters {
            self.line(&format!("{parameter} = OpFunctionParameter {ty}"));
        }
        self.line(&format!("%{name}_start = OpLabel"));
    }

    /// Writes the function that makes every call.
    fn helper(&mut self) {
        let program = self.program;
        self.begin_function("helper", ["%in", "%out"], Some("%first"));
        let start_of_body = self.text.code.len();
        let index = self.locate_records();
        if program.locates_lanes {
            self.store_header();
        }
        self.write_lent_array(&index);
        let (input_offsets, _) = program.input_offsets();
        let (output_offsets, _) = program.output_offsets();
        for (number, call) in program.calls.iter().enumerate() {
            self.call(call, input_offsets[number], output_offsets[number]);
            self.write_lent_array(&index);
        }
        self.text.code.insert_str(start_of_body, &self.text.variables);
        self.text.code += &self.text.held_stores;
        self.line("OpReturn\nOpFunctionEnd");
    }

    /// Computes the offsets at which records start, and returns the invocation's index. `%in_record` and
    /// `%out_record` are the invocation's own records, and `%in_first` is the workgroup's first input.
    fn locate_records(&mut self) -> String {
        let (_, input_record_words) = self.program.input_offsets();
        let (_, output_record_words) = self.program.output_offsets();
        let input_stride = self.constant(input_record_words);
        let output_stride = self.constant(output_record_words);
        let prefix = self.constant(INPUT_PREFIX_WORDS);
        let index = self.builtin("LocalInvocationIndex", self.size_type().into());
        self.line(&format!(
            "%record = OpIAdd %i32 %first {index}\n\
             %first_start = OpIMul %i32 %first {input_stride}\n\
             %in_first = OpIAdd %i32 %first_start {prefix}\n\
             %in_start = OpIMul %i32 %record {input_stride}\n\
             %in_record = OpIAdd %i32 %in_start {prefix}\n\
             %out_record = OpIMul %i32 %record {output_stride}"
        ));
        index
    }

    /// Stores the four words of the invocation's `Header`.
    fn store_header(&mut self) {
        let program = self.program;
        let width_builtin = if program.is_kernel() { "SubgroupMaxSize" } else { "SubgroupSize" };
        let mut offset = 0;

        // A program with no calls is a probe, which must see the driver's own ids. A portable module
        // has no `SubgroupId` or `NumSubgroups`, so it derives the first and stores 0 for the second.
        let subgroup_id = if !program.calls.is_empty() {
            self.unique_subgroup_id()
        } else if program.is_portable {
            let lowest_index = self.unique_subgroup_id();
            let width = self.builtin(width_builtin, Type::WORD);
            self.op("UDiv", Type::WORD, &format!("{lowest_index} {width}"))
        } else {
            self.builtin("SubgroupId", Type::WORD)
        };
        self.store_word(&mut offset, &subgroup_id);

        let lane = self.builtin("SubgroupLocalInvocationId", Type::WORD);
        self.store_word(&mut offset, &lane);

        let width = self.builtin(width_builtin, Type::WORD);
        self.store_word(&mut offset, &width);

        let subgroups = if program.is_portable {
            self.constant(0)
        } else {
            self.builtin("NumSubgroups", Type::WORD)
        };
        self.store_word(&mut offset, &subgroups);
    }

    /// If the program lends an array to the linker, this writes to it with no barrier. The linker must
    /// add the barriers, so any that it forgets shows up as a data race.
    fn write_lent_array(&mut self, index: &str) {
        if !self.program.lends {
            return;
        }
        let length = self.constant(LENT_WORDS);
        self.global("%lent_array".to_owned(), &format!("OpTypeArray %i32 {length}"));
        self.global("%lent_pointer".to_owned(), "OpTypePointer Workgroup %lent_array");
        self.global("%lent_word".to_owned(), "OpTypePointer Workgroup %i32");
        self.global("%lent".to_owned(), "OpVariable %lent_pointer Workgroup");
        let element = self.instruction("AccessChain", "%lent_word", &format!("%lent {index}"));
        self.line(&format!("OpStore {element} {index}"));
    }

    /// Writes an entry point, which calls the helper once for each round.
    fn entry_point(&mut self, name: &str) {
        let is_kernel = self.program.is_kernel();
        let rounds = self.program.rounds as usize;
        let size_type = self.size_type();
        let input = if is_kernel { format!("%{name}_in") } else { "%in".to_owned() };
        let output = if is_kernel { format!("%{name}_out") } else { "%out".to_owned() };
        self.begin_function(name, [&input, &output], None);
        let workgroup_size = self.load_workgroup_size(&input);
        let index = self.builtin("LocalInvocationIndex", size_type.into());
        let workgroup_id = self.builtin("WorkgroupId", Type::vector(size_type, 3));
        let mut pattern = self.op_with_constant("IMul", Type::WORD, &workgroup_id, rounds);
        if rounds > 1 {
            let round = self.begin_loop(name);
            pattern = self.op("IAdd", Type::WORD, &format!("{pattern} {round}"));
        }
        let first_record = self.op("IMul", Type::WORD, &format!("{pattern} {workgroup_size}"));
        let buffers = if is_kernel { format!("{input} {output}") } else { String::new() };
        self.instruction("FunctionCall", "%void", &format!("%helper {buffers} {first_record}"));
        if rounds > 1 {
            self.end_loop(name, &index, &workgroup_size);
        }
        self.line("OpReturn\nOpFunctionEnd");
    }

    /// Opens the loop over rounds in the entry point `name`, and returns the loop's counter.
    fn begin_loop(&mut self, name: &str) -> String {
        let zero = self.constant(0);
        self.line(&format!(
            "OpBranch %{name}_loop\n\
             %{name}_loop = OpLabel\n\
             %{name}_round = OpPhi %i32 {zero} %{name}_start %{name}_next %{name}_latch\n\
             OpLoopMerge %{name}_end %{name}_latch None\n\
             OpBranch %{name}_body\n\
             %{name}_body = OpLabel"
        ));
        format!("%{name}_round")
    }

    /// Closes that loop. Only the last invocation asks for another round, and a workgroup vote tells the
    /// others. If the vote does not reach every invocation, some of them miss a round and the test fails.
    fn end_loop(&mut self, name: &str, index: &str, workgroup_size: &str) {
        let rounds = self.program.rounds as usize;
        let one = self.constant(1);
        let next_round = format!("%{name}_next");
        self.line(&format!("{next_round} = OpIAdd %i32 %{name}_round {one}"));
        let has_more_rounds = self.op_with_constant("ULessThan", Type::BOOL, &next_round, rounds);
        let next_index = self.op_with_constant("IAdd", Type::WORD, index, 1);
        let is_last = self.op("IEqual", Type::BOOL, &format!("{next_index} {workgroup_size}"));
        let asks = self.op("LogicalAnd", Type::BOOL, &format!("{has_more_rounds} {is_last}"));
        let vote = Collective::new(Kind::Any, Scope::Workgroup, Operation::Reduce, Type::BOOL);
        let repeats = self.collective(&vote, "%bool", "%bool", &asks);
        self.line(&format!(
            "OpBranch %{name}_latch\n\
             %{name}_latch = OpLabel\n\
             OpBranchConditional {repeats} %{name}_loop %{name}_end\n\
             %{name}_end = OpLabel"
        ));
    }

    /// Returns the execution modes that give the workgroup size, and declares any constants for it.
    fn workgroup_size_modes(&mut self, [x, y, z]: [u32; 3]) -> String {
        let fixed = format!("OpExecutionMode %main LocalSize {x} {y} {z}\n");
        match self.program.size {
            Size::Fixed => fixed,
            Size::Shared => {
                format!("{fixed}OpExecutionMode %other LocalSize {OTHER_ENTRY_POINT_SIZE} 1 1\n")
            }
            Size::Open | Size::Id if self.program.is_kernel() => String::new(),
            Size::Open => {
                let extents = self.declare_extent_constants();
                self.global(
                    "%shape".to_owned(),
                    &format!("OpSpecConstantComposite %i32x3 {extents}"),
                );
                // The `WorkgroupSize` built-in overrides the execution mode.
                self.text.annotations += "OpDecorate %shape BuiltIn WorkgroupSize\n";
                "OpExecutionMode %main LocalSize 1 1 1\n".to_owned()
            }
            Size::Id => {
                let extents = self.declare_extent_constants();
                format!("OpExecutionModeId %main LocalSizeId {extents}\n")
            }
        }
    }

    /// Declares specialisation constants 0 to 2 as the workgroup's extents, and returns their ids.
    fn declare_extent_constants(&mut self) -> String {
        let mut extents = Vec::new();
        for axis in 0..3 {
            extents.push(self.global(format!("%extent{axis}"), "OpSpecConstant %i32 1"));
            self.text.annotations += &format!("OpDecorate %extent{axis} SpecId {axis}\n");
        }
        extents.join(" ")
    }

    fn execution_modes(&mut self, shape: [u32; 3]) -> String {
        let program = self.program;
        let mut modes = self.workgroup_size_modes(shape);
        if let Some(width) = program.width_constant {
            self.global("%width".to_owned(), &format!("OpSpecConstant %i32 {width}"));
            self.text.annotations += &format!("OpDecorate %width SpecId {WIDTH_ID}\n");
        }
        // A Kernel asks for its subgroup size with an execution mode, which is new in SPIR-V 1.1.
        if let Some(width) = program.width.filter(|_| program.is_kernel() && program.minor >= 1) {
            self.require_capability("SubgroupDispatch");
            modes += &format!("OpExecutionMode %main SubgroupSize {width}\n");
        }
        modes
    }

    /// Joins the sections in the order that SPIR-V requires.
    fn finish(mut self, shape: [u32; 3]) -> String {
        let program = self.program;
        let modes = self.execution_modes(shape);
        let model_capabilities: &[&str] = match program.flavour {
            Flavour::Shader => &["Shader"],
            Flavour::VulkanMemoryModel => &["Shader", "VulkanMemoryModel"],
            Flavour::Kernel64 | Flavour::Kernel32 => &["Kernel", "Addresses"],
        };
        for capability in model_capabilities {
            self.require_capability(capability);
        }
        if program.locates_lanes && !program.is_kernel() {
            self.require_capability("GroupNonUniform");
        }

        let sections = self.text;
        let mut module = format!("; Version: 1.{}\n", program.minor);
        for capability in &sections.capabilities {
            module += &format!("OpCapability {capability}\n");
        }
        for extension in &sections.extensions {
            module += &format!("OpExtension \"{extension}\"\n");
        }
        if program.is_kernel() {
            module += "%opencl = OpExtInstImport \"OpenCL.std\"\n";
        }
        for (id, name) in &sections.instruction_sets {
            module += &format!("{id} = OpExtInstImport \"{name}\"\n");
        }
        module += match program.flavour {
            Flavour::Shader => "OpMemoryModel Logical GLSL450\n",
            Flavour::VulkanMemoryModel => "OpMemoryModel Logical Vulkan\n",
            Flavour::Kernel64 => "OpMemoryModel Physical64 OpenCL\n",
            Flavour::Kernel32 => "OpMemoryModel Physical32 OpenCL\n",
        };
        let stage = if program.is_kernel() { "Kernel" } else { "GLCompute" };
        let interface = sections.interface.join(" ");
        for name in program.entry_points() {
            module += &format!("OpEntryPoint {stage} %{name} \"{name}\" {interface}\n");
        }
        module += &modes;
        if program.is_kernel() {
            module += "OpSource OpenCL_C 200000\n";
        }
        if program.lends {
            module += &format!("OpName %lent \"{LENT}\"\n");
        }
        module += &sections.annotations;
        module += &sections.globals;
        module += &sections.imports;
        module += &sections.user_functions;
        module += &sections.code;
        module
    }
}
