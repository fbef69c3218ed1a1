/* The test runs this job on a copy of the title, beside which it puts secret.txt, and into which it
 * puts `leak`, a link to that. */
#include "../support/gpu.h"
#include "jobs.h"

enum {
    FILE_TYPE = 0xF000,
    REGULAR = 0x8000,
    FOLDER = 0x4000,
};

static void title_folder(void) {
    file_facts facts, by_name;
    char text[4] = {0};
    int file = sceKernelOpen("/app0/sce_sys/../sce_sys//param.json", O_RDONLY, 0);
    CHECK(file > 2);
    SUCCEEDS(sceKernelFstat(file, &facts));
    SUCCEEDS(sceKernelStat("/app0/sce_sys/param.json", &by_name));
    CHECK((facts.mode & FILE_TYPE) == REGULAR && facts.inode == by_name.inode);
    EQUAL(sceKernelLseek(file, -2, 2), facts.size - 2);
    EQUAL(sceKernelPread(file, text, 1, 0), 1);
    EQUAL(sceKernelRead(file, text + 1, 3), 2);
    SUCCEEDS(strcmp(text, "{}\n"));
    EQUAL(sceKernelWrite(file, text, 1), KERNEL_ERROR(EBADF));
    SUCCEEDS(sceKernelClose(file));
    EQUAL(sceKernelClose(file), KERNEL_ERROR(EBADF));

    EQUAL(sceKernelOpen("/app0/eboot.bin", O_WRONLY, 0), KERNEL_ERROR(EROFS));
    EQUAL(sceKernelOpen("/app0/new", O_CREAT, 0666), KERNEL_ERROR(EROFS));
    EQUAL(sceKernelUnlink("/app0/eboot.bin"), KERNEL_ERROR(EROFS));
    EQUAL(open("/app0/absent", O_RDONLY), -1);
    EQUAL(*__error(), ENOENT);
}

static void no_way_out(void) {
    static const char *const outside[] = {"/app0/../secret.txt", "../secret.txt",
                                          "/data/../../secret.txt", "/app0x/eboot.bin", "/"};
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        EQUAL(sceKernelOpen(outside[i], O_RDONLY, 0), KERNEL_ERROR(ENOENT));
    EQUAL(sceKernelOpen("/app0/leak", O_RDONLY, 0), KERNEL_ERROR(EACCES));
    /* The host has files of its own open under these numbers. */
    for (int file = 3; file < 8; file++)
        EQUAL(sceKernelFstat(file, &(file_facts){0}), KERNEL_ERROR(EBADF));
}

static void saved_data(void) {
    file_facts facts;
    char text[8] = {0};
    SUCCEEDS(sceKernelMkdir("/savedata0/slot", 0777));
    SUCCEEDS(sceKernelStat("/savedata0/slot", &facts));
    EQUAL(facts.mode & FILE_TYPE, FOLDER);
    int file = open("/savedata0/slot/save", O_WRONLY | O_CREAT | O_EXCL, 0644);
    EQUAL(write(file, "abc", 3), 3);
    SUCCEEDS(close(file));
    EQUAL(sceKernelOpen("/savedata0/slot/save", O_CREAT | O_EXCL, 0644), KERNEL_ERROR(EEXIST));
    file = open("/savedata0/slot/save", O_RDWR | O_APPEND);
    EQUAL(sceKernelWrite(file, "de", 2), 2);
    EQUAL(lseek(file, 1, 0), 1);
    EQUAL(read(file, text, sizeof text), 4);
    SUCCEEDS(strcmp(text, "bcde"));
    SUCCEEDS(close(file));
}

static void print_to(stream *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    EQUAL(vfprintf(file, format, arguments), 2);
    va_end(arguments);
}

static void streams(void) {
    char line[8];
    CHECK(__stdinp == &_Stdin && __stdoutp == &_Stdout && __stderrp == &_Stderr);
    CHECK(!fopen("/app0/new", "w") && *__error() == EROFS);
    stream *file = fopen("/temp0/lines", "w+b");
    SUCCEEDS(setvbuf(file, NULL, 2, 0));
    CHECK(fputs("one", file) >= 0 && fputc('\n', file) == '\n' && fprintf(file, "%d", 234) == 3);
    print_to(file, "%d", 56);
    CHECK(fwrite("789a", 2, 2, file) == 2 && fflush(file) == 0 && ftell(file) == 13);
    SUCCEEDS(fseek(file, 0, 0));
    SUCCEEDS(strcmp(fgets(line, sizeof line, file), "one\n"));
    SUCCEEDS(strcmp(fgets(line, 3, file), "23"));
    CHECK(!feof(file) && fread(line, 2, 4, file) == 3 && memcmp(line, "456789", 6) == 0);
    CHECK(feof(file) && !ferror(file) && !fgets(line, sizeof line, file));
    SUCCEEDS(fclose(file));
    file = fopen("/temp0/lines", "r");
    CHECK(fputc('x', file) == -1 && ferror(file));
    SUCCEEDS(fclose(file));
}

/* A file is written from memory that the GPU has just filled, and read back for the GPU to copy. */
static void gpu_memory(void) {
    enum {
        BYTES = 200000,
        LAST = BYTES / 4 - 1
    };
    commands buffer = commands_make(64);
    uint32_t *filled = gpu_allocate(BYTES), *loaded = gpu_allocate(BYTES);
    sceAgcDcbDmaData(&buffer, 0, 3, 0, filled, 2, 0, 0xFEEDF00D, BYTES, 0, 0, 1);
    commands_finish(&buffer);
    int file = open("/temp0/scratch", O_RDWR | O_CREAT | O_TRUNC, 0600);
    EQUAL(write(file, filled, BYTES), BYTES);
    EQUAL(sceKernelPread(file, loaded, BYTES, 0), BYTES);
    SUCCEEDS(close(file));
    SUCCEEDS(sceKernelUnlink("/temp0/scratch"));
    filled[0] = 0;
    sceAgcDcbDmaData(&buffer, 0, 3, 0, filled, 3, 0, (uintptr_t)&loaded[LAST], 4, 0, 0, 1);
    commands_finish(&buffer);
    EQUAL(filled[0], 0xFEEDF00D);
}

void check_files(void) {
    title_folder();
    no_way_out();
    saved_data();
    streams();
    gpu_memory();
}
