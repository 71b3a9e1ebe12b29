gputap_folder(analysis USES gputap_model)
target_include_directories(gputap_analysis SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
