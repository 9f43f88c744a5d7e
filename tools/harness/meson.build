harness_deps = [plan_dep, reference_dep]
harness_dep = declare_dependency(
  link_with: static_library(
    'harness',
    files('buffers.c', 'harness.c', 'padding.c', 'ragged.c'),
    dependencies: harness_deps,
  ),
  dependencies: harness_deps,
)
