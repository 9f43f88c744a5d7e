wrapped = ['calloc', 'malloc', 'posix_memalign', 'pthread_create', 'realloc']
wrapped += ['dlopen', 'dlsym', 'hf_compile', 'memfd_create', 'mkdtemp', 'posix_spawnp']
foreach name : ['bind_blob64', 'bind_text64', 'column_blob', 'exec', 'file_control', 'open_v2', 'prepare_v2', 'step']
  wrapped += 'sqlite3_' + name
endforeach
wrap_args = []
foreach name : wrapped
  wrap_args += '-Wl,--wrap=' + name
endforeach

stress_deps = [plan_dep, expression_dep, suite_dep]
stress_devices = static_library('stress_devices', 'devices.c', link_with: device_test_support, dependencies: stress_deps)
sweep = static_library(
  'sweep',
  files('compiled_kernels.c', 'sweep.c'),
  files('failing_host.c', 'failing_memory.c', 'failing_sqlite.c', 'failing_vendors.c'),
  dependencies: stress_deps,
)
crowd = static_library('crowd', 'crowd.c', dependencies: stress_deps)

# --wrap does not reach into a shared library, so each program has the library's objects instead.
foreach api, library : {'backend': hipdnn_backend, 'classic': hipdnn_classic, 'miopen': hipfuse_miopen}
  jobs = static_library(api + '_jobs', api + '_jobs.c', dependencies: stress_deps)
  foreach kind, driver : {'faults': sweep, 'threads': crowd}
    test(
      'stress @0@ @1@'.format(kind, api),
      executable(
        'test_@0@_@1@'.format(kind, api),
        objects: library.extract_all_objects(recursive: false),
        link_whole: [driver, jobs],
        link_with: stress_devices,
        link_args: kind == 'faults' ? wrap_args : [],
        dependencies: stress_deps,
      ),
      depends: gpu_doubles,
      # On a disk, most of the time goes to waiting for the cache's writes.
      env: {'HIPFUSE_TEST_SAMPLE': '1', 'TMPDIR': '/dev/shm'},
      suite: kind == 'faults' ? 'quick' : 'slow',
      timeout: 300,
    )
  endforeach
endforeach
