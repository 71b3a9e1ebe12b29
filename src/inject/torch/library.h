// The PyTorch in this process. No header of it is used, so one build serves all versions and both
// of libstdc++'s ABIs: where fields lie is found at start-up, from objects made for the purpose.
#pragma once

#include <span>

#include "inject/core/containers.h"
#include "wire/operators.h"

namespace gputap::inject::torch {

template <typename Value = Word>
Value field(Word object, size_t offset = 0) {
  return wire::load<Value>(reinterpret_cast<const char*>(object) + offset);
}

// An at::RecordFunctionCallback. A start function returns a std::unique_ptr, and so through memory.
struct Callback {
  enum Scope { function, backward_function, script_function, user = 7 };
  Word* (*start)(Word* context, Word scope);
  void (*end)(Word scope, Word context);
  double probability = 1;
  std::array<bool, 10> scopes{};
  bool needs_inputs = false;
  bool needs_outputs = false;
  bool needs_ids = false;
};

struct Library {
  Word (*add_callback)(Callback);
  void (*remove_callback)(Word handle);
  const char* (*name)(Word scope);
  bool (*is_async)(Word scope);
  Word (*thread_id)();
  Word (*next_sequence_number)();

  size_t string_size;
  // In an at::RecordFunction.
  size_t sequence_number;
  size_t forward_thread;
  // In a c10::TensorImpl. Zero if tensors cannot be read.
  size_t dimensions;
};
extern constinit Library library;

// False if this version's operators cannot be followed.
bool open_library(void* handle);

// A c10::IValue.
struct Boxed {
  enum Tag : uint32_t { none, tensor, real = 3 };
  Word payload;
  Tag tag;
};
using BoxedList = std::span<const Boxed>;

// Empty unless it is a list.
BoxedList items_of(const Boxed& value);

// The signature of an operator of the dispatcher.
class Schema {
 public:
  struct Argument {
    const char* name;
    bool is_written;
    bool is_out;  // Its old contents play no part.
  };

  explicit Schema(Word address = 0) : address_(address) {}
  explicit operator bool() const { return address_ != 0; }
  Word address() const { return address_; }
  size_t argument_count() const { return count(0); }
  size_t result_count() const { return count(1); }
  Argument argument(size_t index) const;

 private:
  size_t count(size_t list) const;

  Word address_;
};

// An at::RecordFunction.
struct Scope {
  Word address;

  const char* name() const { return library.name(address); }
  Word sequence_number() const { return field(address, library.sequence_number); }
  Word forward_thread() const { return field(address, library.forward_thread); }
  // False for a scope that has only a name, such as a compiled region or an autograd.Function.
  Schema schema() const;
  BoxedList inputs() const;   // Only as it starts.
  BoxedList outputs() const;  // Only as it ends.
};

// A c10::TensorImpl. Its fields are read directly, as its methods may copy it, or call Python.
struct Tensor {
  Word address;

  bool is_defined() const;
  // With no argument or item.
  wire::TensorHeader header() const;
  std::span<const int64_t> sizes() const;
  std::span<const int64_t> strides() const;
  Word element_count() const;
  Word storage() const;  // The first byte of all its storage, or zero.
  Word storage_size() const;
  bool has_storage() const;
  uint32_t reference_count() const { return field<uint32_t>(address, sizeof(Word)); }
  std::string_view class_name() const;  // Mangled.
  // Zero unless its elements lie in plain memory, as sizes and strides say.
  Word first_element() const;
};

// Calls `visit(tensor, header)` for each tensor, those in lists included.
template <typename Visit>
void for_each_tensor(BoxedList values, Visit visit) {
  const auto take = [&](const Boxed& value, size_t argument, size_t item) {
    const Tensor tensor{value.payload};
    if (value.tag != Boxed::tensor || !tensor.is_defined()) return;
    wire::TensorHeader header = tensor.header();
    header.argument = argument;
    header.item = item;
    visit(tensor, header);
  };
  for (size_t i = 0; i < values.size(); ++i) {
    take(values[i], i, 0);
    for (size_t item = 0; const Boxed& each : items_of(values[i])) take(each, i, ++item);
  }
}

}  // namespace gputap::inject::torch
