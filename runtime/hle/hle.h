/* The HLE core: loads a PS5 title, serves its imports, and runs its x86-64 code natively.
 *
 * Open a title, prepare the process, make a device, and run. A title owns fixed addresses and
 * threads that cannot be taken back, so a process runs at most one. */
#ifndef AGATE_HLE_H
#define AGATE_HLE_H

#include "agate/agate.h"

/* ---- Titles and their imports; none of this needs a GPU ---- */

#define HLE_NID_SIZE 12 /* Eleven characters and a terminator. */

typedef struct hle_title hle_title;

/* `path` is a title folder, or an executable: an ELF or an unencrypted SELF. */
agate_status hle_title_open(const char *path, hle_title **title, agate_error *error);
void hle_title_close(hle_title *title);

/* From sce_sys/param.json, else from the file's name. The id is safe as a file name. */
const char *hle_title_id(const hle_title *title);
const char *hle_title_name(const hle_title *title);

typedef struct hle_import {
    const char *nid;
    const char *library;
    const char *name;     /* NULL unless Agate serves it. */
    const char *importer; /* The file that imports it; NULL in the list of what Agate serves. */
    const char *provider; /* "Agate", a bundled module's file name, or NULL if it is missing. */
    bool is_data;
} hle_import;

typedef void hle_import_visitor(void *context, const hle_import *import);

/* The imports of the executable and of the bundled modules that it needs. */
void hle_title_imports(const hle_title *title, hle_import_visitor *visit, void *context);

/* Everything that Agate serves. */
void hle_served_imports(hle_import_visitor *visit, void *context);

/* The name by which titles import and export a symbol. */
void hle_nid(const char *name, char nid[HLE_NID_SIZE]);

/* ---- Running ---- */

enum hle_button {
    HLE_BUTTON_L3 = 1 << 1,
    HLE_BUTTON_R3 = 1 << 2,
    HLE_BUTTON_OPTIONS = 1 << 3,
    HLE_BUTTON_UP = 1 << 4,
    HLE_BUTTON_RIGHT = 1 << 5,
    HLE_BUTTON_DOWN = 1 << 6,
    HLE_BUTTON_LEFT = 1 << 7,
    HLE_BUTTON_L2 = 1 << 8,
    HLE_BUTTON_R2 = 1 << 9,
    HLE_BUTTON_L1 = 1 << 10,
    HLE_BUTTON_R1 = 1 << 11,
    HLE_BUTTON_TRIANGLE = 1 << 12,
    HLE_BUTTON_CIRCLE = 1 << 13,
    HLE_BUTTON_CROSS = 1 << 14,
    HLE_BUTTON_SQUARE = 1 << 15,
    HLE_BUTTON_TOUCH_PAD = 1 << 20,
};

#define HLE_STICK_CENTRE 128

typedef struct hle_pad_input {
    uint32_t buttons;    /* hle_button bits. */
    uint8_t sticks[4];   /* Left x and y, right x and y. Zero is left or up. */
    uint8_t triggers[2]; /* L2, R2. */
} hle_pad_input;

typedef struct hle_pad_output {
    uint8_t motors[2]; /* Large, small. */
    uint8_t light[3];  /* Red, green, blue. */
} hle_pad_output;

typedef agate_picture hle_picture;

/* The callbacks run on the thread that called hle_run, and may be NULL. */
typedef struct hle_options {
    const char *data_folder; /* Holds the writable mounts; made when first used. */
    char *const *arguments;  /* For main, after the program's name; ends with NULL. */
    uint32_t frames;         /* Stop after this many flips; zero never stops. */
    bool unpaced;            /* Flip at once, not at the next of 59.94 refreshes a second. */
    bool keep_picture;       /* Leave the last picture in the result. */
    bool trace;              /* Log every call into a system library to standard error. */
    bool print_to_stderr;    /* The title's standard output goes there too. */
    void (*flipped)(void *context);
    void (*show)(void *context, const hle_picture *picture);
    /* Called at every refresh. Returning false ends the run, as closing a window does. */
    bool (*poll)(void *context, const hle_pad_output *output, hle_pad_input *input);
    void *context;
} hle_options;

typedef struct hle_result {
    uint32_t frames;
    double first_frame_seconds; /* From the title's start to its first flip. */
    double mean_frame_seconds;  /* Between flips; zero with fewer than two. */
    double worst_frame_seconds;
    hle_picture picture; /* Free `pixels`, which is NULL if nothing was kept. */
} hle_result;

/* Claims the guest's addresses and the fault signals. Call it before making the device, whose
 * driver could take those addresses. */
agate_status hle_prepare(agate_error *error);

/* Returns when the title exits or fails, or the options end the run. By then the title no longer
 * uses the device, which may be destroyed; `title` must stay open until the process ends. */
agate_status hle_run(hle_title *title, agate_device *device, const hle_options *options,
                     hle_result *result, agate_error *error);

#endif
