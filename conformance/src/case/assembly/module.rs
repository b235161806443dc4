//! A test module's entry points, buffers and sections.

use super::writer::{Text, Writer};
use crate::case::program::{Flavour, LENT, Program, Size, WIDTH_ID};
use spirv_group_builtins::{Collective, Kind, Operation, Scope, Type};

/// More than any device has invocations.
const LENT_WORDS: usize = 2048;

impl Program {
    pub fn words(&self, shape: [u32; 3]) -> Result<Vec<u32>, spirv_group::Error> {
        spirv_group::read(self.assembly(shape).as_bytes(), &Default::default())
    }

    pub fn assembly(&self, shape: [u32; 3]) -> String {
        let mut writer = Writer { program: self, text: Text::default() };
        writer.helper();
        writer.entry_point("main");
        if self.size == Size::Shared {
            writer.entry_point("other");
        }
        writer.finish(shape)
    }
}

impl Writer<'_> {
    fn begin_function(&mut self, name: &str, buffers: [&str; 2], extra: Option<&str>) {
        let buffers = buffers
            .into_iter()
            .filter(|_| self.program.is_kernel())
            .map(|name| (name, "%word_pointer"));
        let parameters: Vec<_> = buffers.chain(extra.map(|name| (name, "%i32"))).collect();
        let types: Vec<&str> = parameters.iter().map(|(_, ty)| *ty).collect();
        let ty = self.global(
            format!("%function{}", types.len()),
            &format!("OpTypeFunction %void {}", types.join(" ")),
        );
        self.line(&format!("%{name} = OpFunction %void None {ty}"));
        parameters
            .iter()
            .for_each(|(name, ty)| self.line(&format!("{name} = OpFunctionParameter {ty}")));
        self.line(&format!("%{name}_start = OpLabel"));
    }

    fn declare_buffers(&mut self) {
        self.ty(Type::WORD);
        self.text.globals += "%void = OpTypeVoid\n";
        if self.program.is_kernel() {
            self.text.globals += "%word_pointer = OpTypePointer CrossWorkgroup %i32\n";
            return;
        }
        let (storage, block) = if self.program.minor < 3 {
            ("Uniform", "BufferBlock")
        } else {
            ("StorageBuffer", "Block")
        };
        self.text.globals += &format!(
            "%word_pointer = OpTypePointer {storage} %i32\n%words = OpTypeRuntimeArray %i32\n\
             %buffer = OpTypeStruct %words\n%buffer_pointer = OpTypePointer {storage} %buffer\n\
             %in = OpVariable %buffer_pointer {storage}\n%out = OpVariable %buffer_pointer {storage}\n"
        );
        self.text.annotations += &format!(
            "OpDecorate %words ArrayStride 4\nOpDecorate %buffer {block}\nOpMemberDecorate %buffer 0 Offset 0\n\
             OpDecorate %in NonWritable\nOpDecorate %in DescriptorSet 0\nOpDecorate %in Binding 0\n\
             OpDecorate %out DescriptorSet 0\nOpDecorate %out Binding 1\n"
        );
        self.text.interface.extend(
            ["%in", "%out"].map(str::to_owned).into_iter().filter(|_| self.program.minor >= 4),
        );
    }

    /// Stores in the lent array with no barrier, so that any that the linker forgets is a race.
    fn use_lent(&mut self, index: &str) {
        if self.program.lends {
            let len = self.word(LENT_WORDS);
            self.global("%lent_array".to_owned(), &format!("OpTypeArray %i32 {len}"));
            self.global("%lent_pointer".to_owned(), "OpTypePointer Workgroup %lent_array");
            self.global("%lent_word".to_owned(), "OpTypePointer Workgroup %i32");
            self.global("%lent".to_owned(), "OpVariable %lent_pointer Workgroup");
            let slot = self.typed("AccessChain", "%lent_word", &format!("%lent {index}"));
            self.line(&format!("OpStore {slot} {index}"));
        }
    }

    /// The function that makes every call. It takes the number of the workgroup's first record.
    fn helper(&mut self) {
        let program = self.program;
        let ((inputs, input_len), (outputs, output_len)) =
            (program.input_offsets(), program.output_offsets());
        self.declare_buffers();
        self.begin_function("helper", ["%in", "%out"], Some("%first"));
        let variables_at = self.text.code.len();
        let [input_len, output_len, one] = [input_len, output_len, 1].map(|value| self.word(value));
        let index = self.builtin("LocalInvocationIndex", self.size_type().into());
        self.line(&format!(
    "%record = OpIAdd %i32 %first {index}\n%first_start = OpIMul %i32 %first {input_len}\n%in_first = OpIAdd %i32 %first_start {one}"
));
        self.line(&format!(
            "%in_start = OpIMul %i32 %record {input_len}\n%in_record = OpIAdd %i32 %in_start {one}"
        ));
        self.line(&format!("%out_record = OpIMul %i32 %record {output_len}"));
        if program.locates_lanes {
            let width = if program.is_kernel() { "SubgroupMaxSize" } else { "SubgroupSize" };
            for (mut at, name) in
                (0..).zip(["SubgroupId", "SubgroupLocalInvocationId", width, "NumSubgroups"])
            {
                let value = match name {
                    "SubgroupId" if !program.calls.is_empty() => self.subgroup_name(),
                    "SubgroupId" if program.is_portable => {
                        let operands =
                            format!("{} {}", self.subgroup_name(), self.builtin(width, Type::WORD));
                        self.op("UDiv", Type::WORD, &operands)
                    }
                    "NumSubgroups" if program.is_portable => self.word(0),
                    _ => self.builtin(name, Type::WORD),
                };
                self.store_word(&mut at, &value);
            }
        }
        self.use_lent(&index);
        for (call, (input, output)) in program.calls.iter().zip(inputs.into_iter().zip(outputs)) {
            self.call(call, input, output);
            self.use_lent(&index);
        }
        self.text.code.insert_str(variables_at, &self.text.variables);
        self.text.code += &self.text.held_stores;
        self.line("OpReturn\nOpFunctionEnd");
    }

    fn entry_point(&mut self, name: &str) {
        let (rounds, size_type) = (self.program.rounds as usize, self.size_type());
        let [input, output] = ["in", "out"].map(|buffer| match self.program.is_kernel() {
            true => format!("%{name}_{buffer}"),
            false => format!("%{buffer}"),
        });
        self.begin_function(name, [&input, &output], None);
        let zero = self.word(0);
        let size = self.pointer(&input, &zero, 0);
        let size = self.op("Load", Type::WORD, &size);
        let index = self.builtin("LocalInvocationIndex", size_type.into());
        let group = self.builtin("WorkgroupId", Type::vector(size_type, 3));
        let mut pattern = self.with("IMul", Type::WORD, &group, rounds);
        if rounds > 1 {
            self.line(&format!(
                "OpBranch %{name}_loop\n%{name}_loop = OpLabel\n\
                 %{name}_round = OpPhi %i32 {zero} %{name}_start %{name}_next %{name}_latch\n\
                 OpLoopMerge %{name}_end %{name}_latch None\nOpBranch %{name}_body\n%{name}_body = OpLabel"
            ));
            pattern = self.op("IAdd", Type::WORD, &format!("{pattern} %{name}_round"));
        }
        let first = self.op("IMul", Type::WORD, &format!("{pattern} {size}"));
        let buffers =
            if self.program.is_kernel() { format!("{input} {output}") } else { String::new() };
        self.typed("FunctionCall", "%void", &format!("%helper {buffers} {first}"));
        if rounds > 1 {
            // Only the last invocation asks for another round, so a vote that splits is caught.
            let one = self.word(1);
            self.line(&format!("%{name}_next = OpIAdd %i32 %{name}_round {one}"));
            let more = self.with("ULessThan", Type::BOOL, &format!("%{name}_next"), rounds);
            let above = self.with("IAdd", Type::WORD, &index, 1);
            let is_last = self.op("IEqual", Type::BOOL, &format!("{above} {size}"));
            let asks = self.op("LogicalAnd", Type::BOOL, &format!("{more} {is_last}"));
            let vote = Collective::new(Kind::Any, Scope::Workgroup, Operation::Reduce, Type::BOOL);
            let again = self.collective(&vote, "%bool", "%bool", &asks);
            self.line(&format!(
                "OpBranch %{name}_latch\n%{name}_latch = OpLabel\n\
                 OpBranchConditional {again} %{name}_loop %{name}_end\n%{name}_end = OpLabel"
            ));
        }
        self.line("OpReturn\nOpFunctionEnd");
    }

    fn modes(&mut self, [x, y, z]: [u32; 3]) -> String {
        let program = self.program;
        let mut modes = format!("OpExecutionMode %main LocalSize {x} {y} {z}\n");
        match program.size {
            Size::Fixed => {}
            Size::Shared => modes += "OpExecutionMode %other LocalSize 7 1 1\n",
            Size::Open | Size::Id if program.is_kernel() => modes.clear(),
            Size::Open | Size::Id => {
                for axis in 0..3 {
                    self.global(format!("%extent{axis}"), "OpSpecConstant %i32 1");
                    self.text.annotations += &format!("OpDecorate %extent{axis} SpecId {axis}\n");
                }
                modes =
                    "OpExecutionModeId %main LocalSizeId %extent0 %extent1 %extent2\n".to_owned();
                if program.size == Size::Open {
                    self.global(
                        "%shape".to_owned(),
                        "OpSpecConstantComposite %i32x3 %extent0 %extent1 %extent2",
                    );
                    self.text.annotations += "OpDecorate %shape BuiltIn WorkgroupSize\n";
                    modes = "OpExecutionMode %main LocalSize 1 1 1\n".to_owned();
                }
            }
        }
        if let Some(width) = program.width_constant {
            self.global("%width".to_owned(), &format!("OpSpecConstant %i32 {width}"));
            self.text.annotations += &format!("OpDecorate %width SpecId {WIDTH_ID}\n");
        }
        if let Some(width) = program.width.filter(|_| program.is_kernel() && program.minor >= 1) {
            self.need("SubgroupDispatch");
            modes += &format!("OpExecutionMode %main SubgroupSize {width}\n");
        }
        modes
    }

    fn finish(mut self, shape: [u32; 3]) -> String {
        let (program, modes) = (self.program, self.modes(shape));
        let (capabilities, model, stage) = match program.flavour {
            Flavour::Shader => ("Shader", "Logical GLSL450", "GLCompute"),
            Flavour::VulkanMemoryModel => {
                ("Shader VulkanMemoryModel", "Logical Vulkan", "GLCompute")
            }
            Flavour::Kernel64 => ("Kernel Addresses", "Physical64 OpenCL", "Kernel"),
            Flavour::Kernel32 => ("Kernel Addresses", "Physical32 OpenCL", "Kernel"),
        };
        capabilities.split(' ').for_each(|capability| self.need(capability));
        if program.locates_lanes && !program.is_kernel() {
            self.need("GroupNonUniform");
        }
        let Text {
            capabilities,
            extensions,
            annotations,
            globals,
            imports,
            functions,
            code,
            interface,
            sets,
            ..
        } = self.text;
        let mut text = format!("; Version: 1.{}\n", program.minor);
        text.extend(capabilities.iter().map(|name| format!("OpCapability {name}\n")));
        text.extend(extensions.iter().map(|name| format!("OpExtension \"{name}\"\n")));
        if program.is_kernel() {
            text += "%opencl = OpExtInstImport \"OpenCL.std\"\n";
        }
        text.extend(sets.iter().map(|(id, name)| format!("{id} = OpExtInstImport \"{name}\"\n")));
        text += &format!("OpMemoryModel {model}\n");
        for name in ["main", "other"].iter().take(1 + usize::from(program.size == Size::Shared)) {
            text += &format!("OpEntryPoint {stage} %{name} \"{name}\" {}\n", interface.join(" "));
        }
        let source = if program.is_kernel() { "OpSource OpenCL_C 200000\n" } else { "" };
        let names: String =
            if program.lends { format!("OpName %lent \"{LENT}\"\n") } else { String::new() };
        [&text, &modes, source, &names, &annotations, &globals, &imports, &functions, &code]
            .concat()
    }
}
