# `blend` against every published detector that needs no outliers: the main table of docs/results.md.
# Cora and CiteSeer are retrieved by name. The other two graphs are files under data/, which
# docs/results.md describes; without them, add --config 'detection={datasets: [cora, citeseer]}'.
datasets:
  wikispeedia:
    nodes: data/wikispeedia/nodes.csv
    edges: data/wikispeedia/edges.csv
    known: [Science, Geography, People, Everyday life]
  arxiv_2023:
    nodes: data/arxiv_2023/nodes.csv
    edges: data/arxiv_2023/edges.csv
    known: [cs.CV, cs.CL, cs.RO, cs.IT, cs.CR, cs.NA]
detection:
  datasets: [cora, citeseer, wikispeedia, arxiv_2023]
  methods: [msp, odin, energy, gkde, gnnsafe, nodesafe, grasp, blend]
  regimes: [abundant, rare, unseen]
  seeds: [0, 1, 2, 3, 4]
