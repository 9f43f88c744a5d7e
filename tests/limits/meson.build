foreach name : ['growth', 'limits']
  test(
    name,
    executable(
      'test_' + name,
      files('test_@0@.c'.format(name), '../cli/shell.c', '../support/large_graphs.c'),
      link_with: hipdnn_client,
      dependencies: [client_deps, plan_dep],
    ),
    depends: hipfuse_command,
    workdir: meson.project_source_root(),
    timeout: 600,
    suite: 'slow',
  )
endforeach
