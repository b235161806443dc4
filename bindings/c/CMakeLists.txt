# Builds the libraries with cargo, and installs them with a CMake package and a pkg-config file.
cmake_minimum_required(VERSION 3.20)
file(STRINGS ${CMAKE_CURRENT_SOURCE_DIR}/../../Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(spirv_group VERSION ${version} LANGUAGES C)
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(SPIRV_GROUP_CARGO_DIR ${CMAKE_CURRENT_BINARY_DIR}/cargo CACHE PATH "Where cargo builds")
set(SPIRV_GROUP_BUILT "" CACHE PATH "A folder in which cargo has built the libraries already")
if(NOT SPIRV_GROUP_BUILT)
  find_program(CARGO cargo REQUIRED)
  set(SPIRV_GROUP_BUILT ${SPIRV_GROUP_CARGO_DIR}/release)
  add_custom_target(libraries ALL
    COMMAND ${CARGO} build --release --locked -p spirv-group-c -p spirv-group-c-recorder --target-dir ${SPIRV_GROUP_CARGO_DIR}
    BYPRODUCTS ${SPIRV_GROUP_BUILT}/libspirv_group_c${CMAKE_STATIC_LIBRARY_SUFFIX}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    USES_TERMINAL VERBATIM)
endif()

foreach(suffix ${CMAKE_STATIC_LIBRARY_SUFFIX} ${CMAKE_SHARED_LIBRARY_SUFFIX})
  install(PROGRAMS ${SPIRV_GROUP_BUILT}/libspirv_group_c${suffix}
    DESTINATION ${CMAKE_INSTALL_LIBDIR} RENAME libspirv_group${suffix})
  install(PROGRAMS ${SPIRV_GROUP_BUILT}/libspirv_group_c_recorder${suffix}
    DESTINATION ${CMAKE_INSTALL_LIBDIR} RENAME libspirv_group_recorder${suffix})
endforeach()
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

# What each static library needs beside it. Only the linker has C++ in it.
set(recorder_libraries m pthread dl)
if(APPLE)
  set(system_libraries c++)
else()
  set(system_libraries stdc++ ${recorder_libraries})
endif()

find_path(OPENCL_HEADERS CL/cl_layer.h)
if(OPENCL_HEADERS)
  add_library(spirv_group_layer MODULE layer/layer.c)
  target_include_directories(spirv_group_layer PRIVATE include ${OPENCL_HEADERS})
  target_link_libraries(spirv_group_layer ${SPIRV_GROUP_BUILT}/libspirv_group_c${CMAKE_STATIC_LIBRARY_SUFFIX} ${system_libraries})
  # The application or its driver may hold another SPIRV-Tools, which must not be mixed with ours.
  if(NOT APPLE)
    target_link_options(spirv_group_layer PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
  endif()
  if(TARGET libraries)
    add_dependencies(spirv_group_layer libraries)
  endif()
  install(TARGETS spirv_group_layer DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/spirv_group)
configure_package_config_file(cmake/spirv_group-config.cmake.in spirv_group-config.cmake
  INSTALL_DESTINATION ${package} PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(spirv_group-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/spirv_group-shaders.cmake ${CMAKE_CURRENT_BINARY_DIR}/spirv_group-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/spirv_group-config-version.cmake DESTINATION ${package})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(install_pkg_config name description)
  string(REPLACE - _ library ${name})
  list(JOIN ARGN " -l" system_flags)
  configure_file(cmake/spirv-group.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkg_config(spirv-group "Links subgroup and workgroup collectives into shaders" ${system_libraries})
install_pkg_config(spirv-group-recorder "Runs spirv-group's stored plans on Vulkan" ${recorder_libraries})
