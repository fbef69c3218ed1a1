#include "../system/services.h"
#include "../system/kernel.h"
#include "jobs.h"

static int users(void) {
    int user, list[4], event[2];
    SUCCEEDS(sceUserServiceInitialize(NULL));
    EQUAL(sceUserServiceInitialize(NULL), (int)0x80960003);
    SUCCEEDS(sceUserServiceGetInitialUser(&user));
    SUCCEEDS(sceUserServiceGetLoginUserIdList(list));
    CHECK(list[0] == user && list[1] == -1 && list[3] == -1);
    SUCCEEDS(sceUserServiceGetEvent(event));
    CHECK(event[0] == 0 && event[1] == user);
    EQUAL(sceUserServiceGetEvent(event), (int)0x80960007);
    return user;
}

static void pads(int user) {
    pad_state states[3];
    uint8_t information[28];
    _Static_assert(sizeof *states == 120, "the console's layout");
    SUCCEEDS(scePadInit());
    CHECK(scePadGetHandle(user, 0, 0) < 0);
    int pad = scePadOpen(user, 0, 0, NULL);
    CHECK(pad > 0 && scePadGetHandle(user, 0, 0) == pad && scePadOpen(user, 0, 0, NULL) < 0);
    memset(states, 0xEE, sizeof states);
    SUCCEEDS(scePadReadState(pad, states));
    CHECK(states->connected && !states->buttons && states->orientation[3] == 1);
    SUCCEEDS(memcmp(states->sticks, "\x80\x80\x80\x80", 4));
    EQUAL(states[1].buttons, 0xEEEEEEEE);
    EQUAL(scePadRead(pad, states, 3), 1);
    SUCCEEDS(scePadGetControllerInformation(pad, information));
    EQUAL(information[12], true); /* Connected. */
    SUCCEEDS(scePadSetVibration(pad, (const uint8_t[]){1, 2}));
    SUCCEEDS(scePadSetLightBar(pad, (const uint8_t[]){1, 2, 3, 0}));
    SUCCEEDS(scePadSetMotionSensorState(pad, true));
    EQUAL(scePadSetVibration(pad, NULL), (int)0x80920001);
    SUCCEEDS(scePadClose(pad));
    EQUAL(scePadReadState(pad, states), (int)0x80920003);
}

static void system_state(void) {
    const uint32_t graphics_module = 0x80000094;
    float area[33];
    int status[34] = {-1}, language;
    SUCCEEDS(sceSystemServiceHideSplashScreen());
    SUCCEEDS(sceSystemServiceGetStatus(status));
    EQUAL(status[0], 0);
    SUCCEEDS(sceSystemServiceGetDisplaySafeAreaInfo(area));
    CHECK(area[0] == 1);
    SUCCEEDS(sceSystemServiceParamGetInt(1, &language));
    EQUAL(language, 1);
    CHECK(sceSystemServiceParamGetInt(12345, &language) < 0);

    CHECK(sceSysmoduleIsLoaded(0xB4) < 0);
    SUCCEEDS(sceSysmoduleLoadModule(0xB4));
    SUCCEEDS(sceSysmoduleIsLoaded(0xB4));
    SUCCEEDS(sceSysmoduleLoadModuleInternal(graphics_module));
    SUCCEEDS(sceSysmoduleUnloadModuleInternal(graphics_module));
    CHECK(sceSysmoduleUnloadModuleInternal(graphics_module) < 0);
}

static void offline(void) {
    const int net_error = (int)0x80410100;
    int socket = sceNetSocket("log", 2, 1, 0), poller = sceNetEpollCreate("log", 0);
    CHECK(socket == net_error + ENETDOWN && poller == socket && *sceNetErrnoLoc() == ENETDOWN);
    const int results[] = {sceNetConnect(socket, NULL, 0),
                           sceNetSend(socket, "", 0, 0),
                           sceNetGetsockopt(socket, 0, 0, NULL, NULL),
                           sceNetSetsockopt(socket, 0, 0, NULL, 0),
                           sceNetShutdown(socket, 2),
                           sceNetSocketClose(socket),
                           sceNetEpollControl(poller, 1, socket, NULL),
                           sceNetEpollWait(poller, NULL, 0, 0),
                           sceNetEpollDestroy(poller)};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        EQUAL(results[i], net_error + EBADF);
}

void check_services(void) {
    pads(users());
    system_state();
    offline();
}
