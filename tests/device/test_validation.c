/* Each kind of validation is live: a planted error is reported, under our names and labels. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "layer_age.h"
#include "runtime/core/work.h"

static char messages[1 << 16];

static void keep_message(void *context, agate_log_level level, const char *message) {
    (void)context;
    size_t used = strlen(messages);
    if (level == AGATE_LOG_ERROR)
        snprintf(messages + used, sizeof messages - used, "%s\n", message);
}

/* Fills a buffer of 256 bytes twice with no barrier, the second time at `offset`. */
static agate_status fill_twice(uint32_t validate, VkDeviceSize offset) {
    agate_device *device;
    agate_error error;
    messages[0] = 0;
    if (agate_device_create(&(agate_device_options){.validate = validate, .log = keep_message},
                            &device, &error))
        fail_msg("%s", error.message);
    device_lock(device);
    struct gpu_buffer buffer;
    assert_true(gpu_buffer_create(device, MEMORY_DEVICE, 256, "planted buffer", &buffer));
    work_begin(device, &(struct work){.packet = "DMA_DATA", .markers = "planted marker"});
    device->vk.CmdFillBuffer(recorder_commands(device), buffer.buffer, 0, 64, 1);
    device->vk.CmdFillBuffer(recorder_commands(device), buffer.buffer, offset, 64, 2);
    work_end(device);
    recorder_release_buffer(device, &buffer);
    assert_true(recorder_wait(device, device->recorder.serial));
    device_unlock(device);
    agate_status status = agate_device_status(device, NULL);
    agate_device_destroy(device);
    return status;
}

static void expect_message(const char *text) {
    if (!strstr(messages, text))
        fail_msg("\"%s\" is not in \"%s\"", text, messages);
}

static void correct_commands_draw_no_message(void **state) {
    (void)state;
    assert_int_equal(fill_twice(AGATE_VALIDATE_CORE | AGATE_VALIDATE_SYNC, 64), AGATE_OK);
    assert_string_equal(messages, "");
}

static void core_validation_reports_an_overrun(void **state) {
    (void)state;
    assert_int_equal(fill_twice(AGATE_VALIDATE_CORE, 224), AGATE_WRONG_RESULT);
    expect_message("VUID-vkCmdFillBuffer-size-00027");
    expect_message("planted buffer");
    if (!validation_layer_is_old("the label"))
        expect_message("planted marker: DMA_DATA");
}

static void only_synchronization_validation_reports_a_race(void **state) {
    (void)state;
    assert_int_equal(fill_twice(AGATE_VALIDATE_CORE, 32), AGATE_OK);
    assert_int_equal(fill_twice(AGATE_VALIDATE_SYNC, 32), AGATE_WRONG_RESULT);
    expect_message("SYNC-HAZARD-WRITE-AFTER-WRITE");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(correct_commands_draw_no_message),
        cmocka_unit_test(core_validation_reports_an_overrun),
        cmocka_unit_test(only_synchronization_validation_reports_a_race),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
