cmake_minimum_required(VERSION 3.20)
project(softmax NONE)

find_program(GLSLC glslc REQUIRED)
find_program(SPIRV_GROUP spirv-group REQUIRED)

add_custom_command(
  OUTPUT spirv_group.glsl
  COMMAND ${SPIRV_GROUP} header glsl > spirv_group.glsl
  DEPENDS ${SPIRV_GROUP}
  VERBATIM)

# Makes NAME.spv in the build folder from NAME.comp. Further arguments go to `spirv-group link`.
function(add_linked_shader name)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}.comp)
  add_custom_command(
    OUTPUT ${name}.spv
    COMMAND ${GLSLC} -O --target-env=vulkan1.1 -I . ${source} -o ${name}.unlinked.spv
    COMMAND ${SPIRV_GROUP} link ${name}.unlinked.spv -o ${name}.spv --target-env vulkan1.1 ${ARGN}
    DEPENDS ${source} spirv_group.glsl
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${name}.spv)
endfunction()

add_linked_shader(softmax)
