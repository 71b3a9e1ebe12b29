// Overlays, and the annotations in them.
#include "apigen/generator/overlay.h"

#include "apigen/generator/annotation.h"
#include "target.h"

void gputap::fuzz::read_input(std::string_view input) {
  const apigen::Overlay overlay = apigen::read_overlay(as_file(input));
  overlay.rule_for("MPI_Send", {"buf", "count", "datatype", "comm"});
  for (const apigen::Rule& rule : overlay.rules) {
    for (const auto& [name, text] : rule.parameters) apigen::parse_annotation(text);
  }
}
