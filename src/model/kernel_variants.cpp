#include "model/kernel_variants.h"

#include <algorithm>
#include <set>
#include <utility>

namespace gputap::model {

[[gnu::noinline]] void ProcessVariants::add(const Kernel& kernel) {
  std::map<Word, uint32_t>& variants = variants_[kernel.name()];
  kernel.set_variant(
      variants.try_emplace(kernel.identity().code, variants.size() + 1).first->second);
}

void SharedVariants::Name::renumber(std::span<KernelIdentity* const> kernels,
                                    const std::string& program) {
  std::set<uint32_t> taken;
  std::set<Word> unknown;
  for (const KernelIdentity* kernel : kernels) {
    const auto known = by_code.find(kernel->code);
    if (known != by_code.end()) {
      taken.insert(known->second);
    } else {
      unknown.insert(kernel->code);
    }
  }
  std::vector<uint32_t> left_over = std::exchange(latest[program], {});
  std::erase_if(left_over, [&](uint32_t variant) { return taken.contains(variant); });
  const bool were_rebuilt = left_over.size() == unknown.size();
  std::set<uint32_t> listed;
  for (size_t next = 0; KernelIdentity* kernel : kernels) {
    const auto [entry, is_new] = by_code.try_emplace(kernel->code);
    if (is_new) entry->second = were_rebuilt ? left_over[next++] : ++count;
    kernel->variant = entry->second;
    if (listed.insert(kernel->variant).second) latest[program].push_back(kernel->variant);
  }
}

void SharedVariants::renumber(std::vector<KernelIdentity*> kernels, const std::string& program) {
  std::ranges::sort(kernels, {}, [](const KernelIdentity* kernel) {
    return std::tie(kernel->name, kernel->variant);
  });
  for (auto first = kernels.begin(); first != kernels.end();) {
    const auto end = std::find_if(first, kernels.end(), [&](const KernelIdentity* kernel) {
      return kernel->name != (*first)->name;
    });
    names_[(*first)->name].renumber({first, end}, program);
    first = end;
  }
}

}  // namespace gputap::model
