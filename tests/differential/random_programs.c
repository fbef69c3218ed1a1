/* Compares the recompiler with the interpreter on random programs, and shrinks those that differ.
 */
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tests/differential/generator.h"
#include "tests/differential/rig.h"

static const char usage[] =
    "usage: random_programs [--first SEED] [--count N] [--features BITS] [--wide] [--validate]\n"
    "                       [--device TEXT] [--no-shrink] [--print] [--ir] [--executed]\n"
    "Modules run on the evaluator, unless --device names a driver; '' is the default one.\n";

enum {
    SEEDS_IN_ONE_MODE = 25,
    MOST_FAILURES = 20
};

typedef struct settings {
    uint64_t first;
    uint64_t count;
    unsigned features;
    bool shrinks;
    bool prints;
    bool lists_opcodes;
    bool prints_ir; /* Of a program that fails, once it is shrunk. */
} settings;

static settings parse(int argc, char **argv, rig *r) {
    static const struct option options[] = {
        {"first", 1, NULL, 's'},
        {"count", 1, NULL, 'n'},
        {"features", 1, NULL, 'f'},
        {"wide", 0, NULL, 'w'},
        {"validate", 0, NULL, 'v'},
        {"device", 1, NULL, 'd'},
        {"no-shrink", 0, NULL, 'k'},
        {"print", 0, NULL, 'p'},
        {"ir", 0, NULL, 'i'},
        {"executed", 0, NULL, 'e'},
        {0},
    };
    settings chosen = {.count = 500, .features = FEATURE_ALL, .shrinks = true};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 's': chosen.first = strtoull(optarg, NULL, 0); break;
        case 'n': chosen.count = strtoull(optarg, NULL, 0); break;
        case 'f': chosen.features = (unsigned)strtoul(optarg, NULL, 0); break;
        case 'w': r->options.wide_lanes = true; break;
        case 'v': r->validates = true; break;
        case 'd': r->options.device = optarg; break;
        case 'k': chosen.shrinks = false; break;
        case 'p': chosen.prints = true; break;
        case 'i': chosen.prints_ir = true; break;
        case 'e': chosen.lists_opcodes = true; break;
        default: fputs(usage, stderr); exit(2);
        }
    }
    r->on_device = r->options.device != NULL;
    r->options.validate = r->validates ? AGATE_VALIDATE_CORE : 0;
    return chosen;
}

int main(int argc, char **argv) {
    static rig r;
    static program p;
    settings chosen = parse(argc, argv, &r);
    unsigned failures = 0;
    uint64_t done = 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (; done < chosen.count && failures < MOST_FAILURES; done++) {
        uint64_t seed = chosen.first + done;
        /* Only --exact pins every bit of a float, so the default mode runs without them. */
        bool exact = seed / SEEDS_IN_ONE_MODE % 2;
        if (exact != r.options.exact)
            rig_close(&r);
        r.options.exact = exact;
        r.host = choose_host(seed);
        generate_random_program(&p, seed, chosen.features & ~(exact ? 0 : FEATURE_FLOATS));
        if (chosen.prints)
            program_print(&p, stdout);
        verdict result = rig_run(&r, &p);
        if (result != VERDICT_SAME) {
            failures++;
            printf("FAIL seed %" PRIu64 ": %.*s\n", seed, (int)strcspn(r.report, "\n"), r.report);
            if (chosen.shrinks)
                rig_shrink(&r, &p, result);
            r.prints_ir = chosen.prints_ir;
            if (r.prints_ir)
                rig_run(&r, &p);
            r.prints_ir = false;
        }
        if (done % 10000 == 9999)
            printf("%" PRIu64 " so far\n", done + 1);
    }
    rig_close(&r);
    if (chosen.lists_opcodes)
        rig_print_executed(&r);
    if (!r.on_device)
        printf("%u ran wide\n", r.wide_runs);
    printf("%" PRIu64 " programs, %u failed\n", done, failures);
    return failures != 0;
}
