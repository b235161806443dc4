cmake_minimum_required(VERSION 3.20)
project(softmax NONE)

# With the C package installed, `find_package(spirv_group REQUIRED)` takes the place of these two lines.
file(REAL_PATH ${CMAKE_CURRENT_LIST_DIR} examples)
include(${examples}/../bindings/c/cmake/spirv_group-shaders.cmake)

spirv_group_add_shader(softmax.spv softmax.comp)
add_custom_target(shaders ALL DEPENDS softmax.spv)
