// Checks errors and threads, and then prints IN, linked with NAME VALUE pairs, as the command would.
#undef NDEBUG
#include <assert.h>
#include <pthread.h>
#include <spirv_group.h>
#include <stdio.h>
#include <string.h>

static char input[1 << 20];
static size_t size;
static const char *path;

static void expect(SpirvGroupError *error, const char *kind, const char *phrase) {
  assert(!strcmp(spirv_group_error_kind(error), kind) && strstr(spirv_group_error_message(error), phrase));
  spirv_group_error_free(error);
}

static void check_errors(SpirvGroupOptions *options) {
  const char *source = "\n@fragment fn main() -> @location(0) f32 { return workgroupAdd(1f); }";
  SpirvGroupOutput *output = (SpirvGroupOutput *)input;
  SpirvGroupError *error = spirv_group_link(source, strlen(source), "a.wgsl", NULL, &output);
  assert(!output && spirv_group_error_line(error) == 2 && !strcmp(spirv_group_error_file(error), "a.wgsl"));
  assert(!strcmp(spirv_group_error_function(error), "main") && strstr(spirv_group_error_help(error), "subgroup scope"));
  expect(error, "input", "fragment entry point");
  expect(spirv_group_link(NULL, 4, "a", NULL, &output), "input", "`data` is null");
  expect(spirv_group_link(source, 4, "\xff", NULL, &output), "input", "not UTF-8");
  expect(spirv_group_link(source, 4, "a", NULL, NULL), "input", "`output` is null");
  expect(spirv_group_options_set(options, "colour", "red"), "target", "no option is named `colour`");
  expect(spirv_group_options_set_vulkan(options, NULL, NULL, NULL, NULL), "input", "`properties` is null");
  assert(!spirv_group_check(source, strlen(source), "a.wgsl", NULL, &output));
  assert(strstr(spirv_group_output_report(output), "OpGroupFAdd"));
  spirv_group_output_free(output);
  expect(spirv_group_header("cobol", &output), "target", "glsl");
  assert(!spirv_group_header("glsl", &output) && strstr(spirv_group_output_text(output), "workgroupAdd"));
  spirv_group_output_free(output);
  spirv_group_output_free(NULL);
}

static void *link_input(void *options) {
  SpirvGroupOutput *output;
  assert(!spirv_group_link(input, size, path, options, &output));
  return output;
}

int main(int count, char **arguments) {
  path = arguments[1];
  FILE *file = fopen(path, "rb");
  size = fread(input, 1, sizeof input, file);
  fclose(file);
  SpirvGroupOptions *options = spirv_group_options_new();
  check_errors(options);
  for (int at = 2; at + 1 < count; at += 2) assert(!spirv_group_options_set(options, arguments[at], arguments[at + 1]));

  pthread_t threads[8];
  for (int at = 0; at < 8; at++) pthread_create(&threads[at], NULL, link_input, options);
  SpirvGroupOutput *linked = link_input(options);
  const size_t bytes = spirv_group_output_size(linked);
  for (int at = 0; at < 8; at++) {
    void *other;
    pthread_join(threads[at], &other);
    assert(spirv_group_output_size(other) == bytes && !memcmp(spirv_group_output_words(other), spirv_group_output_words(linked), bytes));
    spirv_group_output_free(other);
  }
  assert(strstr(spirv_group_output_report(linked), "\"strategy\""));
  if (spirv_group_output_text(linked)) fputs(spirv_group_output_text(linked), stdout);
  else fwrite(spirv_group_output_words(linked), 1, bytes, stdout);
  spirv_group_output_free(linked);
  spirv_group_options_free(options);
}
