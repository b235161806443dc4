cmake_minimum_required(VERSION 3.20)
project(examples C)

find_package(spirv_group REQUIRED)
find_package(Vulkan REQUIRED)

add_executable(offsets offsets.c)
target_link_libraries(offsets spirv_group::static Vulkan::Vulkan)

# This one only runs stored plans, so it needs no linker.
add_executable(cull_and_sort cull_and_sort.c)
target_link_libraries(cull_and_sort spirv_group::recorder_static Vulkan::Vulkan)
