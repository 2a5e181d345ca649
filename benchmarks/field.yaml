# The field protocol of docs/results.md: `blend` and two plain scripts, on labels as teams have them.
# Each data set is a fully labelled table under data/, which that page describes.
datasets:
  cora:
    nodes: data/cora/nodes.csv
    edges: data/cora/edges.csv
    known: [Rule_Learning, Neural_Networks, Case_Based, Genetic_Algorithms]
  citeseer:
    nodes: data/citeseer/nodes.csv
    edges: data/citeseer/edges.csv
    known: [Agents, Machine Learning, Information Retrieval]
  wikispeedia:
    nodes: data/wikispeedia/nodes.csv
    edges: data/wikispeedia/edges.csv
    known: [Science, Geography, People, Everyday life]
  banking: {nodes: data/banking/nodes.csv, most_known: 6000}
  stackoverflow: {nodes: data/stackoverflow/nodes.csv, most_known: 6000}
  huffpost: {nodes: data/huffpost/nodes.csv}
  arxiv_2023:
    nodes: data/arxiv_2023/nodes.csv
    edges: data/arxiv_2023/edges.csv
    known: [cs.CV, cs.CL, cs.RO, cs.IT, cs.CR, cs.NA]
    present_from: 2023
detection:
  datasets: [cora, citeseer, wikispeedia, banking, stackoverflow, huffpost, arxiv_2023]
  methods: [plain_nearest, plain_logistic, blend]
  regimes: [rare]
  labellings:
    cora: &graph [random, quota, mix, long, popular, first, snowball, easy]
    citeseer: *graph
    wikispeedia: *graph
    banking: &table [random, quota, mix, long, easy]
    stackoverflow: *table
    huffpost: &dated [past, past-600]
    arxiv_2023: *dated
  seeds: [0, 1, 2]
