"""How a job's graph was cleaned and embedded."""

from straynode.files import read_json
from straynode.graph.assemble import Checks
from straynode.project.detector.cleaning import encoder_checks, with_checks
from straynode.project.detector.reading import Reading
from straynode.store.job import Job
from straynode.text.cleaner import Cleaner
from straynode.workflow.jobs.encoder import PRECISION, encoder_of


def load_reading(job: Job) -> tuple[Reading, Checks, dict[str, str]]:
    """How the input `reading` was made, its data checks, and the texts that it changed."""
    folder, planned = job.inputs["reading"], job.settings["saved_encoder"]
    checks, encoder = read_json(folder / "checks.json"), planned and encoder_of(job, planned)
    if encoder:
        encoder = encoder.at(read_json(job.inputs["features"] / PRECISION))
        cut = read_json(job.inputs["features"] / "cut.json")
        checks = with_checks(checks, encoder_checks(encoder, cut))
    cleaner = Cleaner.from_json(read_json(folder / "cleaner.json"))
    reading = Reading(cleaner, encoder, job.settings["embedding_column"])
    return reading, checks, read_json(folder / "originals.json")
