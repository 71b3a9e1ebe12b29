gputap_opencl_program(values_in_opencl values_in_opencl.c)

# Stand-ins for NVIDIA's driver, runtime and CUPTI, and programs to run on them.
find_file(CUDA_13_RUNTIME libcudart.so.13 ${cuda_hints} PATH_SUFFIXES lib64 lib)
if(NOT (NVCC AND CUDA_13_RUNTIME AND CUPTI_INCLUDE_DIR AND NVTX_INCLUDE_DIR))
  return()
endif()
include_directories(SYSTEM ${CUDA_INCLUDE_DIR} ${CUPTI_INCLUDE_DIR})
# Each program gets the stand-ins that a test puts on its library path, and no others.
set(CMAKE_SKIP_BUILD_RPATH ON)

# Each has a folder of its own. NVIDIA's symbol versions are its libraries' names.
function(stand_in name version)
  list(TRANSFORM ARGN PREPEND stand_ins/)
  add_library(stand_in_${name} SHARED ${ARGN})
  set_target_properties(stand_in_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_compile_options(stand_in_${name} PRIVATE -O1 -Wno-unused-parameter -Wno-unknown-pragmas)
  target_link_options(stand_in_${name} PRIVATE LINKER:--default-symver)
endfunction()
stand_in(cuda 1 driver.cpp modules.cpp scanning.cpp streams.cpp twins.cpp)
stand_in(cudart 13 runtime.cpp)
stand_in(cupti 13 cupti.cpp)
target_link_libraries(stand_in_cudart PRIVATE stand_in_cuda)
target_link_libraries(stand_in_cupti PRIVATE stand_in_cuda)

add_executable(driver_scenes driver_scenes.cpp)
target_link_libraries(driver_scenes PRIVATE stand_in_cuda)
target_compile_options(driver_scenes PRIVATE -g -O0)
add_executable(cuda_shapes ${PROJECT_SOURCE_DIR}/bench/cuda_shapes.cpp)
target_link_libraries(cuda_shapes PRIVATE stand_in_cuda)

set(built_by_nvcc)
macro(nvcc output source)
  add_custom_command(
    OUTPUT ${output} DEPENDS ${source} ${PROJECT_SOURCE_DIR}/tests/gpu/programs/check.cuh
    COMMAND ${NVCC} -arch=sm_90 ${ARGN} ${source} -o ${output} VERBATIM)
  list(APPEND built_by_nvcc ${output})
endmacro()
foreach(name IN ITEMS endings graphs hazards in_graphs launches scans values)
  nvcc(${name} ${PROJECT_SOURCE_DIR}/tests/gpu/programs/${name}.cu -g -O2 -cudart shared)
endforeach()
nvcc(state ${CMAKE_CURRENT_SOURCE_DIR}/state.cu -g -cudart shared -maxrregcount=40 -Lcuda -l:libcuda.so.1)
nvcc(with_static_runtime ${PROJECT_SOURCE_DIR}/tests/gpu/programs/graphs.cu)
nvcc(tensors.cubin ${CMAKE_CURRENT_SOURCE_DIR}/tensors.cu -cubin -lineinfo)
nvcc(triton.cubin ${CMAKE_CURRENT_SOURCE_DIR}/tensors.cu -cubin)
foreach(number IN ITEMS 1 2 3)
  nvcc(module${number}.cubin ${CMAKE_CURRENT_SOURCE_DIR}/module.cu -cubin -lineinfo -DMODULE=${number})
endforeach()
foreach(depth IN ITEMS 0 11 120)
  nvcc(shapes${depth}.cubin ${PROJECT_SOURCE_DIR}/bench/shapes_kernels.cu -cubin -lineinfo -std=c++17 -DDEPTH=${depth})
endforeach()
add_custom_target(cuda_programs ALL DEPENDS ${built_by_nvcc})
add_dependencies(cuda_programs stand_in_cudart stand_in_cupti driver_scenes values_in_opencl)
