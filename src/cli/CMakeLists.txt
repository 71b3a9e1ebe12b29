file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gputap ${sources})
target_link_libraries(gputap PRIVATE gputap_analysis gputap_att gputap_record gputap_replay gputap_export CLI11::CLI11
                                     tomlplusplus::tomlplusplus)
set_source_files_properties(main.cpp PROPERTIES
                            COMPILE_DEFINITIONS GPUTAP_VERSION="${PROJECT_VERSION}")
set_target_properties(gputap PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GPUTAP_BIN_DIR})
# A self-contained copy keeps its libraries there. The older RPATH tag also serves theirs, and unlike
# LD_LIBRARY_PATH it does not reach the traced program.
target_link_options(gputap PRIVATE LINKER:--disable-new-dtags)
set_target_properties(gputap PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                        INSTALL_RPATH $ORIGIN/../lib/gputap/bundled)

add_executable(device-probe probe/main.cpp)
set_target_properties(device-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GPUTAP_LIB_DIR})
