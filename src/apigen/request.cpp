#include "apigen/request.h"

#include <algorithm>
#include <filesystem>

#include "support/subprocess.h"
#include "support/text.h"

namespace gputap::apigen {
namespace {

using Words = std::vector<std::string>;

template <typename Object, typename Visit>
void request_members(Object& request, Visit visit) {
#define MEMBER(member) visit(#member "=", request.member)
  MEMBER(style), MEMBER(headers), MEMBER(library), MEMBER(library_directories);
  MEMBER(include_directories), MEMBER(defines), MEMBER(packages), MEMBER(functions), MEMBER(skip);
  MEMBER(overlay), MEMBER(id), MEMBER(prefix), MEMBER(handle), MEMBER(path_variable);
  MEMBER(output);
#undef MEMBER
}

Words values_of(const std::string& value) { return value.empty() ? Words() : Words{value}; }
Words values_of(const Words& values) { return values; }
void add(std::string& member, std::string value) { member = std::move(value); }
void add(Words& member, std::string value) { member.push_back(std::move(value)); }

// A bare word, such as "mpi", is an overlay's name whatever files there are.
void anchor(std::string& path) {
  std::error_code ignored;
  if (path.find_first_of("./") != std::string::npos && std::filesystem::exists(path, ignored)) {
    path = std::filesystem::absolute(path);
  }
}

}  // namespace

Request anchored(Request request) {
  std::ranges::for_each(request.headers, anchor);
  for (std::string& directory : request.include_directories) {
    if (!directory.empty()) directory = std::filesystem::absolute(directory);
  }
  anchor(request.overlay);
  if (request.style != "forward") anchor(request.library);
  return request;
}

Words to_words(const Request& request) {
  Words words;
  request_members(request, [&](const char* key, const auto& member) {
    for (const std::string& value : values_of(member)) words.push_back(key + value);
  });
  return words;
}

Request request_from(const Words& words) {
  Request request;
  request_members(request, [&](std::string_view key, auto& member) {
    for (const std::string& word : words) {
      if (word.starts_with(key)) add(member, word.substr(key.size()));
    }
  });
  return request;
}

// Each piece is a letter for its kind, its text and a zero.
std::string to_bytes(const Answer& answer) {
  std::string bytes = 't' + answer.text + '\0';
  for (const std::string& note : answer.notes) bytes += 'n' + note + '\0';
  for (const std::string& input : answer.inputs) bytes += 'i' + input + '\0';
  return bytes;
}

Answer generate(const Request& request) {
  const std::string bytes = run_helper("gputap-apigen", to_words(request));
  Answer answer;
  for (const std::string_view piece : split(bytes, '\0')) {
    if (piece.starts_with('t')) answer.text = piece.substr(1);
    if (piece.starts_with('n')) answer.notes.emplace_back(piece.substr(1));
    if (piece.starts_with('i')) answer.inputs.emplace_back(piece.substr(1));
  }
  return answer;
}

}  // namespace gputap::apigen
