// Calls a function whose arguments are not all known, such as a variadic one, and regains control
// when it returns. Its stack arguments must stay where they are, so there is no room for a frame:
// the caller's return address waits in a table, and %rbx tells the unwinder where.
#include "inject/core/writer.h"
#include "wire/tracer.h"

namespace gputap::inject {
namespace {

struct Frame {
  Word rbx;
  Word return_address;
  std::atomic<const GputapUntyped*> function;  // Null while the frame is free.
  std::atomic<Word> place;                     // The call's address on the stack.
};
constinit std::array<Frame, 16384> frames{};

struct Registers {
  std::array<Word, 6> integers;
  Word rax;
  const GputapUntyped* function;
  std::array<std::array<double, 2>, 8> vectors;
  Word rbx;
  Word return_address;
};

struct Continuation {
  void* target;
  Frame* frame;  // Null for a plain jump.
};

Frame* take_frame(const Registers& registers) {
  constexpr size_t attempts = 64;
  const Word hash = (word(&registers) ^ registers.return_address << 16) * 0x9e3779b97f4a7c15 >> 40;
  // longjmp and exceptions leave their frames in use. A second round takes back one whose call was
  // at this very place on the stack, unless that call may have led here by a tail call.
  const bool may_be_tail_call = registers.rbx - word(frames.data()) < sizeof frames;
  for (size_t i = 0; i < (may_be_tail_call ? 1 : 2) * attempts; ++i) {
    Frame& frame = frames[(hash + i % attempts) % frames.size()];
    const GputapUntyped* taken = frame.function.load(std::memory_order_acquire);
    const bool is_free =
        taken == nullptr || (i >= attempts && frame.place.load() == word(&registers));
    if (!is_free || !frame.function.compare_exchange_strong(taken, registers.function)) continue;
    frame.place.store(word(&registers), std::memory_order_relaxed);
    frame.rbx = registers.rbx;
    frame.return_address = registers.return_address;
    return &frame;
  }
  return nullptr;
}

}  // namespace

extern "C" __attribute__((used)) Continuation gputap_begin_untyped(const Registers& registers) {
  const auto& [api, index, is_called_by_library, enter, leave] = *registers.function;
  void* target = __atomic_load_n(&api->targets[index], __ATOMIC_ACQUIRE);
  if (target == nullptr) target = gputap_resolve(api, index);
  if (is_called_by_library != 0 &&
      gputap_is_own_call(api, index, reinterpret_cast<void*>(registers.return_address)) != 0) {
    return {target, nullptr};
  }
  const auto& i = registers.integers;
  const auto& v = registers.vectors;
  reinterpret_cast<void (*)(...)>(enter)(i[0], i[1], i[2], i[3], i[4], i[5], v[0][0], v[1][0],
                                         v[2][0], v[3][0], v[4][0], v[5][0], v[6][0], v[7][0]);
  return {target, take_frame(registers)};
}

extern "C" __attribute__((used)) void gputap_end_untyped(Frame& frame, Word rax, double xmm0) {
  const GputapUntyped* function = frame.function.load(std::memory_order_relaxed);
  frame.place.store(0, std::memory_order_relaxed);
  frame.function.store(nullptr, std::memory_order_release);
  reinterpret_cast<void (*)(Word, double)>(function->leave)(rax, xmm0);
}

// During the call this frame has no size. Unwinders tell frames apart by their canonical address,
// so it claims one that is 8 too high, and gives the true stack pointer separately.
asm(R"(
  .pushsection .text
  .globl gputap_call_untyped
  .type gputap_call_untyped, @function
gputap_call_untyped:
  .cfi_startproc
  sub $200, %rsp
  .cfi_adjust_cfa_offset 200
  .set offset, 0
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r11
  mov %\register, offset(%rsp)
  .set offset, offset + 8
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\n, 64 + 16 * \n(%rsp)
  .endr
  mov %rbx, 192(%rsp)
  mov %rsp, %rdi
  call gputap_begin_untyped
  mov %rax, %r11
  mov %rdx, %r10
  .set offset, 0
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  mov offset(%rsp), %\register
  .set offset, offset + 8
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups 64 + 16 * \n(%rsp), %xmm\n
  .endr
  add $200, %rsp
  .cfi_adjust_cfa_offset -200
  test %r10, %r10
  jnz 1f
  jmp *%r11
1:
  mov %r10, %rbx
  .cfi_escape 0x10, 3, 2, 0x73, 0    # %rbx is at 0(%rbx)
  .cfi_escape 0x10, 16, 2, 0x73, 8   # The return address is at 8(%rbx)
  add $8, %rsp
  .cfi_escape 0x14, 7, 1             # %rsp is the canonical address less 8
  call *%r11
  push 8(%rbx)
  .cfi_restore 7
  .cfi_offset 16, -8
  mov %rbx, %rdi
  mov (%rbx), %rbx
  .cfi_restore 3
  sub $56, %rsp
  .cfi_adjust_cfa_offset 56
  mov %rax, (%rsp)
  mov %rdx, 8(%rsp)
  movups %xmm0, 16(%rsp)
  movups %xmm1, 32(%rsp)
  mov %rax, %rsi
  call gputap_end_untyped
  mov (%rsp), %rax
  mov 8(%rsp), %rdx
  movups 16(%rsp), %xmm0
  movups 32(%rsp), %xmm1
  add $56, %rsp
  .cfi_adjust_cfa_offset -56
  ret
  .cfi_endproc
  .size gputap_call_untyped, . - gputap_call_untyped
  .popsection
)");

}  // namespace gputap::inject
