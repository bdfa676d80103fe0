"""A brand tracker as an SPSS file, for `large_files` to time against pyreadstat."""

from pathlib import Path

RESPONDENTS, WAVES, BRANDS, ATTRIBUTES = 50_000, 8, 12, 25
OPTIONS = ["--grid", "Q5_*_*", "--by", "wave", "--weight", "weight"]
TITLE = "`ca --by` on a `.sav` of 50,000 respondents, 8 waves and a grid of 12 by 25"
READING = "import pyreadstat; pyreadstat.read_sav({!r})"
GOAL = 2


def write_tracker(path: Path) -> None:
    """Write labelled ticks for each brand and attribute. One brand drifts, one jumps, and the rest stay."""
    import numpy as np
    import pandas as pd
    import pyreadstat

    random = np.random.default_rng(0)
    images, meanings = random.normal(size=(BRANDS, 2)), random.normal(size=(ATTRIBUTES, 2))
    places = np.tile(images, (WAVES, 1, 1))
    places[:, 0, 0] += 0.2 * np.arange(WAVES)
    places[WAVES // 2 :, 1, 1] += 0.6
    chances = 1 / (1 + np.exp(1.5 - 0.35 * places @ meanings.T)).reshape(WAVES, -1)
    waves = np.arange(RESPONDENTS) * WAVES // RESPONDENTS
    names = [f"Q5_Brand{brand + 1}_trait{trait + 1}" for brand in range(BRANDS) for trait in range(ATTRIBUTES)]
    ticks = pd.DataFrame(random.random((RESPONDENTS, len(names))) < chances[waves], columns=names).astype(float)
    beside = {"id": np.arange(RESPONDENTS) + 1, "wave": waves + 1, "weight": random.lognormal(0, 0.4, RESPONDENTS)}
    labels = {name: {0: "Not selected", 1: "Selected"} for name in names}
    labels["wave"] = {wave + 1: f"Q{wave % 4 + 1} {2024 + wave // 4}" for wave in range(WAVES)}
    pyreadstat.write_sav(pd.DataFrame(beside).join(ticks), path, variable_value_labels=labels, row_compress=True)
