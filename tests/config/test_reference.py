import json
import runpy
from pathlib import Path

import jsonschema
import pytest
import yaml
from click.testing import CliRunner

from nnlab.cli.main import main
from nnlab.config.dumping import to_plain
from nnlab.config.loading import load_config

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(CliRunner().invoke(main, ["schema"]).stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_the_reference_and_the_schema_file_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/reference.py"))["generated_files"]().items():
        assert path.read_text(encoding="utf-8") == text, "run: python docs/reference.py"


def test_the_schema_accepts_shipped_and_saved_configs(validator):
    paths = sorted(ROOT.glob("configs/**/*.yaml"))
    assert paths
    for path in paths:
        validator.validate(yaml.safe_load(path.read_bytes()))
        validator.validate(to_plain(load_config(path)))


@pytest.mark.parametrize(
    ("rest", "valid"),
    [
        ("model: svm", True),
        ("model: {type: mlp, hidden: 9, optimizer: sgd, dropout: 0.5, patience: none}", True),
        ("features: [deskew, {pca: 5}, {pca: {whiten: true}}]", True),
        ("model: {type: svm, gama: 1}", False),
        ("model: {type: svm, C: 0}", False),
        ("model: {type: mlp, C: 1}", False),
        ("features: [{pca: {filters: 3}}]", False),
        ("sweep: {strategy: best}", False),
    ],
)
def test_the_schema_knows_shorthands_and_mistakes(validator, rest, valid):
    assert validator.is_valid(yaml.safe_load(f"data: a\n{rest}")) == valid
