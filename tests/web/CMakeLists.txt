add_library(scene_roctx SHARED ../markers/roctx_stand_in.c)
set_target_properties(scene_roctx PROPERTIES OUTPUT_NAME roctx64)
gputap_opencl_program(scene scene.c)
target_link_libraries(scene PRIVATE scene_roctx)
