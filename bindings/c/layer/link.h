// The part of the library that only the OpenCL layer calls. It is in src/layer.
#ifndef SPIRV_GROUP_LAYER_LINK_H
#define SPIRV_GROUP_LAYER_LINK_H

#include <spirv_group.h>

// A device's answers to clGetDeviceInfo.
typedef struct SpirvGroupLayerDevice {
  char *il_versions;
  char *extensions;
  bool has_workgroup_collectives;
  bool has_subgroups;
} SpirvGroupLayerDevice;

// Links a module for all these devices. It gives null if the driver should get the module as it is.
SpirvGroupOutput *spirv_group_layer_link(const void *il, size_t size, const SpirvGroupLayerDevice *devices,
                                         size_t device_count);

#endif
