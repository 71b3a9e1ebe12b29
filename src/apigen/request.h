// What a user asks of the generator, which is a helper program as it needs libclang.
#pragma once

#include <string>
#include <vector>

namespace gputap::apigen {

struct Request {
  std::string style;  // sections, forward or trace; or "build" for a compiled tracer.
  // Paths, prefixes of paths or names to include; or one overlay, by its path or its name.
  std::vector<std::string> headers;
  std::string library;
  std::vector<std::string> library_directories;
  std::vector<std::string> include_directories;
  std::vector<std::string> defines;
  std::vector<std::string> packages;
  std::vector<std::string> functions;
  std::vector<std::string> skip;
  std::string overlay;
  std::string id;

  std::string prefix;  // Of the macros in sections, or of a forwarder's own names.
  std::string handle;
  std::string path_variable;
  std::string output;  // The library that "build" makes.
};

// With absolute paths, so that it means the same in any directory.
Request anchored(Request request);

// One "key=value" for each member that is set.
std::vector<std::string> to_words(const Request& request);
Request request_from(const std::vector<std::string>& words);

struct Answer {
  std::string text;
  std::vector<std::string> notes;   // For the user: what was left out, and why.
  std::vector<std::string> inputs;  // The files that the result was made from.
};

std::string to_bytes(const Answer& answer);
// Runs the generator. Throws Error with its message.
Answer generate(const Request& request);

}  // namespace gputap::apigen
