"""A small project's tables, a truthful reviewer, and the commands run in this process."""

from support.own_graph import tables

from straynode.cli.main import main

NODES, EDGES, NEW_NODES, NEW_EDGES = tables()
TRUTH = dict(
    zip([*NODES["id"], *NEW_NODES["id"]], [*NODES["truth"], *NEW_NODES["truth"]], strict=True)
)
UNLABELLED = NODES.query("label == ''")["id"].tolist()


def of_class(name, labelled=False):
    return NODES[(NODES["truth"] == name) & ((NODES["label"] != "") == labelled)]["id"].tolist()


def truthfully(table):
    return {id_: TRUTH[id_] for id_ in table["id"]}


def labels(project):
    """Each labelled node's label and origin, without a refit."""
    table = project.search(limit=10**6).dropna(subset="label")
    return {row.id: (row.label, row.origin) for row in table.itertuples()}


def straynode(*arguments):
    """Returns the command's one line of error, or None."""
    try:
        return main(list(map(str, arguments)))
    except SystemExit as stop:
        assert stop.code.startswith("straynode: ")
        assert "\n" not in stop.code
        return stop.code
