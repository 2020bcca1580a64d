/* A QEMU plugin that counts instructions between marks in the code, and can model what they cost a Cortex-M4.
 *
 *   -plugin count.so,mark=ADDRESS,mark=ADDRESS,...,m4=on
 *
 * Control must reach a mark by a jump. Each time it does, a line on stderr gives the mark's index and the instructions
 * and cycles since the line before. Costs follow the timing table of the M4's reference manual, at zero wait states. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Distributions ship no header for plugins. These entry points are the same in versions 1 and 2 of the interface. */
struct tb;
struct insn;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, struct tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct tb *, void (*callback)(unsigned, void *), int flags, void *);
size_t qemu_plugin_tb_n_insns(const struct tb *);
uint64_t qemu_plugin_tb_vaddr(const struct tb *);
struct insn *qemu_plugin_tb_get_insn(const struct tb *, size_t);
void *qemu_plugin_insn_haddr(const struct insn *);

int qemu_plugin_version = INTERFACE_VERSION;

enum { PIPELINE_REFILL = 2, DIVIDE = 7, FLOAT_DIVIDE = 14, FLOAT_MULTIPLY_ADD = 3 };
enum { MAX_MARKS = 8, NO_MARK = -1 };

typedef struct {
  unsigned cycles;
  bool single_load;
} cost;

/* A run of instructions that is entered only at its first. */
typedef struct {
  uint64_t begin, end;
  unsigned instructions, cycles;
  bool starts_with_load, ends_with_load;
  int mark;
} block;

static uint64_t marks[MAX_MARKS];
static int mark_count;
static bool models_m4;

static uint64_t instructions, cycles;
static const block *previous = &(const block){0};

static cost plain(unsigned n) { return (cost){n, false}; }
static cost transfer(bool load) { return (cost){load ? 2 : 1, load}; }

static cost narrow_cost(uint16_t op) {
  if ((op & 0xF800) == 0x4800) return transfer(true);                            /* LDR, literal */
  if ((op & 0xF000) == 0x5000) return transfer(((op >> 9) & 7) >= 3);            /* register offset */
  if (op >= 0x6000 && op < 0xA000) return transfer(op & 0x0800);                 /* immediate offset */
  if ((op & 0xF600) == 0xB400) return plain(1 + __builtin_popcount(op & 0x1FF)); /* PUSH, POP */
  if ((op & 0xF000) == 0xC000) return plain(1 + __builtin_popcount(op & 0xFF));  /* LDM, STM */
  return plain(1);
}

static cost float_cost(uint16_t hi, uint16_t lo) {
  unsigned opcode = ((hi >> 5) & 4) | ((hi >> 4) & 3);
  bool square_root = opcode == 7 && (hi & 0xF) == 1 && (lo & 0xC0) == 0xC0;
  if (opcode == 4 || square_root) return plain(FLOAT_DIVIDE);
  return plain(opcode <= 1 || opcode == 5 || opcode == 6 ? FLOAT_MULTIPLY_ADD : 1);
}

static cost wide_cost(uint16_t hi, uint16_t lo) {
  if ((hi & 0xFE40) == 0xE800) return plain(1 + __builtin_popcount(lo)); /* LDM, STM */
  if ((hi & 0xFE40) == 0xE840) return plain(hi & 0x0120 ? 3 : 2);        /* LDRD, STRD; TBB, exclusives */
  if ((hi & 0xFE00) == 0xF800) return transfer(hi & 0x0010);             /* LDR, STR */
  if ((hi & 0xFFD0) == 0xFB90) return plain(DIVIDE);                     /* SDIV, UDIV */
  if ((hi & 0xFFE0) == 0xEC40) return plain(2);                          /* VMOV, two core registers */
  if ((hi & 0xFF20) == 0xED00) return transfer(hi & 0x0010);             /* VLDR, VSTR */
  if ((hi & 0xFE00) == 0xEC00) return plain(1 + (lo & 0xFF));            /* VLDM, VSTM */
  if ((hi & 0xFF00) == 0xEE00 && !(lo & 0x10)) return float_cost(hi, lo);
  return plain(1);
}

/* Sizes come from the encoding, since QEMU 7.2 adds what it peeked at to the size of an instruction near a page's end. */
static void add_m4_costs(block *b, const struct tb *tb) {
  for (size_t i = 0; i < b->instructions; i++) {
    const uint16_t *code = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(tb, i));
    if (!code) return; /* the core has strayed out of memory */
    bool wide = code[0] >= 0xE800;
    cost c = wide ? wide_cost(code[0], code[1]) : narrow_cost(code[0]);
    /* A load that follows a load overlaps its address phase with the other's data phase. */
    b->cycles += c.cycles - (c.single_load && b->ends_with_load);
    if (i == 0) b->starts_with_load = c.single_load;
    b->ends_with_load = c.single_load;
    b->end += wide ? 4 : 2;
  }
}

static void on_execute(unsigned cpu, void *data) {
  (void)cpu;
  const block *b = data;
  if (b->mark != NO_MARK) {
    fprintf(stderr, "ireego-count %d %" PRIu64 " %" PRIu64 "\n", b->mark, instructions, cycles);
    instructions = cycles = 0;
  }
  instructions += b->instructions;
  cycles += b->cycles;
  if (b->begin != previous->end) {
    cycles += PIPELINE_REFILL;
  } else {
    /* QEMU also ends a block at a page's end, which must not make a cost depend on where code is linked. */
    cycles -= previous->ends_with_load && b->starts_with_load;
  }
  previous = b;
}

static void on_translate(uint64_t id, struct tb *tb) {
  (void)id;
  block *b = calloc(1, sizeof *b); /* lasts as long as QEMU */
  if (!b) abort();
  b->begin = b->end = qemu_plugin_tb_vaddr(tb);
  b->instructions = qemu_plugin_tb_n_insns(tb);
  b->mark = NO_MARK;
  for (int i = 0; i < mark_count; i++) {
    if (marks[i] == b->begin) b->mark = i;
  }
  if (models_m4) add_m4_costs(b, tb);
  qemu_plugin_register_vcpu_tb_exec_cb(tb, on_execute, 0, b);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  (void)info;
  for (int i = 0; i < argc; i++) {
    if (!strcmp(argv[i], "m4=on")) {
      models_m4 = true;
    } else if (mark_count == MAX_MARKS || sscanf(argv[i], "mark=%" SCNx64, &marks[mark_count++]) != 1) {
      fprintf(stderr, "error: the counting plugin cannot take %s\n", argv[i]);
      return 1;
    }
  }
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
  return 0;
}
