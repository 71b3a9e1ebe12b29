# Builds the scanning kernel for each back end that there is, and puts the results in the library.
set(scan_dir ${PROJECT_BINARY_DIR}/generated/scan)
set(scan_job ${CMAKE_CURRENT_LIST_DIR}/scan_job.h)
set(scan_kernel ${CMAKE_CURRENT_LIST_DIR}/scan_kernel.cl)
set(scan_dialect ${CMAKE_CURRENT_LIST_DIR}/scan_dialect.inc)
file(MAKE_DIRECTORY ${scan_dir})

macro(embed_scan_code target)
  list(APPEND scan_files ${ARGN})
  string(APPEND scan_table "  .quad name_${target}, code_${target}\n")
  string(APPEND scan_data "name_${target}: .asciz \"${target}\"\n  .balign 64\ncode_${target}:\n")
  foreach(file IN ITEMS ${ARGN})
    string(APPEND scan_data "  .incbin \"${file}\"\n")
  endforeach()
  string(APPEND scan_data "  .byte 0\n")
endmacro()

macro(compile_scan_code target)
  find_program(DEVICE_CLANG NAMES clang-22 clang HINTS /usr/lib/llvm-22/bin REQUIRED)
  add_custom_command(
    OUTPUT ${scan_dir}/${target} DEPENDS ${scan_job} ${scan_kernel} ${scan_dialect}
    COMMAND ${DEVICE_CLANG} ${ARGN} --offload-device-only -nogpuinc -nogpulib -fuse-cuid=none -O3
            -include ${scan_job} -include ${scan_dialect} ${scan_kernel} -o ${scan_dir}/${target}
    COMMENT "Building the scanning kernel for ${target}" VERBATIM)
  embed_scan_code(${target} ${scan_dir}/${target})
endmacro()

embed_scan_code(opencl ${scan_job} ${scan_kernel})
if(CUDA_INCLUDE_DIR AND CUPTI_INCLUDE_DIR)
  # An installed toolkit would raise the version of the PTX above what older drivers read.
  compile_scan_code(ptx -x cuda -S --offload-arch=sm_52 --cuda-feature=+ptx60 --cuda-path=${scan_dir})
endif()
if(HIP_INCLUDE_DIR)
  foreach(chip IN ITEMS 906 908 90a 942 950 1030 1100 1101 1102 1151 1200 1201)
    compile_scan_code(gfx${chip} -x hip --offload-arch=gfx${chip} --no-gpu-bundle-output
                      -mcode-object-version=4)
  endforeach()
endif()

file(CONFIGURE OUTPUT ${scan_dir}/code.cpp CONTENT [[
asm(R"(
  .pushsection .rodata
@scan_data@
  .section .data.rel.ro, "aw"
  .balign 8
  .globl gputap_scan_codes
  .hidden gputap_scan_codes
gputap_scan_codes:
@scan_table@
  .quad 0, 0
  .popsection
)");
]] @ONLY)
target_sources(gputap_inject PRIVATE ${scan_dir}/code.cpp)
set_source_files_properties(${scan_dir}/code.cpp PROPERTIES OBJECT_DEPENDS "${scan_files}"
                                                            SKIP_UNITY_BUILD_INCLUSION ON)
