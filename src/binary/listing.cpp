#include "binary/listing.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <span>
#include <thread>

#include "binary/bytes.h"
#include "binary/device_code.h"
#include "binary/opencl/source.h"
#include "binary/resolver.h"
#include "support/file.h"

namespace gputap::binary {
namespace {

namespace fs = std::filesystem;

// Joins the builds of each kernel.
class Catalog {
 public:
  void add(DeviceKernel found) {
    const Kernel& kernel = found.kernel;
    const Build build{kernel.targets.at(0), kernel.registers, kernel.shared_bytes,
                      found.is_machine_code};
    std::vector<Entry>& entries = by_symbol_[kernel.symbol];
    const auto same = std::ranges::find_if(
        entries, [&](const Entry& entry) { return same_kernel(entry.first, found); });
    if (same == entries.end()) {
      entries.push_back({std::move(found), {build}});
      return;
    }
    same->builds.push_back(build);
    take_types(same->first.kernel, kernel.parameters);
    Declaration& declaration = same->first.declaration;
    if (declaration.location.file.empty()) declaration = std::move(found.declaration);
  }

  std::vector<ListedKernel> resolve(const Origin& origin) {
    Resolver resolver;
    std::vector<ListedKernel> listed;
    for (auto& [symbol, entries] : by_symbol_) {
      const std::vector<uint64_t> addresses = origin.host != nullptr && from_one_file(entries)
                                                  ? origin.host->addresses(symbol)
                                                  : std::vector<uint64_t>();
      for (Entry& entry : entries) {
        listed.push_back(
            {resolver.resolve(std::move(entry.first), origin), std::move(entry.builds), addresses});
        summarize(listed.back());
      }
    }
    return listed;
  }

 private:
  struct Entry {
    DeviceKernel first;
    std::vector<Build> builds;
  };

  static bool from_one_file(const std::vector<Entry>& entries) {
    return std::ranges::all_of(entries, [&](const Entry& entry) {
      return entry.first.declaration.location.file == entries[0].first.declaration.location.file;
    });
  }

  // PTX has no offsets of its own: they depend on the device that compiles it.
  static bool same_kernel(const DeviceKernel& known, const DeviceKernel& found) {
    // Static kernels of two source files can share a symbol.
    const SourceLocation &one = known.declaration.location, &other = found.declaration.location;
    if (!one.file.empty() && !other.file.empty() && one.file != other.file) return false;
    return std::ranges::equal(known.kernel.parameters, found.kernel.parameters,
                              [&](const Parameter& a, const Parameter& b) {
                                return a.size == b.size &&
                                       (a.offset == b.offset || !found.is_machine_code);
                              });
  }

  static void summarize(ListedKernel& listed) {
    Kernel& kernel = listed.kernel;
    if (!listed.host_addresses.empty()) kernel.host_address = listed.host_addresses[0];
    for (const Build& build : listed.builds) {
      if (std::ranges::count(kernel.targets, build.target) == 0) {
        kernel.targets.push_back(build.target);
      }
      kernel.registers = std::max(kernel.registers, build.registers);
      kernel.shared_bytes = std::max(kernel.shared_bytes, build.shared_bytes);
    }
  }

  std::unordered_map<std::string, std::vector<Entry>> by_symbol_;
};

// Images are unpacked in parallel and joined in order. To bound memory this goes a batch at a
// time, and then lets go of the pages of the mapped file.
Catalog read_all(std::string_view mapped, std::vector<CodeImage> images) {
  constexpr size_t batch_size = 512;
  std::ranges::sort(images, {}, [](const CodeImage& image) {
    return std::pair(!image.is_machine_code, image.bytes.data());
  });
  Catalog catalog;
  std::vector<std::string> buffers(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
  for (size_t start = 0; start < images.size(); start += batch_size) {
    std::vector<std::vector<DeviceKernel>> results(std::min(batch_size, images.size() - start));
    std::atomic<size_t> next = 0;
    const auto work = [&](std::string& buffer) {
      for (size_t i = 0; (i = next++) < results.size();) {
        results[i] = read_kernels(images[start + i], buffer);
      }
    };
    std::vector<std::future<void>> workers;
    for (std::string& buffer : std::span(buffers).first(std::min(buffers.size(), results.size()))) {
      workers.push_back(std::async(std::launch::async, work, std::ref(buffer)));
    }
    for (std::future<void>& worker : workers) worker.get();
    madvise(const_cast<char*>(mapped.data()), mapped.size(), MADV_DONTNEED);
    for (std::vector<DeviceKernel>& kernels : results) {
      for (DeviceKernel& kernel : kernels) catalog.add(std::move(kernel));
    }
  }
  return catalog;
}

uint64_t image_base(std::string_view host) {
  const auto header = load<Elf64_Ehdr>(host);
  for (uint64_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = load<Elf64_Phdr>(host, header.e_phoff + i * header.e_phentsize);
    if (segment.p_type == PT_LOAD) return segment.p_vaddr - segment.p_offset;
  }
  return 0;
}

// Nothing if the format is unknown.
std::optional<KernelList> list_compiled(const fs::path& path, std::string_view bytes) {
  try {
    std::optional<std::vector<CodeImage>> images = code_images(bytes);
    if (!images) return std::nullopt;
    std::optional<HostBinary> host;
    if (is_host_binary(bytes)) host.emplace(path, bytes);
    const Origin origin{bytes, host ? "" : path, host ? &*host : nullptr, change_time(path)};
    return KernelList{read_all(bytes, std::move(*images)).resolve(origin),
                      host ? image_base(bytes) : 0};
  } catch (const Error& error) {
    throw Error("{} is cut short or damaged: {}; build or copy it again", path.string(),
                error.what());
  }
}

KernelList list_source(const fs::path& path, std::string_view text, const std::string& options) {
  const auto refuse = [&](std::string_view reason) { throw Error("{} {}", path.string(), reason); };
  if (text.empty()) refuse("is empty; build or copy it again");
  if (text.starts_with("!<arch>")) refuse("is a static library; take its objects out with 'ar x'");
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    refuse("is UTF-16 text; save it as UTF-8");
  }
  KernelList listing;
  const bool named_so = path.extension() == ".cl";
  if (named_so || (text.find('\0') == text.npos && text.find("kernel") != text.npos)) {
    const fs::path folder = fs::absolute(path).parent_path();
    OpenClSource source{std::string(text), options, collect_includes(text, options, folder)};
    source.includes.merge(collect_includes(text, options, fs::current_path()));
    for (Kernel& kernel : opencl_kernels(source)) {
      kernel.targets = {"opencl"};
      listing.kernels.push_back({std::move(kernel)});
    }
    if (named_so || !listing.kernels.empty()) return listing;
  }
  refuse(
      "is of no known kind; give a program, library, object, fatbin, cubin, PTX file, HIP bundle, "
      "AMDGPU code object or OpenCL source");
  return listing;
}

}  // namespace

KernelList list_kernels(const fs::path& path, const std::string& opencl_options) {
  const MappedFile file(path);
  std::optional<KernelList> listing = list_compiled(path, file.bytes());
  if (!listing) listing = list_source(path, file.bytes(), opencl_options);
  std::ranges::sort(listing->kernels, {}, [](const ListedKernel& listed) {
    return std::tie(listed.kernel.full_name, listed.kernel.symbol, listed.kernel.targets);
  });
  return std::move(*listing);
}

std::set<std::string> listing_gaps(const KernelList& listing, const std::string& path) {
  if (listing.kernels.empty())
    return {path + " has no kernels as machine code, PTX or OpenCL source"};
  std::set<std::string> notes;
  for (const auto& [kernel, builds, addresses] : listing.kernels) {
    if (!kernel.missing_names.empty()) {
      notes.insert("some parameters have no names: " + kernel.missing_names);
    }
    if (builds.empty() && std::ranges::count(kernel.parameters, 0, &Parameter::size) != 0) {
      notes.insert("some types are unknown: give the program's -D and -I flags with --options");
    }
  }
  return notes;
}

std::string name_label(const Parameter& parameter, size_t index) {
  return parameter.name.empty() ? fmt::format("arg{}", index) : parameter.name;
}

std::string type_label(const Type& type) {
  if (!type.name.empty()) return type.name;
  if (type.kind == Type::Kind::pointer) return "pointer";
  return type.size == 0 ? "unknown" : fmt::format("byte[{}]", type.size);
}

}  // namespace gputap::binary
