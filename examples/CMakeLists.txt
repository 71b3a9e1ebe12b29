gputap_opencl_program(heat heat.c)
