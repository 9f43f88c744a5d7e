# The version of hipDNN's backend API, which clients check. As upstream's, the soname has no version.
backend_version = '0.3.0'
exports = meson.current_source_dir() / 'exports.map'

subdir('host')

hipdnn_backend = shared_library(
  'hipdnn_backend',
  files(
    'attribute.c',
    'binary.c',
    'configuration.c',
    'descriptor.c',
    'device_properties.c',
    'engine.c',
    'explain.c',
    'expression.c',
    'file.c',
    'graph.c',
    'handle.c',
    'heuristic.c',
    'kinds.c',
    'knobs.c',
    'listings.c',
    'log_callbacks.c',
    'plan.c',
    'profiling.c',
    'record.c',
    'report.c',
    'serialize.c',
    'stored_plan.c',
  ),
  host_sources,
  include_directories: include_directories('../../include/hipdnn/plugin_sdk'),
  c_args: '-DHF_BACKEND_VERSION="@0@"'.format(backend_version),
  dependencies: [plan_dep, expression_dep],
  link_args: '-Wl,--version-script=' + exports,
  link_depends: exports,
  install: true,
  install_tag: get_option('wheel') ? 'wheel' : 'runtime',
)
hipdnn_backend_dep = declare_dependency(link_with: hipdnn_backend, include_directories: includes)

import('pkgconfig').generate(
  name: 'hipdnn_backend',
  description: 'hipDNN\'s backend API, with hipfuse\'s fusing compiler behind it',
  version: backend_version,
  libraries: ['-L${libdir}', '-lhipdnn_backend'],
  subdirs: ['.', 'hipdnn/backend'],
)
