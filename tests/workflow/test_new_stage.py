import re
from collections import Counter

from support.project import ROOT, stages_in


def test_the_architecture_pages_stage_is_one_rule_and_one_script(project, finished):
    page = (ROOT / "docs" / "architecture.md").read_text()
    blocks = dict(re.findall(r"```(snakemake|python)\n(.*?)```", page, re.DOTALL))
    (project.folder / "scripts" / "smooth_scores.py").write_text(blocks["python"])
    rules = project.folder / "rules" / "detection.smk"
    before, after = rules.read_text().split("rule measure_detection:")
    after = after.replace("rules.score_nodes", "rules.smooth_scores", 1)
    rules.write_text(f"{before}{blocks['snakemake']}\n\nrule measure_detection:{after}")

    again = Counter(smooth_scores=3, measure_detection=3)
    assert stages_in(project.run()) == again
    assert project.rows() != finished.rows()
    assert not project.would_run()
    rules.write_text(rules.read_text().replace("lambda run: 0.5", "lambda run: 0.6"))
    assert project.would_run() == again
