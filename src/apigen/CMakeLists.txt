gputap_folder(apigen gputap_binary)

file(GLOB generator_sources CONFIGURE_DEPENDS generator/*.cpp)
add_executable(gputap-apigen ${generator_sources})
target_link_libraries(gputap-apigen PRIVATE gputap_apigen gputap_clang tomlplusplus::tomlplusplus)
set_target_properties(gputap-apigen PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GPUTAP_LIB_DIR})
