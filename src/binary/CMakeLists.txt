gputap_folder(binary gputap_support PkgConfig::elfutils PkgConfig::lz4)
add_subdirectory(clang)
