gputap_folder(att USES gputap_model gputap_binary ${CMAKE_DL_LIBS})
add_dependencies(gputap_att disassemble)
