foreach name : ['attention', 'canonical', 'json', 'json_text', 'sketch', 'validation']
  test('graph_' + name, executable('test_' + name, name + '.c', dependencies: graph_text_dep), workdir: meson.project_source_root(), timeout: 300)
endforeach
test('graph_custom', executable('test_custom', 'custom.c', dependencies: [graph_text_dep, plan_dep]), timeout: 300)
