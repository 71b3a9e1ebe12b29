#pragma once

#include <filesystem>
#include <memory>

#include "export/cell.h"

struct sqlite3;
struct sqlite3_stmt;

namespace gputap::exporting {

// A new SQLite file, to be filled once. Failures throw Error.
class Database {
 public:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  explicit Database(const std::filesystem::path& file);

  void execute(const char* script);
  std::vector<std::string> columns(const std::string& table);
  Statement prepare_insert(const std::string& table);
  // With a cell for each of the table's columns.
  void insert(const Statement& statement, std::span<const Cell> cells);

 private:
  Statement prepare(const std::string& text);
  void check(int status) const;

  std::filesystem::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace gputap::exporting
