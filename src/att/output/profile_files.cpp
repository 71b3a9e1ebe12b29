#include "att/output/profile_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "att/output/output_file.h"
#include "binary/demangle.h"
#include "support/csv.h"
#include "support/json.h"

namespace gputap::att {
namespace {

struct Row {
  model::CodeAddress place;
  std::string text;
  std::string source;
  model::InstructionCost cost;
  bool is_label = false;
};

std::vector<Row> rows_of(const model::InstructionProfile& profile) {
  std::vector<Row> rows;
  for (const model::ProfiledFunction& function : profile.functions) {
    if (!function.symbol.empty()) {
      const std::string declaration = binary::demangled_declaration(function.symbol);
      rows.push_back({function.place,
                      "; " + function.symbol,
                      declaration == function.symbol ? "" : declaration,
                      {},
                      true});
    }
    for (const model::ProfiledInstruction& instruction : function.instructions) {
      rows.push_back({instruction.place, instruction.text, model::source_text(instruction.source),
                      instruction.cost});
    }
  }
  return rows;
}

std::string cost_columns(const model::InstructionCost& cost) {
  return fmt::format("{},{},{},{}", cost.hits, cost.latency, cost.stall, cost.idle);
}

}  // namespace

void write_stats_csv(const model::InstructionProfile& profile, const std::filesystem::path& file) {
  std::vector<Row> rows = rows_of(profile);
  std::ranges::sort(rows, {}, [](const Row& row) { return std::pair(row.place, !row.is_label); });
  OutputFile out(file);
  out << R"("CodeObj","Vaddr","Instruction","Hitcount","Latency","Stall","Idle","Source")" << "\n";
  for (const Row& row : rows) {
    std::string line = fmt::format("{},{},", row.place.module, row.place.address);
    append_csv_text(line, row.text, Quotes::always);
    line += fmt::format(",{},", cost_columns(row.cost));
    append_csv_text(line, row.source, Quotes::always);
    out << line << "\n";
  }
  out.flush();
}

void write_code_json(const model::InstructionProfile& profile,
                     const std::filesystem::path& folder) {
  size_t number = !profile.functions.empty() && profile.functions[0].symbol.empty() ? 1 : 0;
  OutputFile out(folder / "code.json");
  out << R"({"code":)";
  out.list(rows_of(profile), [&](const Row& row) {
    out << fmt::format("[{},0,{},{},{},{},{}]", to_text(nlohmann::json(row.text)), number++,
                       to_text(nlohmann::json(row.source)), row.place.module, row.place.address,
                       cost_columns(row.cost));
  });
  out << R"(,"header":"ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle")"
      << R"(,"version":")" << format_version << R"("})";
  out.flush();
}

}  // namespace gputap::att
