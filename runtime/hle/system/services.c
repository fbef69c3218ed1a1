/* The small service libraries: one user who is always signed in, and a title that is always in
 * front. */
#include <string.h>

#include "hle/libraries.h"
#include "hle/process/process.h"
#include "pad.h"

/* ---- libSceSysmodule. Every import is bound at the start, so loading only keeps a count. ---- */

#define SYSMODULE_INVALID_ID ((int)0x805A1000)
#define SYSMODULE_NOT_LOADED ((int)0x805A1001)
#define SYSMODULE_INTERNAL 0x80000000u

enum {
    MODULE_IDS = 0x200
};

static uint32_t load_counts[2][MODULE_IDS];

static int count_load(uint32_t id, int change) {
    uint32_t number = id & ~SYSMODULE_INTERNAL;
    if (number == 0 || number >= MODULE_IDS)
        return SYSMODULE_INVALID_ID;
    uint32_t *count = &load_counts[id >> 31][number];
    process_lock(LOCK_STATE);
    bool known = *count > 0 || change > 0;
    if (known)
        *count += (uint32_t)change;
    process_unlock(LOCK_STATE);
    return known ? 0 : SYSMODULE_NOT_LOADED;
}

static int sceSysmoduleLoadModule(uint16_t id) {
    return count_load(id, 1);
}

static int sceSysmoduleIsLoaded(uint16_t id) {
    return count_load(id, 0);
}

static int sceSysmoduleLoadModuleInternal(uint32_t id) {
    return count_load(id, 1);
}

static int sceSysmoduleUnloadModuleInternal(uint32_t id) {
    return count_load(id, -1);
}

const library_export sysmodule_exports[] = {
    EXPORT(sceSysmoduleLoadModule),
    EXPORT(sceSysmoduleIsLoaded),
    EXPORT(sceSysmoduleLoadModuleInternal),
    EXPORT(sceSysmoduleUnloadModuleInternal),
    {0},
};

/* ---- libSceSystemService ---- */

#define SYSTEM_SERVICE_PARAMETER ((int)0x80A10003)

typedef struct system_status {
    int32_t event_count;
    bool overlaid, in_background, play_area_overlaid;
} system_status;

/* Agate shows no splash screen, so there is none to hide. */
static int sceSystemServiceHideSplashScreen(void) {
    return 0;
}

static int sceSystemServiceGetStatus(system_status *status) {
    if (!status)
        return SYSTEM_SERVICE_PARAMETER;
    *status = (system_status){0};
    return 0;
}

/* A window shows the whole picture. */
static int sceSystemServiceGetDisplaySafeAreaInfo(float *ratio) {
    if (!ratio)
        return SYSTEM_SERVICE_PARAMETER;
    *ratio = 1;
    return 0;
}

static int sceSystemServiceParamGetInt(int id, int *value) {
    static const struct {
        int id, value;
    } settings[] = {
        {1, 1},    /* Language: English (United States). */
        {2, 0},    /* Dates: year, month, day. */
        {3, 1},    /* Times: 24 hours. */
        {4, 0},    /* Minutes ahead of UTC. */
        {5, 0},    /* Summer time. */
        {7, 0},    /* Parental level. */
        {100, 0},  /* Closed captions. */
        {208, 0},  /* Screen reader. */
        {1000, 1}, /* Cross confirms. */
    };
    for (size_t i = 0; value && i < COUNT_OF(settings); i++) {
        if (settings[i].id == id) {
            *value = settings[i].value;
            return 0;
        }
    }
    return SYSTEM_SERVICE_PARAMETER;
}

const library_export system_service_exports[] = {
    EXPORT(sceSystemServiceHideSplashScreen),
    EXPORT(sceSystemServiceGetStatus),
    EXPORT(sceSystemServiceGetDisplaySafeAreaInfo),
    EXPORT(sceSystemServiceParamGetInt),
    {0},
};

/* ---- libSceUserService ---- */

#define USER_SERVICE_ALREADY_INITIALISED ((int)0x80960003)
#define USER_SERVICE_INVALID_ARGUMENT ((int)0x80960005)
#define USER_SERVICE_NO_EVENT ((int)0x80960007)

typedef struct user_event {
    int32_t is_logout, user;
} user_event;

static int sceUserServiceInitialize(void) {
    static atomic_flag initialised = ATOMIC_FLAG_INIT;
    return atomic_flag_test_and_set(&initialised) ? USER_SERVICE_ALREADY_INITIALISED : 0;
}

static int sceUserServiceGetInitialUser(int32_t *user) {
    if (!user)
        return USER_SERVICE_INVALID_ARGUMENT;
    *user = THE_USER;
    return 0;
}

static int sceUserServiceGetLoginUserIdList(int32_t *users) {
    static const int32_t signed_in[] = {THE_USER, -1, -1, -1};
    if (!users)
        return USER_SERVICE_INVALID_ARGUMENT;
    memcpy(users, signed_in, sizeof signed_in);
    return 0;
}

static int sceUserServiceGetEvent(user_event *event) {
    static atomic_flag login_reported = ATOMIC_FLAG_INIT;
    if (!event)
        return USER_SERVICE_INVALID_ARGUMENT;
    if (atomic_flag_test_and_set(&login_reported))
        return USER_SERVICE_NO_EVENT;
    *event = (user_event){.user = THE_USER};
    return 0;
}

const library_export user_service_exports[] = {
    EXPORT(sceUserServiceInitialize),
    EXPORT(sceUserServiceGetInitialUser),
    EXPORT(sceUserServiceGetLoginUserIdList),
    EXPORT(sceUserServiceGetEvent),
    {0},
};
