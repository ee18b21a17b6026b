"""import-linter checks the layers. This checks what it cannot: that no module needs one that needs it."""

from graphlib import TopologicalSorter

import grimp


def test_no_import_cycle_is_hidden_inside_a_function():
    graph = grimp.build_graph(
        "shoal", "shoal_grammar", "shoal_wasi", exclude_type_checking_imports=True, cache_dir=None
    )
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(graph.modules) > 300
