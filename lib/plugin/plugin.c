/* What the plugin tells its host of itself: its name, its failures and its log. And its handles. */
#include "lib/plugin/plugin.h"

#include "lib/base/log.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static _Atomic hipdnnCallback_t host_log;

hipdnnPluginStatus_t hf_plugin_status(const char *function, hf_status status) {
    if (status == HF_OK)
        return HIPDNN_PLUGIN_STATUS_SUCCESS;
    hf_log(HIPDNN_SEV_ERROR, "%s: %s", function, hf_error_message());
    switch (status) {
    case HF_BAD_PARAM:
    case HIPDNN_STATUS_BAD_PARAM_NULL_POINTER: return HIPDNN_PLUGIN_STATUS_BAD_PARAM;
    case HF_INVALID_VALUE: return HIPDNN_PLUGIN_STATUS_INVALID_VALUE;
    case HF_NOT_SUPPORTED: return HIPDNN_PLUGIN_STATUS_NOT_APPLICABLE;
    case HIPDNN_STATUS_NOT_INITIALIZED: return HIPDNN_PLUGIN_STATUS_NOT_INITIALIZED;
    case HIPDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED:
    case HIPDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED: return HIPDNN_PLUGIN_STATUS_ALLOC_FAILED;
    default: return HIPDNN_PLUGIN_STATUS_INTERNAL_ERROR;
    }
}

static hf_status give_string(const char *string, const char **result) {
    HF_NEED(result);
    *result = string;
    return HF_OK;
}

hipdnnPluginStatus_t hipdnnPluginGetName(const char **name) {
    return HF_ANSWER(give_string("hipfuse", name));
}

hipdnnPluginStatus_t hipdnnPluginGetVersion(const char **version) {
    return HF_ANSWER(give_string(HIPFUSE_VERSION, version));
}

hipdnnPluginStatus_t hipdnnPluginGetApiVersion(const char **version) {
    return HF_ANSWER(give_string(HIPDNN_ENGINE_API_VERSION, version));
}

hipdnnPluginStatus_t hipdnnPluginGetType(hipdnnPluginType_t *type) {
    if (!type)
        return HF_ANSWER(hf_fail(HF_BAD_PARAM, "type is NULL"));
    *type = HIPDNN_PLUGIN_TYPE_ENGINE;
    return HIPDNN_PLUGIN_STATUS_SUCCESS;
}

void hipdnnPluginGetLastErrorString(const char **message) {
    if (message)
        *message = hf_error_message();
}

static void pass_to_host(hipdnnSeverity_t severity, const char *message) {
    char line[HIPDNN_PLUGIN_ERROR_STRING_MAX_LENGTH];
    snprintf(line, sizeof line, "[hipfuse] %s", message);
    hipdnnCallback_t callback = host_log;
    callback(severity, line);
}

/* An application's destructors may still make us log after the host has gone. */
static void forget_host(void) {
    hf_log_set_receiver(NULL);
}

hipdnnPluginStatus_t hipdnnPluginSetLoggingCallback(hipdnnCallback_t callback) {
    if (!callback)
        return HF_ANSWER(hf_fail(HF_BAD_PARAM, "callback is NULL"));
    if (!atomic_exchange(&host_log, callback))
        atexit(forget_host);
    hf_log_set_receiver(pass_to_host);
    return HIPDNN_PLUGIN_STATUS_SUCCESS;
}

hipdnnPluginStatus_t hipdnnPluginSetLogLevel(hipdnnSeverity_t level) {
    if ((unsigned)level > HIPDNN_SEV_OFF)
        return HF_ANSWER(hf_fail(HF_BAD_PARAM, "%d is not a log level", (int)level));
    hf_log_set_level(level);
    return HIPDNN_PLUGIN_STATUS_SUCCESS;
}

/* A failure here could fail the host's own handle, whose other engines may well have the device. So a handle
 * without a device is made all the same, and declines every graph. */
static hf_status create(hipdnnEnginePluginHandle_t *handle) {
    HF_NEED(handle);
    *handle = calloc(1, sizeof **handle);
    if (!*handle)
        return hf_out_of_memory();
    if (hf_device_open(NULL, &(*handle)->device) != HF_OK) {
        snprintf((*handle)->obstacle, sizeof(*handle)->obstacle, "%s", hf_error_message());
        hf_log(HIPDNN_SEV_ERROR, "the engine has no device: %s", hf_error_message());
    }
    return HF_OK;
}

hipdnnPluginStatus_t hipdnnEnginePluginCreate(hipdnnEnginePluginHandle_t *handle) {
    return HF_ANSWER(create(handle));
}

hipdnnPluginStatus_t hipdnnEnginePluginDestroy(hipdnnEnginePluginHandle_t handle) {
    if (!handle)
        return HF_ANSWER(hf_fail(HF_BAD_PARAM, "handle is NULL"));
    free(handle);
    return HIPDNN_PLUGIN_STATUS_SUCCESS;
}

hipdnnPluginStatus_t hipdnnEnginePluginSetStream(hipdnnEnginePluginHandle_t handle, hipStream_t stream) {
    if (!handle)
        return HF_ANSWER(hf_fail(HF_BAD_PARAM, "handle is NULL"));
    handle->stream = stream;
    return HIPDNN_PLUGIN_STATUS_SUCCESS;
}

hf_status hf_plugin_check_handle(hipdnnEnginePluginHandle_t handle) {
    HF_NEED(handle);
    return handle->device
               ? HF_OK
               : hf_fail(HIPDNN_STATUS_NOT_INITIALIZED, "the engine has no device: %s", handle->obstacle);
}

hf_status hf_plugin_release(hipdnnEnginePluginHandle_t handle, hipdnnPluginConstData_t *data) {
    HF_NEED(handle);
    HF_NEED(data);
    HF_NEED(data->ptr);
    free((void *)data->ptr);
    *data = (hipdnnPluginConstData_t){0};
    return HF_OK;
}
