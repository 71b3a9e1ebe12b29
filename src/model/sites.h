#pragma once

#include <map>

#include "binary/symbolizer.h"
#include "model/call.h"
#include "model/notes.h"

namespace gputap::model {

struct CallFrame {
  std::string function;
  std::string file;
  uint32_t line = 0;
  std::string module;
  uint64_t address = 0;  // In the module.

  // "main.c:58", "solve (libfoo.so)" or "a.out+0x1f2c".
  std::string text() const;
};

// Where a call was made.
struct Site {
  std::vector<CallFrame> stack;  // Innermost first, without the API's own frames.
  std::string text;              // Of the innermost frame in the user's own code; empty if unknown.
  bool is_whole = false;         // Otherwise the stack goes on past the frames that were recorded.
};

class Sites {
 public:
  explicit Sites(Notes& notes) : notes_(notes) {}

  void add_module(const Record& record);
  void add_stack(const Record& record);

  const Site& find(Word site);
  // Empty if the trace names no file for this address.
  std::string module_path(Word address);

 private:
  struct Module {
    Word start = 0;
    Word bias = 0;
    std::string path;
    std::string build_id;
    bool opened = false;
    std::optional<binary::Symbolizer> symbolizer;
  };

  Module* module_at(Word address);
  std::string describe(const std::vector<Word>& addresses);

  Notes& notes_;
  std::map<Word, Module> modules_;  // By their ends.
  std::unordered_map<Word, std::vector<Word>> stacks_;
  std::unordered_map<Word, Site> sites_;
};

}  // namespace gputap::model
