# Check is linked statically, so that the programs also run on a GPU machine that lacks it.
check = dependency('check', static: true)

suite_dep = declare_dependency(
  link_with: static_library('suite', 'support/main.c', dependencies: [base_dep, check]),
  dependencies: [base_dep, check],
)

graph_text_dep = declare_dependency(
  link_with: static_library('graph_text', 'support/graph_text.c', dependencies: [graph_dep, suite_dep]),
  dependencies: [graph_dep, suite_dep],
)

# The frontend and the SDKs are C++.
add_languages('cpp', native: false)
cpp_options = ['cpp_std=c++17']

subdir('base')
subdir('cache')
subdir('graph')
subdir('reference')
subdir('device')
subdir('numerics')
subdir('codegen')
subdir('plan')
subdir('tuning')
subdir('plugin')
subdir('miopen')
subdir('hipdnn')
subdir('classic')
subdir('expression')
subdir('binary')
subdir('sdk')
subdir('frontend')
subdir('stress')
subdir('cli')
subdir('limits')
subdir('python')
