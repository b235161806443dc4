# spirv_group_add_shader(OUTPUT SOURCE [TARGET_ENV ENV] [COMPILE_FLAGS ...] [LINK_FLAGS ...])
#
# Makes OUTPUT, in the build folder, from GLSL or WGSL. It is made again when the source, anything
# that it includes, or the linker changes. Give OUTPUT to a target's DEPENDS or sources.
function(spirv_group_add_shader output source)
  cmake_parse_arguments(PARSE_ARGV 2 shader "" TARGET_ENV "COMPILE_FLAGS;LINK_FLAGS")
  find_program(SPIRV_GROUP spirv-group REQUIRED)
  if(NOT shader_TARGET_ENV)
    set(shader_TARGET_ENV vulkan1.1)
  endif()
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(ABSOLUTE_PATH output BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  set(link -o ${output} --target-env ${shader_TARGET_ENV} ${shader_LINK_FLAGS})
  if(source MATCHES "\\.wgsl$")
    add_custom_command(OUTPUT ${output} COMMAND ${SPIRV_GROUP} link ${source} ${link} DEPENDS ${source} ${SPIRV_GROUP} VERBATIM)
    return()
  endif()

  find_program(GLSLC glslc REQUIRED)
  set(header ${CMAKE_BINARY_DIR}/spirv_group/spirv_group.glsl)
  if(${SPIRV_GROUP} IS_NEWER_THAN ${header})
    execute_process(COMMAND ${SPIRV_GROUP} header glsl OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    file(WRITE ${header} "${text}")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${SPIRV_GROUP})
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${GLSLC} -O --target-env=${shader_TARGET_ENV} -I ${CMAKE_BINARY_DIR}/spirv_group ${shader_COMPILE_FLAGS}
            -MD -MF ${output}.d -MT ${output} ${source} -o ${output}.unlinked
    COMMAND ${SPIRV_GROUP} link ${output}.unlinked ${link}
    DEPENDS ${source} ${SPIRV_GROUP}
    DEPFILE ${output}.d
    VERBATIM)
endfunction()
