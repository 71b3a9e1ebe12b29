gputap_folder(doctor USES gputap_present gputap_record EXCLUDE ^probe/)
gputap_optimize_lightly(gputap_doctor)

add_executable(device-probe probe/main.cpp)
set_target_properties(device-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GPUTAP_LIB_DIR})
