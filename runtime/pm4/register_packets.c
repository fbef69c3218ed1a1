/* Packets that write registers. */
#include "runtime/pm4/parser.h"

enum {
    LOAD_CHUNK_DWORDS = 512
};

typedef struct bank {
    uint32_t first;
    uint32_t end;
} bank;

static const bank sh_bank = {REG_BANK_SH, REG_BANK_CONTEXT};
static const bank context_bank = {REG_BANK_CONTEXT, REG_BANK_UCONFIG};
static const bank uconfig_bank = {REG_BANK_UCONFIG, REG_COUNT};

static bool set_run(parser *self, bank in, uint32_t offset, const uint32_t *values,
                    uint32_t count) {
    if (offset + count > in.end - in.first)
        return device_fail(self->device, AGATE_GUEST_FAULT,
                           "register offset 0x%X is outside its bank of 0x%X", offset + count - 1,
                           in.end - in.first);
    for (uint32_t i = 0; i < count; i++)
        registers_set(&self->regs, in.first + offset + i, values[i]);
    return true;
}

/* Bits 31:28 of the first word select among a register's internal copies. */
static bool set_from_packet(parser *self, bank in, const packet *p) {
    return set_run(self, in, p->body[0] & 0xFFFF, p->body + 1, p->dwords - 1);
}

/* Records of an offset and a value. AGC marks placeholders with bit 31 of the offset. */
static bool set_records(parser *self, bank in, const uint32_t *words, uint32_t count) {
    for (uint32_t i = 0; i < count; i += 2)
        if (!(words[i] >> 31) && !set_run(self, in, words[i] & 0x0FFFFFFF, &words[i + 1], 1))
            return false;
    return true;
}

static bool load(parser *self, bank in, const packet *p) {
    if (p->body[0] & 1)
        return device_fail(self->device, AGATE_GUEST_FAULT,
                           "loading from an offset into shadowed state is not supported");
    uint64_t address = packet_address(p, 0) & ~3ull;
    bool records = p->body[2] >> 31;
    uint32_t total = (p->body[3] & 0x3FFF) << records;
    for (uint32_t done = 0; done < total; done += LOAD_CHUNK_DWORDS) {
        uint32_t words[LOAD_CHUNK_DWORDS];
        uint32_t count = total - done < LOAD_CHUNK_DWORDS ? total - done : LOAD_CHUNK_DWORDS;
        if (!parser_read(self, address + done * sizeof *words, words, count * sizeof *words))
            return false;
        if (!(records ? set_records(self, in, words, count)
                      : set_run(self, in, (p->body[2] & 0xFFFF) + done, words, count)))
            return false;
    }
    return true;
}

bool run_SET_SH_REG(parser *self, const packet *p) {
    return set_from_packet(self, sh_bank, p);
}

bool run_SET_SH_REG_INDEX(parser *self, const packet *p) {
    return set_from_packet(self, sh_bank, p);
}

bool run_SET_CONTEXT_REG(parser *self, const packet *p) {
    return set_from_packet(self, context_bank, p);
}

bool run_SET_CONTEXT_REG_INDEX(parser *self, const packet *p) {
    return set_from_packet(self, context_bank, p);
}

bool run_SET_UCONFIG_REG(parser *self, const packet *p) {
    /* The console's library sends its markers to the thread trace. */
    if ((p->body[0] & 0xFFFF) == REG_SQ_THREAD_TRACE_USERDATA_2 - REG_BANK_UCONFIG)
        parser_note_marker(self, p->body + 1, p->dwords - 1);
    return set_from_packet(self, uconfig_bank, p);
}

bool run_SET_UCONFIG_REG_INDEX(parser *self, const packet *p) {
    return set_from_packet(self, uconfig_bank, p);
}

bool run_LOAD_SH_REG_INDEX(parser *self, const packet *p) {
    return load(self, sh_bank, p);
}

bool run_LOAD_CONTEXT_REG_INDEX(parser *self, const packet *p) {
    return load(self, context_bank, p);
}

bool run_LOAD_UCONFIG_REG_INDEX(parser *self, const packet *p) {
    return load(self, uconfig_bank, p);
}

bool run_CONTEXT_REG_RMW(parser *self, const packet *p) {
    uint32_t offset = p->body[0] & 0xFFFF;
    uint32_t mask = p->body[1];
    uint32_t old = self->regs.values[(REG_BANK_CONTEXT + offset) % REG_COUNT];
    uint32_t value = (old & ~mask) | (p->body[2] & mask);
    return set_run(self, context_bank, offset, &value, 1);
}

bool run_CLEAR_STATE(parser *self, const packet *p) {
    /* The console's firmware adds commands that push and pop the context. */
    if (p->body[0] & 0xF)
        return device_fail(self->device, AGATE_GUEST_FAULT, "command %u is not supported",
                           p->body[0] & 0xF);
    registers_clear_context(&self->regs);
    return true;
}

/* It chooses what is saved to memory for preemption, which never happens here. */
bool run_CONTEXT_CONTROL(parser *self, const packet *p) {
    (void)self, (void)p;
    return true;
}

bool parser_register(parser *self, uint32_t dword_address, uint32_t *reg) {
    if (!registers_find(dword_address, reg))
        return device_fail(self->device, AGATE_GUEST_FAULT,
                           "the register at dword address 0x%X is not open to user queues",
                           dword_address);
    return true;
}
