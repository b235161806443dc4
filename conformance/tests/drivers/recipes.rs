//! Each recipe of the manual, and the corpus, from source to results on a driver.

use crate::support::*;
use std::fs;

fn input(len: u32) -> Vec<u32> {
    (0..len).map(|i| i * 7 % 23).collect()
}

fn exclusive_sums(values: &[u32]) -> Vec<u32> {
    (0..values.len()).map(|end| values[..end].iter().sum()).collect()
}

fn assert_softmax(driver: &Driver, module: Vec<u32>) {
    let logits: Vec<f32> = input(300).into_iter().map(|x| 80.0 + x as f32 / 4.0).collect();
    let output = driver.run(module, "main", [100, 1, 1], bytemuck::cast_slice(&logits));
    for (row, results) in logits.chunks(100).zip(output.chunks(100)) {
        let total: f64 = row.iter().map(|x| f64::from(*x).exp()).sum();
        for (x, result) in row.iter().zip(results) {
            let ratio = f64::from(f32::from_bits(*result)) * total / f64::from(*x).exp();
            assert!((ratio - 1.0).abs() < 1e-4, "{ratio}");
        }
    }
}

#[test]
fn glsl() {
    if has_tools(&["glslc", "glslangValidator"]) {
        let shop = Workshop::new();
        shop.sh(&recipe("GLSL"));
        Driver::every_vulkan()
            .for_each(|driver| assert_softmax(&driver, shop.module("softmax.linked.spv")));
        for compiler in [
            "glslc -g",
            "glslc -O -g",
            "glslangValidator -V",
            "glslangValidator -V -gVS --target-env vulkan1.1",
        ] {
            shop.sh(&format!("{compiler} -Iinclude examples/softmax.comp -o a.spv; spirv-group link a.spv -o a.spv"));
            Driver::debian_lavapipe()
                .inspect(|driver| assert_softmax(driver, shop.module("a.spv")));
        }
    }
}

#[test]
fn wide_types_on_faulty_drivers() {
    if !has_tools(&["glslc"]) {
        return;
    }
    let (shop, values) = (Workshop::new(), input(300));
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
        Driver::swiftshader()
            .inspect(|driver| assert_softmax(driver, shop.module("build/softmax.spv")));
    }
}

#[test]
fn mlir() {
    if has_tools(&["mlir-opt-22", "mlir-translate-22"]) {
        let (shop, values) = (Workshop::new(), input(100));
        shop.sh(&recipe("MLIR"));
        for driver in Driver::every_vulkan() {
            let sums = driver.run(shop.module("reduce.linked.spv"), "main", [100, 1, 1], &values);
            assert_eq!(sums, [values.iter().sum::<u32>(); 100]);
        }
    }
}

/// The page's blocks are run in order, and each block of text must be among what they print.
#[test]
fn the_tutorial() {
    let python = existing("wgpu for Python", cache().join("wgpu/bin"));
    let Some((python, driver)) = python.zip(Driver::lavapipe(8)) else { return };
    let (shop, mut said) = (Workshop::new(), String::new());
    let page = fs::read_to_string(checkout().join("docs/tutorial.md")).unwrap();
    let blocks: Vec<_> = page.split("```").skip(1).step_by(2).collect();
    assert!(blocks.len() > 6);
    for (language, text) in blocks.iter().map(|block| block.split_once('\n').unwrap()) {
        if language == "sh" {
            let script = format!("PATH={}:$PATH; exec 2>&1; set +e\n{text}true", python.display());
            said = shop.sh_on(&driver.launcher.environment, &script);
        } else {
            assert!(text.lines().all(|line| said.contains(line.trim())), "{text}\n{said}");
        }
    }
}

#[test]
fn the_readme_s_shader_is_the_example() {
    let [readme, example] = ["README.md", "examples/softmax.wgsl"]
        .map(|name| fs::read_to_string(checkout().join(name)).unwrap());
    assert!(readme.contains(example.split_once('\n').unwrap().1));
}

#[test]
fn plans_from_the_manual() {
    let shop = Workshop::new();
    shop.sh(&commands("docs/algorithms.md", "Make a plan"));
    assert!(["sort", "scan", "odd"].iter().all(|name| shop.path(name).join("plan.json").exists()));
}

/// Calls each function of a header in each type. Gives the statements and their number.
fn every_overload(types: &[(&str, &str)], uint: &str) -> (String, usize) {
    let mut calls = Vec::new();
    for (ty, operators) in types {
        for operator in operators.split(' ') {
            calls.extend(
                ["", "Inclusive", "Exclusive"]
                    .map(|scan| format!("workgroup{scan}{operator}({ty}(i))")),
            );
        }
        calls.extend(
            ["1u".to_owned(), format!("{uint}2(1)"), format!("{uint}3(1)")]
                .map(|id| format!("workgroupBroadcast({ty}(i), {id})")),
        );
    }
    calls.extend(["All", "Any"].map(|vote| format!("workgroup{vote}(i > 0)")));
    (calls.iter().map(|call| format!("out_[i] += uint({call}.x);\n")).collect(), calls.len())
}

const INTEGER: &str = "Add Mul Min Max And Or Xor";
const FLOAT: &str = "Add Mul Min Max";

fn assert_signs(shop: &Workshop, count: usize) {
    let sites = spirv_group::check(&shop.module("all.spv")).unwrap();
    let uses = |name: &str| sites.iter().filter(|site| site.instruction == name).count();
    assert_eq!((sites.len(), uses("OpGroupSMin"), uses("OpGroupUMin")), (count, 12, 12));
    shop.sh("spirv-group link all.spv -o /dev/null --target-env vulkan1.3");
}

#[test]
fn the_glsl_header_has_every_type() {
    if has_tools(&["glslangValidator"]) {
        let integers =
            ["int8_t", "u8vec2", "i16vec3", "uint16_t", "int", "uvec4", "i64vec2", "uint64_t"]
                .map(|ty| (ty, INTEGER));
        let types = [
            &integers[..],
            &["float16_t", "vec3", "dvec2"].map(|ty| (ty, FLOAT)),
            &[("bool", "And Or Xor"), ("bvec2", "Xor")],
        ]
        .concat();
        let ((body, count), shop) = (every_overload(&types, "uvec"), Workshop::new());
        let head = "layout(local_size_x = 8) in; layout(binding = 0) buffer B { uint out_[]; };";
        let header = spirv_group::header(spirv_group::Language::Glsl);
        fs::write(shop.path("all.comp"), format!("#version 450\n{header}{head} void main() {{ uint i = gl_LocalInvocationIndex; {body} }}")).unwrap();
        shop.sh("glslangValidator -V --target-env vulkan1.1 all.comp -o all.spv");
        assert_signs(&shop, count);
    }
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

    let integers =
        ["int8_t", "uint8_t2", "int16_t3", "uint16_t", "int", "uint4", "int64_t2", "uint64_t"]
            .map(|ty| (ty, INTEGER));
    let types = [
        &integers[..],
        &["half", "float3", "double2"].map(|ty| (ty, FLOAT)),
        &[("bool", "And Or Xor")],
    ]
    .concat();
    let (body, count) = every_overload(&types, "uint");
    let head = "#include \"spirv_group.slang\"\nRWStructuredBuffer<uint> out_; [shader(\"compute\")] [numthreads(8, 1, 1)]";
    fs::write(
        shop.path("all.slang"),
        format!(
            "{head} void main(uint i : SV_GroupIndex) {{ {body} out_[0] = WorkgroupPrefixSum(i); }}"
        ),
    )
    .unwrap();
    shop.slang("python examples/compile_slang.py all.slang include all.spv");
    assert_signs(&shop, count + 1);
}

#[test]
fn wgsl_to_spirv() {
    let shop = Workshop::new();
    shop.sh(&recipe("WGSL"));
    shop.sh(&recipe("Metal and Direct3D"));
    let values: Vec<i32> = input(200).into_iter().map(|x| x as i32 - 15).collect();
    let pack = |block: &[i32]| {
        block
            .iter()
            .filter(|x| **x > 0)
            .map(|x| *x as u32)
            .chain([0; 100])
            .take(100)
            .collect::<Vec<_>>()
    };
    let expected: Vec<u32> = values.chunks(100).flat_map(pack).collect();
    for driver in Driver::every_vulkan() {
        assert_eq!(
            driver.run(
                shop.module("compact.spv"),
                "main",
                [100, 1, 1],
                bytemuck::cast_slice(&values)
            ),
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
            let values: Vec<u32> = input(2 * size).into_iter().map(|x| x + 5).collect();
            let centre = |group: &[u32]| {
                let least = group.iter().min().unwrap();
                (1..=group.len())
                    .map(|end| group[..end].iter().map(|x| x - least).sum())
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
fn opencl_c_subgroups_at_every_width() {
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
    let (shop, widths, values) = (Workshop::new(), [4, 8, 16, 32, 64], input(131));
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

/// `shader_imports.spv` adds the total to the result of the operation that the first value names.
fn assert_shader_imports(module: &[u32]) {
    let Some(driver) = Driver::lavapipe(8) else { return };
    for operation in 0..3 {
        let values: Vec<u32> = [operation].into_iter().chain((1..100).map(|i| i % 4)).collect();
        let (total, before): (u32, _) = (values.iter().sum(), exclusive_sums(&values));
        let expected = (0..100).map(|i| {
            ((total + [total, before[i] + values[i], before[i]][operation as usize]) as f32)
                .to_bits()
        });
        let floats: Vec<u32> = values.iter().map(|x| (*x as f32).to_bits()).collect();
        assert_eq!(
            driver.run(module.to_vec(), "main", [100, 1, 1], &floats),
            expected.collect::<Vec<_>>()
        );
    }
}

#[test]
fn imports_with_a_run_time_operation() {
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
fn complex_numbers_through_pointers_linked_either_way() {
    let Some(driver) = Driver::intel().filter(|_| has_tools(&["spirv-link"])) else { return };
    let shop = Workshop::new();
    fs::write(shop.path("a.spvasm"), include_str!("complex_kernel.spvasm")).unwrap();
    shop.sh("spirv-group link a.spvasm -o direct.spv
         spirv-group library --target-env spv1.4 -o lib.spv _Z22__spirv_GroupCMulINTELiiN5__spv13complex_floatE
         spirv-as --target-env spv1.4 a.spvasm -o a.spv
         spirv-link --target-env spv1.4 a.spv lib.spv -o stock.spv");
    // (2 + i), then times i, times (1 + i), times (3 + i).
    let (reals, expected) =
        ([2f32, 0.0, 1.0, 3.0].map(f32::to_bits), [2f32, -1.0, -3.0, -10.0].map(f32::to_bits));
    for module in ["direct.spv", "stock.spv"] {
        assert_eq!(
            driver.run(shop.module(module), "main", [4, 1, 1], &reals),
            expected,
            "{module}"
        );
    }
}

#[test]
fn the_corpus_passes_todays_validator_also_after_spirv_opt() {
    if existing("conda-forge's SPIRV-Tools", cache().join("tools/bin/spirv-val")).is_some() {
        let said = Workshop::new().sh("for module in corpus/spv/*.spv; do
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
        assert_eq!(said.lines().count(), 13);
    }
}

#[test]
fn the_corpus_glsl_runs_at_any_size() {
    let shop = Workshop::new();
    for name in ["v1.0", "debug-info", "memory-model", "explicit-layout"] {
        shop.sh(&format!("spirv-group link corpus/spv/glsl.{name}.spv -o a.spv"));
        for (driver, size) in [(4, 9), (8, 100), (16, 1024)]
            .into_iter()
            .filter_map(|(width, size)| Some((Driver::lavapipe(width)?, size)))
        {
            let values = input(size);
            let (total, before): (u32, _) = (values.iter().sum(), exclusive_sums(&values));
            let expected: Vec<u32> =
                (0..values.len()).map(|i| total + before[i] + values[i % 8]).collect();
            assert_eq!(
                driver.run(shop.module("a.spv"), "main", [size, 1, 1], &values),
                expected,
                "{name}"
            );
        }
    }
}

#[test]
fn a_profile_from_vulkaninfo() {
    for driver in [Driver::lavapipe(8), Driver::swiftshader()]
        .into_iter()
        .flatten()
        .filter(|_| has_tools(&["vulkaninfo"]))
    {
        let script = "vulkaninfo --json -o device.json
                      spirv-group link examples/sum.spvasm -o /dev/null --device-profile device.json --report -";
        assert!(
            Workshop::new().sh_on(&driver.launcher.environment, script).contains("\"arithmetic\"")
        );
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
    let [own, linked] =
        ["own.txt", "linked.txt"].map(|name| fs::read_to_string(shop.path(name)).unwrap());
    assert!(own.lines().count() == 200 && own == linked);
    assert_eq!(spirv_group::check(&shop.module("device.spv")).unwrap(), []);
}
