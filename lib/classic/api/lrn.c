#include "lib/classic/api/call.h"

#include <limits.h>

ASSERT_SAME_NUMBER(CLASSIC_ACROSS_CHANNELS, HIPDNN_LRN_CROSS_CHANNEL);

typedef struct classic_lrn {
    classic_header header;
    hipdnnLRNMode_t mode;
    unsigned n;
    double alpha, beta, k;
} classic_lrn;

static const classic_kind classic_lrn_kind = {"an LRN descriptor", sizeof(classic_lrn)};

hipdnnStatus_t hipdnnCreateLRNDescriptor(hipdnnLRNDescriptor_t *lrn) {
    return REPORTED(classic_create(&classic_lrn_kind, lrn));
}

hipdnnStatus_t hipdnnDestroyLRNDescriptor(hipdnnLRNDescriptor_t lrn) {
    return REPORTED(classic_destroy(&classic_lrn_kind, lrn));
}

hipdnnStatus_t hipdnnSetLRNDescriptor(hipdnnLRNDescriptor_t lrn, hipdnnLRNMode_t mode, unsigned n,
                                      double lrn_alpha, double lrn_beta, double k) {
    EDIT(classic_lrn, edited, lrn);
    REQUIRE_ENUM(mode, HIPDNN_LRN_CROSS_CHANNEL);
    REQUIRE(n >= 1 && n <= INT_MAX, "n is %u, and must be 1 to %d", n, INT_MAX);
    REQUIRE(k > 0, "k is %g, and must be positive", k);
    *edited = (classic_lrn){{&classic_lrn_kind, true}, mode, n, lrn_alpha, lrn_beta, k};
    return HIPDNN_STATUS_SUCCESS;
}

hipdnnStatus_t hipdnnGetLRNDescriptor(hipdnnLRNDescriptor_t lrn, hipdnnLRNMode_t *mode, unsigned *n,
                                      double *lrn_alpha, double *lrn_beta, double *k) {
    READ(classic_lrn, given, lrn);
    GIVE(mode, given->mode);
    GIVE(n, given->n);
    GIVE(lrn_alpha, given->alpha);
    GIVE(lrn_beta, given->beta);
    GIVE(k, given->k);
    return HIPDNN_STATUS_SUCCESS;
}

static hipdnnStatus_t take(classic_call *call, const void *lrn, hipdnnLRNMode_t mode, const void *x_desc,
                           const void *x) {
    READ(classic_lrn, given, lrn);
    REQUIRE_ENUM(mode, HIPDNN_LRN_CROSS_CHANNEL);
    call->request.setting = (classic_setting){.mode = (int)mode, .window.sizes = {(int)given->n}};
    call->scalars[CLASSIC_COEFFICIENT] = given->k;
    call->scalars[CLASSIC_SLOPE] = given->alpha;
    call->scalars[CLASSIC_EXPONENT] = given->beta;
    PASS(X, x_desc, x);
    return classic_expect_rank("x", &call->request.tensors[CLASSIC_X], 3, 2 + CLASSIC_MAX_SPATIAL_RANK);
}

hipdnnStatus_t hipdnnLRNCrossChannelForwardEx(hipdnnHandle_t handle, hipdnnLRNDescriptor_t lrn,
                                              hipdnnLRNMode_t mode, const void *alpha,
                                              hipdnnTensorDescriptor_t x_desc, const void *x,
                                              const void *beta, hipdnnTensorDescriptor_t y_desc, void *y,
                                              size_t workspace_bytes, void *workspace, bool is_training) {
    (void)is_training;
    classic_call call[] = {{.workspace = workspace, .workspace_bytes = workspace_bytes}};
    TRY(take(call, lrn, mode, x_desc, x));
    PASS_BLENDED(Y, y_desc, y);
    EXPECT(Y, EQUAL, X);
    return REPORTED(classic_execute(handle, call, classic_build_lrn));
}

hipdnnStatus_t hipdnnLRNCrossChannelForward(hipdnnHandle_t handle, hipdnnLRNDescriptor_t lrn,
                                            hipdnnLRNMode_t mode, const void *alpha,
                                            hipdnnTensorDescriptor_t x_desc, const void *x, const void *beta,
                                            hipdnnTensorDescriptor_t y_desc, void *y, bool is_training) {
    return hipdnnLRNCrossChannelForwardEx(handle, lrn, mode, alpha, x_desc, x, beta, y_desc, y, 0, NULL,
                                          is_training);
}

hipdnnStatus_t hipdnnLRNCrossChannelBackwardEx(hipdnnHandle_t handle, hipdnnLRNDescriptor_t lrn,
                                               hipdnnLRNMode_t mode, const void *alpha,
                                               hipdnnTensorDescriptor_t y_desc, const void *y,
                                               hipdnnTensorDescriptor_t dy_desc, const void *dy,
                                               hipdnnTensorDescriptor_t x_desc, const void *x,
                                               const void *beta, hipdnnTensorDescriptor_t dx_desc, void *dx,
                                               size_t workspace_bytes, void *workspace) {
    (void)y_desc, (void)y;
    classic_call call[] = {{.workspace = workspace, .workspace_bytes = workspace_bytes}};
    TRY(take(call, lrn, mode, x_desc, x));
    PASS(DY, dy_desc, dy);
    PASS_BLENDED(DX, dx_desc, dx);
    EXPECT(DY, EQUAL, X);
    EXPECT(DX, EQUAL, X);
    return REPORTED(classic_execute(handle, call, classic_build_lrn_gradient));
}

hipdnnStatus_t hipdnnLRNCrossChannelBackward(hipdnnHandle_t handle, hipdnnLRNDescriptor_t lrn,
                                             hipdnnLRNMode_t mode, const void *alpha,
                                             hipdnnTensorDescriptor_t y_desc, const void *y,
                                             hipdnnTensorDescriptor_t dy_desc, const void *dy,
                                             hipdnnTensorDescriptor_t x_desc, const void *x, const void *beta,
                                             hipdnnTensorDescriptor_t dx_desc, void *dx) {
    return hipdnnLRNCrossChannelBackwardEx(handle, lrn, mode, alpha, y_desc, y, dy_desc, dy, x_desc, x, beta,
                                           dx_desc, dx, 0, NULL);
}
