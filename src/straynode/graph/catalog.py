"""The data sets that a config can name: where each comes from, and how the paper splits it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Download:
    """`name` is the file's name once retrieved, and in a mirror. No two sources share one."""

    name: str
    url: str
    sha256: str | None = None


@dataclass(frozen=True)
class Source:
    """`module` has `build(folder) -> Graph`. `classes` is in the order of the source's numbers.

    `nodes` sizes jobs and bills before the download.
    """

    module: str
    nodes: int
    downloads: tuple[Download, ...]
    credit: str
    domain: str
    classes: tuple[str, ...] | None
    known: tuple[str, ...]


PINNED_HOST = "https://raw.githubusercontent.com/"
_TADW = f"{PINNED_HOST}albertyang33/TADW/5e8eb086ab9257678a62dce119e69d9c4caa8b68"
_LLM4NG = f"{PINNED_HOST}jianxiangyu/LLM4NG/187af2f60995cbad592f85ec13b1557519818a41"
_TAPE = f"{PINNED_HOST}XiaoxinHe/TAPE/331e61664be928847af439b27de661eb8f182205"
_PUBMED = "https://github.com/jianxiangyu/LLM4NG/raw/HEAD/dataset/PubMed_orig"
_WIKICS = "https://github.com/pmernyei/wiki-cs-dataset/raw/master/dataset"
_PRODUCTS = "https://github.com/XiaoxinHe/TAPE/raw/HEAD/dataset"
_OGB = "https://snap.stanford.edu/ogb/data"

EXAMPLE_CLASSES = (
    "Fourier transforms",
    "clustering",
    "file input and output",
    "image processing",
    "integration and differential equations",
    "interpolation",
    "linear algebra",
    "optimization",
    "signal processing",
    "sparse matrices and graphs",
    "spatial algorithms",
    "special functions",
    "statistics",
)
CORA_CLASSES = (
    "Neural Networks",
    "Rule Learning",
    "Reinforcement Learning",
    "Probabilistic Methods",
    "Theory",
    "Genetic Algorithms",
    "Case Based",
)
CITESEER_CLASSES = {
    "Agents": "Agents",
    "ML": "Machine Learning",
    "IR": "Information Retrieval",
    "DB": "Databases",
    "HCI": "Human-Computer Interaction",
    "AI": "Artificial Intelligence",
}
PUBMED_CLASSES = (
    "Diabetes Mellitus Experimental",
    "Diabetes Mellitus Type 1",
    "Diabetes Mellitus Type 2",
)
WIKICS_CLASSES = (
    "Computational Linguistics",
    "Databases",
    "Operating Systems",
    "Computer Architecture",
    "Computer Security",
    "Internet Protocols",
    "Computer File Systems",
    "Distributed Computing Architecture",
    "Web Technology",
    "Programming Language Topics",
)
ARXIV_CLASSES = {
    "NA": "Numerical Analysis",
    "MM": "Multimedia",
    "LO": "Logic in Computer Science",
    "CY": "Computers and Society",
    "CR": "Cryptography and Security",
    "DC": "Distributed, Parallel, and Cluster Computing",
    "HC": "Human-Computer Interaction",
    "CE": "Computational Engineering, Finance, and Science",
    "NI": "Networking and Internet Architecture",
    "CC": "Computational Complexity",
    "AI": "Artificial Intelligence",
    "MA": "Multiagent Systems",
    "GL": "General Literature",
    "NE": "Neural and Evolutionary Computing",
    "SC": "Symbolic Computation",
    "AR": "Hardware Architecture",
    "CV": "Computer Vision and Pattern Recognition",
    "GR": "Graphics",
    "ET": "Emerging Technologies",
    "SY": "Systems and Control",
    "CG": "Computational Geometry",
    "OH": "Other Computer Science",
    "PL": "Programming Languages",
    "SE": "Software Engineering",
    "LG": "Machine Learning",
    "SD": "Sound",
    "SI": "Social and Information Networks",
    "RO": "Robotics",
    "IT": "Information Theory",
    "PF": "Performance",
    "CL": "Computation and Language",
    "IR": "Information Retrieval",
    "MS": "Mathematical Software",
    "FL": "Formal Languages and Automata Theory",
    "DS": "Data Structures and Algorithms",
    "OS": "Operating Systems",
    "GT": "Computer Science and Game Theory",
    "DB": "Databases",
    "DL": "Digital Libraries",
    "DM": "Discrete Mathematics",
}

CATALOG = {
    "example": Source(
        module="straynode.graph.example",
        nodes=1_400,
        downloads=(),
        credit="The documentation of SciPy, by its developers (BSD 3-Clause)",
        domain="documented functions and classes of a scientific computing library",
        classes=EXAMPLE_CLASSES,
        known=(
            "special functions",
            "statistics",
            "signal processing",
            "linear algebra",
            "optimization",
        ),
    ),
    "cora": Source(
        module="straynode.graph.sources.cora",
        nodes=2_708,
        downloads=(
            Download(
                "cora-raw_text.txt",
                f"{_LLM4NG}/dataset/cora_process/raw_text.txt",
                "2cac9c11a11ec1c06d1e5b6df12668dfb1569dbc4d83a54ba1a38729bff254a6",
            ),
            Download(
                "cora-group.txt",
                f"{_TADW}/cora/group.txt",
                "867336b6cc083a8793af84f8230850fadc2c2c02677e8064c3da1a339f6f6fb1",
            ),
            Download(
                "cora-graph.txt",
                f"{_TADW}/cora/graph.txt",
                "f3991ff42aa13620ee689ed370caf988239b5f0b3c3f592a8ff7145cd246cc40",
            ),
        ),
        credit="McCallum et al. 2000; Sen et al. 2008; text joined by He et al. 2024",
        domain="machine learning papers",
        classes=CORA_CLASSES,
        known=("Rule Learning", "Neural Networks", "Case Based", "Genetic Algorithms"),
    ),
    "citeseer": Source(
        module="straynode.graph.sources.citeseer",
        nodes=3_186,
        downloads=(
            Download(
                "citeseer_texts.txt",
                f"{_TAPE}/dataset/CiteSeer-Orig/citeseer_texts.txt",
                "9070723640766aaa09875ce72397a4325feecac968ed9fb44152820b651f1f17",
            ),
            Download(
                "citeseer.cites",
                f"{_TAPE}/dataset/CiteSeer-Orig/citeseer.cites",
                "cd9730630eaaa745058c2cd2cce6b9afb79ca71278a479aebec55f4cf5eb7f30",
            ),
        ),
        credit="Giles et al. 1998; Sen et al. 2008",
        domain="computer science papers",
        classes=tuple(CITESEER_CLASSES.values()),
        known=("Agents", "Machine Learning", "Information Retrieval"),
    ),
    "pubmed": Source(
        module="straynode.graph.sources.pubmed",
        nodes=19_717,
        downloads=(
            Download("pubmed-nodes.tab", f"{_PUBMED}/data/Pubmed-Diabetes.NODE.paper.tab"),
            Download("pubmed-cites.tab", f"{_PUBMED}/data/Pubmed-Diabetes.DIRECTED.cites.tab"),
            Download("pubmed.json", f"{_PUBMED}/pubmed.json"),
        ),
        credit="Namata et al. 2012",
        domain="medical papers on diabetes",
        classes=PUBMED_CLASSES,
        known=PUBMED_CLASSES[1:],
    ),
    "wikics": Source(
        module="straynode.graph.sources.wikics",
        nodes=11_701,
        downloads=(
            Download("wikics-data.json", f"{_WIKICS}/data.json"),
            Download("wikics-metadata.json", f"{_WIKICS}/metadata.json"),
        ),
        credit="Mernyei and Cangea 2020; Wikipedia's authors",
        domain="Wikipedia articles on computer science",
        classes=WIKICS_CLASSES,
        known=WIKICS_CLASSES[:4],
    ),
    "arxiv": Source(
        module="straynode.graph.sources.arxiv",
        nodes=169_343,
        downloads=(
            Download("arxiv.zip", f"{_OGB}/nodeproppred/arxiv.zip"),
            Download("arxiv-titleabs.tsv.gz", f"{_OGB}/misc/ogbn_arxiv/titleabs.tsv.gz"),
        ),
        credit="Hu et al. 2020 (ogbn-arxiv)",
        domain="computer science papers on arXiv",
        classes=tuple(ARXIV_CLASSES.values()),
        known=tuple(ARXIV_CLASSES.values())[:11],
    ),
    "products": Source(
        module="straynode.graph.sources.products",
        nodes=54_025,
        downloads=(
            Download("products.csv", f"{_PRODUCTS}/ogbn_products_orig/ogbn-products_subset.csv"),
            Download("products.pt", f"{_PRODUCTS}/ogbn_products/ogbn-products_subset.pt"),
            Download(
                "products-categories.csv.gz",
                "https://huggingface.co/datasets/WFRaain/TAG_datasets/resolve/main/"
                "products/labelidx2productcategory.csv.gz",
            ),
        ),
        credit="Hu et al. 2020 (ogbn-products); subset by He et al. 2024",
        domain="products in an online shop",
        classes=None,
        known=(
            "Home & Kitchen",
            "Health & Personal Care",
            "Beauty",
            "Sports & Outdoors",
            "Books",
            "Patio, Lawn & Garden",
            "Toys & Games",
            "CDs & Vinyl",
            "Cell Phones & Accessories",
            "Grocery & Gourmet Food",
            "Arts, Crafts & Sewing",
        ),
    ),
}
