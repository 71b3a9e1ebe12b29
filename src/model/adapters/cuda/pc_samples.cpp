#include "model/adapters/cuda/pc_samples.h"

#include "binary/demangle.h"
#include "binary/nvidia/line_table.h"
#include "binary/nvidia/sass.h"
#include "support/error.h"
#include "wire/samples.h"

namespace gputap::model::cuda {
namespace {

using binary::ElfImage;

// The other counters, such as sample_count and those ending in _not_issued, overlap these.
std::string stall_name(std::string_view counter) {
  constexpr std::string_view prefix = "smsp__pcsamp_warps_issue_stalled_";
  if (!counter.starts_with(prefix) || counter.ends_with("_not_issued")) return "";
  return std::string(counter.substr(prefix.size()));
}

// The code of one function, as far as its cubin tells.
struct Listing {
  uint64_t start = 0;  // In its section.
  std::string_view section;
  std::map<uint64_t, std::vector<binary::SourceLocation>> lines;

  std::vector<SourceLine> source_at(uint64_t offset) const {
    std::vector<SourceLine> source;
    const auto after = lines.upper_bound(start + offset);
    if (after == lines.begin()) return source;
    for (const binary::SourceLocation& frame : std::prev(after)->second)
      source.push_back({frame.file, frame.line});
    return source;
  }
};

}  // namespace

void PcSamples::add(const Record& fact) {
  if (fact.type == wire::stall_reason) {
    reasons_[fact.word(0)] = stall_name(fact.blobs_after(1).next().bytes);
  } else if (fact.type == wire::sampled_code) {
    digests_[fact.word(0)] = fact.word(1);
  } else if (fact.type == wire::gpu_samples) {
    trace::BlobReader blobs = fact.blobs_after(1);
    Counts& counts = cubins_[fact.word(0)][std::string(blobs.next().bytes)];
    const Blob list = blobs.next();
    for (size_t i = 0; i < list.count<wire::GpuSamples>(); ++i) {
      const auto samples = list.at<wire::GpuSamples>(i);
      counts[samples.offset][samples.reason] += samples.count;
    }
  }
}

StallReasons PcSamples::named(const std::map<uint32_t, uint64_t>& counts) {
  StallReasons reasons;
  for (const auto& [index, count] : counts) {
    if (count != 0 && !reasons_[index].empty()) reasons[reasons_[index]] += count;
  }
  return reasons;
}

void PcSamples::add_cubin(SampledProfile& profile, Word id, const Functions& functions,
                          bool disassembles) {
  std::map<std::string_view, Listing> listings;
  binary::nvidia::Sass sass;
  try {
    const std::string_view bytes = code_.find(digests_[id]);
    if (bytes.empty()) throw Error("the trace lacks some of the sampled code");
    const ElfImage cubin(bytes);
    const std::vector<ElfImage::Symbol> symbols = cubin.symbols();
    std::vector<size_t> indices;
    for (size_t i = 0; i < symbols.size(); ++i) {
      const ElfImage::Symbol& symbol = symbols[i];
      if (!functions.contains(symbol.name) || symbol.st_shndx >= cubin.sections().size()) continue;
      listings[symbol.name] = {symbol.st_value, cubin.sections()[symbol.st_shndx].name,
                               binary::nvidia::section_lines(cubin, symbol.st_shndx)};
      indices.push_back(i);
    }
    if (disassembles && !indices.empty()) sass = binary::nvidia::disassemble_sass(bytes, indices);
  } catch (const Error& error) {
    profile.remarks.insert(fmt::format("SASS is not shown: {}", error.what()));
  }
  for (const auto& [symbol, counts] : functions) {
    const Listing& listing = listings[symbol];
    std::map<uint64_t, std::string>& texts = sass[std::string(listing.section)];
    // Every function of a cubin starts at address 0, so each counts as a module.
    ProfiledFunction function{{profile.module_id(fmt::format("{:x} {}", id, symbol))}, symbol};
    for (const auto& [offset, by_reason] : counts) {
      ProfiledInstruction instruction{{function.place.module, offset},
                                      texts[listing.start + offset],
                                      listing.source_at(offset)};
      for (const auto& [reason, count] : named(by_reason)) {
        instruction.cost.hits += count;
        instruction.cost.stall += reason != "selected" ? count : 0;
        profile.stalls[instruction.place][reason] += count;
      }
      instruction.cost.latency = instruction.cost.hits;
      function.instructions.push_back(std::move(instruction));
    }
    if (listing.lines.empty()) profile.line_advice[symbol] = "build with nvcc -lineinfo";
    profile.add(std::move(function), notes_);
  }
}

void PcSamples::write_last_notes() {
  SampledProfile unused;
  for (const auto& [id, functions] : cubins_) add_cubin(unused, id, functions, false);
}

void PcSamples::add_samples(SampledProfile& profile, const std::vector<std::string>& patterns) {
  for (auto& [id, functions] : cubins_) {
    std::erase_if(functions, [&](const auto& function) {
      return !any_kernel_matches(patterns, binary::demangled_name(function.first));
    });
    if (!functions.empty()) add_cubin(profile, id, functions, true);
  }
}

}  // namespace gputap::model::cuda
