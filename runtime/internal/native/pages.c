//go:build unix

#include "pages.h"

#include <stdint.h>
#include <sys/mman.h>

// Only an aligned stretch can be a huge page, so this maps more and cuts off both ends.
void *ireego_map(size_t size) {
  char *block = mmap(NULL, size + IREEGO_HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (block == MAP_FAILED) return NULL;
  size_t before = -(uintptr_t)block % IREEGO_HUGE_PAGE;
  if (before != 0) munmap(block, before);
  munmap(block + before + size, IREEGO_HUGE_PAGE - before);
#ifdef MADV_HUGEPAGE
  madvise(block + before, size, MADV_HUGEPAGE);  // a system that refuses gives small pages
#endif
  return block + before;
}
