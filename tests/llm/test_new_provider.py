import os
import shutil
import subprocess
import sys
from pathlib import Path

import straynode

PROVIDER = """
from straynode.llm.assignment import Completion
from straynode.llm.prices import Tokens

class Provider:
    def __init__(self, spec):
        self.model = spec.model

    def answer(self, work):
        for key in work.requests:
            work.hand_in(key, Completion('{"name": "%s"}' % self.model, Tokens(1, 1)), 0.0)
"""
USE = """
from argparse import Namespace
from pathlib import Path
from straynode.cli import llms
from straynode.config import parse_config
from straynode.llm.client import LLM
from straynode.llm.request import Request
from straynode.llm.schemas import record

asked = Namespace(llm="my-lab:parrot", base_url="http://localhost")
spec = parse_config(llms.definition(asked, {})).llms[asked.llm]
llm = LLM(spec, cache=Path("cache"), ledger=Path("ledger"), budget_usd=0, stage="test")
print(llm.ask([Request("", "Who?", record(name={"type": "string"}), 9)]))
"""


def test_a_module_and_its_name_in_the_spec_make_a_provider(tmp_path):
    package = shutil.copytree(Path(straynode.__file__).parent, tmp_path / "straynode")
    (package / "llm" / "providers" / "my_lab.py").write_text(PROVIDER)
    spec = package / "llm" / "spec.py"
    spec.write_text(spec.read_text().replace("Name = Literal[", 'Name = Literal["my-lab", '))

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert run("-c", USE) == "[{'name': 'parrot'}]\n"
    assert "my-lab" in run("-m", "straynode", "detect", "--help")
