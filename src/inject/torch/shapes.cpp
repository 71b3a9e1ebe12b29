#include "inject/torch/shapes.h"

#include "inject/python/memo.h"

namespace gputap::inject::torch {

void append_shape(const wire::TensorHeader& header, const void* sizes, const void* strides,
                  Array<Word>& scratch) {
  const size_t size = wire::tensor_header_words + 2 * size_t{header.rank};
  if (!scratch.resize(scratch.size() + size)) return;
  Word* out = scratch.end() - size;
  std::memcpy(out, &header, sizeof header);
  out += wire::tensor_header_words;
  for (const void* values : {sizes, strides}) {
    for (size_t i = 0; i < header.rank; ++i) *out++ = field(word(values), i * sizeof(Word));
  }
}

Word record_shapes(BoxedList values, Schema schema, Word name_key, Array<Word>& scratch) {
  scratch.resize(0);
  for_each_tensor(values, [&](Tensor tensor, const wire::TensorHeader& header) {
    append_shape(header, tensor.sizes().data(), tensor.strides().data(), scratch);
  });
  return record_appended_shapes(schema, name_key, scratch);
}

Word record_appended_shapes(Schema schema, Word name_key, const Array<Word>& scratch) {
  if (scratch.size() == 0) return 0;
  // Overloads of one name differ in their arguments' names.
  const Word seed = name_key + schema.address();
  const Word id = python::mix(seed, digest(scratch.begin(), scratch.blob().size())) | 1;
  const Word key = python::mix(python::seed(python::Key::operands), id);
  if (python::memo.find(key) != 0) return id;
  LocalArray<char> names;
  for (size_t i = 0; i < schema.argument_count(); ++i) {
    const char* name = schema.argument(i).name;
    names.append(name, std::strlen(name) + 1);
  }
  if (name_key != 0 && !schema) names.append("", 1);
  record(wire::operands, {id}, {scratch.blob(), names.blob()});
  return python::memo.keep(key, id);
}

}  // namespace gputap::inject::torch
