import yaml
from recipes import tool

from harness.process import ROOT

WORKFLOW = ROOT / ".github" / "workflows" / "ci.yml"


def test_the_workflow_is_valid_and_runs_every_stage():
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["test"]["steps"]

    assert tool("actionlint", WORKFLOW) == ""
    assert steps[-1] == {"run": "scripts/test --all"}
