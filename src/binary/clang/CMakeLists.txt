# Only helper programs link libclang, so that gputap itself starts fast and works without it.
add_library(gputap_clang STATIC pointer_flow.cpp translation_unit.cpp)
target_link_libraries(gputap_clang PUBLIC gputap_binary libclang)
target_compile_definitions(gputap_clang PRIVATE
                           GPUTAP_CLANG_RESOURCE_DIR="${LIBCLANG_RESOURCE_DIR}")
