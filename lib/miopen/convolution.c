/* Convolution and its two gradients. */
#include "lib/graph/mode.h"
#include "lib/miopen/builder.h"

static hf_field list_of(const mi_descriptor *d, mi_attribute name) {
    const mi_value *value = mi_value_of(d, name);
    return hf_list_field((int)value->count, value->items);
}

typedef struct convolution_ports {
    mi_attribute parameters, first, second, output, alpha, beta;
} convolution_ports;

#define CONVOLUTION_PORTS(direction, first, second, output)                                                  \
    ((convolution_ports){ATTR(OPERATION_CONVOLUTION_##direction##_CONV_DESC),                                \
                         ATTR(OPERATION_CONVOLUTION_##direction##_##first),                                  \
                         ATTR(OPERATION_CONVOLUTION_##direction##_##second),                                 \
                         ATTR(OPERATION_CONVOLUTION_##direction##_##output),                                 \
                         ATTR(OPERATION_CONVOLUTION_##direction##_ALPHA),                                    \
                         ATTR(OPERATION_CONVOLUTION_##direction##_BETA)})

/* The three directions have their fields in the same places. A transposed convolution is the data gradient
 * of a plain one, so x and y trade roles in all of them. */
static hf_status convolve(mi_builder *b, convolution_ports ports, hf_operation_id plain,
                          hf_operation_id transposed) {
    const mi_descriptor *d = mi_pointer(b->operation, ports.parameters);
    bool is_transposed = mi_integer(d, ATTR(CONVOLUTION_CONV_MODE)) == miopenTranspose;
    bool swaps = is_transposed && plain == transposed;
    mi_compute_in(b, mi_dtype(mi_integer(d, ATTR(CONVOLUTION_COMP_TYPE))));
    mi_blend blend = mi_begin_blend(b, ports.output, ports.alpha, ports.beta);
    hf_uid in[] = {mi_port(b, ports.first), mi_port(b, ports.second)};
    hf_sketch_node(
        &b->sketch, is_transposed ? transposed : plain,
        HF_FIELDS([HF_CONVOLUTION_X] = hf_port(in[swaps]), [HF_CONVOLUTION_W] = hf_port(in[!swaps]),
                  [HF_CONVOLUTION_Y] = hf_port(blend.result),
                  [HF_CONVOLUTION_PRE] = list_of(d, ATTR(CONVOLUTION_PRE_PADDINGS)),
                  [HF_CONVOLUTION_POST] = list_of(d, ATTR(CONVOLUTION_POST_PADDINGS)),
                  [HF_CONVOLUTION_STRIDE] = list_of(d, ATTR(CONVOLUTION_FILTER_STRIDES)),
                  [HF_CONVOLUTION_DILATION] = list_of(d, ATTR(CONVOLUTION_DILATIONS)),
                  [HF_CONVOLUTION_MODE] = hf_integer_field(HIPDNN_CROSS_CORRELATION)));
    return mi_end_blend(b, blend);
}

hf_status mi_add_convolution(mi_builder *b) {
    return convolve(b, CONVOLUTION_PORTS(FORWARD, X, W, Y), HF_OP_CONVOLUTION, HF_OP_CONVOLUTION_DGRAD);
}

hf_status mi_add_data_gradient(mi_builder *b) {
    return convolve(b, CONVOLUTION_PORTS(BWD_DATA, DY, W, DX), HF_OP_CONVOLUTION_DGRAD, HF_OP_CONVOLUTION);
}

hf_status mi_add_filter_gradient(mi_builder *b) {
    return convolve(b, CONVOLUTION_PORTS(BWD_FILTER, X, DY, DW), HF_OP_CONVOLUTION_WGRAD,
                    HF_OP_CONVOLUTION_WGRAD);
}
