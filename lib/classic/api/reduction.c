#include "lib/classic/api/call.h"

#include <math.h>

typedef struct classic_reduction {
    classic_header header;
    classic_setting setting;
    int index_bytes;
} classic_reduction;

static const classic_kind classic_reduction_kind = {"a reduction descriptor", sizeof(classic_reduction)};

hipdnnStatus_t hipdnnCreateReduceTensorDescriptor(hipdnnReduceTensorDescriptor_t *reduction) {
    return REPORTED(classic_create(&classic_reduction_kind, reduction));
}

hipdnnStatus_t hipdnnDestroyReduceTensorDescriptor(hipdnnReduceTensorDescriptor_t reduction) {
    return REPORTED(classic_destroy(&classic_reduction_kind, reduction));
}

hipdnnStatus_t hipdnnSetReduceTensorDescriptor(hipdnnReduceTensorDescriptor_t reduction,
                                               hipdnnReduceTensorOp_t mode, hipdnnDataType_t compute_type,
                                               hipdnnNanPropagation_t nan_mode,
                                               hipdnnReduceTensorIndices_t indices_mode,
                                               hipdnnIndicesType_t indices_type) {
    static const int index_bytes[] = {[HIPDNN_32BIT_INDICES] = 4,
                                      [HIPDNN_64BIT_INDICES] = 8,
                                      [HIPDNN_16BIT_INDICES] = 2,
                                      [HIPDNN_8BIT_INDICES] = 1};
    EDIT(classic_reduction, edited, reduction);
    REQUIRE_ENUM(mode, HIPDNN_REDUCE_TENSOR_MUL_NO_ZEROS);
    REQUIRE_ENUM(compute_type, HIPDNN_DATA_INT8x4);
    REQUIRE_ENUM(nan_mode, HIPDNN_PROPAGATE_NAN);
    REQUIRE_ENUM(indices_mode, HIPDNN_REDUCE_TENSOR_FLATTENED_INDICES);
    REQUIRE_ENUM(indices_type, HIPDNN_8BIT_INDICES);
    bool has_indices = indices_mode == HIPDNN_REDUCE_TENSOR_FLATTENED_INDICES &&
                       (mode == HIPDNN_REDUCE_TENSOR_MIN || mode == HIPDNN_REDUCE_TENSOR_MAX ||
                        mode == HIPDNN_REDUCE_TENSOR_AMAX);
    edited->setting = (classic_setting){.mode = (int)mode,
                                        .compute_type = (classic_type)compute_type,
                                        .skips_nan = nan_mode == HIPDNN_NOT_PROPAGATE_NAN};
    edited->index_bytes = has_indices ? index_bytes[indices_type] : 0;
    edited->header.is_set = true;
    return HIPDNN_STATUS_SUCCESS;
}

static hipdnnStatus_t describe(classic_call *call, const void *reduction, const void *a_desc,
                               const void *c_desc) {
    READ(classic_reduction, given, reduction);
    call->request.setting = given->setting;
    call->request.index_bytes = given->index_bytes;
    DESCRIBE(A, a_desc);
    DESCRIBE(C, c_desc);
    EXPECT(C, BROADCASTS, A);
    double reduced = classic_elements(call, CLASSIC_A) / classic_elements(call, CLASSIC_C);
    int bits = 8 * given->index_bytes;
    if (bits && reduced > ldexp(1, bits <= 16 ? bits : bits - 1))
        return REFUSED(NOT_SUPPORTED, "indices of %d bits cannot count %.0f elements", bits, reduced);
    return HIPDNN_STATUS_SUCCESS;
}

hipdnnStatus_t hipdnnGetReductionWorkspaceSize(hipdnnHandle_t handle,
                                               hipdnnReduceTensorDescriptor_t reduction,
                                               hipdnnTensorDescriptor_t a_desc,
                                               hipdnnTensorDescriptor_t c_desc, size_t *bytes) {
    classic_call call[1] = {0};
    TRY(describe(call, reduction, a_desc, c_desc));
    return REPORTED(classic_measure(handle, call, classic_build_reduction, bytes));
}

hipdnnStatus_t hipdnnReduceTensor(hipdnnHandle_t handle, hipdnnReduceTensorDescriptor_t reduction,
                                  void *indices, size_t indices_bytes, void *workspace,
                                  size_t workspace_bytes, const void *alpha, hipdnnTensorDescriptor_t a_desc,
                                  const void *a, const void *beta, hipdnnTensorDescriptor_t c_desc, void *c) {
    classic_call call[] = {{.workspace = workspace, .workspace_bytes = workspace_bytes}};
    TRY(describe(call, reduction, a_desc, c_desc));
    PASS(A, a_desc, a);
    PASS_BLENDED(C, c_desc, c);
    if (call->request.index_bytes) {
        double needed = classic_elements(call, CLASSIC_C) * call->request.index_bytes;
        REQUIRE((double)indices_bytes >= needed, "the indices have %zu bytes, and need %.0f", indices_bytes,
                needed);
        TRY(classic_point(call, CLASSIC_INDICES, indices));
    }
    return REPORTED(classic_execute(handle, call, classic_build_reduction));
}

hipdnnStatus_t hipdnnConvolutionBackwardBias(hipdnnHandle_t handle, const void *alpha,
                                             hipdnnTensorDescriptor_t dy_desc, const void *dy,
                                             const void *beta, hipdnnTensorDescriptor_t db_desc, void *db) {
    classic_call call[1] = {0};
    PASS(DY, dy_desc, dy);
    PASS_BLENDED(DB, db_desc, db);
    EXPECT(DB, BROADCASTS, DY);
    return REPORTED(classic_execute(handle, call, classic_build_bias_gradient));
}
