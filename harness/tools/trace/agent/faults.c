/* Preloaded. It lets the monitor see each fault and each crash before the program does. */
#include "events.h"
#include "preload.h"

static trace_reply tell_from(const ucontext_t* context, enum trace_kind kind, uint64_t first, uint64_t second) {
  static const int order[TRACE_REGISTERS] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                             REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                             REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  trace_event event = {kind, 0, {first, second, 0}, {0}};
  for (int index = 0; index < TRACE_REGISTERS; ++index)
    event.registers[index] = (uint64_t)context->uc_mcontext.gregs[order[index]];
  return send_event(&event);
}

enum fault_answer take_fault(const siginfo_t* info, const ucontext_t* context) {
  const uint64_t error_code = (uint64_t)context->uc_mcontext.gregs[REG_ERR];
  const trace_reply reply = tell_from(context, TRACE_FAULT, (uint64_t)info->si_addr, error_code);
  return reply.first != 0 ? FAULT_ENDS_PROCESS : FAULT_IS_THE_PROGRAMS;
}

void note_crash(int number, const ucontext_t* context, int is_fatal) {
  tell_from(context, TRACE_CRASH, (uint64_t)number, (uint64_t)is_fatal);
}
