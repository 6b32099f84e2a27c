/* Sees which generations are executed. To arm one is to take execute permission from its code. The first thread that
 * comes there faults, gives the permission back, posts that, and goes on. */
#include <elf.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "agent.h"
#include "hooks.h"

enum { SEGMENTS_LIMIT = 4096, STACK_BYTES = 32768, FETCH_FAULT = 16 };

/* One executable segment of a generation. Its stamp is 0 while the entry is free. */
struct segment {
  uint64_t stamp;
  uint64_t image_page;
  uint64_t first_page;
  uint64_t pages;
  int protection;
  int is_armed;
  int was_looked_up;
};

static struct segment segments[SEGMENTS_LIMIT];
static unsigned segments_used;

/* These hold a process's id, so that a forked child finds them free. The handler of a fault takes no lock. */
static long lock_holder;
static long process_with_arming_thread;

static long own_process(void) { return system_call(SYS_getpid, 0, 0, 0, 0, 0); }

static void lock(void) {
  const long process = own_process();
  while (__atomic_exchange_n(&lock_holder, process, __ATOMIC_ACQUIRE) == process)
    system_call(SYS_sched_yield, 0, 0, 0, 0, 0);
}

static void unlock(void) { __atomic_store_n(&lock_holder, 0, __ATOMIC_RELEASE); }

static int protect(const struct segment* segment, int protection) {
  return system_call(SYS_mprotect, (long)(segment->first_page << BOARD_PAGE_SHIFT),
                     (long)(segment->pages << BOARD_PAGE_SHIFT), protection, 0, 0) == 0;
}

static void arm(struct segment* segment) {
  if (segment->stamp != 0 && !__atomic_exchange_n(&segment->is_armed, 1, __ATOMIC_SEQ_CST))
    protect(segment, segment->protection & ~PROT_EXEC);
}

static void arm_all(void) {
  lock();
  for (unsigned index = 0; index < segments_used; ++index) arm(&segments[index]);
  unlock();
}

/* The fork may have come between the mark of a segment and its protection. The child's first fault then gives it an
 * arming thread of its own. */
static void arm_in_a_child(void) {
  for (unsigned index = 0; index < segments_used; ++index) segments[index].is_armed = 0;
  arm_all();
}

__attribute__((noreturn)) static void arm_in_each_round(void) {
  system_call(SYS_prctl, PR_SET_NAME, (long)AGENT_THREAD_NAME, 0, 0, 0);
  for (;;) {
    const uint32_t round = __atomic_load_n(&joined_board->round, __ATOMIC_ACQUIRE);
    system_call(SYS_futex, (long)&joined_board->round, FUTEX_WAIT, round, 0, 0);
    arm_all();
  }
}

/* The C library does not know this thread, so the engine stays single-threaded to it. It takes no signal. */
static void start_arming_thread(void) {
  const long process = own_process();
  if (__atomic_exchange_n(&process_with_arming_thread, process, __ATOMIC_RELAXED) == process) return;
  const long stack = system_call(SYS_mmap, 0, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
  if (stack < 0) return;

  const uint64_t all_signals = UINT64_MAX;
  uint64_t blocked = 0;
  system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&all_signals, (long)&blocked, sizeof blocked, 0);
  const long flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM;
  long result = SYS_clone;
  __asm__ volatile("syscall; test %%rax, %%rax; jnz 1f; xor %%ebp, %%ebp; call *%%rdx; 1:"
                   : "+a"(result)
                   : "D"(flags), "S"(stack + STACK_BYTES), "d"(arm_in_each_round)
                   : "rcx", "r11", "memory");
  system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&blocked, 0, sizeof blocked, 0);
}

static void add_segment(uint64_t stamp, uint64_t base, const Elf64_Phdr* header) {
  unsigned index = 0;
  while (index < segments_used && segments[index].stamp != 0) ++index;
  if (index == SEGMENTS_LIMIT) return;

  const uint64_t first_page = (base + header->p_vaddr) >> BOARD_PAGE_SHIFT;
  const uint64_t last_page = (base + header->p_vaddr + header->p_memsz - 1) >> BOARD_PAGE_SHIFT;
  struct segment* segment = &segments[index];
  *segment = (struct segment){.image_page = base >> BOARD_PAGE_SHIFT,
                              .first_page = first_page,
                              .pages = last_page + 1 - first_page,
                              .protection = PROT_READ | PROT_EXEC | ((header->p_flags & PF_W) != 0 ? PROT_WRITE : 0)};
  __atomic_store_n(&segment->stamp, stamp, __ATOMIC_RELEASE);
  if (index == segments_used) __atomic_store_n(&segments_used, index + 1, __ATOMIC_RELEASE);
  arm(segment);
}

/* The harness takes only a library whose program headers are as far from its base as from the start of its file. */
static void on_loaded(const struct loader_news* news) {
  if (joined_board == 0) {
    join_board(news->board_file);
    if (joined_board == 0) return;
    pthread_atfork(0, 0, arm_in_a_child);
  }
  watch_faults();
  const Elf64_Ehdr* file = (const Elf64_Ehdr*)news->base;
  const Elf64_Phdr* headers = (const Elf64_Phdr*)(news->base + file->e_phoff);
  post(BOARD_LOADED, file->e_entry, news->base >> BOARD_PAGE_SHIFT, 0, news->file);
  lock();
  for (unsigned index = 0; index < file->e_phnum; ++index) {
    const Elf64_Phdr* header = &headers[index];
    if (header->p_type == PT_LOAD && (header->p_flags & PF_X) != 0) add_segment(file->e_entry, news->base, header);
  }
  unlock();
}

/* The constructors have run, so what is executed next is the engine's first call. */
static void on_looked_up(uint64_t image_page) {
  uint64_t stamp = 0;
  lock();
  for (unsigned index = 0; index < segments_used; ++index) {
    struct segment* segment = &segments[index];
    if (segment->stamp == 0 || segment->image_page != image_page || segment->was_looked_up) continue;
    segment->was_looked_up = 1;
    stamp = segment->stamp;
    arm(segment);
  }
  unlock();
  if (stamp == 0) return;
  watch_faults(); /* A module that is opened with RTLD_DEEPBIND gets past the agent's sigaction. */
  post(BOARD_LOOKED_UP, stamp, image_page, 0, "");
}

/* This also comes at exit, when other threads may still run the code. */
static void on_unloaded(uint64_t image_page) {
  uint64_t stamp = 0;
  lock();
  for (unsigned index = 0; index < segments_used; ++index) {
    struct segment* segment = &segments[index];
    if (segment->stamp == 0 || segment->image_page != image_page) continue;
    protect(segment, segment->protection);
    stamp = __atomic_exchange_n(&segment->stamp, 0, __ATOMIC_RELEASE);
  }
  unlock();
  if (stamp != 0) post(BOARD_UNLOADED, stamp, image_page, 0, "");
}

void take_loader_news(const struct loader_news* news) {
  if (news->kind == BOARD_LOADED) on_loaded(news);
  if (news->kind == BOARD_LOOKED_UP) on_looked_up(news->base >> BOARD_PAGE_SHIFT);
  if (news->kind == BOARD_UNLOADED) on_unloaded(news->base >> BOARD_PAGE_SHIFT);
}

/* A return leaves its address just below the stack pointer, in the red zone, which a signal does not touch. */
static int has_just_returned(const ucontext_t* context) {
  const greg_t* registers = context->uc_mcontext.gregs;
  return ((const greg_t*)registers[REG_RSP])[-1] == registers[REG_RIP];
}

enum fault_answer take_fault(const siginfo_t* info, const ucontext_t* context) {
  const uint64_t address = (uint64_t)info->si_addr;
  const uint64_t page = address >> BOARD_PAGE_SHIFT;
  const int is_denied_fetch = info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR &&
                              (context->uc_mcontext.gregs[REG_ERR] & FETCH_FAULT) != 0;
  const unsigned count = is_denied_fetch ? __atomic_load_n(&segments_used, __ATOMIC_ACQUIRE) : 0;
  for (unsigned index = 0; index < count; ++index) {
    struct segment* segment = &segments[index];
    const uint64_t stamp = __atomic_load_n(&segment->stamp, __ATOMIC_ACQUIRE);
    if (stamp == 0 || page - segment->first_page >= segment->pages || !protect(segment, segment->protection)) continue;
    start_arming_thread();
    if (__atomic_exchange_n(&segment->is_armed, 0, __ATOMIC_SEQ_CST)) {
      post(has_just_returned(context) ? BOARD_RETURNED : BOARD_EXECUTED, stamp, segment->image_page,
           address - (segment->image_page << BOARD_PAGE_SHIFT), "");
    }
    return FAULT_IS_MENDED;
  }

  /* The image may have been given up since this thread faulted in it. A second try tells. */
  static uint64_t retried_page;
  if (is_denied_fetch && __atomic_exchange_n(&retried_page, page, __ATOMIC_RELAXED) != page) return FAULT_IS_MENDED;

  /* A crash handler may go round in circles, so one crash is posted in each round. */
  static uint32_t round_of_last_crash = UINT32_MAX;
  const uint32_t round = __atomic_load_n(&joined_board->round, __ATOMIC_RELAXED);
  if (__atomic_exchange_n(&round_of_last_crash, round, __ATOMIC_RELAXED) != round)
    post(BOARD_CRASHED, 0, page, address - (page << BOARD_PAGE_SHIFT), "");
  return FAULT_IS_THE_PROGRAMS;
}
