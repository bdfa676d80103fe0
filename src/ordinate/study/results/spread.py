"""Beside PERMANOVA, a study tests whether each factor's groups differ in spread, and says which it found."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ordinate.messages import DegenerateError, Words, quoted
from ordinate.methods.inference import dispersion_test
from ordinate.resample.dispersion import DispersionTest, place_or_spread
from ordinate.show.summary import Section
from ordinate.study.table.records import Inputs


@dataclass(frozen=True)
class Spread:
    tests: dict[str, DispersionTest]
    verdicts: tuple[Words, ...]

    def sections(self) -> list[Section]:
        own = (section for test in self.tests.values() for section in test.sections())
        verdicts = Section("Place or spread", self.verdicts)
        return [replace(verdicts, finding=verdicts), *own] if self.verdicts else []


def spread_of(model: Any, rows: Inputs, permanova: Mapping[str, Any], count: int, sees_names: bool) -> Spread:
    """A factor's place is judged by what it adds to all the other terms."""
    held = model.condition_columns()
    factors = [
        name for name, dtype in rows.y.dtypes.items() if isinstance(dtype, pd.CategoricalDtype) and name not in held
    ]
    tests, verdicts = {}, []
    for name in factors:
        test = permanova.get("margin") or replace(permanova["model"], tests=permanova["model"].tests.set_axis([name]))
        try:
            found = dispersion_test(model, rows.X, rows.y[name], count, clusters=rows.clusters, strata=rows.strata)
        except DegenerateError:
            verdicts.append(f"The groups of {quoted(name)} are too small or too few for their spread to be tested.")
        else:
            tests[name] = found.shared(sees_names)
            verdicts.append(place_or_spread(test, found))
    return Spread(tests, tuple(verdicts))
