/* y = relu(x w) in plain loops. All values are small integers, so that sums are exact in any order. */
#ifndef HF_TESTS_STRESS_DENSE_LAYER_H
#define HF_TESTS_STRESS_DENSE_LAYER_H

enum { ROWS = 8, DEPTH = 16, COLUMNS = 4 };

typedef struct dense_layer {
    _Alignas(64) float x[ROWS * DEPTH], w[DEPTH * COLUMNS], y[ROWS * COLUMNS];
} dense_layer;

static inline dense_layer solved_dense_layer(void) {
    dense_layer layer;
    for (int i = 0; i < ROWS * DEPTH; i++)
        layer.x[i] = (float)(i % 13 - 6);
    for (int i = 0; i < DEPTH * COLUMNS; i++)
        layer.w[i] = (float)(i % 5 - 2);
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        float sum = 0;
        for (int k = 0; k < DEPTH; k++)
            sum += layer.x[i / COLUMNS * DEPTH + k] * layer.w[k * COLUMNS + i % COLUMNS];
        layer.y[i] = sum > 0 ? sum : 0;
    }
    return layer;
}

#endif
