// Links subgroup and workgroup collectives into shaders. MIT OR Apache-2.0.
// Generated from bindings/c/src: run the tests with UPDATE=1 to refresh it.
//
// - Every pointer that you pass is null or valid, and every string is UTF-8 and ends in a zero.
// - A call that can fail gives null on success, and otherwise an error for you to free.
// - Each object has one function that frees it, and with it the strings and words that it gave.
// - Any thread may make any call. Options may be shared while no thread changes them.

#ifndef SPIRV_GROUP_H
#define SPIRV_GROUP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct VkPhysicalDeviceFeatures;
struct VkPhysicalDeviceProperties;
struct VkPhysicalDeviceSubgroupProperties;
struct VkPhysicalDeviceVulkan12Features;

// Why a call failed.
typedef struct SpirvGroupError SpirvGroupError;

// How to link.
typedef struct SpirvGroupOptions SpirvGroupOptions;

// A linked module, what a check found, or a header.
typedef struct SpirvGroupOutput SpirvGroupOutput;

// Buffers, and the dispatches to run on them.
typedef struct SpirvGroupPlan SpirvGroupPlan;

// A storage buffer of a plan.
typedef struct SpirvGroupBuffer {
  const char *name;
  uint64_t bytes;
  // Its first words.
  const uint32_t *initial;
  size_t initial_count;
  // It is scratch, and not one of the caller's.
  bool is_scratch;
} SpirvGroupBuffer;

// Where a step finds a buffer.
typedef struct SpirvGroupBinding {
  uint32_t binding;
  // Its position among the plan's buffers.
  size_t buffer;
  uint64_t offset;
} SpirvGroupBinding;

// One dispatch. Steps that share a module have the same `words` and `text`.
typedef struct SpirvGroupStep {
  // Binary SPIR-V of `size` bytes, or null.
  const uint32_t *words;
  size_t size;
  // The module in another language, or null.
  const char *text;
  const char *entry_point;
  const struct SpirvGroupBinding *bindings;
  size_t binding_count;
  uint32_t workgroups[3];
  // The number of workgroups is in `indirect_buffer` instead.
  bool is_indirect;
  size_t indirect_buffer;
  uint64_t indirect_offset;
} SpirvGroupStep;

// The contents of one of a stored plan's files.
typedef struct SpirvGroupFile {
  // Such as "plan.json" or "scatter.spv".
  const char *name;
  const void *data;
  size_t size;
} SpirvGroupFile;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Whose fault it is: "input", "target", "tool" or "linker".
const char *spirv_group_error_kind(const struct SpirvGroupError *error);

// The place and the cause.
const char *spirv_group_error_message(const struct SpirvGroupError *error);

// The remedy, or null.
const char *spirv_group_error_help(const struct SpirvGroupError *error);

// The function of the input that it is in, or null.
const char *spirv_group_error_function(const struct SpirvGroupError *error);

// The source file that it is in, or null.
const char *spirv_group_error_file(const struct SpirvGroupError *error);

// The line of that file, from 1, or 0.
uint32_t spirv_group_error_line(const struct SpirvGroupError *error);

void spirv_group_error_free(struct SpirvGroupError *error);

// Takes what `spirv_group_link` does, and links nothing. The output's report has the unlinked
// `sites`, and as `warnings` the calls that linking would refuse.
struct SpirvGroupError *spirv_group_check(const void *data,
                                          size_t size,
                                          const char *name,
                                          const struct SpirvGroupOptions *options,
                                          struct SpirvGroupOutput **output);

// Links `size` bytes of binary SPIR-V, SPIR-V assembly or WGSL. `name` is the file's name, for
// messages. With null `options` it uses the defaults.
struct SpirvGroupError *spirv_group_link(const void *data,
                                         size_t size,
                                         const char *name,
                                         const struct SpirvGroupOptions *options,
                                         struct SpirvGroupOutput **output);

// Gives, as the output's text, the header for a language that `spirv-group header` names.
struct SpirvGroupError *spirv_group_header(const char *language, struct SpirvGroupOutput **output);

// The linked SPIR-V.
const uint32_t *spirv_group_output_words(const struct SpirvGroupOutput *output);

// Its size in bytes, as `VkShaderModuleCreateInfo` takes it.
size_t spirv_group_output_size(const struct SpirvGroupOutput *output);

// The module in the language of the option "emit". It is null for binary SPIR-V.
const char *spirv_group_output_text(const struct SpirvGroupOutput *output);

// The report, with any warnings, as JSON. It is null for a header.
const char *spirv_group_output_report(const struct SpirvGroupOutput *output);

void spirv_group_output_free(struct SpirvGroupOutput *output);

// The defaults, which are right for any workgroup shape, subgroup width and lane layout.
struct SpirvGroupOptions *spirv_group_options_new(void);

// Sets what a flag of `spirv-group link` sets, as in ("subgroup-size", "32"). A switch takes
// "true" or "false". "device-profile" takes the profile's text and replaces the target, so set
// it first.
struct SpirvGroupError *spirv_group_options_set(struct SpirvGroupOptions *options,
                                                const char *name,
                                                const char *value);

void spirv_group_options_free(struct SpirvGroupOptions *options);

// The caller's buffers and the scratch, and how many there are.
const struct SpirvGroupBuffer *spirv_group_plan_buffers(const struct SpirvGroupPlan *plan,
                                                        size_t *count);

// The steps in order, and how many there are.
const struct SpirvGroupStep *spirv_group_plan_steps(const struct SpirvGroupPlan *plan,
                                                    size_t *count);

// As JSON: `plan`, which is what plan.json holds, and `modules`.
const char *spirv_group_plan_json(const struct SpirvGroupPlan *plan);

void spirv_group_plan_free(struct SpirvGroupPlan *plan);

// Does what `spirv-group plan` does. `request` is JSON, with a field for each of that command's own
// flags: {"algorithm": "sort", "type": "f32", "values": "u32", "max_count": 1000000}.
struct SpirvGroupError *spirv_group_plan(const char *request,
                                         const struct SpirvGroupOptions *options,
                                         struct SpirvGroupPlan **plan);

// Opens the folder that `spirv-group plan` wrote.
struct SpirvGroupError *spirv_group_plan_load(const char *folder, struct SpirvGroupPlan **plan);

// As `spirv_group_plan_load`, for files that you have read yourself. It copies what it needs.
struct SpirvGroupError *spirv_group_plan_from_files(const struct SpirvGroupFile *files,
                                                    size_t file_count,
                                                    struct SpirvGroupPlan **plan);

// Replaces the target with a Vulkan device: its properties, and the features that you enable on
// it. `features_1_2` may be null. It makes no promise, so set any promises afterwards.
struct SpirvGroupError *spirv_group_options_set_vulkan(struct SpirvGroupOptions *options,
                                                       const struct VkPhysicalDeviceProperties *properties,
                                                       const struct VkPhysicalDeviceSubgroupProperties *subgroups,
                                                       const struct VkPhysicalDeviceFeatures *features,
                                                       const struct VkPhysicalDeviceVulkan12Features *features_1_2);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SPIRV_GROUP_H */
