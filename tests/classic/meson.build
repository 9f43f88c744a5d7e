classic_device = static_library('classic_device', 'device.c', dependencies: device_dep)
classic_test_deps = [hipdnn_classic_dep, suite_dep, libm, libdl]
classic_support = static_library(
  'classic_support',
  'support.c',
  c_args: '-DHIPFUSE_COMMAND="@0@"'.format(hipfuse_command.full_path()),
  link_with: classic_device,
  dependencies: classic_test_deps,
)

foreach name, suite : {
  'activations': 'slow',
  'batchnorm': 'slow',
  'convolution': 'slow',
  'descriptors': 'quick',
  'fusion': 'quick',
  'rnn': 'slow',
  'tensors': 'slow',
  'windows': 'slow',
}
  test(
    'classic ' + name,
    executable('test_classic_' + name, 'test_@0@.c'.format(name), link_with: classic_support, dependencies: classic_test_deps),
    env: {'HIPFUSE_TEST_SAMPLE': '1'},
    depends: hipfuse_command,
    suite: suite,
    timeout: 600,
  )
endforeach

test(
  'classic exports',
  find_program('exports.sh'),
  args: [hipdnn_classic, executable('classic_interface', 'interface.c', include_directories: includes)],
  workdir: meson.project_source_root(),
)

users = {}
foreach name, library : {'backend': hipdnn_backend, 'classic': hipdnn_classic, 'unversioned': []}
  users += {
    name: shared_library(
      name + '_user',
      'both_user.c',
      c_args: '-DUSER=@0@_user'.format(name),
      link_with: library,
      override_options: ['b_lundef=false'],
    ),
  }
endforeach
foreach first, second : {'backend': 'classic', 'classic': 'backend'}
  test(
    'classic beside the backend, @0@ first'.format(first),
    executable(
      'test_@0@_first'.format(first),
      'test_both.c',
      c_args: '-DIS_BACKEND_FIRST=@0@'.format((first == 'backend').to_int()),
      link_with: [users[first], users[second], users['unversioned']],
      dependencies: suite_dep,
    ),
  )
endforeach

test(
  'classic launches',
  executable(
    'test_classic_launches',
    'test_launches.c',
    objects: hipdnn_classic.extract_all_objects(recursive: false),
    link_with: classic_support,
    link_args: '-Wl,--wrap=hf_device_launch,--wrap=hf_device_allocate,--wrap=malloc,--wrap=calloc',
    dependencies: [plan_dep, xxhash, suite_dep, libm],
  ),
  timeout: 600,
)

# The tests' device memory stands in for the example's own, which knows no NVIDIA GPU.
lenet = executable('lenet', '../../docs/examples/lenet/lenet.c', link_with: classic_device, dependencies: [hipdnn_classic_dep, libm])
test(
  'classic lenet',
  find_program('../python/run.sh'),
  args: [hipdnn_classic, 'tests/python/test_classic.py'],
  env: {'LENET': lenet.full_path()},
  depends: lenet,
  workdir: meson.project_source_root(),
  timeout: 600,
  suite: 'slow',
)
