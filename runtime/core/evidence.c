/* What a failure leaves on disk. It is written before anyone is told of the failure, because the
 * first thing that a program does on hearing of it may be to exit. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "runtime/core/files.h"
#include "runtime/core/report.h"
#include "runtime/record/journal.h"
#include "runtime/record/recording.h"

enum {
    KEPT_FILES = 40
};

static int is_evidence(const struct dirent *entry) {
    return fnmatch("failure-[0-9]*-[0-9]*-[0-9]*.capture", entry->d_name, 0) == 0 ||
           fnmatch("failure-[0-9]*-[0-9]*-[0-9]*.json", entry->d_name, 0) == 0;
}

/* Names start with the time, so they sort by age. */
static void remove_oldest(const char *folder) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_evidence, alphasort);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0; i < count; i++) {
        if (i < count - KEPT_FILES)
            unlinkat(descriptor, entries[i]->d_name, 0);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    if (descriptor >= 0)
        close(descriptor);
}

static void make_stem(char *stem, size_t size) {
    static atomic_uint made;
    struct tm now;
    size_t used =
        strftime(stem, size, "failure-%Y%m%d-%H%M%S", gmtime_r(&(time_t){time(NULL)}, &now));
    unsigned earlier = atomic_fetch_add(&made, 1);
    snprintf(stem + used, size - used, earlier ? "-%d-%u" : "-%d", getpid(), earlier + 1);
}

static void add_line(agate_error *error, const char *title, const char *text) {
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "\n  %-17s %.1000s", title, text);
}

static void render(agate_device *device) {
    free(device->report);
    device->report = json_dumps(device->findings, JSON_INDENT(2));
}

static void save(agate_device *device, agate_error *failure) {
    uint64_t epoch, batch;
    const char *folder = device->options.failure_folder;
    bool wanted =
        folder && failure->status != AGATE_BAD_INPUT && journal_start(device, &epoch, &batch);
    char stem[80], name[sizeof stem + 8], path[PATH_MAX];
    if (wanted) {
        make_stem(stem, sizeof stem);
        snprintf(path, sizeof path, "%s/%s.capture", folder, stem);
        make_folders(path);
    }
    capture_error problem;
    const char *capture = recording_save_failure(device, device->report ? device->report : "{}",
                                                 wanted ? path : NULL, &problem);
    if (capture) {
        add_line(failure, "capture:", capture);
        json_object_set_new(device->findings, "capture", json_string(capture));
        render(device);
    } else if (*problem.message) {
        add_line(failure, "no capture:", problem.message);
    }
    if (!wanted || !device->report)
        return;
    snprintf(name, sizeof name, "%s.json", stem);
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (write_into_folder(folder, name, device->report, strlen(device->report)))
        add_line(failure, "report:", path);
    else
        add_line(failure, "no report:", strerror(errno));
    remove_oldest(folder);
}

void report_publish(agate_device *device) {
    if (!device_failed(device) || atomic_load(&device->published))
        return;
    device_lock(device);
    if (!atomic_load(&device->published)) {
        agate_error failure = device->failure;
        render(device);
        save(device, &failure);
        pthread_mutex_lock(&device->failure_lock);
        device->failure = failure;
        pthread_mutex_unlock(&device->failure_lock);
        if (device->options.on_failure && device->report)
            device->options.on_failure(device->options.log_context, device->report);
        atomic_store(&device->published, true);
    }
    device_unlock(device);
}

const char *agate_device_report(agate_device *device) {
    report_publish(device);
    return atomic_load(&device->published) ? device->report : NULL;
}
