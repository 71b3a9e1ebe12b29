// What the kernels of tests/gpu/programs do, on the CPU.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "driver.h"

namespace stand_in {
namespace {

// Converts to the type of the twin's parameter.
struct Argument {
  const char* bytes;

  template <typename Value>
  operator Value() const {
    Value value;
    std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
    return value;
  }
};

template <typename... Parameters>
void for_each_thread(const Launch& launch, void (*twin)(int, Parameters...)) {
  [&]<size_t... index>(std::index_sequence<index...>) {
    for (unsigned thread = 0; thread < launch.blocks * launch.threads; ++thread) {
      twin(static_cast<int>(thread),
           Argument{&launch.arguments[launch.function->slots[index].first]}...);
    }
  }(std::index_sequence_for<Parameters...>());
}

CUmodule running = nullptr;

template <typename Value>
Value& variable(const char* name) {
  return *reinterpret_cast<Value*>(running->variables.at(name).data());
}

struct Bounds {
  float low;
  float high;
};

struct Table {
  std::array<int, 1500> entries;
};

struct Arrays {
  const float* in;
  float* out;
};

void saxpy(int i, int count, float alpha, const float* x, float* y) {
  if (i < count) y[i] += alpha * x[i];
}
void clamp(int i, Bounds bounds, float* values) {
  values[i] = std::clamp(values[i], bounds.low, bounds.high);
}
void look_up(int /*i*/, Table table, int index, float* out) {
  *out = static_cast<float>(table.entries.at(index));
}
void add(int /*i*/, float amount, float* total) { *total += amount; }
void twice(int /*i*/, float* total) { *total *= 2; }
// A static's symbol starts with its file's id.
void step(int /*i*/, float* out) {
  for (const auto& [symbol, bytes] : running->variables) {
    if (symbol.ends_with("5tally5stepsE"))
      *out = static_cast<float>(++variable<int>(symbol.c_str()));
  }
}
void ramp(int i, float* values, int size) {
  if (i < size) values[i] = static_cast<float>(i);
}
void amplify(int i, Arrays arrays) {
  arrays.out[i] = variable<float>("gain") * arrays.in[i];
  if (i == 0) ++variable<int>("launches");
}
void gather(int i, float* const* rows, float* out) { out[i] = *rows[i]; }
// Exact for the small integers that it is given.
void narrow(int i, const float* in, uint16_t* halves, uint16_t* brains) {
  const auto bits = std::bit_cast<uint32_t>(in[i]);
  halves[i] = bits == 0 ? 0 : (bits >> 13) - ((127 - 15) << 10);
  brains[i] = bits >> 16;
}
void reverse(int i, float* values) {
  if (i < 512) std::swap(values[i], values[1023 - i]);
}
void root(int i, const float* in, float shift, float* out) { out[i] = std::sqrt(in[i] + shift); }
using TensorMap = std::array<CUdeviceptr, 16>;
void spoil(int /*i*/, TensorMap map, int byte) {
  const uint16_t nan = 0x7fc0;
  std::memcpy(reinterpret_cast<char*>(~map[address_in_map]) + byte, &nan, sizeof nan);
}
void spoil_through(int i, const TensorMap* map, int byte) { spoil(i, *map, byte); }
void mark(int /*i*/, float* values, size_t at, float value) { values[at] = value; }
void stretch(int i, float factor, float* data, int count) {
  if (i < count) data[i] *= factor;
}
void await_host(int /*i*/, int* flags) {
  awaited_flags[current_device] = flags;
  flags[1] = 1;
}

}  // namespace

std::map<int, const volatile int*> awaited_flags;

uint64_t run_twin(const Launch& launch) {
  const std::string& symbol = launch.function->symbol;
  const auto is = [&](const std::string& name) {
    return symbol.find(std::to_string(name.size()) + name) != std::string::npos;
  };
  if (is("spin")) {
    const uint64_t ns = Argument{launch.arguments.data()};
    const float* out = Argument{&launch.arguments[8]};
    return out != nullptr ? ns + 1000 : 0;
  }
  running = launch.function->module;
  if (is("saxpy")) for_each_thread(launch, saxpy);
  if (is("clamp")) for_each_thread(launch, clamp);
  if (is("look_up")) for_each_thread(launch, look_up);
  if (is("add")) for_each_thread(launch, add);
  if (is("twice")) for_each_thread(launch, twice);
  if (is("step")) for_each_thread(launch, step);
  if (is("ramp")) for_each_thread(launch, ramp);
  if (is("amplify")) for_each_thread(launch, amplify);
  if (is("gather")) for_each_thread(launch, gather);
  if (is("narrow")) for_each_thread(launch, narrow);
  if (is("reverse")) for_each_thread(launch, reverse);
  if (is("root")) for_each_thread(launch, root);
  if (is("spoil")) for_each_thread(launch, spoil);
  if (is("spoil_through")) for_each_thread(launch, spoil_through);
  if (is("mark")) for_each_thread(launch, mark);
  if (is("stretch")) for_each_thread(launch, stretch);
  if (is("hold") || is("ncclDevKernel_AllReduce")) for_each_thread(launch, await_host);
  if (symbol == "gputap_scan") run_scan(launch);
  // Tests tell by its length whose time a launch got.
  return 1000 * symbol.size();
}

}  // namespace stand_in
