miopen_client_dep = declare_dependency(
  link_with: [static_library('miopen_client', 'client.c', dependencies: [plan_dep, suite_dep]), hipfuse_miopen],
  dependencies: [plan_dep, suite_dep],
)

test(
  'miopen results',
  executable(
    'test_miopen_results',
    files('test_results.c', 'attention.c', 'norms.c', 'operations.c', 'pointwise.c', 'resample.c', 'windows.c'),
    files('../cli/shell.c'),
    dependencies: [miopen_client_dep, reference_dep],
  ),
  depends: hipfuse_command,
  env: {'HIPFUSE_TEST_SAMPLE': '1'},
  suite: 'slow',
  timeout: 600,
)

test(
  'miopen descriptors',
  executable('test_miopen_descriptors', 'test_descriptors.c', dependencies: miopen_client_dep),
  timeout: 120,
)

test(
  'miopen install',
  find_program('install.sh'),
  args: [
    meson.project_build_root(),
    get_option('prefix') / get_option('includedir'),
    get_option('prefix') / get_option('libdir'),
  ],
  env: {
    'CC': ' '.join(cc.cmd_array()),
    'CFLAGS': get_option('b_sanitize') == 'none' ? '' : '-fsanitize=' + get_option('b_sanitize'),
  },
  depends: [hipfuse_miopen, hipdnn_backend, hipfuse_command, hipfuse_plugin, hipfuse_reference, list_engines],
  suite: 'slow',
  workdir: meson.project_source_root(),
  timeout: 120,
)
