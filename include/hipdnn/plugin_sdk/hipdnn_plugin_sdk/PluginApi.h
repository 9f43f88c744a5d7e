/* The functions that every hipDNN plugin exports. The strings that they give belong to the plugin. */
#ifndef HIPDNN_PLUGIN_API_H
#define HIPDNN_PLUGIN_API_H

#include "PluginApiDataTypes.h"

/* The backend declares these under the same guard. */
#ifndef HIPDNN_CALLBACK_TYPES_DEFINED
#define HIPDNN_CALLBACK_TYPES_DEFINED
typedef enum {
    HIPDNN_SEV_INFO = 0,
    HIPDNN_SEV_WARN = 1,
    HIPDNN_SEV_ERROR = 2,
    HIPDNN_SEV_FATAL = 3,
    HIPDNN_SEV_OFF = 4,
} hipdnnSeverity_t;

typedef void (*hipdnnCallback_t)(hipdnnSeverity_t severity, const char *message);
#endif

#ifdef HIPDNN_PLUGIN_STATIC_DEFINE
#define HIPDNN_PLUGIN_EXPORT
#else
#define HIPDNN_PLUGIN_EXPORT __attribute__((visibility("default")))
#endif

/* Counts the closing NUL. */
#define HIPDNN_PLUGIN_ERROR_STRING_MAX_LENGTH 2048

#ifdef __cplusplus
extern "C" {
#endif

HIPDNN_PLUGIN_EXPORT hipdnnPluginStatus_t hipdnnPluginGetName(const char **name);
HIPDNN_PLUGIN_EXPORT hipdnnPluginStatus_t hipdnnPluginGetVersion(const char **version);
/* The version of the interface, as MAJOR.MINOR.PATCH. The major must be the host's. Early plugins lack it. */
HIPDNN_PLUGIN_EXPORT hipdnnPluginStatus_t hipdnnPluginGetApiVersion(const char **version);
HIPDNN_PLUGIN_EXPORT hipdnnPluginStatus_t hipdnnPluginGetType(hipdnnPluginType_t *type);

/* Why this thread's last failed call failed. The text lasts until the thread's next failure. */
HIPDNN_PLUGIN_EXPORT void hipdnnPluginGetLastErrorString(const char **message);

HIPDNN_PLUGIN_EXPORT hipdnnPluginStatus_t hipdnnPluginSetLoggingCallback(hipdnnCallback_t callback);
/* Optional. */
HIPDNN_PLUGIN_EXPORT hipdnnPluginStatus_t hipdnnPluginSetLogLevel(hipdnnSeverity_t level);

#ifdef __cplusplus
}
#endif

#endif
