"""The other packages. Each function fits with default settings and gives the leading eigenvalues."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import prince
import saiph
from scipy.sparse.linalg import LinearOperator, svds


def by_prince(name, table, axes, engine="sklearn"):
    return getattr(prince, name)(n_components=axes, random_state=0, engine=engine).fit(table).eigenvalues_


def by_saiph(table, axes):
    """In proportion to the eigenvalues, since saiph scales them in its own way."""
    return saiph.fit(table, nf=axes, seed=0).explained_var[:5]


def by_svds(counts, axes):
    """SciPy's Lanczos solver on the residuals, centred implicitly."""
    total = counts.sum()
    rows, columns = np.sqrt(counts.sum(axis=1) / total), np.sqrt(counts.sum(axis=0) / total)
    transposed = counts.T
    residuals = LinearOperator(
        counts.shape,
        matvec=lambda v: counts @ (v.ravel() / columns) / (rows * total) - rows * (columns @ v.ravel()),
        rmatvec=lambda u: transposed @ (u.ravel() / rows) / (columns * total) - columns * (rows @ u.ravel()),
        dtype=float,
    )
    return svds(residuals, axes, random_state=0)[1][::-1] ** 2


R_CALLS = {
    "R ca": ("ca", "ca(as.matrix(x), nd = 5)$sv^2"),
    "R FactoMineR HCPC": (
        "FactoMineR",
        "HCPC(PCA(x, ncp = 5, graph = FALSE), nb.clust = -1, graph = FALSE)$call$t$inert.gain",
    ),
    **{
        f"R FactoMineR {name}": ("FactoMineR", f"{name}(x, ncp = 5, graph = FALSE)$eig[, 1]")
        for name in ("CA", "MCA", "FAMD")
    },
    "vegan cca": ("vegan", "cca(x, y)$CCA$eig"),
    "vegan rda": ("vegan", "rda(x, y)$CCA$eig * (1 - 1 / nrow(x))"),
    "vegan permutest": ("vegan", "permutest(m, permutations = 999)$F.0"),
    "vegan decorana": ("vegan", "decorana(x)$evals"),
    "vegan envfit": ("vegan", "envfit(m, y, permutations = 999)$vectors$r"),
}


R_UNTIMED = {"vegan permutest": "m <- cca(x ~ ., as.data.frame(y))", "vegan envfit": "m <- rda(x)"}


@cache
def has_r(name):
    load = f"library({R_CALLS[name][0]})"
    return bool(shutil.which("Rscript")) and not subprocess.run(["Rscript", "-e", load], capture_output=True).returncode


def by_r(name, table, variables=None, count=5):
    """The seconds that R's own clock gives the call alone, and its first `count` values."""
    package, call = R_CALLS[name]
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder) / "x.csv", index=False)
        setup = f"library({package}); x <- read.csv('x.csv', stringsAsFactors = TRUE)"
        if variables is not None:
            variables.to_csv(Path(folder) / "y.csv", index=False)
            setup += "; x <- as.matrix(x); y <- as.matrix(read.csv('y.csv'))"
        program = (
            f"{setup}; {R_UNTIMED.get(name, 'm <- NULL')}; "
            f"took <- system.time(values <- {call})[['elapsed']]; cat(sprintf('%.15g', c(took, values[1:{count}])))"
        )
        output = subprocess.run(
            ["Rscript", "-e", program], cwd=folder, check=True, capture_output=True, text=True
        ).stdout
    seconds, *values = map(float, output.split())
    return seconds, np.array(values)
