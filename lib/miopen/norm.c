/* Layer, instance, batch, group and RMS norms, as cuDNN defines them. They are one formula over different
 * axes; a group norm first splits the channels into two axes. */
#include "lib/miopen/builder.h"

#include <inttypes.h>

#define FWD(name) ATTR(OPERATION_NORM_FWD_##name)
#define BWD(name) ATTR(OPERATION_NORM_BWD_##name)

typedef struct norm_ports {
    mi_attribute mode, x, mean, inv_variance, scale, epsilon, peers;
} norm_ports;

#define NORM_PORTS(OF)                                                                                       \
    ((norm_ports){OF(MODE), OF(XDESC), OF(MEAN_DESC), OF(INV_VARIANCE_DESC), OF(SCALE_DESC),                 \
                  OF(EPSILON_DESC), OF(PEER_STAT_DESCS)})

typedef struct norm {
    mi_builder *b;
    norm_ports ports;
    int64_t mode;
    int64_t groups;          /* 0 but in a group norm */
    hf_tensor x, statistics; /* their dims, as the caller has them */
    unsigned axes;           /* of the statistics, once the channels are split */
    hf_uid mean, inv_variance, x_hat;
} norm;

static const hf_tensor *given(const norm *n, mi_attribute name) {
    const mi_descriptor *tensor = mi_pointer(n->b->operation, name);
    return tensor ? mi_describe(tensor) : NULL;
}

static hf_status require(const norm *n, mi_attribute name) {
    return given(n, name) ? HF_OK : hf_fail(HF_BAD_PARAM, "this norm needs %s", mi_name(name));
}

static hf_status forbid(const norm *n, mi_attribute name) {
    return given(n, name) ? hf_fail(HF_BAD_PARAM, "this norm does not take %s", mi_name(name)) : HF_OK;
}

static hf_status expect_broadcast(const norm *n, mi_attribute name) {
    hf_tensor like = n->x;
    for (int axis = 0; given(n, name) && axis < like.rank; axis++)
        like.dims[axis] = given(n, name)->dims[axis] == 1 ? 1 : like.dims[axis];
    return mi_expect_dims(n->b, name, like);
}

static hf_uid load(const norm *n, mi_attribute name) {
    hf_uid tensor = mi_port(n->b, name);
    if (!tensor || !n->groups)
        return tensor;
    hf_tensor shape = mi_shape(n->b, tensor);
    int64_t groups = shape.dims[1] == 1 ? 1 : n->groups,
            dims[HF_MAX_RANK + 1] = {shape.dims[0], groups, shape.dims[1] / groups};
    for (int axis = 2; axis < shape.rank; axis++)
        dims[axis + 1] = shape.dims[axis];
    return hf_sketch_reshape(&n->b->sketch, tensor, shape.rank + 1, dims);
}

static void store(const norm *n, mi_attribute name, hf_uid value) {
    if (given(n, name) && n->groups)
        mi_copy(n->b, mi_port(n->b, name), value);
    else if (given(n, name))
        hf_sketch_assign(&n->b->sketch, mi_port(n->b, name), value);
}

/* A bit for each axis along which the tensor has one element, once the channels are split. */
static unsigned unit_axes(const norm *n, const hf_tensor *tensor) {
    unsigned axes = 0;
    for (int axis = 0; axis < tensor->rank; axis++)
        axes |= (unsigned)(tensor->dims[axis] == 1) << axis;
    return n->groups ? (axes & 3) | (axes & ~1U) << 1 : axes;
}

static hf_uid reduce(const norm *n, hipdnnReduceTensorOp_t mode, hf_uid x, unsigned axes) {
    return axes ? hf_sketch_reduce(&n->b->sketch, mode, x, axes) : x;
}

static hf_uid average(const norm *n, hf_uid x) {
    return reduce(n, HIPDNN_REDUCE_TENSOR_AVG, x, n->axes);
}

static bool is_normalized(const norm *n, int axis, const hf_tensor *saved) {
    const hf_tensor *scale = given(n, n->ports.scale);
    /* A single factor would leave no axis at all. */
    scale = scale && hf_tensor_elements(scale) > 1 ? scale : NULL;
    switch (n->mode) {
    case MIOPEN_BATCH_NORM: return axis != 1;
    case MIOPEN_INSTANCE_NORM:
    case MIOPEN_GROUP_NORM: return axis > 1;
    default: return saved ? saved->dims[axis] == 1 : scale ? scale->dims[axis] != 1 : axis > 0;
    }
}

static hf_status find_axes(norm *n) {
    const hf_tensor *saved =
        given(n, n->ports.inv_variance) ? given(n, n->ports.inv_variance) : given(n, n->ports.mean);
    n->statistics = n->x;
    for (int axis = 0; axis < n->x.rank; axis++)
        n->statistics.dims[axis] = is_normalized(n, axis, saved) ? 1 : n->x.dims[axis];
    if (n->mode == MIOPEN_GROUP_NORM) {
        if (!saved || saved->rank != n->x.rank || n->x.dims[1] % saved->dims[1])
            return hf_fail(HF_BAD_PARAM,
                           "a group norm needs a mean or inverse variance, virtual or not, of dims (N, "
                           "groups, 1, ...), where the groups divide the %" PRId64 " channels",
                           n->x.dims[1]);
        if (n->x.rank == HF_MAX_RANK)
            return hf_fail(HF_NOT_SUPPORTED, "a group norm has at most %d dimensions", HF_MAX_RANK - 1);
        n->groups = n->statistics.dims[1] = saved->dims[1];
    }
    n->axes = unit_axes(n, &n->statistics) | (n->groups ? 1U << 2 : 0);
    HF_TRY(mi_expect_dims(n->b, n->ports.mean, n->statistics));
    return mi_expect_dims(n->b, n->ports.inv_variance, n->statistics);
}

static hf_status begin(mi_builder *b, norm_ports ports, norm *n) {
    *n = (norm){.b = b,
                .ports = ports,
                .mode = mi_integer(b->operation, ports.mode),
                .x = *mi_describe(mi_pointer(b->operation, ports.x))};
    if (n->x.rank < 2)
        return hf_fail(HF_BAD_PARAM, "%s must have at least 2 dimensions", mi_name(ports.x));
    if (mi_value_of(b->operation, ports.peers)->count > 1)
        return hf_fail(HF_NOT_SUPPORTED, "%s names several GPUs; a norm runs on one", mi_name(ports.peers));
    if (given(n, ports.epsilon) && hf_tensor_elements(given(n, ports.epsilon)) != 1)
        return hf_fail(HF_BAD_PARAM, "%s must have one element", mi_name(ports.epsilon));
    if (n->mode == MIOPEN_RMS_NORM)
        HF_TRY(forbid(n, ports.mean));
    mi_compute_in(b, n->x.type == HF_DOUBLE ? HF_DOUBLE : HF_FLOAT);
    HF_TRY(expect_broadcast(n, ports.scale));
    return find_axes(n);
}

static hf_uid inverse_root(const norm *n, hf_uid variance) {
    hf_uid epsilon = hf_sketch_reshape(&n->b->sketch, mi_port(n->b, n->ports.epsilon), 1, &(int64_t){1});
    return mi_unary(n->b, HIPDNN_POINTWISE_RSQRT, mi_binary(n->b, HIPDNN_POINTWISE_ADD, variance, epsilon));
}

/* Computes the statistics that are not known yet. The variance is that of the centred values, since sums of
 * squares fail on offset data. */
static hf_status standardize(norm *n) {
    hf_uid x = load(n, n->ports.x);
    if (n->mode != MIOPEN_RMS_NORM) {
        n->mean = n->mean ? n->mean : average(n, x);
        x = mi_binary(n->b, HIPDNN_POINTWISE_SUB, x, n->mean);
    }
    if (!n->inv_variance) {
        HF_TRY(require(n, n->ports.epsilon));
        n->inv_variance = inverse_root(n, average(n, mi_times(n->b, x, x)));
    }
    n->x_hat = mi_times(n->b, x, n->inv_variance);
    return HF_OK;
}

static hf_uid times_scale(const norm *n, hf_uid x) {
    return given(n, n->ports.scale) ? mi_times(n->b, x, load(n, n->ports.scale)) : x;
}

/* The compiler's own node finds both statistics in one pass, which counts where they span the batch. */
static hf_status train_batchnorm(const norm *n) {
    static const struct {
        int field;
        mi_attribute name;
    } ports[] = {
        {HF_BATCHNORM_X, FWD(XDESC)},
        {HF_BATCHNORM_SCALE, FWD(SCALE_DESC)},
        {HF_BATCHNORM_BIAS, FWD(BIAS_DESC)},
        {HF_BATCHNORM_EPSILON, FWD(EPSILON_DESC)},
        {HF_BATCHNORM_MOMENTUM, FWD(EXP_AVG_FACTOR_DESC)},
        {HF_BATCHNORM_PREV_MEAN, FWD(INPUT_RUNNING_MEAN_DESC)},
        {HF_BATCHNORM_PREV_VARIANCE, FWD(INPUT_RUNNING_VAR_DESC)},
        {HF_BATCHNORM_Y, FWD(YDESC)},
        {HF_BATCHNORM_MEAN, FWD(MEAN_DESC)},
        {HF_BATCHNORM_INV_VARIANCE, FWD(INV_VARIANCE_DESC)},
        {HF_BATCHNORM_NEXT_MEAN, FWD(OUTPUT_RUNNING_MEAN_DESC)},
        {HF_BATCHNORM_NEXT_VARIANCE, FWD(OUTPUT_RUNNING_VAR_DESC)},
    };
    hf_field fields[HF_MOST_FIELDS] = {0};
    for (int i = 0; i < HF_COUNT(ports); i++)
        fields[ports[i].field] = hf_port(mi_port(n->b, ports[i].name));
    hf_sketch_node(&n->b->sketch, HF_OP_BATCHNORM, fields);
    return HF_OK;
}

/* In inference, a batchnorm's statistics are inputs. */
static hf_status load_batch_statistics(norm *n) {
    HF_TRY(require(n, FWD(MEAN_DESC)));
    HF_TRY(require(n, FWD(INV_VARIANCE_DESC)));
    n->mean = load(n, FWD(MEAN_DESC));
    n->inv_variance = load(n, FWD(INV_VARIANCE_DESC));
    return HF_OK;
}

hf_status mi_add_norm(mi_builder *b) {
    static const mi_attribute running[] = {FWD(INPUT_RUNNING_MEAN_DESC), FWD(INPUT_RUNNING_VAR_DESC),
                                           FWD(OUTPUT_RUNNING_MEAN_DESC), FWD(OUTPUT_RUNNING_VAR_DESC)};
    norm n;
    HF_TRY(begin(b, NORM_PORTS(FWD), &n));
    HF_TRY(expect_broadcast(&n, FWD(BIAS_DESC)));
    HF_TRY(mi_expect_dims(b, FWD(YDESC), n.x));
    bool is_batchnorm = n.mode == MIOPEN_BATCH_NORM;
    if (is_batchnorm && mi_integer(b->operation, FWD(PHASE)) == MIOPEN_NORM_FWD_TRAINING)
        return train_batchnorm(&n);
    for (int i = 0; i < HF_COUNT(running); i++)
        HF_TRY(forbid(&n, running[i]));
    if (is_batchnorm)
        HF_TRY(load_batch_statistics(&n));
    HF_TRY(standardize(&n));
    if (!is_batchnorm) {
        store(&n, FWD(MEAN_DESC), n.mean);
        store(&n, FWD(INV_VARIANCE_DESC), n.inv_variance);
    }
    hf_uid y = times_scale(&n, n.x_hat);
    store(&n, FWD(YDESC),
          given(&n, FWD(BIAS_DESC)) ? mi_binary(b, HIPDNN_POINTWISE_ADD, y, load(&n, FWD(BIAS_DESC))) : y);
    return HF_OK;
}

static hf_status store_sum(const norm *n, mi_attribute name, hf_uid terms) {
    HF_TRY(expect_broadcast(n, name));
    if (given(n, name))
        store(n, name, reduce(n, HIPDNN_REDUCE_TENSOR_ADD, terms, unit_axes(n, given(n, name))));
    return HF_OK;
}

/* dx = inv_variance (g - mean(g) - x_hat mean(g x_hat)), with g = dy scale */
hf_status mi_add_norm_backward(mi_builder *b) {
    norm n;
    HF_TRY(begin(b, NORM_PORTS(BWD), &n));
    HF_TRY(mi_expect_dims(b, BWD(DYDESC), n.x));
    HF_TRY(mi_expect_dims(b, BWD(DXDESC), n.x));
    n.mean = load(&n, BWD(MEAN_DESC));
    n.inv_variance = load(&n, BWD(INV_VARIANCE_DESC));
    HF_TRY(standardize(&n));
    hf_uid dy = load(&n, BWD(DYDESC)), g = times_scale(&n, dy);
    hf_uid centred = n.mode == MIOPEN_RMS_NORM ? g : mi_binary(b, HIPDNN_POINTWISE_SUB, g, average(&n, g));
    hf_uid projection = mi_times(b, n.x_hat, average(&n, mi_times(b, g, n.x_hat)));
    store(&n, BWD(DXDESC),
          mi_times(b, mi_binary(b, HIPDNN_POINTWISE_SUB, centred, projection), n.inv_variance));
    HF_TRY(store_sum(&n, BWD(DSCALE_DESC), mi_times(b, dy, n.x_hat)));
    return store_sum(&n, BWD(DBIAS_DESC), dy);
}
