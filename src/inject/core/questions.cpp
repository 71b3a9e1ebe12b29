#include "inject/core/questions.h"

#include "inject/core/own_work.h"

namespace gputap::inject {

void ask_recorder(wire::Question question, Word kernel, Array<char>& answer) {
  wire::Pool* pool = attach();
  if (pool == nullptr) return;
  const KeepErrno keep_errno;
  const WaitingLock lock(process.question_lock);
  wire::Mailbox& mailbox = pool->mailbox;
  const uint32_t ticket = ++process.questions;  // An abandoned question may still get its answer.
  record(wire::question, {ticket, kernel, word(question)});
  wake_recorder();
  for (uint32_t last = 0; (last = mailbox.ticket.load()) != ticket;) {
    if (!recorder_is_working(*pool)) return;
    wire::sleep_while(mailbox.ticket, last, 50);
  }
  answer.append(mailbox.bytes.data(), mailbox.size);
}

}  // namespace gputap::inject
