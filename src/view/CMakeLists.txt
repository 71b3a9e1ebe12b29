find_program(ESBUILD esbuild REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

set(web ${PROJECT_BINARY_DIR}/generated/web)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*)
add_custom_command(OUTPUT ${web}/main.js ${web}/main.css
                   COMMAND ${ESBUILD} main.ts --bundle --minify --target=es2020 --log-level=warning
                           --outdir=${web}
                   WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web DEPENDS ${web_sources} VERBATIM)

gputap_folder(view USES gputap_att gputap_export EXCLUDE ^http/)
target_link_libraries(gputap_view PRIVATE simdjson::simdjson)
set_source_files_properties(page.cpp PROPERTIES COMPILE_DEFINITIONS GPUTAP_WEB_DIR="${web}"
                                                OBJECT_DEPENDS "${web}/main.js;${web}/main.css")

add_library(view-server MODULE http/module.cpp)
target_include_directories(view-server PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(view-server PRIVATE PkgConfig::httplib Threads::Threads)
set_target_properties(view-server PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden
                                             LIBRARY_OUTPUT_DIRECTORY ${GPUTAP_LIB_DIR})
