// Asking and answering clGet*Info.
#pragma once

#include "generated/opencl/real.h"
#include "inject/core/containers.h"

namespace gputap::inject::opencl {

// Zero if the driver gives no answer.
template <typename Value, typename Query, typename... Keys>
Value info(Query query, Keys... keys) {
  Value value{};
  return query(keys..., sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

// Empty if the driver gives no answer.
template <typename Value, typename Query, typename... Keys>
void list_info(Array<Value>& out, Query query, Keys... keys) {
  size_t size = 0;
  if (query(keys..., 0, nullptr, &size) != CL_SUCCESS || !out.resize(size / sizeof(Value)) ||
      query(keys..., out.size() * sizeof(Value), out.begin(), nullptr) != CL_SUCCESS)
    out.resize(0);
}

// Appends the answer with a terminator; only the terminator if there is none.
template <typename Query, typename... Keys>
void append_text_info(Array<char>& out, Query query, Keys... keys) {
  const size_t start = out.size();
  size_t size = 0;
  const bool answered = query(keys..., 0, nullptr, &size) == CL_SUCCESS &&
                        out.resize(start + size) &&
                        query(keys..., size, out.begin() + start, nullptr) == CL_SUCCESS;
  out.resize(answered ? start + strnlen(out.begin() + start, size) : start);
  out.append('\0');
}

inline cl_int answer(BlobSource answer, size_t size, void* value, size_t* size_out) {
  if (value != nullptr && size < answer.size()) return CL_INVALID_VALUE;
  if (value != nullptr && answer.size() != 0) std::memcpy(value, answer.data, answer.size());
  if (size_out != nullptr) *size_out = answer.size();
  return CL_SUCCESS;
}

inline cl_int status_of(cl_event event) {
  return info<cl_int>(real::clGetEventInfo(), event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

}  // namespace gputap::inject::opencl
