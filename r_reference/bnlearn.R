# What bnlearn, and gRapHD if it is installed, say of the model that pyrtree calls CGTreeClassifier.
#
#   source("bnlearn.R")
#   x <- as.matrix(iris[1:4])
#   chain <- matrix(0:3, nrow = 3, ncol = 4, byrow = TRUE)
#   reference_cg(x, as.integer(iris$Species), x_new = x, n_levels = rep(0, 4), parents = chain)
#
# x and x_new are numeric matrices, in which a discrete column numbers its levels from 0. n_levels
# is 0 for a continuous column, and y numbers the classes from 1. `parents` has a row for each class
# with each column's parent, or 0. `stat` is "LR", "AIC" or "BIC", or NULL to take the forests as
# given. NA in a result means that R has no answer there.

reference_cg <- function(x, y, x_new, n_levels, parents, prior = NULL, stat = "BIC",
                         homog = FALSE, forbidden = matrix(0, 0, 2)) {
  if (is.null(prior)) prior <- tabulate(y, nrow(parents)) / length(y)
  data <- as_data(x, n_levels)
  # bnlearn gives no density for a column in very small units, so densities use standard ones.
  units <- ifelse(n_levels > 0, 1, 2^round(log2(apply(x, 2, stats::sd, na.rm = TRUE))))
  standard <- function(x) as_data(sweep(x, 2, units, `/`), n_levels)
  classes <- lapply(seq_len(nrow(parents)), function(k) {
    rows <- data[y == k, , drop = FALSE]
    standard_fit <- fit_factors(standard(x[y == k, , drop = FALSE]), parents[k, ])
    c(
      factor_parameters(fit_factors(rows, parents[k, ]), rows, parents[k, ]),
      list(log_densities = log_densities(standard_fit, standard(x_new)) - sum(log(units))),
      if (!is.null(stat)) check_forest(rows, parents[k, ], stat, homog, forbidden)
    )
  })
  collect <- function(name) unlist(lapply(classes, `[[`, name))
  numbers <- c("probabilities", "intercepts", "slopes", "sds", "edge_weights", "forest_weights")

  log_density <- matrix(collect("log_densities"), nrow(x_new))
  joint <- sweep(log_density, 2, log(prior), `+`)
  posterior <- proportions(exp(joint - apply(joint, 1, max)), 1)
  c(
    sapply(numbers, function(name) as.numeric(collect(name)), simplify = FALSE),
    list(
      log_densities = log_density,
      posteriors = posterior,
      labels = apply(posterior, 1, function(row) {
        best <- which(row > max(row) - 1e-9)
        if (length(best) == 1) best else NA
      }),
      unchecked = unique(collect("unchecked")),
      packages = unique(collect("packages"))
    )
  )
}

as_data <- function(x, n_levels) {
  columns <- lapply(seq_along(n_levels), function(j) {
    values <- replace(x[, j], is.na(x[, j]), NA)
    if (n_levels[j] > 0) factor(values, levels = seq_len(n_levels[j]) - 1) else values
  })
  as.data.frame(stats::setNames(columns, paste0("x", seq_along(columns))))
}

arcs_of <- function(parent) cbind(parent, seq_along(parent))[parent > 0, , drop = FALSE]

fit_factors <- function(rows, parent) {
  graph <- bnlearn::empty.graph(names(rows))
  if (any(parent > 0)) bnlearn::arcs(graph) <- matrix(names(rows)[arcs_of(parent)], ncol = 2)
  suppressWarnings(bnlearn::bn.fit(graph, rows))
}

# Column by column, and within a column by the parent's level.
factor_parameters <- function(fit, rows, parent) {
  each <- lapply(seq_along(rows), function(j) {
    node <- fit[[names(rows)[j]]]
    if (is.factor(rows[[j]])) return(list(probabilities = c(node$prob)))
    if (parent[j] > 0 && !is.factor(rows[[parent[j]]])) {
      # A line that leaves nothing over is drawn by round-off.
      is_exact <- !isTRUE(node$sd > 1e-6 * stats::sd(rows[[j]], na.rm = TRUE))
      line <- if (is_exact || anyNA(node$coefficients)) rep(NA, 3) else c(node$coefficients, node$sd)
      return(list(intercepts = line[1], slopes = line[2], sds = line[3]))
    }
    given <- if (parent[j] > 0) rows[[parent[j]]] else factor(rep(1, nrow(rows)), levels = 1)
    n <- c(table(given[!is.na(rows[[j]])]))
    list(intercepts = ifelse(n > 0, c(node$coefficients), NA), sds = ifelse(n > 1, node$sd, NA))
  })
  kinds <- c("probabilities", "intercepts", "slopes", "sds")
  sapply(kinds, function(kind) unlist(lapply(each, `[[`, kind)), simplify = FALSE)
}

# bnlearn cannot sum a missing value out. A level that the class never has makes the density 0,
# even though it leaves the factors below it undefined.
log_densities <- function(fit, new_data) {
  is_complete <- stats::complete.cases(new_data)
  total <- rep(NA_real_, nrow(new_data))
  if (!any(is_complete)) return(total)
  log_likelihood <- function(rows, nodes) {
    suppressWarnings(
      stats::logLik(fit, new_data[rows, , drop = FALSE], nodes = nodes, by.sample = TRUE)
    )
  }
  total[is_complete] <- log_likelihood(is_complete, names(new_data))
  for (node in names(Filter(is.factor, new_data))) {
    undefined <- which(is_complete & is.na(total))
    if (length(undefined)) total[undefined[log_likelihood(undefined, node) %in% -Inf]] <- -Inf
  }
  total
}

# Tied weights leave a choice of edges, so forests are compared by their total weight.
check_forest <- function(rows, parent, stat, homog, forbidden) {
  arcs <- arcs_of(parent)
  is_discrete <- vapply(rows, is.factor, logical(1))
  rows <- droplevels(rows)
  n_seen <- vapply(rows, function(column) length(unique(column)), numeric(1))
  attempt <- function() {
    if (anyNA(rows)) stop("R cannot choose a forest from incomplete rows")
    if (sum(n_seen > 1) < 2) return(list(edge_weights = rep(NA, nrow(arcs)), forest_weights = 0))
    # A column with one level has no edges, and R would refuse it.
    place <- ifelse(n_seen > 1, cumsum(n_seen > 1), NA)
    varying <- list(
      rows = rows[n_seen > 1], arcs = matrix(place[arcs], ncol = 2),
      forbidden = stats::na.omit(matrix(place[forbidden], ncol = 2))[, , drop = FALSE]
    )
    same_df <- stat == "LR" || length(unique(n_seen[n_seen > 1 & is_discrete])) <= 1
    if (length(unique(is_discrete)) == 1 && same_df) {
      do.call(by_chow_liu, c(varying, stat = stat))
    } else if (requireNamespace("gRapHD", quietly = TRUE)) {
      do.call(by_min_forest, c(varying, stat = stat, homog = homog))
    } else {
      stop("on this data that takes gRapHD, which is not installed (it is in CRAN's archive)")
    }
  }
  tryCatch(attempt(), error = function(error) {
    list(
      edge_weights = rep(NA, nrow(arcs)), forest_weights = NA,
      unchecked = paste0("The choice of edges: ", conditionMessage(error), ".")
    )
  })
}

# The heaviest tree. When every edge has the same penalty, its positive edges are the best forest.
by_chow_liu <- function(rows, arcs, forbidden, stat) {
  named <- function(pairs) matrix(names(rows)[pairs], ncol = 2)
  weigh <- function(pairs) {
    vapply(seq_len(nrow(pairs)), function(i) {
      kind <- if (is.factor(rows[[1]])) "mi" else "mi-g"
      test <- bnlearn::ci.test(pairs[i, 1], pairs[i, 2], data = rows, test = kind)
      penalty <- switch(stat, LR = 0, AIC = 2, BIC = log(nrow(rows)))
      unname(test$statistic - penalty * test$parameter)
    }, numeric(1))
  }
  if (!is.factor(rows[[1]])) refuse_collinear(rows)
  blacklist <- if (nrow(forbidden)) named(rbind(forbidden, forbidden[, 2:1]))
  both_ways <- bnlearn::arcs(bnlearn::chow.liu(rows, blacklist = blacklist))
  list(edge_weights = weigh(named(arcs)), forest_weights = sum(pmax(weigh(both_ways), 0)) / 2)
}

by_min_forest <- function(rows, arcs, forbidden, stat, homog) {
  continuous <- Filter(Negate(is.factor), rows)
  refuse_collinear(continuous)
  for (column in Filter(is.factor, rows)) {
    is_flat <- function(values) length(values) > 1 && all(values == values[1])
    if (any(vapply(continuous, function(y) any(tapply(y, column, is_flat)), logical(1)))) {
      stop("round-off decides gRapHD's weight when a column is constant within a level")
    }
  }
  # gRapHD does not centre its sums, and the weights do not depend on the units.
  rows[names(continuous)] <- lapply(continuous, function(y) c(scale(y)))
  run <- function(method, ...) suppressWarnings(method(rows, homog = homog, stat = stat, ...))
  pairs <- run(gRapHD::calcStat)$stat
  weights <- matrix(NA_real_, ncol(rows), ncol(rows))
  weights[pairs[, 1:2, drop = FALSE]] <- weights[pairs[, 2:1, drop = FALSE]] <- pairs[, 3]
  forest <- run(gRapHD::minForest, forbEdges = if (nrow(forbidden)) forbidden)
  list(edge_weights = weights[arcs], forest_weights = sum(forest@statSeq), packages = "gRapHD")
}

refuse_collinear <- function(continuous) {
  if (length(continuous) > 1 && sum(stats::cor(continuous)^2 > 1 - 1e-9) > length(continuous)) {
    stop("round-off decides R's weight for two collinear columns")
  }
}
