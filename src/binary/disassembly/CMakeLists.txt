# Loading the shared LLVM takes longer than decoding a thread trace, so the helper holds just the
# two disassemblers, at a fixed address, where their tables need no relocation.
find_program(LLVM_CONFIG NAMES llvm-config-22 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --includedir OUTPUT_VARIABLE llvm_include_dir
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${LLVM_CONFIG} --link-static --libfiles amdgpudisassembler x86disassembler
                        x86desc
                OUTPUT_VARIABLE llvm_libraries COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_libraries UNIX_COMMAND "${llvm_libraries}")

add_executable(disassemble disassemble_main.cpp)
target_include_directories(disassemble SYSTEM PRIVATE ${llvm_include_dir})
target_link_libraries(disassemble PRIVATE ${llvm_libraries} ZLIB::ZLIB PkgConfig::zstd)
target_link_options(disassemble PRIVATE -no-pie -s -static-libstdc++ LINKER:--gc-sections)
set_target_properties(disassemble PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GPUTAP_LIB_DIR})
