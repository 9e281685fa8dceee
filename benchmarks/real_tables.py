"""Twenty real tables from R packages and scikit-learn, each split once into two CSV files."""

import shutil
import subprocess
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split

from benchmarks.harness import Skip

TEST_SHARE = 0.3


class RealTable(NamedTuple):
    package: str
    name: str
    target: str
    task: str = "classification"
    without: tuple[str, ...] = ()  # columns that give the target away


# The portfolio of `nnlab auto` was chosen on these...
DEVELOPMENT = [
    RealTable("mlbench", "Sonar", "Class"),
    RealTable("mlbench", "Soybean", "Class"),
    RealTable("mlbench", "Vehicle", "Class"),
    RealTable("AER", "HMDA", "deny"),
    RealTable("carData", "Chile", "vote"),
    RealTable("kernlab", "spam", "type"),
    RealTable("mlbench", "Servo", "Class", "regression"),
    RealTable("MASS", "Boston", "medv", "regression"),
    RealTable("AER", "CPS1985", "wage", "regression"),
    RealTable("carData", "SLID", "wages", "regression"),
]
# ...and never on these.
KEPT_APART = [
    RealTable("mlbench", "Glass", "Type"),
    RealTable("mlbench", "Ionosphere", "Class"),
    RealTable("sklearn", "breast_cancer", "target"),
    RealTable("carData", "TitanicSurvival", "survived"),
    RealTable("mlbench", "Satellite", "classes"),
    RealTable("survival", "flchain", "death", without=("futime", "chapter")),
    RealTable("mlbench", "Ozone", "V4", "regression"),
    RealTable("sklearn", "diabetes", "target", "regression"),
    RealTable("AER", "HousePrices", "price", "regression"),
    RealTable("AER", "CollegeDistance", "score", "regression"),
]


def split_files(table: RealTable, folder: Path) -> tuple[Path, Path]:
    """The training file and the test file, which every side reads."""
    files = folder / f"{table.name}.csv", folder / f"{table.name}-test.csv"
    if not files[1].exists():
        frame = _frame(table).drop(columns=list(table.without)).dropna(subset=table.target)
        classes = frame[table.target] if table.task == "classification" else None
        parts = train_test_split(frame, test_size=TEST_SHARE, stratify=classes, random_state=0)
        folder.mkdir(parents=True, exist_ok=True)
        for part, file in zip(parts, files, strict=True):
            part.to_csv(file, index=False)
    return files


def _frame(table: RealTable) -> pd.DataFrame:
    if table.package == "sklearn":
        return getattr(datasets, f"load_{table.name}")(as_frame=True).frame
    if not shutil.which("Rscript"):
        raise Skip("needs R")
    script = (
        f"library({table.package}); suppressWarnings(data({table.name})); "
        f"write.csv({table.name}, row.names = FALSE)"
    )
    done = subprocess.run(["Rscript", "-e", script], capture_output=True)
    if done.returncode:
        raise Skip(f"needs the R package {table.package}")
    return pd.read_csv(BytesIO(done.stdout))
