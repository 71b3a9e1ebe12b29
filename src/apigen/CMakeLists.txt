gputap_folder(apigen USES gputap_binary EXCLUDE ^generator/)

file(GLOB generator_sources CONFIGURE_DEPENDS generator/*.cpp)
add_executable(gputap-apigen ${generator_sources})
gputap_unity(gputap-apigen)
gputap_optimize_lightly(gputap-apigen)
# The fuzz targets link the rest.
set_source_files_properties(generator/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(gputap-apigen PRIVATE gputap_apigen gputap_clang tomlplusplus::tomlplusplus)
set_target_properties(gputap-apigen PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GPUTAP_LIB_DIR})

# The generator carries the fixed parts of the C that it writes.
set(template_names forward tracer interface)
set(template_files templates/forward.c.in templates/tracer.c.in ../wire/tracer.h)
foreach(name file IN ZIP_LISTS template_names template_files)
  file(READ ${file} ${name})
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${template_files})
configure_file(templates/templates.h.in generated/templates.h @ONLY)
target_include_directories(gputap-apigen PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

foreach(name IN ITEMS cublas mpi nccl)
  configure_file(overlays/${name}.toml ${GPUTAP_LIB_DIR}/overlays/${name}.toml COPYONLY)
endforeach()
