miopen_exports = meson.current_source_dir() / 'exports.map'

hipfuse_miopen = shared_library(
  'hipfuse_miopen',
  files('api.c', 'attribute.c', 'descriptor.c', 'engine.c', 'kinds.c', 'plan.c', 'program.c', 'program_json.c'),
  files('attention.c', 'builder.c', 'convolution.c', 'interpolation.c', 'norm.c', 'operations.c', 'pattern.c'),
  files('pointwise.c', 'resample.c', 'signal.c'),
  dependencies: [plan_dep, jansson],
  link_args: '-Wl,--version-script=' + miopen_exports,
  link_depends: miopen_exports,
  install: true,
)

import('pkgconfig').generate(
  name: 'hipfuse_miopen',
  description: 'MIOpen\'s graph API, with hipfuse\'s fusing compiler behind it',
  libraries: ['-L${libdir}', '-lhipfuse_miopen'],
  subdirs: 'hipfuse',
)
