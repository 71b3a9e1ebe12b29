#include "replay/staging.h"

#include <utility>

#include "binary/listing.h"
#include "support/error.h"

namespace gputap::replay {
namespace {

using Kind = wire::Region::Kind;
using Form = model::Argument::Form;

bool is_addressed(const wire::Region& region) {
  return region.kind == Kind::address || region.kind == Kind::surround;
}

// To save memory, a large buffer's output is read into its input's storage, and the expected output
// is streamed from the trace.
bool is_large(const wire::Region& region) {
  return region.size > 64 << 20 && region.may_hold_pointers == 0;
}

void put_word(std::string& bytes, size_t position, Word word) {
  if (position + sizeof word <= bytes.size()) std::memcpy(&bytes[position], &word, sizeof word);
}

}  // namespace

Staging::Staging(Backend& backend, model::LaunchReader& reader, const model::Launch& launch)
    : backend_(backend),
      reader_(reader),
      objects_(reader.playback().objects()),
      launch_(launch),
      arguments_(launch.arguments) {
  backend_.release_all();  // What a refused launch may have left.
  allocate_blocks();
  for (const model::Buffer& buffer : launch.data.buffers) {
    const wire::Region& region = buffer.region;
    if (region.kind == Kind::attributes) continue;
    Staged staged{
        buffer, 0, reader.contents(buffer.before).read_all(),
        buffer.changed() && !is_large(region) ? reader.contents(*buffer.after).read_all() : ""};
    if (region.kind != Kind::variable)
      staged.place =
          is_addressed(region) ? *relocated(region.memory + region.offset) : backend.create(buffer);
    if (region.may_hold_pointers != 0) {
      relocate_within(staged.before, buffer.pointer->name, true);
      relocate_within(staged.after, buffer.pointer->name, false);
    }
    staged_.push_back(std::move(staged));
  }
  relocate_arguments();
}

// Adjacent allocations stay adjacent, since one's end address is also the next one's start.
void Staging::allocate_blocks() {
  std::map<Word, Word> sizes;
  for (const model::Buffer& buffer : launch_.data.buffers) {
    const wire::Region& region = buffer.region;
    if (region.offset > region.memory_size || region.size > region.memory_size - region.offset)
      throw Error("its record of {} is damaged", buffer.pointer->name);
    if (is_addressed(region))
      sizes[region.memory] = std::max(sizes[region.memory], region.memory_size);
  }
  for (const auto& [start, size] : sizes) {
    const auto last = blocks_.rbegin();
    if (last != blocks_.rend() && start <= last->first + last->second.size) {
      last->second.size = std::max(last->second.size, start + size - last->first);
    } else {
      blocks_[start] = {size};
    }
  }
  for (auto& [start, block] : blocks_) block.new_start = backend_.allocate(block.size);
}

std::optional<Word> Staging::relocated(Word address) const {
  auto block = blocks_.upper_bound(address);
  if (block == blocks_.begin()) return std::nullopt;
  --block;
  if (address - block->first > block->second.size) return std::nullopt;
  return block->second.new_start + (address - block->first);
}

void Staging::relocate_within(std::string& bytes, const std::string& name,
                              bool refuses_uncaptured) const {
  constexpr Word lowest_address = 1 << 16;
  constexpr Word highest_address = Word{1} << 57;
  for (size_t at = 0; at + sizeof(Word) <= bytes.size(); at += sizeof(Word)) {
    const auto word = wire::load<Word>(&bytes[at]);
    if (word < lowest_address || word > highest_address) continue;
    uint64_t offset = 0;
    if (const std::optional<Word> moved = relocated(word)) {
      put_word(bytes, at, *moved);
    } else if (const model::Object* target = objects_.by_address(word, offset);
               refuses_uncaptured && target != nullptr && target->references > 0) {
      throw Error("{} holds a pointer into buf#{}, which was not captured", name, target->id);
    }
  }
}

void Staging::relocate_arguments() {
  const model::Kernel::Parameters& parameters = launch_.kernel->parameters();
  const std::vector<model::Pointer> pointers =
      model::pointers_of(*launch_.kernel, model::TypeChoices({}));
  for (uint32_t i = 0; i < arguments_.size(); ++i) {
    const std::string name = binary::name_label(parameters[i], i);
    std::string& bytes = arguments_[i].bytes;
    if (arguments_[i].form == Form::unknown) throw Error("the trace lacks its argument {}", name);
    const auto object = std::ranges::find_if(staged_, [i](const Staged& staged) {
      const wire::Region& region = staged.buffer.region;
      return region.parameter == i && !is_addressed(region) && region.kind != Kind::variable;
    });
    if (object != staged_.end()) {
      put_word(bytes, 0, object->place);
      continue;
    }
    for (const model::Pointer& pointer : pointers) {
      const bool fits = pointer.parameter == i && pointer.position + sizeof(Word) <= bytes.size();
      const Word address = fits ? wire::load<Word>(&bytes[pointer.position]) : 0;
      // Structs often carry host pointers that no kernel follows; following one fails loudly.
      if (address == 0 || relocated(address) ||
          parameters[i].type.kind != binary::Type::Kind::pointer)
        continue;
      throw Error(
          "{} points to memory that was not captured, such as the host's own or another process's",
          pointer.name);
    }
    if (arguments_[i].form == Form::handle_or_value && bytes.size() == sizeof(Word) &&
        parameters[i].type.kind == binary::Type::Kind::opaque &&
        objects_.by_handle(wire::load<Word>(bytes.data())) != nullptr) {
      throw Error("{} is an object that cannot be captured, such as a pipe or a queue", name);
    }
    relocate_within(bytes, name, false);
  }
}

Word Staging::place_of(const Staged& staged, Program& program) const {
  return staged.buffer.region.kind == Kind::variable ? program.variable(staged.buffer.detail)
                                                     : staged.place;
}

int64_t Staging::run(Program& program, const model::Launch& launch) {
  for (Staged& staged : staged_) {
    if (staged.before.empty() && is_large(staged.buffer.region))
      staged.before = reader_.contents(staged.buffer.before).read_all();
    const Word place = staged.before.empty() ? 0 : place_of(staged, program);
    if (place != 0) backend_.write(staged.buffer, place, staged.before);
  }
  return program.run(launch, arguments_);
}

void Staging::for_each_output(Program& program, const std::function<void(Output&)>& visit) {
  for (Staged& staged : staged_) {
    const model::Buffer& buffer = staged.buffer;
    const Word place = !buffer.after || buffer.region.size == 0 ? 0 : place_of(staged, program);
    if (place == 0) continue;
    Output output =
        is_large(buffer.region)
            ? Output{buffer, reader_.contents(*buffer.after), std::exchange(staged.before, {})}
            : Output{buffer, trace::Contents(buffer.changed() ? staged.after : staged.before), {}};
    output.actual.assign(buffer.region.size, '\0');
    backend_.read(staged.buffer, place, output.actual.data());
    visit(output);
  }
}

}  // namespace gputap::replay
