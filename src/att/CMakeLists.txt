gputap_folder(att gputap_model gputap_binary ${CMAKE_DL_LIBS})
file(GLOB parts CONFIGURE_DEPENDS decode/*.cpp output/*.cpp)
target_sources(gputap_att PRIVATE ${parts})
add_dependencies(gputap_att disassemble)
