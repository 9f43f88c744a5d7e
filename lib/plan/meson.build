plan_sources = files(
  'counters.c',
  'engine.c',
  'execute.c',
  'explain.c',
  'explanation.c',
  'options.c',
  'overrides.c',
  'partition.c',
  'pipeline.c',
  'plan.c',
  'recipe.c',
  'resize.c',
  'stopwatch.c',
  'stored.c',
  'tune.c',
  'variant.c',
)

# All that decides what a graph's blueprint is. A change to any of it gives plans new keys.
generator_inputs = template_files + codegen_sources + graph_sources + plan_sources
generator_inputs += files('../../codegen/ir/opcodes.def', '../../codegen/knobs.def', '../base/dtype.c')
generator_inputs += files('../graph/extensions.def', '../graph/operations.def', '../base/dtype.h')
generator_inputs += files('options.h', 'pipeline.h', 'plan_state.h', 'resize.h') + graph_headers
generator_hash = custom_target(
  input: generator_inputs,
  output: 'generator.c',
  command: [embed, 'hash', '@OUTPUT@', '@INPUT@'],
)

plan_deps = [cache_dep, graph_dep, device_dep]
plan_dep = declare_dependency(
  link_with: static_library('plan', plan_sources, generator_hash, dependencies: plan_deps),
  dependencies: plan_deps,
)
