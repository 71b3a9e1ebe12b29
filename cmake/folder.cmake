# Makes a static library of the sources in the current folder. The arguments are what it uses.
function(gputap_folder name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(gputap_${name} STATIC ${sources})
  target_include_directories(gputap_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(gputap_${name} PUBLIC ${ARGN})
endfunction()
