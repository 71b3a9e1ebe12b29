gputap_folder(support USES fmt::fmt nlohmann_json::nlohmann_json PkgConfig::zstd Threads::Threads)
