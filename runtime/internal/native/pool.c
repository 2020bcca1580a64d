//go:build unix

#include "pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum {
  STACK_SIZE = 8 << 20,  // data-tiled kernels have frames of tens of kilobytes
  SIGNAL_STACK_SIZE = 128 << 10,
  // How long an idle thread stays awake. It spans the gaps between a model's dispatches, as waking takes longer than many of them.
  SPIN_NANOSECONDS = 200000,
  SPINS_BETWEEN_YIELDS = 64,
};

typedef struct {
  void (*work)(void *job, int thread);
  void *job;
} offer;

typedef struct {
  ireego_pool *pool;
  int index;
  pthread_t thread;
} worker;

struct ireego_pool {
  atomic_bool busy, closing;
  atomic_uint round;  // changes with each offer
  const offer *_Atomic offer;
  atomic_int inside;  // the workers that may be looking at the offer
  atomic_int asleep, callers;
  pthread_mutex_t mutex;
  pthread_cond_t wake;
  atomic_int worker_count;  // it grows while the first workers are already looking
  int cores;
  worker workers[];
};

int64_t ireego_now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (int64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

// One turn of a busy wait. It yields now and then, in case the thread that we wait for has no core.
static void relax(unsigned turn) {
  if (turn % SPINS_BETWEEN_YIELDS == 0) sched_yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  __asm__ volatile("yield");
#endif
}

static int free_cores(const ireego_pool *pool) { return pool->cores - pool->callers; }

static bool crowded(const ireego_pool *pool) { return pool->worker_count - pool->asleep > free_cores(pool); }

static unsigned await_round(ireego_pool *pool, unsigned seen) {
  int64_t deadline = ireego_now() + SPIN_NANOSECONDS;
  for (unsigned turn = 1; pool->round == seen && !crowded(pool) && ireego_now() < deadline; turn++) relax(turn);
  if (pool->round == seen) {
    pthread_mutex_lock(&pool->mutex);
    pool->asleep++;
    while (pool->round == seen) pthread_cond_wait(&pool->wake, &pool->mutex);
    pool->asleep--;
    pthread_mutex_unlock(&pool->mutex);
  }
  return pool->round;
}

static void *serve(void *argument) {
  worker *self = argument;
  ireego_pool *pool = self->pool;
  char signal_stack[SIGNAL_STACK_SIZE];
  stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
  sigaltstack(&stack, NULL);
  for (unsigned round = await_round(pool, 0); !pool->closing; round = await_round(pool, round)) {
    pool->inside++;
    const offer *o = pool->offer;
    if (o != NULL) o->work(o->job, self->index);
    pool->inside--;
  }
  stack.ss_flags = SS_DISABLE;
  sigaltstack(&stack, NULL);
  return NULL;
}

static bool start(worker *w) {
  // The thread inherits our mask. It is to get its own faults, and none of the signals that are meant for Go.
  sigset_t mask, ours;
  sigfillset(&mask);
  sigdelset(&mask, SIGSEGV);
  sigdelset(&mask, SIGBUS);
  sigdelset(&mask, SIGILL);
  sigdelset(&mask, SIGFPE);
  sigdelset(&mask, SIGTRAP);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  pthread_sigmask(SIG_SETMASK, &mask, &ours);
  int error = pthread_create(&w->thread, &attributes, serve, w);
  pthread_sigmask(SIG_SETMASK, &ours, NULL);
  pthread_attr_destroy(&attributes);
  return error == 0;
}

ireego_pool *ireego_pool_create(int threads, int cores) {
  ireego_pool *pool = calloc(1, sizeof *pool + threads * sizeof(worker));
  if (pool == NULL) return NULL;
  pool->cores = cores;
  pthread_mutex_init(&pool->mutex, NULL);
  pthread_cond_init(&pool->wake, NULL);
  for (; pool->worker_count < threads - 1; pool->worker_count++) {
    worker *w = &pool->workers[pool->worker_count];
    *w = (worker){.pool = pool, .index = pool->worker_count + 1};
    if (!start(w)) {
      ireego_pool_release(pool);
      return NULL;
    }
  }
  return pool;
}

void ireego_pool_release(ireego_pool *pool) {
  if (pool == NULL) return;
  pthread_mutex_lock(&pool->mutex);
  pool->closing = true;
  pool->round++;
  pthread_cond_broadcast(&pool->wake);
  pthread_mutex_unlock(&pool->mutex);
  for (int i = 0; i < pool->worker_count; i++) pthread_join(pool->workers[i].thread, NULL);
  pthread_cond_destroy(&pool->wake);
  pthread_mutex_destroy(&pool->mutex);
  free(pool);
}

int ireego_pool_threads(const ireego_pool *pool) { return pool->worker_count + 1; }

void ireego_pool_count_callers(ireego_pool *pool, int change) {
  if (pool->worker_count != 0) pool->callers += change;
}

bool ireego_pool_can_help(const ireego_pool *pool) { return pool->worker_count != 0 && !pool->busy && free_cores(pool) > 0; }

static void wake(ireego_pool *pool, uint64_t helpers) {
  int wanted = free_cores(pool) < pool->worker_count ? free_cores(pool) : pool->worker_count;
  if (wanted > 0 && helpers < (uint64_t)wanted) wanted = (int)helpers;
  if (pool->worker_count - pool->asleep >= wanted) return;
  pthread_mutex_lock(&pool->mutex);
  for (int awake = pool->worker_count - pool->asleep; awake < wanted; awake++) pthread_cond_signal(&pool->wake);
  pthread_mutex_unlock(&pool->mutex);
}

void ireego_pool_share(ireego_pool *pool, uint64_t helpers, void (*work)(void *job, int thread), void *job) {
  if (helpers == 0 || !ireego_pool_can_help(pool) || atomic_exchange(&pool->busy, true)) {
    work(job, 0);
    return;
  }
  const offer o = {work, job};
  pool->offer = &o;
  pool->round++;
  wake(pool, helpers);
  work(job, 0);
  pool->offer = NULL;
  for (unsigned turn = 1; pool->inside != 0; turn++) relax(turn);
  pool->busy = false;
}
