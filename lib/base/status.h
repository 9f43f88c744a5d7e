/* A failure is a hipDNN status plus a message, which is kept per thread until the next failure. */
#ifndef HF_BASE_STATUS_H
#define HF_BASE_STATUS_H

#include <HipdnnStatus.h>

typedef hipdnnStatus_t hf_status;

#define HF_OK HIPDNN_STATUS_SUCCESS
#define HF_BAD_PARAM HIPDNN_STATUS_BAD_PARAM
#define HF_NOT_SUPPORTED HIPDNN_STATUS_NOT_SUPPORTED
#define HF_INTERNAL_ERROR HIPDNN_STATUS_INTERNAL_ERROR
#define HF_OUT_OF_MEMORY HIPDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED

#define HF_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define HF_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Returns from the calling function if `call` fails. */
#define HF_TRY(call)                                                                                         \
    do {                                                                                                     \
        hf_status tried_status = (call);                                                                     \
        if (tried_status != HF_OK)                                                                           \
            return tried_status;                                                                             \
    } while (0)

/* Sets the message and yields `status`. The arguments may include hf_error_message(), to add context.
 * It is a macro so that static analysis sees that the result is a failure. */
#define hf_fail(status, ...) (hf_error_set(__VA_ARGS__), (hf_status)(status))
#define hf_out_of_memory() hf_fail(HF_OUT_OF_MEMORY, "out of host memory")

void hf_error_set(const char *format, ...) HF_PRINTF(1, 2);
const char *hf_error_message(void);
void hf_error_clear(void);

#endif
