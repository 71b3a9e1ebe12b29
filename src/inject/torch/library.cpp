#include "inject/torch/library.h"

#include "inject/core/binding.h"

namespace gputap::inject::torch {

constinit Library library{};

namespace {

// In a TensorImpl, from its count of dimensions on.
constexpr size_t most_inline_dimensions = 5;
constexpr size_t storage_offset_field = 88, element_count_field = 96, type_field = 104;
constexpr size_t device_field = 106, has_device_field = 108;
// From the start of a TensorImpl, and of a StorageImpl.
constexpr size_t storage_field = 16, data_field = 16, storage_size_field = 48;

constinit std::atomic<uint32_t> list_tag{0};

template <typename Function>
bool find_function(void* handle, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(plain_dlsym(handle, name));
  return function != nullptr;
}

// A blank scope has -1 as its sequence number and its debug handle, and nowhere else.
bool probe_scope(void* handle) {
  void (*construct)(void*, uint8_t) = nullptr;
  void (*destroy)(void*) = nullptr;
  if (!find_function(handle, "_ZN2at14RecordFunctionC1ENS_11RecordScopeE", construct) ||
      !find_function(handle, "_ZN2at14RecordFunctionD1Ev", destroy))
    return false;
  alignas(16) std::array<Word, 256> blank{};
  construct(blank.data(), Callback::function);
  const size_t sequence = std::ranges::find(blank, ~Word{0}) - blank.begin();
  const size_t debug = blank.rend() - std::find(blank.rbegin(), blank.rend(), ~Word{0}) - 1;
  const bool is_known = std::ranges::count(blank, ~Word{0}) == 2 && sequence >= 5 &&
                        (debug - sequence == 9 || debug - sequence == 16);
  if (is_known) {
    // The name comes just before. An empty string of the newer ABI points into itself.
    library.string_size = blank[sequence - 5] == word(&blank[sequence - 3]) ? 32 : 8;
    library.sequence_number = sequence * sizeof(Word);
    library.forward_thread = (debug - 3) * sizeof(Word);
  }
  destroy(blank.data());
  return is_known;
}

void probe_tensor(void* handle) {
  int32_t (*create)(void*, int64_t, const int64_t*, const int64_t*, int64_t, int32_t, int32_t,
                    int32_t, Word**) = nullptr;
  int32_t (*destroy)(Word*) = nullptr;
  constexpr std::array<int64_t, 3> sizes{3, 5, 7}, strides{113, 19, 2};
  constexpr int64_t offset = 11;
  constexpr uint8_t int16 = 2;
  std::array<int16_t, 512> elements{};
  Word* made = nullptr;
  if (!find_function(handle, "aoti_torch_create_tensor_from_blob", create) ||
      !find_function(handle, "aoti_torch_delete_tensor_object", destroy) ||
      create(elements.data(), sizes.size(), sizes.data(), strides.data(), offset, int16,
             wire::cpu_device, 0, &made) != 0)
    return;
  const Tensor tensor{*made};
  for (size_t at = storage_field + sizeof(Word); at <= 96; at += sizeof(Word)) {
    if (field(*made, at) == sizes.size() && field<int64_t>(*made, at + sizeof(Word)) == sizes[0])
      library.dimensions = at;
  }
  if (library.dimensions != 0 &&
      !(tensor.is_defined() && std::ranges::equal(tensor.sizes(), sizes) &&
        std::ranges::equal(tensor.strides(), strides) && tensor.header().type == int16 &&
        tensor.storage() == word(elements.data()) && tensor.element_count() == 3 * 5 * 7 &&
        field(*made, library.dimensions + storage_offset_field) == offset &&
        field(field(*made, storage_field), storage_size_field) - 1 < sizeof elements))
    library.dimensions = 0;
  destroy(made);
}

// Tags are renumbered now and then, so a list is first known by its class.
bool is_list(const Boxed& value) {
  if (const uint32_t known = list_tag.load(std::memory_order_relaxed)) return value.tag == known;
  const auto word_at = [](Word address) { return peek(reinterpret_cast<const Word*>(address)); };
  constexpr uint32_t lowest_list_tag = 13;
  if (value.tag < lowest_list_tag) return false;
  const Word type_info = word_at(word_at(value.payload) - sizeof(Word));
  const BlobSource name =
      checked_text(reinterpret_cast<const char*>(word_at(type_info + sizeof(Word))));
  if (std::string_view(static_cast<const char*>(name.data), name.size()) !=
      "N3c106detail8ListImplE")
    return false;
  list_tag.store(value.tag);
  return true;
}

BoxedList vector_at(Word address) {
  return {field<const Boxed*>(address), field<const Boxed*>(address, sizeof(Word))};
}

// A schema has two strings and then two vectors of c10::Argument, each of which starts with one.
size_t argument_size() { return library.string_size + 80; }

// A tensor that keeps its shape elsewhere leaves zeros in the usual place.
__attribute__((noinline)) wire::TensorLayout unusual_layout(Tensor tensor) {
  using enum wire::TensorLayout;
  constexpr size_t extras_field = 32;  // They start with the symbolic shape.
  const std::string_view name = tensor.class_name();
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (has("Sparse") || has("Opaque")) return without_strides;
  const auto* extras = field<const Word*>(tensor.address, extras_field);
  return has("Nested") || (extras != nullptr && peek(extras) != 0) ? without_shape : strided;
}

}  // namespace

bool open_library(void* handle) {
  if (!find_function(handle, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE",
                     library.add_callback) ||
      !find_function(handle, "_ZN2at14removeCallbackEm", library.remove_callback) ||
      !find_function(handle, "_ZNK2at14RecordFunction4nameEv", library.name) ||
      !find_function(handle, "_ZNK2at14RecordFunction7isAsyncEv", library.is_async) ||
      !find_function(handle, "_ZN2at14RecordFunction15currentThreadIdEv", library.thread_id) ||
      !find_function(handle, "_ZN2at15sequence_number4peekEv", library.next_sequence_number) ||
      !probe_scope(handle))
    return false;
  probe_tensor(handle);
  return true;
}

BoxedList items_of(const Boxed& value) {
  if (!is_list(value)) return {};
  const BoxedList items = vector_at(value.payload + 16);
  // Lists of sizes are the most common, and need no walk.
  return !items.empty() && items[0].tag > Boxed::tensor ? BoxedList() : items;
}

size_t Schema::count(size_t list) const {
  const Word vector = address_ + 2 * library.string_size + list * 3 * sizeof(Word);
  return address_ != 0 ? (field(vector, sizeof(Word)) - field(vector)) / argument_size() : 0;
}

Schema::Argument Schema::argument(size_t index) const {
  if (index >= argument_count()) return {"", false, false};
  const Word argument = field(address_, 2 * library.string_size) + index * argument_size();
  const Word aliasing = field(argument, library.string_size + 64);
  return {field<const char*>(argument), aliasing != 0 && field<uint8_t>(aliasing, 136) != 0,
          field<uint8_t>(argument, library.string_size + 73) != 0};
}

// The name is a variant of a string and a reference to a schema.
Schema Scope::schema() const {
  const Word index = address + library.sequence_number - sizeof(Word);
  return Schema(field<uint8_t>(index) == 1 ? field(index - library.string_size) : 0);
}

// A call from TorchScript hands over the interpreter's whole stack.
BoxedList Scope::inputs() const {
  const Word list = address + library.sequence_number + sizeof(Word);
  const BoxedList all(field<const Boxed*>(list), field(list, sizeof(Word)));
  return schema() ? all.last(std::min(all.size(), schema().argument_count())) : all;
}

BoxedList Scope::outputs() const {
  const BoxedList all = vector_at(address + library.forward_thread - 3 * sizeof(Word));
  return schema() ? all.last(std::min(all.size(), schema().result_count())) : all;
}

bool Tensor::is_defined() const {
  return address != 0 && field<uint8_t>(address, library.dimensions + has_device_field) != 0;
}

wire::TensorHeader Tensor::header() const {
  const Word fields = address + library.dimensions;
  return {.rank = field<uint32_t>(fields),
          .type = field<uint8_t>(fields, type_field),
          .device_type = field<uint8_t>(fields, device_field),
          .device_index = field<int8_t>(fields, device_field + 1),
          .layout = has_storage() && (sizes().empty() || sizes()[0] != 0)
                        ? wire::TensorLayout::strided
                        : unusual_layout(*this)};
}

std::span<const int64_t> Tensor::sizes() const {
  const Word rank = field(address, library.dimensions);
  const Word values = address + library.dimensions + sizeof(Word);
  return {reinterpret_cast<const int64_t*>(rank <= most_inline_dimensions ? values : field(values)),
          rank};
}

std::span<const int64_t> Tensor::strides() const {
  const std::span<const int64_t> all = sizes();
  return {all.data() + std::max(all.size(), most_inline_dimensions), all.size()};
}

Word Tensor::element_count() const {
  return field(address, library.dimensions + element_count_field);
}

Word Tensor::storage() const {
  const Word storage = field(address, storage_field);
  return storage != 0 ? field(storage, data_field) : 0;
}

Word Tensor::storage_size() const {
  return field(field(address, storage_field), storage_size_field);
}

bool Tensor::has_storage() const { return field(address, storage_field) != 0; }

std::string_view Tensor::class_name() const {
  return field<const char*>(field(field(address) - sizeof(Word)), sizeof(Word));
}

// Sparse, nested and wrapper tensors fail one of these tests, as does one whose storage was freed.
Word Tensor::first_element() const {
  if (storage() == 0) return 0;
  const Word size = wire::tensor_type(header().type).size();
  const Word offset = field(address, library.dimensions + storage_offset_field);
  Word count = 1, last = offset;
  for (size_t i = 0; const int64_t length : sizes()) {
    count *= length;
    last += (length - 1) * strides()[i++];
  }
  const auto room = static_cast<int64_t>(storage_size());
  return count != 0 && count == element_count() && room > 0 && last < room / size
             ? storage() + offset * size
             : 0;
}

}  // namespace gputap::inject::torch
