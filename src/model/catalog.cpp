#include "model/catalog.h"

namespace gputap::model {

Catalog::Catalog(Notes notes, std::string directory, bool keeps_code)
    : notes(std::move(notes)),
      keeps_code(keeps_code),
      opencl_programs(this->notes, code, std::move(directory)) {}

void Catalog::add(const Record& fact) {
  switch (fact.type) {
    case wire::module: return sites.add_module(fact);
    case wire::stack: return sites.add_stack(fact);
    case wire::kernel: return compiled_kernels.add(fact);
    case wire::opencl_program: return opencl_programs.add_program(fact);
    case wire::opencl_build: return opencl_programs.add_build(fact);
    case wire::code:
      if (keeps_code) code.add(fact);
      break;
    case wire::device: devices[fact.word(0)] = fact.blobs_after(1).next().bytes; break;
    case wire::notice: notices.emplace_back(fact.blobs_after(0).next().bytes); break;
    default: break;
  }
}

void Catalog::add_with_notes(const Record& fact) {
  add(fact);
  if (fact.type == wire::stack) sites.find(fact.word(0));
  if (fact.type == wire::opencl_build) opencl_programs.note_includes(fact.word(0));
  if (fact.type == wire::kernel) compiled_kernels.find(fact.word(0)).parameters();
}

}  // namespace gputap::model
