// Pieces of generated C.
#pragma once

#include <clang-c/Index.h>

#include <map>
#include <string>
#include <string_view>

namespace gputap::apigen {

// Declares `name` as a `type`: "const char* const* name", "void (*name)(int)". It may be empty.
std::string declarator(CXType type, const std::string& name);

// Puts its value in the place of each @KEY@.
std::string fill_in(std::string_view text, const std::map<std::string, std::string>& values);

// Users' text, safe to stand in a source file.
std::string string_literal(std::string_view text);
std::string comment_text(std::string_view text);
// "z" for "/lib/libz.so.1", and "my_api" for "my-api.h".
std::string identifier_for(const std::string& path);

}  // namespace gputap::apigen
