#include "record/recorder/annotator.h"

#include "model/adapters/cuda/pc_samples.h"
#include "record/recorder/plans.h"

namespace gputap::record {

Annotator::Annotator(trace::ProcessWriter& writer, wire::Mailbox& mailbox,
                     const std::string& directory, const trace::InspectionRequest& inspection)
    : mailbox_(mailbox),
      inspection_(inspection),
      catalog_(model::Notes(notes_,
                            [&writer](const std::string& key, const std::string& value) {
                              writer.write_note(key, value);
                            }),
               directory, true),
      thread_([this] { work(); }) {}

Annotator::~Annotator() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Annotator::add(std::vector<OwnedRecord> facts) {
  if (facts.empty()) return;
  const std::scoped_lock lock(mutex_);
  std::ranges::move(facts, std::back_inserter(facts_));
  changed_.notify_one();
}

void Annotator::work() {
  model::nvidia::PcSamples samples(catalog_.notes, catalog_.code);
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !facts_.empty(); });
    if (facts_.empty()) break;
    const OwnedRecord fact = std::move(facts_.front());
    facts_.pop_front();
    lock.unlock();
    const trace::Record record = trace::Record::at(fact.data());
    std::string reply;
    try {
      if (record.type == wire::question) {
        reply = answer(record);
      } else if (record.type != wire::opencl_kernel) {
        samples.add(record);
        catalog_.add_with_notes(record);
      } else if (inspection_.mode != wire::Inspection::none) {
        opencl_kernels_[record.word(0)] = &catalog_.opencl_programs.kernel(record);
      }
    } catch (const std::exception&) {
      reply.clear();  // Readers work out a missing note themselves, and say so if they cannot.
    }
    if (record.type != wire::question) continue;
    mailbox_.size =
        reply.size() <= mailbox_.bytes.size() ? reply.copy(mailbox_.bytes.data(), reply.size()) : 0;
    mailbox_.ticket.store(record.word(0));
    wire::wake(mailbox_.ticket);
  }
  try {
    samples.note_sources();
  } catch (const std::exception&) {
    return;  // As above.
  }
}

std::string Annotator::answer(const trace::Record& question) {
  const auto opencl = opencl_kernels_.find(question.word(1));
  const model::Kernel& kernel = opencl != opencl_kernels_.end()
                                    ? *opencl->second
                                    : catalog_.compiled_kernels.find(question.word(1));
  if (question.word(2) == static_cast<wire::Word>(wire::Question::plan)) {
    return plan_for(kernel, inspection_, mailbox_.bytes.size());
  }
  std::string slots;
  for (const binary::Parameter& parameter : kernel.parameters()) {
    const wire::Slot slot{static_cast<uint32_t>(parameter.offset),
                          static_cast<uint32_t>(parameter.size)};
    slots.append(reinterpret_cast<const char*>(&slot), sizeof slot);
  }
  return slots;
}

}  // namespace gputap::record
