gputap_opencl_program(hazards_load hazards_load.c)
gputap_opencl_program(opencl_load opencl_load.c)
gputap_opencl_program(shapes_load shapes_load.c)
gputap_opencl_program(values_load values_load.c)

add_executable(att_decode att_decode.cpp)
target_link_libraries(att_decode PRIVATE gputap_att)
