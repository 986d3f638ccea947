// A thread of a kernel as a stack that the host switches to and from.
#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__x86_64__) && defined(__ELF__)

// Saves the callee-saved registers and swaps stacks. Unlike swapcontext it makes no system call.
extern "C" void cyclotome_switch_stack(void** save, void* restore);
asm(R"(
  .pushsection .text
  .globl cyclotome_switch_stack
  .hidden cyclotome_switch_stack
  .type cyclotome_switch_stack, @function
cyclotome_switch_stack:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  pop %rax
  jmp *%rax
  .popsection
)");

class Fibre {
 public:
  // `body` never returns.
  void start(char* stack, size_t bytes, void (*body)()) {
    auto** top = reinterpret_cast<void**>(reinterpret_cast<uintptr_t>(stack + bytes) & ~15ull);
    top[-1] = nullptr;
    top[-2] = reinterpret_cast<void*>(body);
    stack_pointer = top - 8;
  }
  void switch_to(Fibre& other) { cyclotome_switch_stack(&stack_pointer, other.stack_pointer); }

 private:
  void* stack_pointer = nullptr;
};

#else

#include <ucontext.h>

class Fibre {
 public:
  // `body` never returns.
  void start(char* stack, size_t bytes, void (*body)()) {
    getcontext(&context);
    context.uc_stack.ss_sp = stack, context.uc_stack.ss_size = bytes, context.uc_link = nullptr;
    makecontext(&context, body, 0);
  }
  void switch_to(Fibre& other) { swapcontext(&context, &other.context); }

 private:
  ucontext_t context;
};

#endif
