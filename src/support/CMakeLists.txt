gputap_folder(support fmt::fmt nlohmann_json::nlohmann_json PkgConfig::zstd Threads::Threads)
