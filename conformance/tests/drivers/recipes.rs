//! Runs the manual's recipes and the modules of `tests/corpus`, from source code to results on a driver.
//!
//! A test that is named after a toolchain runs the commands under that heading of docs/toolchains.md.

use crate::support::*;
use std::fs;

/// Small, irregular values.
fn input(len: u32) -> Vec<u32> {
    (0..len).map(|index| index * 7 % 23).collect()
}

fn exclusive_sums(values: &[u32]) -> Vec<u32> {
    (0..values.len()).map(|end| values[..end].iter().sum()).collect()
}

/// Runs the softmax example on three rows of 100 logits, and checks each probability.
fn assert_softmax(driver: &Driver, module: Vec<u32>) {
    // These logits are so large that a sum of exponentials overflows unless the maximum is subtracted.
    let logits: Vec<f32> = input(300).into_iter().map(|value| 80.0 + value as f32 / 4.0).collect();
    let output = driver.run(module, "main", [100, 1, 1], bytemuck::cast_slice(&logits));
    let weight = |logit: &f32| f64::from(*logit).exp();
    for (row, probabilities) in logits.chunks(100).zip(output.chunks(100)) {
        let total: f64 = row.iter().map(weight).sum();
        for (logit, bits) in row.iter().zip(probabilities) {
            let expected = weight(logit) / total;
            let ratio = f64::from(f32::from_bits(*bits)) / expected;
            assert!((ratio - 1.0).abs() < 1e-4, "{ratio}");
        }
    }
}

#[test]
fn glsl() {
    if has_tools(&["glslc", "glslangValidator"]) {
        let shop = Workshop::new();
        shop.sh(&recipe("GLSL"));
        for driver in Driver::every_vulkan() {
            assert_softmax(&driver, shop.module("softmax.linked.spv"));
        }
        for compiler in [
            "glslc -g",
            "glslc -O -g",
            "glslangValidator -V",
            "glslangValidator -V -gVS --target-env vulkan1.1",
        ] {
            shop.sh(&format!("{compiler} -Iinclude examples/softmax.comp -o a.spv; spirv-group link a.spv -o a.spv"));
            if let Some(driver) = Driver::debian_lavapipe() {
                assert_softmax(&driver, shop.module("a.spv"));
            }
        }
    }
}

#[test]
fn collectives_of_64_bit_types_are_correct_on_drivers_with_known_bugs() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let shop = Workshop::new();
    let values = input(300);
    for shape in [[100, 1, 1], [5, 3, 2]] {
        let [x, y, z] = shape;
        let source = format!("#version 450
            #include \"spirv_group.glsl\"
            layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;
            layout(binding = 0) buffer A {{ uint a[]; }};
            layout(binding = 1) buffer B {{ uint b[]; }};
            void main() {{
              uint i = gl_WorkGroupID.x * {x} * {y} * {z} + gl_LocalInvocationIndex;
              uint64_t before = workgroupExclusiveAdd(uint64_t(a[i]) * 0xffffffffUL) / 0xffffffffUL;
              b[i] = uint(before) + uint(workgroupAdd(double(a[i])) + workgroupBroadcast(double(a[i]), 7u));
            }}");
        fs::write(shop.path("a.comp"), source).unwrap();
        shop.sh("glslc --target-env=vulkan1.1 -Iinclude a.comp -o a.spv; spirv-group link a.spv -o a.spv");
        let expect = |group: &[u32]| {
            exclusive_sums(group)
                .into_iter()
                .map(|sum| sum + group.iter().sum::<u32>() + group[7])
                .collect::<Vec<_>>()
        };
        let expected: Vec<u32> = values.chunks((x * y * z) as usize).flat_map(expect).collect();
        for driver in [Driver::lavapipe(16), Driver::lavapipe(64), Driver::debian_lavapipe()]
            .into_iter()
            .flatten()
        {
            assert_eq!(driver.run(shop.module("a.spv"), "main", shape, &values), expected);
        }
    }
}

#[test]
fn cmake() {
    if has_tools(&["glslc", "cmake"]) {
        let shop = Workshop::new();
        shop.sh(&recipe("CMake"));
        if let Some(driver) = Driver::swiftshader() {
            assert_softmax(&driver, shop.module("build/softmax.spv"));
        }
    }
}

#[test]
fn mlir() {
    if has_tools(&["mlir-opt-22", "mlir-translate-22"]) {
        let shop = Workshop::new();
        let values = input(100);
        shop.sh(&recipe("MLIR"));
        for driver in Driver::every_vulkan() {
            let sums = driver.run(shop.module("reduce.linked.spv"), "main", [100, 1, 1], &values);
            assert_eq!(sums, [values.iter().sum::<u32>(); 100]);
        }
    }
}

/// Runs the tutorial's `sh` blocks in order. Each line of a `text` block must appear in the output of the
/// `sh` block before it.
#[test]
fn the_tutorial_prints_what_it_says() {
    let Some(python) = existing("wgpu for Python", cache().join("wgpu/bin")) else { return };
    let Some(driver) = Driver::lavapipe(8) else { return };
    let shop = Workshop::new();
    let page = fs::read_to_string(checkout().join("docs/tutorial.md")).unwrap();
    let blocks: Vec<&str> = page.split("```").skip(1).step_by(2).collect();
    assert!(blocks.len() > 6);
    let mut output = String::new();
    for block in blocks {
        let (language, text) = block.split_once('\n').unwrap();
        if language == "sh" {
            // The last step is meant to fail, so failures are ignored and error messages are captured.
            let script = format!("PATH={}:$PATH; exec 2>&1; set +e\n{text}true", python.display());
            output = shop.sh_on(&driver.launcher.environment, &script);
        } else {
            assert!(text.lines().all(|line| output.contains(line.trim())), "{text}\n{output}");
        }
    }
}

#[test]
fn the_shader_in_the_readme_is_the_softmax_example() {
    let readme = fs::read_to_string(checkout().join("README.md")).unwrap();
    let example = fs::read_to_string(checkout().join("examples/softmax.wgsl")).unwrap();
    let (_comment, code) = example.split_once('\n').unwrap();
    assert!(readme.contains(code));
}

#[test]
fn the_manuals_plan_commands_write_their_plans() {
    let shop = Workshop::new();
    shop.sh(&commands("docs/algorithms.md", "Make a plan"));
    assert!(["sort", "scan", "odd"].iter().all(|name| shop.path(name).join("plan.json").exists()));
}

const INTEGER_OPERATORS: &[&str] = &["Add", "Mul", "Min", "Max", "And", "Or", "Xor"];
const FLOAT_OPERATORS: &[&str] = &["Add", "Mul", "Min", "Max"];
const BOOL_OPERATORS: &[&str] = &["And", "Or", "Xor"];

/// A statement for each basic function of a header, in each of these types with its operators.
/// `uint_vector` is the language's name for a vector of `uint`, without its size.
fn calls_of_every_overload(types: &[(&str, &[&str])], uint_vector: &str) -> Vec<String> {
    let mut calls = Vec::new();
    for (ty, operators) in types {
        for operator in *operators {
            for scan in ["", "Inclusive", "Exclusive"] {
                calls.push(format!("workgroup{scan}{operator}({ty}(i))"));
            }
        }
        for id in ["1u".to_owned(), format!("{uint_vector}2(1)"), format!("{uint_vector}3(1)")] {
            calls.push(format!("workgroupBroadcast({ty}(i), {id})"));
        }
    }
    calls.extend(["All", "Any"].map(|vote| format!("workgroup{vote}(i > 0)")));
    calls.iter().map(|call| format!("out_[i] += uint({call}.x);\n")).collect()
}

/// Asserts that `all.spv` has this many collectives, that it links, and that the header chose the signed
/// or the unsigned minimum to match each type.
fn assert_every_overload_links(shop: &Workshop, call_count: usize) {
    let sites = spirv_group::check(&shop.module("all.spv")).unwrap();
    assert_eq!(sites.len(), call_count);
    // There are four integer types of each sign, and each has a reduction and two scans.
    for minimum in ["OpGroupSMin", "OpGroupUMin"] {
        assert_eq!(
            sites.iter().filter(|site| site.instruction == minimum).count(),
            4 * 3,
            "{minimum}"
        );
    }
    shop.sh("spirv-group link all.spv -o /dev/null --target-env vulkan1.3");
}

#[test]
fn the_glsl_header_has_every_type() {
    if !has_tools(&["glslangValidator"]) {
        return;
    }
    let integers =
        ["int8_t", "u8vec2", "i16vec3", "uint16_t", "int", "uvec4", "i64vec2", "uint64_t"];
    let mut types = integers.map(|ty| (ty, INTEGER_OPERATORS)).to_vec();
    types.extend(["float16_t", "vec3", "dvec2"].map(|ty| (ty, FLOAT_OPERATORS)));
    types.push(("bool", BOOL_OPERATORS));
    types.push(("bvec2", &["Xor"]));
    let calls = calls_of_every_overload(&types, "uvec");
    let header = spirv_group::header(spirv_group::Language::Glsl);
    let source = format!(
        "#version 450
        {header}
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer B {{ uint out_[]; }};
        void main() {{ uint i = gl_LocalInvocationIndex; {} }}",
        calls.concat()
    );
    let shop = Workshop::new();
    fs::write(shop.path("all.comp"), source).unwrap();
    shop.sh("glslangValidator -V --target-env vulkan1.1 all.comp -o all.spv");
    assert_every_overload_links(&shop, calls.len());
}

#[test]
fn slang() {
    let shop = Workshop::new();
    let Some(driver) = shop.slang(&recipe("Slang")).and(Driver::lavapipe(8)) else { return };
    let expected: Vec<u32> = input(200).chunks(100).flat_map(exclusive_sums).collect();
    assert_eq!(
        driver.run(shop.module("offsets.linked.spv"), "main", [100, 1, 1], &input(200)),
        expected
    );
}

#[test]
fn the_slang_header_has_every_type() {
    let integers =
        ["int8_t", "uint8_t2", "int16_t3", "uint16_t", "int", "uint4", "int64_t2", "uint64_t"];
    let mut types = integers.map(|ty| (ty, INTEGER_OPERATORS)).to_vec();
    types.extend(["half", "float3", "double2"].map(|ty| (ty, FLOAT_OPERATORS)));
    types.push(("bool", BOOL_OPERATORS));
    let mut calls = calls_of_every_overload(&types, "uint");
    // One of the HLSL-style names.
    calls.push("out_[0] = WorkgroupPrefixSum(i);".to_owned());
    let source = format!(
        "#include \"spirv_group.slang\"
        RWStructuredBuffer<uint> out_;
        [shader(\"compute\")] [numthreads(8, 1, 1)]
        void main(uint i : SV_GroupIndex) {{ {} }}",
        calls.concat()
    );
    let shop = Workshop::new();
    fs::write(shop.path("all.slang"), source).unwrap();
    if shop.slang("python examples/compile_slang.py all.slang include all.spv").is_some() {
        assert_every_overload_links(&shop, calls.len());
    }
}

#[test]
fn wgsl_to_spirv() {
    let shop = Workshop::new();
    shop.sh(&recipe("WGSL"));
    shop.sh(&recipe("Metal and Direct3D"));
    let values: Vec<i32> = input(200).into_iter().map(|value| value as i32 - 15).collect();
    // The example moves each block's positive values to its front, and fills the rest with zeros.
    let compact = |block: &[i32]| {
        let mut kept: Vec<u32> =
            block.iter().filter(|value| **value > 0).map(|value| *value as u32).collect();
        kept.resize(block.len(), 0);
        kept
    };
    let expected: Vec<u32> = values.chunks(100).flat_map(compact).collect();
    for driver in Driver::every_vulkan() {
        let module = shop.module("compact.spv");
        assert_eq!(
            driver.run(module, "main", [100, 1, 1], bytemuck::cast_slice(&values)),
            expected
        );
    }
}

#[test]
fn opencl_c() {
    let Some(driver) =
        Driver::intel().filter(|_| has_tools(&["clang-22", "clang-15", "llvm-spirv-15"]))
    else {
        return;
    };
    let shop = Workshop::new();
    let check = |module: &str| {
        for size in [1, 67, 1000] {
            let values: Vec<u32> = input(2 * size).into_iter().map(|value| value + 5).collect();
            // The kernel subtracts the workgroup's minimum from each value, and scans the differences.
            let centre = |group: &[u32]| {
                let least = group.iter().min().unwrap();
                (1..=group.len())
                    .map(|end| group[..end].iter().map(|value| value - least).sum())
                    .collect::<Vec<u32>>()
            };
            let expected: Vec<u32> = values.chunks(size as usize).flat_map(centre).collect();
            assert_eq!(driver.run(shop.module(module), "centre", [size, 1, 1], &values), expected);
        }
    };
    shop.sh(&recipe("OpenCL C"));
    check("centre.linked.spv");
    shop.sh("clang-15 -cl-std=CL2.0 --target=spir64 -O0 -c -emit-llvm examples/centre.cl; llvm-spirv-15 centre.bc -o a.spv; spirv-group link a.spv -o a.spv");
    check("a.spv");
}

#[test]
fn opencl_c_subgroup_collectives_are_correct_at_every_width() {
    let Some(driver) = Driver::intel().filter(|_| has_tools(&["clang-15", "llvm-spirv-15"])) else {
        return;
    };
    let kernel = |width| {
        format!(
            "__attribute__((intel_reqd_sub_group_size({width}))) kernel void w{width}(global uint *in, global uint *out) {{
               size_t i = get_global_id(0);
               out[i] = sub_group_scan_exclusive_add(in[i]) + 1000 * sub_group_reduce_max(in[i]) + 100000 * work_group_reduce_add(in[i]); }}\n"
        )
    };
    let shop = Workshop::new();
    let widths = [4, 8, 16, 32, 64];
    // The size is prime, so the last subgroup is short at every width.
    let values = input(131);
    fs::write(shop.path("a.cl"), widths.map(kernel).concat()).unwrap();
    shop.sh("clang-15 -cl-std=CL2.0 --target=spir64 -c -emit-llvm a.cl; llvm-spirv-15 a.bc -o a.spv; spirv-group link a.spv -o a.spv");
    for width in widths {
        let total: u32 = values.iter().sum();
        let expect = |lanes: &[u32]| {
            exclusive_sums(lanes)
                .into_iter()
                .map(|sum| sum + 1000 * lanes.iter().max().unwrap() + 100_000 * total)
                .collect::<Vec<_>>()
        };
        let expected: Vec<u32> = values.chunks(width).flat_map(expect).collect();
        assert_eq!(
            driver.run(shop.module("a.spv"), &format!("w{width}"), [131, 1, 1], &values),
            expected
        );
    }
}

/// Checks a linked `shader_imports.spv`. Its first input value chooses a reduction, an inclusive scan or an
/// exclusive scan at run time. Each invocation writes the result of that, plus the total.
fn assert_shader_imports(module: &[u32]) {
    let Some(driver) = Driver::lavapipe(8) else { return };
    let as_float = |value: u32| (value as f32).to_bits();
    for operation in 0..3 {
        let values: Vec<u32> =
            [operation].into_iter().chain((1..100).map(|index| index % 4)).collect();
        let total: u32 = values.iter().sum();
        let sums_before = exclusive_sums(&values);
        let chosen_result = |index: usize| match operation {
            0 => total,
            1 => sums_before[index] + values[index],
            _ => sums_before[index],
        };
        let expected: Vec<u32> =
            (0..100).map(|index| as_float(total + chosen_result(index))).collect();
        let floats: Vec<u32> = values.iter().copied().map(as_float).collect();
        assert_eq!(driver.run(module.to_vec(), "main", [100, 1, 1], &floats), expected);
    }
}

#[test]
fn an_imported_symbol_can_take_its_operation_at_run_time() {
    let shop = Workshop::new();
    shop.sh("spirv-group link corpus/spv/shader_imports.spv -o a.spv");
    assert_shader_imports(&shop.module("a.spv"));
}

#[test]
fn a_library_for_spirv_link() {
    if existing("conda-forge's SPIRV-Tools", cache().join("tools/bin/spirv-link")).is_some() {
        let shop = Workshop::new();
        shop.sh(&format!(
            "mkdir tests; ln -s ../corpus tests/corpus\n{}",
            recipe("A library for stock linkers")
        ));
        assert_shader_imports(&shop.module("linked.spv"));
    }
}

#[test]
fn complex_numbers_passed_by_pointer_work_with_our_linker_and_with_spirv_link() {
    let Some(driver) = Driver::intel().filter(|_| has_tools(&["spirv-link"])) else { return };
    let shop = Workshop::new();
    fs::write(shop.path("a.spvasm"), include_str!("complex_kernel.spvasm")).unwrap();
    shop.sh("spirv-group link a.spvasm -o direct.spv
         spirv-group library --target-env spv1.4 -o lib.spv _Z22__spirv_GroupCMulINTELiiN5__spv13complex_floatE
         spirv-as --target-env spv1.4 a.spvasm -o a.spv
         spirv-link --target-env spv1.4 a.spv lib.spv -o stock.spv");
    // The kernel scans the factors 2 + i, i, 1 + i and 3 + i. Both buffers hold only the real parts.
    let reals = [2f32, 0.0, 1.0, 3.0].map(f32::to_bits);
    let expected = [2f32, -1.0, -3.0, -10.0].map(f32::to_bits);
    for module in ["direct.spv", "stock.spv"] {
        assert_eq!(
            driver.run(shop.module(module), "main", [4, 1, 1], &reals),
            expected,
            "{module}"
        );
    }
}

#[test]
fn the_linked_corpus_passes_a_recent_validator_and_also_links_after_spirv_opt() {
    if existing("conda-forge's SPIRV-Tools", cache().join("tools/bin/spirv-val")).is_some() {
        let output = Workshop::new().sh("for module in corpus/spv/*.spv; do
               spirv-group link $module -o a.spv --spirv-val spirv-val
               if spirv-dis a.spv | grep 'Capability Shader' >/dev/null; then
                 spirv-val --target-env vulkan1.3 a.spv
               fi
               if [[ $module == */glsl.* ]]; then
                 spirv-opt -O $module -o b.spv
                 spirv-group link b.spv -o b.spv --target-env vulkan1.3
               fi
               spirv-group check a.spv && echo linked
             done");
        let modules_in_corpus = 13;
        assert_eq!(output.lines().count(), modules_in_corpus);
    }
}

#[test]
fn the_corpus_glsl_runs_at_any_size() {
    let shop = Workshop::new();
    for name in ["v1.0", "debug-info", "memory-model", "explicit-layout"] {
        shop.sh(&format!("spirv-group link corpus/spv/glsl.{name}.spv -o a.spv"));
        for (width, size) in [(4, 9), (8, 100), (16, 1024)] {
            let Some(driver) = Driver::lavapipe(width) else { continue };
            let values = input(size);
            let total: u32 = values.iter().sum();
            let sums_before = exclusive_sums(&values);
            let expected: Vec<u32> = (0..values.len())
                .map(|index| total + sums_before[index] + values[index % 8])
                .collect();
            assert_eq!(
                driver.run(shop.module("a.spv"), "main", [size, 1, 1], &values),
                expected,
                "{name}"
            );
        }
    }
}

#[test]
fn a_profile_that_vulkaninfo_wrote_can_be_used() {
    if !has_tools(&["vulkaninfo"]) {
        return;
    }
    let script = "vulkaninfo --json -o device.json
                  spirv-group link examples/sum.spvasm -o /dev/null --device-profile device.json --report -";
    for driver in [Driver::lavapipe(8), Driver::swiftshader()].into_iter().flatten() {
        let report = Workshop::new().sh_on(&driver.launcher.environment, script);
        assert!(report.contains("\"arithmetic\""), "{report}");
    }
}

#[test]
fn sycl() {
    if std::env::var_os("SPIRV_GROUP_TEST_SYCL").is_none() {
        return say_skipped("DPC++ takes 3 GB: run scripts/test-sycl");
    }
    let Some(prefix) = existing("DPC++", cache().join("dpcpp")) else { return };
    let shop = Workshop::new();
    let activate = format!(
        "export PATH=$PATH:{0}/bin LD_LIBRARY_PATH={0}/lib OCL_ICD_VENDORS={0}/etc/OpenCL/vendors CPATH={0}/include",
        prefix.display()
    );
    shop.sh(&format!("{activate}; mkdir tests; ln -s ../corpus tests/corpus\n{}", recipe("SYCL")));
    let native_output = fs::read_to_string(shop.path("own.txt")).unwrap();
    let linked_output = fs::read_to_string(shop.path("linked.txt")).unwrap();
    assert_eq!(native_output.lines().count(), 200);
    assert_eq!(linked_output, native_output);
    assert_eq!(spirv_group::check(&shop.module("device.spv")).unwrap(), []);
}
