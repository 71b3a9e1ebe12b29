gputap_folder(trace gputap_support PkgConfig::xxhash tsl::robin_map)
