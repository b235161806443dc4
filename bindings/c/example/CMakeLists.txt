cmake_minimum_required(VERSION 3.20)
project(offsets C)

find_package(spirv_group REQUIRED)
find_package(Vulkan REQUIRED)
add_executable(offsets offsets.c)
target_link_libraries(offsets spirv_group::static Vulkan::Vulkan)
