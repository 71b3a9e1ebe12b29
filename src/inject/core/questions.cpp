#include "inject/core/questions.h"

namespace gputap::inject {

void ask_recorder(wire::Question question, Word kernel, Array<char>& answer) {
  wire::Pool* pool = attach();
  if (pool == nullptr) return;
  const KeepErrno keep_errno;
  const Lock lock(process.question_lock);
  wire::Mailbox& mailbox = pool->mailbox;
  const uint32_t last = mailbox.ticket.load();
  record(wire::question, {last + 1, kernel, word(question)});
  wake_recorder();
  while (mailbox.ticket.load() == last) {
    if (!recorder_is_working(*pool)) return;
    wire::sleep_while(mailbox.ticket, last, 50);
  }
  answer.append(mailbox.bytes.data(), mailbox.size);
}

}  // namespace gputap::inject
