/* Scaled dot-product attention. */
#pragma once

#include <hipdnn_frontend/attributes/AttentionAttributes.hpp>

/* clang-format off */
#define HIPFUSE_FE_ROWS(INPUT, OUTPUT, PARAM) \
    INPUT(q, Q, OPERATION_SDPA_FWD_QDESC, REQUIRED) \
    INPUT(k, K, OPERATION_SDPA_FWD_KDESC, REQUIRED) \
    INPUT(v, V, OPERATION_SDPA_FWD_VDESC, REQUIRED) \
    INPUT(bias, Bias, OPERATION_SDPA_FWD_ATTN_MASK_EXT, NULLABLE) \
    INPUT(attn_scale, Attn_scale, OPERATION_SDPA_FWD_SCALEDESC, NULLABLE) \
    INPUT(seq_len_q, SEQ_LEN_Q, OPERATION_SDPA_FWD_SEQ_LEN_QDESC, NULLABLE) \
    INPUT(seq_len_kv, SEQ_LEN_KV, OPERATION_SDPA_FWD_SEQ_LEN_KVDESC, NULLABLE) \
    INPUT(seed, Seed, OPERATION_SDPA_FWD_SEED_EXT, NULLABLE) \
    INPUT(offset, Offset, OPERATION_SDPA_FWD_OFFSET_EXT, NULLABLE) \
    INPUT(dropout_mask, Dropout_mask, OPERATION_SDPA_FWD_DROPOUT_MASK_EXT, NULLABLE) \
    INPUT(dropout_scale, Dropout_scale, OPERATION_SDPA_FWD_DROPOUT_SCALE_EXT, NULLABLE) \
    INPUT(page_table_k, Page_table_K, OPERATION_SDPA_FWD_PAGE_TABLE_KDESC, NULLABLE) \
    INPUT(page_table_v, Page_table_V, OPERATION_SDPA_FWD_PAGE_TABLE_VDESC, NULLABLE) \
    INPUT(block_mask, Block_mask, OPERATION_SDPA_FWD_BLOCK_MASK_DESC, NULLABLE) \
    INPUT(sink_token, SINK_TOKEN, OPERATION_SDPA_FWD_SINK_TOKEN_EXT, NULLABLE) \
    INPUT(descale_q, Descale_Q, OPERATION_SDPA_FWD_DESCALE_Q_EXT, NULLABLE) \
    INPUT(descale_k, Descale_K, OPERATION_SDPA_FWD_DESCALE_K_EXT, NULLABLE) \
    INPUT(descale_v, Descale_V, OPERATION_SDPA_FWD_DESCALE_V_EXT, NULLABLE) \
    INPUT(descale_s, Descale_S, OPERATION_SDPA_FWD_DESCALE_S_EXT, NULLABLE) \
    INPUT(scale_s, Scale_S, OPERATION_SDPA_FWD_SCALE_S_EXT, NULLABLE) \
    INPUT(scale_o, Scale_O, OPERATION_SDPA_FWD_SCALE_O_EXT, NULLABLE) \
    OUTPUT(o, O, OPERATION_SDPA_FWD_ODESC, REQUIRED) \
    OUTPUT(stats, Stats, OPERATION_SDPA_FWD_STATSDESC, NULLABLE) \
    OUTPUT(max, Max, OPERATION_SDPA_FWD_MAX_EXT, NULLABLE) \
    OUTPUT(sum_exp, Sum_exp, OPERATION_SDPA_FWD_SUM_EXP_EXT, NULLABLE) \
    OUTPUT(rng_dump, RNG_DUMP, OPERATION_SDPA_FWD_RNG_DUMP_EXT, NULLABLE) \
    OUTPUT(amax_s, Amax_S, OPERATION_SDPA_FWD_AMAX_S_EXT, NULLABLE) \
    OUTPUT(amax_o, Amax_O, OPERATION_SDPA_FWD_AMAX_O_EXT, NULLABLE) \
    HIPFUSE_FE_ATTENTION_ROWS(PARAM, SDPA_FWD) \
    PARAM(std::optional<bool>, generate_stats, SDPA_FWD_GENERATE_STATS_EXT, {}) \
    PARAM(std::optional<int32_t>, max_seq_len_kv, SDPA_FWD_MAX_SEQ_LEN_KV_EXT, {}) \
    PARAM(DataType, mma_core_mode, SDPA_FWD_MMA_CORE_MODE_EXT, {}) \
    PARAM(AttentionImplementation, implementation, SDPA_FWD_IMPLEMENTATION_EXT, {})
/* clang-format on */

namespace hipdnn_frontend::graph {

class SdpaAttributes : public AttentionAttributes<SdpaAttributes> {
  public:
    HIPFUSE_FE_OPERATION(HIPFUSE_FE_ROWS, SDPA_FWD_DESCRIPTOR, SDPA_FWD_COMP_TYPE_EXT)

    using AttentionAttributes::set_dropout;
    SdpaAttributes &set_paged_attention_max_seq_len_kv(int32_t length) { return set_max_seq_len_kv(length); }

    /* cuDNN's spellings. */
    SdpaAttributes &set_attn_scale(float scale) { return set_attn_scale_value(scale); }
    SdpaAttributes &set_is_inference(bool isInference) { return set_generate_stats(!isInference); }
    SdpaAttributes &set_paged_attention_k_table(const TensorPtr &table) { return set_page_table_k(table); }
    SdpaAttributes &set_paged_attention_v_table(const TensorPtr &table) { return set_page_table_v(table); }
    SdpaAttributes &set_logit_max(const TensorPtr &maxima) { return set_max(maxima); }
    SdpaAttributes &set_score_sum_exp(const TensorPtr &sums) { return set_sum_exp(sums); }
    SdpaAttributes &set_dropout(const TensorPtr &mask, const TensorPtr &scale) {
        return set_dropout_mask(mask).set_dropout_scale(scale);
    }

  private:
    Error infer() override {
        HIPDNN_CHECK_ERROR(checkSupport());
        Dims dims = get_q()->get_dim();
        dims[3] = get_v()->get_dim()[3];
        detail::shape(get_o(), dims);
        dims[3] = 1;
        for (const TensorPtr &perRow : {get_stats(), get_max(), get_sum_exp()})
            shapeStatistic(perRow, dims);
        for (const TensorPtr &amax : {get_amax_s(), get_amax_o()})
            shapeStatistic(amax, {1, 1, 1, 1});
        if (get_rng_dump() && get_page_table_k())
            HIPDNN_CHECK_ERROR(detail::needDims(get_rng_dump()));
        dims[3] = get_k()->get_dim()[2];
        shapeStatistic(get_rng_dump(), dims);
        return {};
    }

    static void shapeStatistic(const TensorPtr &tensor, const Dims &dims) {
        detail::shape(tensor, dims);
        detail::defaultType(tensor, DataType::FLOAT);
    }
};

using SDPA_attributes = SdpaAttributes;

} // namespace hipdnn_frontend::graph

#undef HIPFUSE_FE_ROWS
