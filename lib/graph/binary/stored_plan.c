/* hipDNN's table is an envelope around a payload that belongs to the engine. Ours is a FlatBuffer with the
 * graph and the engine configuration. */
#include "lib/graph/binary/stored_plan.h"

#include "lib/graph/binary/binary.h"
#include "lib/graph/binary/flatbuffer.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PLAN_VERSION, PLAN_ENGINE_ID, PLAN_WORKSPACE, PLAN_UIDS, PLAN_PAYLOAD, PLAN_OVERRIDES_SHAPES };
enum { PAYLOAD_GRAPH, PAYLOAD_CONFIG, PAYLOAD_WORKSPACE, PAYLOAD_CHECKSUM, PAYLOAD_CORE_TARGET };
enum { CONTAINER_GRAPH, CONTAINER_PLAN };

/* The second version only adds the tensors' alignments, which the graph has too. */
enum { WRITTEN_ENVELOPE = 1, NEWEST_ENVELOPE = 2 };

/* The digit is the payload's version. Appended slots that a reader may skip leave it as it is. */
static const char payload_identifier[] = "HFX1", container_identifier[] = "HDGP";

typedef struct blob {
    const uint8_t *data;
    size_t size;
} blob;

/* One changed bit could leave a valid graph whose kernels overrun the caller's buffers. */
static hf_key checksum_of(const hf_payload *payload) {
    hf_key parts[] = {hf_key_of(payload->graph, payload->graph_size),
                      hf_key_of(payload->config, payload->config_size),
                      hf_key_of(&payload->workspace_bytes, sizeof payload->workspace_bytes),
                      hf_key_of(&payload->core_target, sizeof payload->core_target)};
    return hf_key_of(parts, sizeof parts);
}

hf_status hf_payload_to_binary(const hf_payload *payload, uint8_t **data, size_t *size) {
    hf_flat_builder builder = {0};
    hf_key checksum = checksum_of(payload);
    hf_flat_field fields[] = {
        [PAYLOAD_GRAPH] = hf_flat_add_buffer(&builder, payload->graph, payload->graph_size),
        [PAYLOAD_CONFIG] = hf_flat_add_buffer(&builder, payload->config, payload->config_size),
        [PAYLOAD_WORKSPACE] = HF_FLAT(int64_t, payload->workspace_bytes),
        [PAYLOAD_CHECKSUM] = hf_flat_inline(&checksum, sizeof checksum, 1),
        [PAYLOAD_CORE_TARGET] = HF_FLAT(int32_t, payload->core_target),
    };
    return hf_flat_finish(&builder, hf_flat_add_table(&builder, fields, HF_COUNT(fields)), payload_identifier,
                          data, size);
}

static hf_status write_envelope(const hf_stored_plan *plan, blob payload, uint8_t **data, size_t *size) {
    size_t count = (size_t)plan->graph->tensors.count;
    int64_t *uids = calloc(count + 1, sizeof *uids);
    if (!uids)
        return hf_out_of_memory();
    for (size_t i = 0; i < count; i++)
        uids[i] = plan->graph->tensors.items[i].uid;
    hf_flat_builder builder = {0};
    hf_flat_field fields[] = {
        [PLAN_VERSION] = HF_FLAT(uint32_t, WRITTEN_ENVELOPE),
        [PLAN_ENGINE_ID] = HF_FLAT(int64_t, plan->config.engine_id),
        [PLAN_WORKSPACE] = HF_FLAT(int64_t, plan->workspace_bytes),
        [PLAN_UIDS] = hf_flat_add_scalars(&builder, uids, count, sizeof *uids),
        [PLAN_PAYLOAD] = hf_flat_add_buffer(&builder, payload.data, payload.size),
        [PLAN_OVERRIDES_SHAPES] = HF_FLAT(uint8_t, plan->graph->is_override_shape_enabled),
    };
    free(uids);
    return hf_flat_finish(&builder, hf_flat_add_table(&builder, fields, HF_COUNT(fields)), NULL, data, size);
}

hf_status hf_stored_plan_to_binary(const hf_stored_plan *plan, uint8_t **data, size_t *size) {
    uint8_t *graph = NULL, *config = NULL, *payload = NULL;
    size_t graph_size, config_size, payload_size;
    *data = NULL;
    hf_status status = hf_graph_to_binary(plan->graph, &graph, &graph_size);
    if (status == HF_OK)
        status = hf_engine_config_to_binary(&plan->config, &config, &config_size);
    if (status == HF_OK)
        status = hf_payload_to_binary(
            &(hf_payload){graph, config, graph_size, config_size, plan->core_target, plan->workspace_bytes},
            &payload, &payload_size);
    if (status == HF_OK)
        status = write_envelope(plan, (blob){payload, payload_size}, data, size);
    free(graph);
    free(config);
    free(payload);
    return status;
}

static blob read_blob(hf_flat_table table, int slot) {
    hf_flat_vector bytes = hf_flat_scalars(table, slot, 1);
    return (blob){bytes.bytes, (size_t)bytes.count};
}

bool hf_is_payload(const uint8_t *data, size_t size) {
    return hf_flat_has_identifier(data, size, payload_identifier);
}

hf_status hf_payload_from_binary(const uint8_t *data, size_t size, hf_payload *payload) {
    hf_flat_reader reader;
    hf_flat_table table = hf_flat_open(&reader, data, size);
    blob graph = read_blob(table, PAYLOAD_GRAPH), config = read_blob(table, PAYLOAD_CONFIG);
    *payload = (hf_payload){graph.data, config.data, graph.size, config.size,
                            .workspace_bytes = hf_flat_int64(table, PAYLOAD_WORKSPACE)};
    HF_FLAT_READ(table, PAYLOAD_CORE_TARGET, &payload->core_target);
    hf_key checksum = {{0}};
    hf_flat_read(table, PAYLOAD_CHECKSUM, &checksum, sizeof checksum, 1);
    HF_TRY(hf_flat_close(&reader, HF_OK));
    if (!hf_key_equal(checksum, checksum_of(payload)))
        return hf_fail(HF_BAD_PARAM, "damaged: its graph and knobs do not match their checksum");
    if (payload->core_target < 0)
        return hf_fail(HF_BAD_PARAM, "its target count of compute units is %d", payload->core_target);
    return HF_OK;
}

static hf_status read_payload(blob bytes, hf_stored_plan *plan) {
    hf_payload payload;
    HF_TRY(hf_payload_from_binary(bytes.data, bytes.size, &payload));
    plan->core_target = payload.core_target;
    plan->workspace_bytes = payload.workspace_bytes;
    HF_TRY(hf_graph_from_binary(payload.graph, payload.graph_size, &plan->graph));
    return hf_engine_config_from_binary(payload.config, payload.config_size, &plan->graph->arena,
                                        &plan->config);
}

/* The version of one of our payloads, or 0 for other bytes. */
static int payload_version(blob payload) {
    for (int version = 1; version <= 9; version++)
        if (hf_flat_has_identifier(payload.data, payload.size,
                                   (char[]){'H', 'F', 'X', (char)('0' + version)}))
            return version;
    return 0;
}

static hf_status check_versions(uint32_t envelope, int payload, int64_t engine_id) {
    if (envelope == 0 || (envelope > NEWEST_ENVELOPE && payload == 0))
        return hf_fail(HF_BAD_PARAM, "the data is no plan");
    if (envelope > NEWEST_ENVELOPE)
        return hf_fail(HF_NOT_SUPPORTED, "it has version %" PRIu32 "; this hipfuse reads up to version %d",
                       envelope, NEWEST_ENVELOPE);
    if (payload == 0)
        return hf_fail(HF_NOT_SUPPORTED,
                       "it has no graph, only what engine %" PRId64
                       " saved under another hipDNN; build it again from its graph",
                       engine_id);
    if (payload > 1)
        return hf_fail(HF_NOT_SUPPORTED, "its payload has version %d; this hipfuse reads version 1", payload);
    return HF_OK;
}

static hf_status read_envelope(const uint8_t *data, size_t size, hf_stored_plan *plan) {
    hf_flat_reader reader;
    hf_flat_table table = hf_flat_open(&reader, data, size);
    uint32_t version = 0;
    HF_FLAT_READ(table, PLAN_VERSION, &version);
    blob payload = read_blob(table, PLAN_PAYLOAD);
    int64_t engine_id = hf_flat_int64(table, PLAN_ENGINE_ID);
    HF_TRY(hf_flat_close(&reader, HF_OK));
    HF_TRY(check_versions(version, payload_version(payload), engine_id));
    HF_TRY(read_payload(payload, plan));
    if (plan->config.engine_id != engine_id)
        return hf_fail(HF_BAD_PARAM, "damaged: it names both engine %" PRId64 " and engine %" PRId64,
                       engine_id, plan->config.engine_id);
    return HF_OK;
}

hf_status hf_stored_plan_from_binary(const uint8_t *data, size_t size, hf_stored_plan *plan) {
    *plan = (hf_stored_plan){0};
    hf_status status = read_envelope(data, size, plan);
    if (status == HF_OK)
        return HF_OK;
    hf_graph_destroy(plan->graph);
    *plan = (hf_stored_plan){0};
    return hf_fail(status, "binary plan: %s", hf_error_message());
}

bool hf_is_container(const uint8_t *data, size_t size) {
    return hf_flat_has_identifier(data, size, container_identifier);
}

static hf_flat_field add_part(hf_flat_builder *builder, const uint8_t *data, size_t size) {
    return size ? hf_flat_add_buffer(builder, data, size) : HF_FLAT_ABSENT;
}

hf_status hf_container_to_binary(const hf_container *container, uint8_t **data, size_t *size) {
    hf_flat_builder builder = {0};
    hf_flat_field fields[] = {
        [CONTAINER_GRAPH] = add_part(&builder, container->graph, container->graph_size),
        [CONTAINER_PLAN] = add_part(&builder, container->plan, container->plan_size),
    };
    return hf_flat_finish(&builder, hf_flat_add_table(&builder, fields, HF_COUNT(fields)),
                          container_identifier, data, size);
}

hf_status hf_container_from_binary(const uint8_t *data, size_t size, hf_container *container) {
    hf_flat_reader reader;
    hf_flat_table table = hf_flat_open(&reader, data, size);
    blob graph = read_blob(table, CONTAINER_GRAPH), plan = read_blob(table, CONTAINER_PLAN);
    *container = (hf_container){graph.data, plan.data, graph.size, plan.size};
    if (hf_flat_close(&reader, HF_OK) != HF_OK)
        return hf_fail(HF_BAD_PARAM, "graph and plan: %s", hf_error_message());
    return HF_OK;
}

hf_status hf_graph_from_saved(const uint8_t *data, size_t size, hf_graph **graph) {
    *graph = NULL;
    hf_container parts = {.graph = data, .graph_size = size};
    if (hf_is_container(data, size))
        HF_TRY(hf_container_from_binary(data, size, &parts));
    if (parts.graph_size == 0)
        return hf_fail(HF_BAD_PARAM,
                       size ? "the data was saved without a graph" : "the data has 0 bytes, so no graph");
    return hf_graph_from_binary(parts.graph, parts.graph_size, graph);
}
