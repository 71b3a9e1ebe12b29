#include "export/database.h"

#include <sqlite3.h>

#include "support/error.h"
#include "support/file.h"
#include "support/json_writer.h"

namespace gputap::exporting {
namespace {

int bind_cell(sqlite3_stmt* statement, int index, const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell))
    return sqlite3_bind_int64(statement, index, *integer);
  if (const auto* real = std::get_if<double>(&cell))
    return sqlite3_bind_double(statement, index, *real);
  if (const auto* count = std::get_if<uint64_t>(&cell)) {
    if (*count <= INT64_MAX) return sqlite3_bind_int64(statement, index, *count);
    return sqlite3_bind_text(statement, index, std::to_string(*count).c_str(), -1,
                             SQLITE_TRANSIENT);
  }
  const auto* given = std::get_if<std::string_view>(&cell);
  if (given == nullptr) return sqlite3_bind_null(statement, index);
  std::string storage;
  const std::string_view text = given->empty() ? "" : valid_utf8(*given, storage);
  return sqlite3_bind_text(statement, index, text.data(), text.size(),
                           storage.empty() ? SQLITE_STATIC : SQLITE_TRANSIENT);
}

}  // namespace

Database::Database(const std::filesystem::path& file)
    : file_(file), connection_(nullptr, sqlite3_close_v2) {
  write_file(file, "");
  sqlite3* opened = nullptr;
  // SQLite would take a name that starts with "file:" for a URI.
  const int status = sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &opened,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none");
  connection_.reset(opened);
  check(status);
  // Nobody else has the file yet, and one that fails is removed: it needs no lock and no journal.
  execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA page_size = 32768");
}

void Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  throw Error("cannot write {}: {}", file_.string(), sqlite3_errmsg(connection_.get()));
}

void Database::execute(const char* script) {
  check(sqlite3_exec(connection_.get(), script, nullptr, nullptr, nullptr));
}

Database::Statement Database::prepare(const std::string& text) {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), text.c_str(), -1, &statement, nullptr));
  return {statement, sqlite3_finalize};
}

std::vector<std::string> Database::columns(const std::string& table) {
  const Statement query = prepare("SELECT * FROM " + table);
  std::vector<std::string> names(sqlite3_column_count(query.get()));
  for (size_t i = 0; i < names.size(); ++i) names[i] = sqlite3_column_name(query.get(), i);
  return names;
}

Database::Statement Database::prepare_insert(const std::string& table) {
  std::string text = fmt::format("INSERT INTO {} VALUES (?", table);
  for (size_t count = columns(table).size(); count > 1; --count) text += ", ?";
  return prepare(text + ')');
}

void Database::insert(const Statement& statement, std::span<const Cell> cells) {
  for (size_t i = 0; i < cells.size(); ++i) check(bind_cell(statement.get(), i + 1, cells[i]));
  check(sqlite3_step(statement.get()));
  sqlite3_reset(statement.get());
}

}  // namespace gputap::exporting
