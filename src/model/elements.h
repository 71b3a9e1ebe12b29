// What a kernel's pointers point to.
#pragma once

#include "model/call.h"
#include "wire/values.h"

namespace gputap::model {

// Where in each of an array's elements its declared type has pointers.
struct AddressSlots {
  uint32_t stride = 0;
  std::vector<wire::ScalarRun> runs{};
};

// The type of a buffer's elements, and the numbers in one.
struct Element {
  // Null, or a type with no numbers in it, makes an element of unknown type: one byte.
  explicit Element(const binary::Type* type = nullptr);

  bool is_known() const { return stride != 0; }
  size_t size() const { return is_known() ? stride : 1; }
  wire::Layout layout() const { return {stride, summed}; }
  // A bit for each wire::Scalar that is among its floats.
  uint32_t floats() const;
  // As in ".velocity[2]": the way to the scalar at this offset. Empty for a plain number.
  std::string path_to(uint64_t offset) const;

  binary::Type type;
  uint32_t stride = 0;
  std::vector<wire::ScalarRun> numbers;
  std::vector<wire::ScalarRun> summed;  // The floats or, if there are none, the integers.
  bool may_hold_pointers = true;
  bool may_hide_floats = true;  // Besides those in `summed`: in a union, or behind a char*.
  bool is_guess = false;   // It comes from no declaration, and from no choice for this one pointer.
  AddressSlots addresses;  // Also for a type that has nothing else, and so is not known.
};

// Nothing for a type that is not one number.
std::optional<wire::Scalar> scalar_of(const binary::Type& type);
binary::Type scalar_type(wire::Scalar scalar);
binary::Type complex_type(wire::Scalar part);
// The type whose wire::plain_layout has this id.
std::optional<binary::Type> plain_type(Word layout_id);

// As in "axpb@5f0c91d2". As the KERNEL of a choice, it reaches no other kernel of that name.
std::string exact_name(const Kernel& kernel);

// Element types that the user has named, each as TYPE, ARGUMENT=TYPE or KERNEL:ARGUMENT=TYPE.
class TypeChoices {
 public:
  // Throws Error for one that cannot be read. Later choices win.
  explicit TypeChoices(const std::vector<std::string>& choices);

  const binary::Type* for_argument(const Kernel& kernel, const std::string& argument) const;
  // For memory that the kernel's signature does not show: KERNEL:=TYPE, or else the fallback.
  const binary::Type* for_undeclared(const Kernel& kernel) const;
  // For all whose type is not known.
  const binary::Type* fallback() const { return fallback_ ? &*fallback_ : nullptr; }
  // Whether any choice, even one that a later overrides, gave such memory this layout.
  bool has_guessed(Word layout_id) const { return std::ranges::count(guesses_, layout_id) != 0; }

 private:
  struct Choice {
    std::string kernel;
    std::string argument;
    binary::Type type;
  };
  std::vector<Choice> choices_;
  std::optional<binary::Type> fallback_;
  std::vector<Word> guesses_;
};

struct Pointer {
  uint32_t parameter = 0;
  uint32_t position = 0;  // Within the parameter.
  std::string name;       // "x", or "mesh.cells" for one inside a struct.
  std::string type_name;
  bool is_const = false;
  Element element;
  // What the pointers in its elements lead to, then those in that, as far as it is all of one type.
  std::vector<Element> pointees{};
};

// Those that the kernel's signature shows, and those that the user has named a type for.
std::vector<Pointer> pointers_of(const Kernel& kernel, const TypeChoices& choices);
// One that was found only by its value.
Pointer undeclared_pointer(const Kernel& kernel, uint32_t parameter, uint32_t position,
                           const TypeChoices& choices);

}  // namespace gputap::model
