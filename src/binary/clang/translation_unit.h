#pragma once

#include <clang-c/Index.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "binary/type.h"

namespace gputap::binary::clang {

// Where clang's own headers are. Throws Error if they are missing.
std::filesystem::path resource_directory();

// One parse by libclang. Function bodies are skipped unless they are asked for.
class TranslationUnit {
 public:
  // `files` gives contents by path, and stands in for those files on disk.
  TranslationUnit(const std::string& path, std::vector<std::string> arguments,
                  const std::map<std::string, std::string>& files = {}, bool with_bodies = false);
  TranslationUnit(const TranslationUnit&) = delete;
  ~TranslationUnit();

  CXTranslationUnit get() const { return unit_; }
  CXCursor root() const { return clang_getTranslationUnitCursor(unit_); }
  // Each as "file:line:column: error: text".
  std::vector<std::string> errors() const;

 private:
  CXIndex index_;
  CXTranslationUnit unit_ = nullptr;
};

std::string take(CXString text);
std::vector<CXCursor> children(CXCursor parent);

// The layout of a C type. A pointer's target is described, but not the targets of its pointers.
// `refine` may change each part, given its type as written, with typedefs.
using Refine = std::function<void(CXType written, Type& type)>;
Type describe(CXType type, const Refine& refine = {});

// Clang writes "const float *"; this gives "const float*".
std::string spelling(CXType type);

}  // namespace gputap::binary::clang
