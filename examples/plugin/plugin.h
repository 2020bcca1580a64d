// The layouts of an IREE executable plugin, version 0.1. IREE's own executable_plugin.h serves equally well.
#ifndef PLUGIN_H
#define PLUGIN_H

#include <stddef.h>
#include <stdint.h>

enum { PLUGIN_VERSION = 1 };

// A feature: the plugin uses no library, not even libc, so it also loads as an embedded ELF.
enum { PLUGIN_STANDALONE = 1 };

typedef uintptr_t plugin_status;
enum { PLUGIN_OK = 0, PLUGIN_INVALID_ARGUMENT = 3, PLUGIN_NOT_FOUND = 5 };

// The host's allocator. Allocating stores a block of *size bytes in *pointer, and freeing takes it from there.
enum { PLUGIN_ALLOCATE = 0, PLUGIN_FREE = 3 };
typedef struct {
  void *self;
  plugin_status (*control)(void *self, int command, const size_t *size, void **pointer);
} plugin_allocator;

// Text that need not end in a zero.
typedef struct {
  const char *data;
  size_t size;
} plugin_text;

typedef struct {
  plugin_text key, value;
} plugin_parameter;

// What a model imports. A name that begins with '?' is optional. A function that is not NULL is taken already.
typedef struct {
  size_t count;
  const char *const *names;
  int (**functions)(void *params, void *context, void *reserved);
  void **contexts;
} plugin_imports;

// For resolve to report that an optional import is still open.
enum { PLUGIN_MISSING_OPTIONAL = 1 };

typedef struct {
  uint32_t version;
  const char *name, *description;
  uint32_t features, sanitizer;
  uint64_t reserved[8];
} plugin_header;

typedef struct {
  const plugin_header *header;
  plugin_status (*load)(const plugin_allocator *allocator, size_t count, const plugin_parameter *parameters, void **self);
  void (*unload)(void *self);
  plugin_status (*resolve)(void *self, const plugin_imports *imports, uint32_t *resolution);
} plugin;

// The one function that a plugin exports. It returns NULL if the host is too old.
__attribute__((visibility("default"))) const plugin *iree_hal_executable_plugin_query(uint32_t max_version, void *reserved);

#endif
