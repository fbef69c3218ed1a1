#include "title.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hle/libraries.h"

static bool is_same_file(const char *left, const char *right) {
    struct stat a, b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

agate_status title_add_module(hle_title *title, const char *path, guest_module **module,
                              agate_error *error) {
    for (uint32_t i = 0; i < title->module_count; i++) {
        if (is_same_file(title->modules[i]->path, path)) {
            *module = title->modules[i];
            return AGATE_OK;
        }
    }
    if (title->module_count == MAX_MODULES)
        return agate_fail(error, AGATE_BAD_INPUT, "%s: a title may have at most %d modules", path,
                          MAX_MODULES);
    if (module_open(path, module, error))
        return AGATE_BAD_INPUT;
    title->modules[title->module_count++] = *module;
    (*module)->id = title->module_count;
    return AGATE_OK;
}

guest_module *title_exporter(const hle_title *title, const char *nid) {
    for (uint32_t i = 0; i < title->module_count; i++)
        if (module_export(title->modules[i], nid))
            return title->modules[i];
    return NULL;
}

/* Agate stands in for a bundled system library, such as libc, so that one is not wanted by name. */
static agate_status want_by_name(hle_title *title, const char *name, agate_error *error) {
    const char *extension = strrchr(name, '.');
    char *stem = hle_format("%.*s", (int)(extension ? extension - name : INT32_MAX), name);
    char *path = hle_format("%s/sce_module/%s.prx", title->folder, stem);
    guest_module *module;
    agate_status status = AGATE_OK;
    if (!library_is_served(stem) && !strchr(stem, '/') && access(path, F_OK) == 0) {
        status = title_add_module(title, path, &module, error);
        if (status == AGATE_OK)
            status = title_want(title, module, error);
    }
    free(path);
    free(stem);
    return status;
}

/* The recursion is at most MAX_MODULES deep. */
agate_status title_want(hle_title *title, guest_module *module, agate_error *error) {
    if (module->wanted)
        return AGATE_OK;
    module->wanted = true;
    for (uint32_t i = 0; i < module->needed_count; i++)
        if (want_by_name(title, module->needed[i], error))
            return AGATE_BAD_INPUT;
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        const module_symbol *symbol = &module->symbols[i];
        if (symbol->defined || library_find(symbol->nid))
            continue;
        guest_module *exporter = title_exporter(title, symbol->nid);
        if (exporter && title_want(title, exporter, error))
            return AGATE_BAD_INPUT;
    }
    title->order[title->order_count++] = module;
    return AGATE_OK;
}

static int is_module_file(const struct dirent *entry) {
    const char *extension = strrchr(entry->d_name, '.');
    return extension && (strcmp(extension, ".prx") == 0 || strcmp(extension, ".sprx") == 0);
}

/* A module that cannot be read is an error only if something needs it by name. */
static void add_bundled_modules(hle_title *title) {
    char *folder = hle_format("%s/sce_module", title->folder);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_module_file, alphasort);
    for (int i = 0; i < count; i++) {
        char *path = hle_format("%s/%s", folder, entries[i]->d_name);
        guest_module *module;
        title_add_module(title, path, &module, &(agate_error){0});
        free(path);
        free(entries[i]);
    }
    free(entries);
    free(folder);
}

static const char *localised_name(const json_t *parameters) {
    const json_t *names = json_object_get(parameters, "localizedParameters");
    const char *language = json_string_value(json_object_get(names, "defaultLanguage"));
    return json_string_value(
        json_object_get(json_object_get(names, language ? language : "en-US"), "titleName"));
}

static agate_status read_parameters(hle_title *title, agate_error *error) {
    char *path = hle_format("%s/sce_sys/param.json", title->folder);
    json_t *parameters = NULL;
    json_error_t cause;
    agate_status status = AGATE_OK;
    if (access(path, F_OK) == 0 && !(parameters = json_load_file(path, 0, &cause)))
        status =
            agate_fail(error, AGATE_BAD_INPUT, "%s: line %d: %s", path, cause.line, cause.text);
    const char *id = json_string_value(json_object_get(parameters, "titleId"));
    const char *name = localised_name(parameters), *file = title->modules[0]->file_name;
    if (!id || !*id)
        id = strcmp(file, "eboot.bin") == 0 ? basename(title->folder) : file;
    title->name = hle_format("%s", name ? name : id);
    title->id = hle_format("%.64s", id);
    for (char *letter = title->id; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '-')
            *letter = '_';
    json_decref(parameters);
    free(path);
    return status;
}

static agate_status open_executable(hle_title *title, const char *path, agate_error *error) {
    guest_module *executable;
    if (title_add_module(title, path, &executable, error))
        return AGATE_BAD_INPUT;
    if (!executable->is_executable)
        return agate_fail(error, AGATE_BAD_INPUT, "%s: a module, not a title's executable", path);
    char *folder = hle_format("%.*s.", (int)(executable->file_name - executable->path), path);
    title->folder = realpath(folder, NULL);
    free(folder);
    if (!title->folder)
        return agate_fail(error, AGATE_BAD_INPUT, "%s: %s", path, strerror(errno));
    add_bundled_modules(title);
    if (read_parameters(title, error))
        return AGATE_BAD_INPUT;
    return title_want(title, executable, error);
}

agate_status hle_title_open(const char *path, hle_title **title, agate_error *error) {
    struct stat facts;
    bool is_folder = stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
    char *file = hle_format("%s%s", path, is_folder ? "/eboot.bin" : "");
    *title = hle_allocate(1, sizeof **title);
    agate_status status = open_executable(*title, file, error);
    free(file);
    if (status != AGATE_OK) {
        hle_title_close(*title);
        *title = NULL;
    }
    return status;
}

void hle_title_close(hle_title *title) {
    for (uint32_t i = 0; i < title->module_count; i++)
        module_close(title->modules[i]);
    free(title->name);
    free(title->id);
    free(title->folder);
    free(title);
}

const char *hle_title_id(const hle_title *title) {
    return title->id;
}

const char *hle_title_name(const hle_title *title) {
    return title->name;
}

static hle_import describe_import(const hle_title *title, const guest_module *module,
                                  const module_symbol *symbol) {
    const library_export *served = library_find(symbol->nid);
    const guest_module *exporter = title_exporter(title, symbol->nid);
    hle_import import = {.nid = symbol->nid,
                         .library = symbol->library,
                         .importer = module->file_name,
                         .is_data = symbol->type == STT_OBJECT || symbol->type == STT_TLS};
    if (served) {
        import.name = served->name;
        import.provider = "Agate";
    } else if (exporter) {
        import.provider = exporter->file_name;
    }
    return import;
}

void hle_title_imports(const hle_title *title, hle_import_visitor *visit, void *context) {
    for (uint32_t i = 0; i < title->module_count; i++) {
        const guest_module *module = title->modules[i];
        for (uint32_t j = 0; module->wanted && j < module->symbol_count; j++) {
            if (module->symbols[j].defined || !module->symbols[j].nid[0])
                continue;
            hle_import import = describe_import(title, module, &module->symbols[j]);
            visit(context, &import);
        }
    }
}
