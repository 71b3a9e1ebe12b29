#include "binary/clang/translation_unit.h"

#include "support/error.h"
#include "support/file.h"

namespace gputap::binary::clang {
namespace {

Type::Kind kind_of(CXType type) {
  using enum Type::Kind;
  if (type.kind == CXType_Bool) return boolean;
  if (type.kind >= CXType_Char_U && type.kind <= CXType_ULongLong) return unsigned_integer;
  if (type.kind >= CXType_Char_S && type.kind <= CXType_LongLong) return signed_integer;
  switch (type.kind) {
    case CXType_Half:
    case CXType_Float16:
    case CXType_Float:
    case CXType_Double: return floating;
    case CXType_BFloat16: return bfloat16;
    case CXType_Enum: return enumeration;
    case CXType_Pointer: return pointer;
    case CXType_ConstantArray:
    case CXType_Vector:
    case CXType_ExtVector: return array;
    case CXType_Record: return structure;
    default: return opaque;
  }
}

std::vector<CXCursor> fields_of(CXType record) {
  std::vector<CXCursor> fields;
  clang_Type_visitFields(
      record,
      [](CXCursor field, CXClientData list) {
        static_cast<std::vector<CXCursor>*>(list)->push_back(field);
        return CXVisit_Continue;
      },
      &fields);
  return fields;
}

Type describe(CXType written, const Refine& refine, int depth, bool follow_pointers) {
  const CXType type = clang_getCanonicalType(written);
  Type result{depth < max_type_depth ? kind_of(type) : Type::Kind::opaque, spelling(type),
              static_cast<uint64_t>(std::max(clang_Type_getSizeOf(type), 0LL))};
  // Floats lead no further, and `check` reads them through a pointer in a buffer.
  const auto points_to_float = [&] {
    return kind_of(clang_getCanonicalType(clang_getPointeeType(type))) == Type::Kind::floating;
  };
  if (result.kind == Type::Kind::pointer && (follow_pointers || points_to_float())) {
    result.element.push_back(describe(clang_getPointeeType(type), refine, depth + 1, false));
  } else if (result.kind == Type::Kind::array) {
    result.count = clang_getNumElements(type);
    result.element.push_back(
        describe(clang_getElementType(type), refine, depth + 1, follow_pointers));
  } else if (result.kind == Type::Kind::enumeration) {
    for (const CXCursor child : children(clang_getTypeDeclaration(type))) {
      if (child.kind != CXCursor_EnumConstantDecl) continue;
      result.enumerators.push_back(
          {take(clang_getCursorSpelling(child)), clang_getEnumConstantDeclValue(child)});
    }
  } else if (result.kind == Type::Kind::structure) {
    for (const CXCursor field : fields_of(type)) {
      if (clang_Cursor_isBitField(field)) continue;
      const CXType field_type = clang_getCursorType(field);
      const bool unnamed =
          clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(field_type)) != 0;
      result.fields.push_back({unnamed ? "" : take(clang_getCursorSpelling(field)),
                               static_cast<uint64_t>(clang_Cursor_getOffsetOfField(field) / 8),
                               describe(field_type, refine, depth + 1, follow_pointers)});
    }
  }
  // Clang names an unnamed type after the path of its header.
  if (result.name.find("(unnamed") != std::string::npos ||
      result.name.find("(anonymous") != std::string::npos) {
    result.name.clear();
  }
  if (refine) refine(written, result);
  return result;
}

}  // namespace

// Without clang's own headers, a typedef of float4 would pass for an int.
std::filesystem::path resource_directory() {
  for (const std::filesystem::path& folder : {program_path().parent_path() / "bundled" / "clang",
                                              std::filesystem::path(GPUTAP_CLANG_RESOURCE_DIR)}) {
    if (exists(folder / "include" / "stddef.h")) return folder;
  }
  throw Error("clang's headers are not in {}; install libclang-common-22-dev",
              GPUTAP_CLANG_RESOURCE_DIR);
}

TranslationUnit::TranslationUnit(const std::string& path, std::vector<std::string> arguments,
                                 const std::map<std::string, std::string>& files, bool with_bodies)
    : index_(clang_createIndex(0, 0)) {
  // For OpenCL, libclang ignores -resource-dir and looks beside its own file.
  const std::string resources = resource_directory();
  arguments.insert(arguments.end(),
                   {"-resource-dir=" + resources, "-isystem" + resources + "/include"});
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());
  std::vector<CXUnsavedFile> unsaved;
  unsaved.reserve(files.size());
  for (const auto& [name, text] : files)
    unsaved.push_back({name.c_str(), text.data(), text.size()});
  const unsigned options = (with_bodies ? 0 : CXTranslationUnit_SkipFunctionBodies) |
                           CXTranslationUnit_KeepGoing |
                           CXTranslationUnit_DetailedPreprocessingRecord;
  if (clang_parseTranslationUnit2(index_, path.c_str(), pointers.data(), pointers.size(),
                                  unsaved.data(), unsaved.size(), options,
                                  &unit_) != CXError_Success) {
    clang_disposeIndex(index_);
    throw Error("libclang cannot read {}; check the path and the compiler options", path);
  }
}

TranslationUnit::~TranslationUnit() {
  clang_disposeTranslationUnit(unit_);
  clang_disposeIndex(index_);
}

std::vector<std::string> TranslationUnit::errors() const {
  std::vector<std::string> errors;
  for (unsigned i = 0; i < clang_getNumDiagnostics(unit_); ++i) {
    CXDiagnostic diagnostic = clang_getDiagnostic(unit_, i);
    if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
      errors.push_back(take(clang_formatDiagnostic(
          diagnostic, CXDiagnostic_DisplaySourceLocation | CXDiagnostic_DisplayColumn)));
    }
    clang_disposeDiagnostic(diagnostic);
  }
  return errors;
}

std::string take(CXString text) {
  const char* characters = clang_getCString(text);
  std::string result = characters != nullptr ? characters : "";
  clang_disposeString(text);
  return result;
}

std::vector<CXCursor> children(CXCursor parent) {
  std::vector<CXCursor> cursors;
  clang_visitChildren(
      parent,
      [](CXCursor child, CXCursor, CXClientData list) {
        static_cast<std::vector<CXCursor>*>(list)->push_back(child);
        return CXChildVisit_Continue;
      },
      &cursors);
  return cursors;
}

std::string spelling(CXType type) {
  std::string text = take(clang_getTypeSpelling(type));
  for (size_t at = 0; (at = text.find(" *", at)) != std::string::npos;) text.erase(at, 1);
  return text;
}

Type describe(CXType type, const Refine& refine) { return describe(type, refine, 0, true); }

}  // namespace gputap::binary::clang
