device_test_deps = [device_dep, suite_dep]
device_test_support = static_library('device_tests', 'kernels.c', 'preload.c', dependencies: device_test_deps)

# Each has a real library's soname but not its file name, so that it is found only where a test asks for it.
gpu_doubles = []
foreach double : [['hip', 'libamdhip64.so.6', 0], ['cuda', 'libcuda.so.1', 1]]
  gpu_doubles += shared_module(
    double[0] + '_double',
    'gpu_double.c',
    name_prefix: '',
    c_args: '-DIS_CUDA=@0@'.format(double[2]),
    link_args: '-Wl,-soname,' + double[1],
    dependencies: device_dep,
  )
endforeach

wrapped = {'old_hiprtc': ['-Wl,--wrap=hf_rtc_compile'], 'runtimes': ['-Wl,--wrap=access']}

foreach name : ['compilers', 'cpu', 'declarations', 'hardware', 'old_hiprtc', 'plans', 'runtimes', 'simulator']
  test(
    'device_' + name,
    executable(
      'test_' + name,
      name + '.c',
      link_with: device_test_support,
      link_args: wrapped.get(name, []),
      dependencies: name in ['old_hiprtc', 'plans'] ? [plan_dep, graph_text_dep] : device_test_deps,
    ),
    depends: gpu_doubles,
    workdir: meson.project_source_root(),
    timeout: 300,
    suite: name == 'old_hiprtc' ? 'slow' : [],
  )
endforeach
