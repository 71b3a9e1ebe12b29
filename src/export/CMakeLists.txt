find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)

gputap_folder(export USES gputap_present SQLite::SQLite3 ZLIB::ZLIB)
target_include_directories(gputap_export SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
