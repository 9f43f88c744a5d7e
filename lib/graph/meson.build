graph_sources = files(
  'attention.c',
  'attention_shapes.c',
  'canonical.c',
  'custom.c',
  'formula.c',
  'functions.c',
  'gather.c',
  'graph.c',
  'json_plan.c',
  'json_read.c',
  'json_text.c',
  'json_value.c',
  'json_write.c',
  'lower.c',
  'lower_attention.c',
  'lower_blocks.c',
  'lower_norms.c',
  'lower_pointwise.c',
  'lower_sums.c',
  'lower_windows.c',
  'mode.c',
  'operation.c',
  'order.c',
  'rng.c',
  'shapes.c',
  'sketch.c',
  'statistics.c',
  'tensor.c',
  'validate.c',
  'views.c',
  'window.c',
  'window_shapes.c',
)
graph_headers = files('attention.h', 'formula.h', 'graph.h', 'lower.h', 'mode.h', 'operation.h', 'rng.h')
graph_headers += files('statistics.h', 'window.h')
vary_sources = files('attention_ties.c', 'custom_ties.c', 'ties.c', 'vary.c')
subdir('binary')
graph_deps = [codegen_dep, jansson]
graph_dep = declare_dependency(
  link_with: static_library('graph', graph_sources, vary_sources, binary_sources, dependencies: graph_deps),
  dependencies: graph_deps,
)
