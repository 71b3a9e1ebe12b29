# With -DGPUTAP_SANITIZE=ON and Clang, instruments gputap's own code. scripts/sanitize and
# scripts/fuzz build so. The programs that the tests trace stay as they are.
set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
add_library(sanitizer_defaults OBJECT sanitizer_defaults.cpp)
target_compile_definitions(sanitizer_defaults PRIVATE GPUTAP_REPORTS="${PROJECT_BINARY_DIR}/reports")

get_directory_property(folders DIRECTORY ${PROJECT_SOURCE_DIR} SUBDIRECTORIES)
list(FILTER folders INCLUDE REGEX "/src/[a-z]+$")
list(FILTER folders EXCLUDE REGEX "/inject$")
set(instrumented gputap_clang)
foreach(folder IN LISTS folders)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  list(APPEND instrumented ${targets})
endforeach()
foreach(target IN LISTS instrumented)
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(STATIC_LIBRARY|EXECUTABLE)$")
    target_compile_options(${target} PUBLIC ${sanitizers} -fno-omit-frame-pointer)
    target_compile_definitions(${target} PUBLIC _GLIBCXX_ASSERTIONS)
    target_link_options(${target} PUBLIC ${sanitizers})
  endif()
  if(type STREQUAL EXECUTABLE)
    target_link_options(${target} PRIVATE $<TARGET_OBJECTS:sanitizer_defaults>)
    add_dependencies(${target} sanitizer_defaults)
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS $<TARGET_OBJECTS:sanitizer_defaults>)
  endif()
endforeach()
target_link_options(opencl-signatures PRIVATE LINKER:--wrap=setrlimit)

get_directory_property(tests TESTS)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT GPUTAP_SANITIZED=1)

# The injected library enters programs that hold no sanitizer runtime, so it can only trap.
foreach(target IN ITEMS gputap_inject gputap_scanning_avx2 gputap_scanning_avx512)
  target_compile_options(${target} PRIVATE -fsanitize=undefined -fno-sanitize=function,vptr
                                           -fsanitize-trap=all)
endforeach()
