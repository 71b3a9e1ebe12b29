#include "view/page.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "support/error.h"

#define GPUTAP_EMBED(symbol, file)                                            \
  asm(".pushsection .rodata\n" #symbol ": .incbin \"" GPUTAP_WEB_DIR "/" file \
      "\"\n.byte 0\n.popsection");                                            \
  extern "C" [[gnu::visibility("hidden")]] const char symbol[]  // NOLINT

GPUTAP_EMBED(gputap_web_script, "main.js");
GPUTAP_EMBED(gputap_web_style, "main.css");

namespace gputap::view {

std::string random_token() {
  std::array<uint8_t, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) throw SystemError("get", "random bytes");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string page_html(std::string_view answers) {
  // In JSON a '<' can only be in a string, where it might end the script element.
  std::string inert;
  for (const char c : answers) c == '<' ? inert += "\\u003c" : inert += c;
  return fmt::format(
      R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; connect-src 'self'; img-src data:; script-src 'nonce-{0}'; style-src 'nonce-{0}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>gputap</title>
<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E%3Cpath d='M1 2h9v3H1zM4 6.5h11v3H4zM2 11h6v3H2z' fill='%232f6fde'/%3E%3C/svg%3E">
<style nonce="{0}">{1}</style>
<body><noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="answers">{2}</script>
<script nonce="{0}">{3}</script>
)",
      random_token(), gputap_web_style, inert, gputap_web_script);
}

}  // namespace gputap::view
