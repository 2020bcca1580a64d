// The layouts that IREE's compiled code and plugins share with a runtime: version 0.6 of its executable_library.h
// and version 0.1 of its executable_plugin.h, under our own names.
#ifndef IREEGO_ABI_H
#define IREEGO_ABI_H

#include <stddef.h>
#include <stdint.h>

enum {
  ABI_LIBRARY_VERSION = 6,
  ABI_PLUGIN_VERSION = 1,
  ABI_MAX_BINDINGS = 64,
  ABI_LOCAL_PAGE_SIZE = 4096,
};

typedef int (*abi_import)(void *params, void *context, void *reserved);

typedef struct {
  const uint32_t *constants;
  int (*import_thunk)(abi_import function, void *params, void *context, void *reserved);
  void **import_functions;
  void **import_contexts;
  uint64_t processor[8];
} abi_environment;

typedef struct {
  uint32_t size_x, size_y;
  uint16_t size_z;
  uint16_t constant_count;
  uint32_t count_x, count_y;
  uint16_t count_z;
  uint8_t max_concurrency;
  uint8_t binding_count;
  const uint32_t *constants;
  void *const *bindings;
  const size_t *binding_sizes;
} abi_dispatch;

typedef struct {
  uint32_t x, y;
  uint16_t z;
  uint16_t reserved;
  uint32_t processor;
  void *local_memory;
  uint32_t local_memory_size;
} abi_workgroup;

// Compiled code assumes that all three are aligned to 16 bytes.
typedef int (*abi_kernel)(const abi_environment *, const abi_dispatch *, const abi_workgroup *);

typedef struct {
  uint64_t flags;
  uint16_t local_memory_pages;
  uint8_t constant_count, binding_count;
  uint32_t size_x, size_y;
  uint16_t size_z, parameter_count;
  uint64_t reserved[5];
} abi_kernel_attributes;

typedef struct {
  uint32_t version;
  char *name;
  uint32_t features;
  uint32_t sanitizer;
} abi_library_header;

typedef struct {
  abi_library_header *header;
  uint32_t import_count;
  char **imports;
  uint32_t export_count;
  uintptr_t *kernels;
  abi_kernel_attributes *attributes;
  void *parameters, *occupancy;
  char **names;
  void *tags, *parameter_names, *source_locations, *stage_locations;
  uint32_t constant_count;
} abi_library;

// A plugin's status is 0 or a code.
typedef uintptr_t abi_status;
enum {
  ABI_NOT_FOUND = 5,
  ABI_EXHAUSTED = 8,
  ABI_UNIMPLEMENTED = 12,
  ABI_CODE_MASK = 0x1f,
};

enum { ABI_MALLOC, ABI_CALLOC, ABI_REALLOC, ABI_FREE };

typedef struct {
  void *self;
  abi_status (*control)(void *self, int command, const size_t *size, void **pointer);
} abi_allocator;

typedef struct {
  char *key;
  size_t key_size;
  char *value;
  size_t value_size;
} abi_parameter;

typedef struct {
  size_t count;
  char **names;
  void **functions;
  void **contexts;
} abi_imports;

enum { ABI_PLUGIN_STANDALONE = 1 };

typedef struct {
  uint32_t version;
  char *name;
  char *description;
  uint32_t features;
  uint32_t sanitizer;
} abi_plugin_header;

typedef struct {
  abi_plugin_header *header;
  abi_status (*load)(const abi_allocator *environment, size_t count, const abi_parameter *parameters, void **self);
  void (*unload)(void *self);
  abi_status (*resolve)(void *self, const abi_imports *imports, uint32_t *resolution);
} abi_plugin;

#endif
