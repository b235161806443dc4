// Prints the median time of linking each file in process, with and without validation.
#include <spirv_group.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RUNS = 301 };

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(const char *data, size_t size, const char *name, const char *skips) {
  double times[RUNS];
  SpirvGroupOptions *options = spirv_group_options_new();
  spirv_group_options_set(options, "skip-validation", skips);
  for (int run = 0; run < RUNS; run++) {
    SpirvGroupOutput *output;
    const double start = milliseconds();
    SpirvGroupError *error = spirv_group_link(data, size, name, options, &output);
    times[run] = milliseconds() - start;
    if (error) fprintf(stderr, "%s\n", spirv_group_error_message(error)), exit(1);
    spirv_group_output_free(output);
  }
  spirv_group_options_free(options);
  qsort(times, RUNS, sizeof *times, compare);
  return times[RUNS / 2];
}

int main(int count, char **names) {
  static char data[1 << 20];
  for (int at = 1; at < count; at++) {
    FILE *file = fopen(names[at], "rb");
    if (!file) return perror(names[at]), 1;
    const size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    printf("%s, in process: %.2f ms, or %.2f ms with validation\n", names[at],
           median(data, size, names[at], "true"), median(data, size, names[at], "false"));
  }
}
