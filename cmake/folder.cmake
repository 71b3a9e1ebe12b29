# Compiles a target's sources as one unit, so that headers are parsed and templates are compiled
# once. Names in anonymous namespaces must then be unique within the target.
function(gputap_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GPUTAP_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# For code that runs once a command, where full optimization would cost more than it ever saves.
# At this level GCC warns wrongly inside <regex>.
function(gputap_optimize_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Og>
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endfunction()

# Makes a static library of the sources in and below the current folder. After USES come its
# dependencies, and after EXCLUDE a pattern for the sources of other targets.
function(gputap_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 folder "" EXCLUDE USES)
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
  if(folder_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${folder_EXCLUDE})
  endif()
  add_library(gputap_${name} STATIC ${sources})
  gputap_unity(gputap_${name})
  target_include_directories(gputap_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(gputap_${name} PUBLIC ${folder_USES})
endfunction()

# Makes an OpenCL program to trace, with the line information that gives call sites.
function(gputap_opencl_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE OpenCL::OpenCL Threads::Threads m)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_compile_definitions(${name} PRIVATE CL_TARGET_OPENCL_VERSION=300 _GNU_SOURCE)
  target_compile_options(${name} PRIVATE -g -Wno-deprecated-declarations)
endfunction()
