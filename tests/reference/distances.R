# Writes vegan's results for the dune meadows: Rscript tests/reference/distances.R, from the project's root.
suppressMessages(library(vegan))
folder <- "tests/reference/"
plants <- read.csv(paste0(folder, "data/dune.csv"))[, -1]
sites <- read.csv(paste0(folder, "data/dune_env.csv"), stringsAsFactors = TRUE)
orders <- as.matrix(read.csv(paste0(folder, "data/shuffles20.csv"), header = FALSE)) + 1
n <- nrow(plants)
lines <- character()
keep <- function(name, values) {
  lines <<- c(lines, sprintf('"%s": [%s]', name, paste(sprintf("%.14g", t(as.matrix(values))), collapse = ", ")))
}
distances <- list(
  braycurtis = vegdist(plants), jaccard = vegdist(plants, "jaccard", binary = TRUE),
  hellinger = dist(decostand(plants, "hellinger")), aitchison = vegdist(plants, "aitchison", pseudocount = 1),
  euclidean = dist(plants)
)
for (name in names(distances)) {
  d <- distances[[name]]
  map <- wcmdscale(d, eig = TRUE)
  keep(paste(name, "eigenvalues"), map$eig / n)
  keep(paste(name, "rows"), map$points[, 1:2])
  for (by in c("terms", "margin")) {
    formula <- if (by == "terms") d ~ A1 * Management else d ~ A1 + Management + Use
    keep(paste(name, by), adonis2(formula, sites, by = by, permutations = orders)[1:3, c("Df", "R2", "F")])
  }
  keep(paste(name, "p"), adonis2(d ~ Use, sites, permutations = orders)[1, "Pr(>F)"])
  model <- dbrda(d ~ A1 + Management + Condition(Use), sites)
  keep(paste(name, "constrained"), model$CCA$eig[1:2] / model$tot.chi)
  keep(paste(name, "residual"), model$CA$eig[1:2] / model$tot.chi)
  keep(paste(name, "fitted rows"), model$CCA$u[, 1:2] * sqrt(n))
  spread <- betadisper(d, sites$Management, type = "centroid", bias.adjust = TRUE)
  keep(paste(name, "to centroids"), spread$distances)
  keep(paste(name, "dispersion"), permutest(spread, permutations = orders)$tab[1, c("Df", "F", "Pr(>F)")])
}
keep("cca of an interaction", cca(plants ~ A1 * Management, sites)$CCA$eig)
keep("rda beside an interaction", rda(log1p(plants) ~ Use + Condition(A1 * Management), sites)$CCA$eig * (n - 1) / n)
lines <- c(sprintf('"source": "vegan %s"', packageVersion("vegan")), lines)
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), paste0(folder, "distances.json"))
