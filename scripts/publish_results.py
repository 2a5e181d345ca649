import importlib
from typing import Any

from straynode.report.page import write_files, write_page
from straynode.store.job import Job


def main(job: Job) -> None:
    def with_folders(value: Any) -> Any:
        if isinstance(value, dict):
            if value.keys() == {"<artifact>"}:
                return job.inputs[value["<artifact>"]]
            return {key: with_folders(item) for key, item in value.items()}
        return [with_folders(item) for item in value] if isinstance(value, list) else value

    page = []
    for part in job.settings["parts"]:
        module = importlib.import_module(part["module"])
        sections = module.sections(**with_folders(part["arguments"]))
        if part["files"]:
            write_files(sections, job.output, job.settings["tables"])
        page += sections
    title = job.settings["title"]
    write_page(job.output / "report.html", title, page, template=job.files["template"])
