/* The pad, network, system and user libraries, as a title sees them. */
#ifndef TITLE_SERVICES_H
#define TITLE_SERVICES_H

#include "libc.h"

enum {
    PAD_OPTIONS = 1 << 3,
    PAD_RIGHT = 1 << 5,
    PAD_LEFT = 1 << 7,
    PAD_CROSS = 1 << 14,
};

typedef struct pad_state {
    uint32_t buttons;
    uint8_t sticks[4], triggers[2];
    float orientation[4];
    uint8_t motion_and_touch[48];
    bool connected;
    uint64_t microseconds;
    uint8_t rest[32];
} pad_state;

int scePadInit(void);
int scePadOpen(int user, int type, int index, const void *options);
int scePadGetHandle(int user, int type, int index);
int scePadClose(int pad);
int scePadReadState(int pad, pad_state *state);
int scePadRead(int pad, pad_state *states, int capacity);
int scePadGetControllerInformation(int pad, uint8_t information[28]);
int scePadSetVibration(int pad, const uint8_t motors[2]);
int scePadSetLightBar(int pad, const uint8_t colour[4]);
int scePadSetMotionSensorState(int pad, bool on);

int sceUserServiceInitialize(const void *options);
int sceUserServiceGetInitialUser(int *user);
int sceUserServiceGetLoginUserIdList(int users[4]);
int sceUserServiceGetEvent(int event[2]);

int sceSystemServiceHideSplashScreen(void);
int sceSystemServiceGetStatus(void *status);
int sceSystemServiceGetDisplaySafeAreaInfo(float information[33]);
int sceSystemServiceParamGetInt(int id, int *value);

int sceSysmoduleLoadModule(uint16_t id);
int sceSysmoduleIsLoaded(uint16_t id);
int sceSysmoduleLoadModuleInternal(uint32_t id);
int sceSysmoduleUnloadModuleInternal(uint32_t id);

int *sceNetErrnoLoc(void);
int sceNetSocket(const char *name, int family, int type, int protocol);
int sceNetSocketClose(int socket);
int sceNetConnect(int socket, const void *address, uint32_t size);
int sceNetSend(int socket, const void *bytes, size_t size, int flags);
int sceNetShutdown(int socket, int how);
int sceNetGetsockopt(int socket, int level, int name, void *value, uint32_t *size);
int sceNetSetsockopt(int socket, int level, int name, const void *value, uint32_t size);
int sceNetEpollCreate(const char *name, int flags);
int sceNetEpollControl(int poller, int operation, int socket, void *event);
int sceNetEpollWait(int poller, void *events, int capacity, int microseconds);
int sceNetEpollDestroy(int poller);

#endif
