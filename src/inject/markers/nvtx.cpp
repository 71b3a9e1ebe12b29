// Each module that uses NVTX loads the library in NVTX_INJECTION64_PATH, which fills in its table
// of functions.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cstdlib>
#include <cwchar>
#include <new>

#include "inject/markers/markers.h"

namespace gputap::inject::markers {
namespace {

// What push and pop return without a tool; headers before 3.1 have no name for it.
constexpr int untracked_depth = -2;

// A domain or a registered string. Its text follows it, and its address is its handle.
struct Kept {
  Word digest;
  Text text;
};

Text text_of(const char* text) { return {checked_text(text)}; }

Text text_of(const wchar_t* text) {
  size_t count = 0;
  while (count < argument_limit / sizeof *text && peek(text + count) != 0) ++count;
  return {own_bytes(text, count * sizeof *text), true};
}

// Handles never expire, so one that is asked for again and again is shared.
template <typename Character>
const Kept* keep(const Character* characters) {
  static constinit std::array<std::atomic<const Kept*>, 4096> recent{};
  const Text text = text_of(characters);
  const size_t size = text.bytes.size();
  const Word key = digest(text.bytes.data, size);
  std::atomic<const Kept*>& slot = recent[key % recent.size()];
  if (const Kept* kept = slot.load(); kept != nullptr && kept->digest == key) return kept;
  const KeepErrno keep_errno;
  auto* kept = static_cast<Kept*>(std::malloc(sizeof(Kept) + size));
  if (kept == nullptr) return nullptr;
  if (size != 0) std::memcpy(static_cast<void*>(kept + 1), text.bytes.data, size);
  slot.store(new (kept) Kept{key, {own_bytes(kept + 1, size), text.wide}});
  return kept;
}

// Without a tool any handle is harmless, so one that is not ours counts as null.
Kept kept_at(const void* handle) {
  const auto* address = static_cast<const Kept*>(handle);
  const Kept kept = peek(address);
  return handle != nullptr && kept.text.bytes.data == address + 1 ? kept : Kept{};
}

Text text_of(const nvtxEventAttributes_t* pointer) {
  const nvtxEventAttributes_t attributes = peek(pointer);
  switch (attributes.messageType) {
    case NVTX_MESSAGE_TYPE_ASCII: return text_of(attributes.message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE: return text_of(attributes.message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED: return kept_at(attributes.message.registered).text;
    default: return {};
  }
}

Domain domain_of(nvtxDomainHandle_t handle) {
  const Kept kept = kept_at(handle);
  return {kept.digest, kept.text};
}

template <typename Message>
void mark(nvtxDomainHandle_t domain, const Message* message) {
  record_marker(wire::mark, domain_of(domain), text_of(message));
}

template <typename Message>
int push(nvtxDomainHandle_t domain, const Message* message) {
  record_marker(wire::range_push, domain_of(domain), text_of(message));
  return untracked_depth;
}

int pop(nvtxDomainHandle_t domain) {
  record_pop(domain_of(domain));
  return untracked_depth;
}

constinit std::atomic<Word> started_ranges{0};

// Ids are unique across domains, and programs do end a domain's range with nvtxRangeEnd.
template <typename Message>
nvtxRangeId_t start(nvtxDomainHandle_t domain, const Message* message) {
  const Word id = started_ranges.fetch_add(1, std::memory_order_relaxed) + 1;
  record_marker(wire::range_start, {0, domain_of(domain).name}, text_of(message), id);
  return id;
}

void end(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t id) { record_end({}, id); }

template <typename Character>
void name_thread(uint32_t thread, const Character* name) {
  record_marker(wire::thread_name, {}, text_of(name), thread);
}

template <typename Character>
const Kept* register_string(nvtxDomainHandle_t /*domain*/, const Character* text) {
  return keep(text);
}

template <auto function, typename... Arguments>
auto in_default_domain(Arguments... arguments) {
  return function(nullptr, arguments...);
}

class Table {
 public:
  Table(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
  }

  template <typename Function>
  void set(unsigned id, Function* function) {
    if (id < size_ && slots_[id] != nullptr)
      *slots_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

  template <typename Message>
  void set_default_domain(unsigned mark_id, unsigned push_id, unsigned start_id) {
    set(mark_id, &in_default_domain<mark<Message>, const Message*>);
    set(push_id, &in_default_domain<push<Message>, const Message*>);
    set(start_id, &in_default_domain<start<Message>, const Message*>);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned size_ = 0;
};

}  // namespace

GPUTAP_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return 0;
  using Attributes = nvtxEventAttributes_t;

  Table core(*callbacks, NVTX_CB_MODULE_CORE);
  core.set_default_domain<char>(NVTX_CBID_CORE_MarkA, NVTX_CBID_CORE_RangePushA,
                                NVTX_CBID_CORE_RangeStartA);
  core.set_default_domain<wchar_t>(NVTX_CBID_CORE_MarkW, NVTX_CBID_CORE_RangePushW,
                                   NVTX_CBID_CORE_RangeStartW);
  core.set_default_domain<Attributes>(NVTX_CBID_CORE_MarkEx, NVTX_CBID_CORE_RangePushEx,
                                      NVTX_CBID_CORE_RangeStartEx);
  core.set(NVTX_CBID_CORE_RangePop, &in_default_domain<pop>);
  core.set(NVTX_CBID_CORE_RangeEnd, &in_default_domain<end, nvtxRangeId_t>);
  core.set(NVTX_CBID_CORE_NameOsThreadA, &name_thread<char>);
  core.set(NVTX_CBID_CORE_NameOsThreadW, &name_thread<wchar_t>);

  Table domains(*callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainMarkEx, &mark<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, &push<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, &pop);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, &start<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, &end);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, &register_string<char>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, &register_string<wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, &keep<char>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, &keep<wchar_t>);
  return 1;
}

}  // namespace gputap::inject::markers
