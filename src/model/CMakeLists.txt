gputap_folder(model gputap_apigen gputap_trace)
file(GLOB adapter_sources CONFIGURE_DEPENDS nvidia/*.cpp opencl/*.cpp)
target_sources(gputap_model PRIVATE ${adapter_sources})
