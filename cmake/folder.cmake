# Makes a static library of the sources in the current folder. The arguments are what it uses.
function(gputap_folder name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(gputap_${name} STATIC ${sources})
  target_include_directories(gputap_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(gputap_${name} PUBLIC ${ARGN})
endfunction()

# Makes an OpenCL program to trace, with the line information that gives call sites.
function(gputap_opencl_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE OpenCL::OpenCL Threads::Threads m)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_compile_definitions(${name} PRIVATE CL_TARGET_OPENCL_VERSION=300 _GNU_SOURCE)
  target_compile_options(${name} PRIVATE -g -Wno-deprecated-declarations)
endfunction()
