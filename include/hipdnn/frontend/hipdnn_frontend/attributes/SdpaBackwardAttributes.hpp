/* The gradients of attention. */
#pragma once

#include <hipdnn_frontend/attributes/AttentionAttributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(q, Q, OPERATION_SDPA_BWD_Q_EXT, REQUIRED) \
    INPUT(k, K, OPERATION_SDPA_BWD_K_EXT, REQUIRED) \
    INPUT(v, V, OPERATION_SDPA_BWD_V_EXT, REQUIRED) \
    INPUT(o, O, OPERATION_SDPA_BWD_O_EXT, REQUIRED) \
    INPUT(do, dO, OPERATION_SDPA_BWD_DO_EXT, REQUIRED) \
    INPUT(stats, Stats, OPERATION_SDPA_BWD_STATS_EXT, REQUIRED) \
    INPUT(attn_scale, Attn_scale, OPERATION_SDPA_BWD_SCALE_EXT, NULLABLE) \
    INPUT(bias, Bias, OPERATION_SDPA_BWD_ATTN_MASK_EXT, NULLABLE) \
    INPUT(seq_len_q, SEQ_LEN_Q, OPERATION_SDPA_BWD_SEQ_LEN_Q_EXT, NULLABLE) \
    INPUT(seq_len_kv, SEQ_LEN_KV, OPERATION_SDPA_BWD_SEQ_LEN_KV_EXT, NULLABLE) \
    INPUT(seed, Seed, OPERATION_SDPA_BWD_SEED_EXT, NULLABLE) \
    INPUT(offset, Offset, OPERATION_SDPA_BWD_OFFSET_EXT, NULLABLE) \
    INPUT(dropout_mask, Dropout_mask, OPERATION_SDPA_BWD_DROPOUT_MASK_EXT, NULLABLE) \
    INPUT(dropout_scale, Dropout_scale, OPERATION_SDPA_BWD_DROPOUT_SCALE_EXT, NULLABLE) \
    INPUT(dropout_scale_inv, Dropout_scale_inv, OPERATION_SDPA_BWD_DROPOUT_SCALE_INV_EXT, NULLABLE) \
    OUTPUT(dq, dQ, OPERATION_SDPA_BWD_DQ_EXT, REQUIRED) \
    OUTPUT(dk, dK, OPERATION_SDPA_BWD_DK_EXT, REQUIRED) \
    OUTPUT(dv, dV, OPERATION_SDPA_BWD_DV_EXT, REQUIRED) \
    OUTPUT(dbias, dBias, OPERATION_SDPA_BWD_DBIAS_EXT, NULLABLE) \
    HIPFUSE_FE_ATTENTION_ROWS(PARAM, SDPA_BWD)
/* clang-format on */

namespace hipdnn_frontend::graph {

class SdpaBackwardAttributes : public AttentionAttributes<SdpaBackwardAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, SDPA_BWD_DESCRIPTOR_EXT, SDPA_BWD_COMP_TYPE_EXT)

    using AttentionAttributes::set_dropout;

    /* cuDNN's spellings. */
    SdpaBackwardAttributes &set_attn_scale(float scale) { return set_attn_scale_value(scale); }
    SdpaBackwardAttributes &set_dropout(const TensorPtr &mask, const TensorPtr &scale,
                                        const TensorPtr &inverse) {
        return set_dropout_mask(mask).set_dropout_scale(scale).set_dropout_scale_inv(inverse);
    }
    /* hipfuse's gradients are always deterministic. */
    SdpaBackwardAttributes &set_deterministic_algorithm(bool) { return *this; }

    /* These compile, and then fail in validate(). */
    template <class Function> SdpaBackwardAttributes &set_score_mod_bprop(const Function &) {
        return refuse(__func__);
    }
    SdpaBackwardAttributes &set_max_total_seq_len_q(int64_t) { return refuse(__func__); }
    SdpaBackwardAttributes &set_max_total_seq_len_kv(int64_t) { return refuse(__func__); }
    SdpaBackwardAttributes &set_rng_dump(const TensorPtr &) { return refuse(__func__); }
    SdpaBackwardAttributes &set_sink_token(const TensorPtr &) { return refuse(__func__); }
    SdpaBackwardAttributes &set_dsink_token(const TensorPtr &) { return refuse(__func__); }

  private:
    Error infer() override {
        HIPDNN_CHECK_ERROR(checkSupport());
        detail::shape(get_dq(), get_q()->get_dim());
        detail::shape(get_dk(), get_k()->get_dim());
        detail::shape(get_dv(), get_v()->get_dim());
        detail::shape(get_dbias(), get_bias() ? get_bias()->get_dim() : Dims());
        return {};
    }
};

using SDPA_backward_attributes = SdpaBackwardAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
