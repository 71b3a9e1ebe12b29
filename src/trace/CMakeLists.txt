gputap_folder(trace USES gputap_support PkgConfig::xxhash tsl::robin_map)
set_source_files_properties(contents.cpp PROPERTIES COMPILE_OPTIONS -O3)
