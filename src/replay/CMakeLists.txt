gputap_folder(replay USES gputap_analysis)
target_include_directories(gputap_replay SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(gputap_replay PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_compile_options(gputap_replay PRIVATE -Wno-deprecated-declarations)
