//go:build unix

#include "execute.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// Kernels keep denormal numbers, as every model format defines. A thread may come to us set to flush them: loading a
// library that was built with -ffast-math does that, and threads inherit it.
#if defined(__x86_64__)
enum { FLUSH_TO_ZERO = 0x8040 };
static uint64_t float_mode(void) { return __builtin_ia32_stmxcsr(); }
static void set_float_mode(uint64_t mode) { __builtin_ia32_ldmxcsr((unsigned)mode); }
#elif defined(__aarch64__)
enum { FLUSH_TO_ZERO = 1 << 24 };
static uint64_t float_mode(void) {
  uint64_t mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
static void set_float_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#else
#error "the ireego runtime supports amd64 and arm64"
#endif

static uint64_t keep_denormals(void) {
  uint64_t mode = float_mode();
  if (mode & FLUSH_TO_ZERO) set_float_mode(mode & ~(uint64_t)FLUSH_TO_ZERO);
  return mode;
}

static void restore_float_mode(uint64_t mode) {
  if (mode & FLUSH_TO_ZERO) set_float_mode(mode);
}

enum {
  CACHE_LINE = 64,
  SHARES_PER_THREAD = 3,
  // Below this much work, moving a dispatch and its data to another core costs more than the help saves.
  BRIEF_NANOSECONDS = 5000,
};

// Runs `count` workgroups from w on, and returns the first status that is not 0.
static inline int run_workgroups(const ireego_command *c, const abi_dispatch *state, abi_workgroup *w, uint64_t count) {
  for (; count > 0; count--) {
    int status = ((abi_kernel)c->kernel)((const abi_environment *)c->environment, state, w);
    if (status != 0) return status;
    if (++w->x < state->count_x) continue;
    w->x = 0;
    if (++w->y < state->count_y) continue;
    w->y = 0;
    w->z++;
  }
  return 0;
}

// One dispatch, which all threads work on.
typedef struct {
  _Alignas(CACHE_LINE) abi_dispatch state;
  ireego_command *command;
  uint64_t total;  // workgroups
  _Alignas(CACHE_LINE) _Atomic uint64_t next;
  atomic_bool failed;
  ireego_outcome *outcome;  // for the first thread that fails
} job;

// One thread's part in a job.
typedef struct {
  _Alignas(16) abi_workgroup workgroup;
  job *job;
  uint64_t taken;  // workgroups
  int status;
} part;

// Takes a run of workgroups. Runs start long, to keep neighbours on one core, and shrink so that threads end together.
static uint64_t claim(job *j, uint64_t *first) {
  uint64_t threads = j->state.max_concurrency, count;
  *first = atomic_load_explicit(&j->next, memory_order_relaxed);
  do {
    uint64_t left = j->total - *first;
    if (left == 0) return 0;
    count = threads == 1 || left == 1 ? left : 1 + (left - 1) / (SHARES_PER_THREAD * threads);
  } while (!atomic_compare_exchange_weak(&j->next, first, *first + count));
  return count;
}

static void run_claims(void *argument) {
  part *p = argument;
  const abi_dispatch *state = &p->job->state;
  abi_workgroup *w = &p->workgroup;
  for (uint64_t first, count; p->status == 0 && (count = claim(p->job, &first)) != 0; p->taken += count) {
    if (first != 0) {  // the divisions take longer than a small kernel
      w->x = first % state->count_x;
      w->y = first / state->count_x % state->count_y;
      w->z = first / state->count_x / state->count_y;
    }
    p->status = run_workgroups(p->job->command, state, w, count);
  }
}

static void take_part(void *argument, int thread) {
  job *j = argument;
  part p = {.workgroup = {.processor = thread, .local_memory_size = j->command->local_memory_size}, .job = j};
  ireego_fault fault = {0};
  int64_t began = thread == 0 ? ireego_now() : 0;
  if (p.workgroup.local_memory_size != 0) {
    p.status = posix_memalign(&p.workgroup.local_memory, CACHE_LINE, p.workgroup.local_memory_size);
  }
  if (p.status == 0) {
    uint64_t mode = keep_denormals();
    fault = ireego_guard(run_claims, &p);
    restore_float_mode(mode);
  }
  free(p.workgroup.local_memory);
  if (p.status != 0 || fault.signal != 0) {
    if (atomic_exchange(&j->failed, true)) return;
    j->next = j->total;
    j->outcome->status = p.status;
    j->outcome->fault = fault;
  } else if (thread == 0 && !j->command->indirect && (double)(ireego_now() - began) * j->total < (double)BRIEF_NANOSECONDS * p.taken) {
    __atomic_store_n(&j->command->brief, true, __ATOMIC_RELAXED);
  }
}

// A command with its ranges made into addresses.
typedef struct {
  ireego_command *command;
  void *data[ABI_MAX_BINDINGS + 1];
  size_t sizes[ABI_MAX_BINDINGS + 1];
} bound;

// The arguments of ireego_execute, and how far it has got.
typedef struct {
  ireego_pool *pool;
  int threads;
  ireego_command *commands;
  size_t count;
  const ireego_range *ranges;
  const uint32_t *constants;
  uint8_t *arena;
  const uintptr_t *buffers;
  int64_t slice, *times;
  volatile size_t next;  // it is read after a fault
  ireego_outcome outcome;
} run;

static void dispatch(run *r, const bound *b) {
  ireego_command *c = b->command;
  uint32_t counts[3];
  memcpy(counts, c->indirect ? b->data[c->range_count] : c->workgroups, sizeof counts);
  if (counts[2] > UINT16_MAX || (uint64_t)counts[0] * counts[1] > UINT64_MAX / (UINT16_MAX + 1)) {
    r->outcome.status = E2BIG;
    return;
  }
  uint64_t total = (uint64_t)counts[0] * counts[1] * counts[2];
  _Alignas(16) abi_dispatch state = {
      1, 1, 1, c->constant_count, counts[0], counts[1], counts[2], r->threads, c->range_count, r->constants + c->first_constant, b->data, b->sizes};
  bool alone = total == 1 || r->threads == 1 || __atomic_load_n(&c->brief, __ATOMIC_RELAXED) || !ireego_pool_can_help(r->pool);
  if (alone && c->local_memory_size == 0) {
    _Alignas(16) abi_workgroup first = {0};
    r->outcome.status = run_workgroups(c, &state, &first, total);
  } else if (total != 0) {
    job j = {.state = state, .command = c, .total = total, .outcome = &r->outcome};
    ireego_pool_share(r->pool, alone ? 0 : total - 1, take_part, &j);
  }
}

static void fill(const bound *b) {
  uint32_t pattern = b->command->pattern;
  char *at = b->data[0], *end = at + b->sizes[0];
  if (pattern == (pattern & 0xff) * 0x01010101u) {
    memset(at, pattern & 0xff, end - at);
    return;
  }
  const uint32_t block[8] = {pattern, pattern, pattern, pattern, pattern, pattern, pattern, pattern};
  for (; (size_t)(end - at) >= sizeof block; at += sizeof block) memcpy(at, block, sizeof block);
  memcpy(at, block, end - at);
}

// A clock that may lag by a few milliseconds. The exact one would cost a small kernel a fifth of its time.
static int64_t roughly_now(void) {
#ifdef CLOCK_MONOTONIC_COARSE
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &t);
  return (int64_t)t.tv_sec * 1000000000 + t.tv_nsec;
#else
  return ireego_now();
#endif
}

static void run_commands(void *argument) {
  run *r = argument;
  int64_t deadline = r->slice != 0 && r->count - r->next > 1 ? roughly_now() + r->slice : 0;
  for (size_t at = r->next; at < r->count;) {
    int64_t began = r->times != NULL ? ireego_now() : 0;
    bound b;
    const ireego_command *c = b.command = &r->commands[at];
    for (uint32_t i = 0; i < c->range_count + c->indirect; i++) {
      const ireego_range *range = &r->ranges[c->first_range + i];
      b.data[i] = (range->buffer == 0 ? r->arena : (uint8_t *)r->buffers[range->buffer]) + range->offset;
      b.sizes[i] = range->size;
    }
    switch (c->kind) {
      case IREEGO_DISPATCH: dispatch(r, &b); break;
      case IREEGO_FILL: fill(&b); break;
      case IREEGO_COPY: memmove(b.data[1], b.data[0], b.sizes[0]); break;
      default: r->outcome.status = memcmp(b.data[0], &c->pattern, b.sizes[0]);
    }
    if (r->outcome.status != 0 || r->outcome.fault.signal != 0) return;
    if (r->times != NULL) r->times[at] = ireego_now() - began;
    r->next = ++at;
    if (deadline != 0 && at < r->count && roughly_now() >= deadline) return;
  }
}

// One guard serves the whole list, copies included, as a mapped file can shrink. A shared dispatch has guards of its own,
// so that a fault never leaves the pool in the middle of a job.
ireego_outcome ireego_execute(ireego_pool *pool, ireego_command *commands, size_t first, size_t count,
                              const ireego_range *ranges, const uint32_t *constants, uint8_t *arena,
                              const uintptr_t *buffers, int64_t slice, int64_t *times) {
  run r = {pool, ireego_pool_threads(pool), commands, count, ranges, constants, arena, buffers, slice, times, first, {0}};
  uint64_t mode = keep_denormals();
  ireego_pool_count_callers(pool, 1);
  ireego_fault fault = ireego_guard(run_commands, &r);
  ireego_pool_count_callers(pool, -1);
  restore_float_mode(mode);
  if (fault.signal != 0) r.outcome.fault = fault;
  r.outcome.next = r.next;
  return r.outcome;
}
