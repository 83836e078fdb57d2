# Checks a tree on groups of columns node by node: on each node's rows, every group is refitted
# by MASS::lda, penalizedLDA::PenalizedLDA or, for diagonal LDA, stats::lm.
#
#   source("grouped_tree.R")
#   x <- as.matrix(iris[51:150, 1:4])
#   root <- list(rows = 1:100, new_rows = 1:100, depth = 0, group = 2)
#   reference_grouped_tree(x, rep(1:2, each = 50), x, list(1:2, 3:4), list(root), rule = "lda")
#
# x and x_new are numeric matrices, y numbers the classes from 1, and `groups` lists the columns
# of each group. A node gives its rows of x and of x_new, its depth, and the group that splits it
# (0 in a leaf). When lambda is tuned, the rows are in the order in which they are dealt into
# folds, and `lambdas` has pyrtree's choice for each group, to go on with if R cannot tune it.
# `factors` lists the dummy columns of each factor. NA in a result means that R has no answer there.

CUT <- 1e-10 # a score that is 0 on paper is a "no", however it was rounded
LAMBDAS <- c(1e-4, 1e-3, 0.01, 0.1, 1, 10)

reference_grouped_tree <- function(x, y, x_new, groups, nodes, rule, lambda = NULL,
                                   criterion = "gini", size_penalty = "none",
                                   sizes = lengths(groups), factors = list(),
                                   class_weights = rep(1, max(y)), min_class_count = 3,
                                   purity = 0, max_depth = Inf) {
  if (identical(class_weights, "balanced")) class_weights <- length(y) / max(y) / tabulate(y)
  model <- list(
    rule = rule, lambda = lambda, criterion = criterion, weights = class_weights,
    groups = groups, factors = factors,
    divisors = switch(size_penalty,
      none = 1, size = sizes, sqrt = sqrt(sizes), log = pmax(log(sizes), 1)
    )
  )
  counts <- stack_rows(nodes, function(node) class_counts(y[node$rows], model))
  shares <- proportions(sweep(counts, 2, class_weights, `*`), 1)
  may_split <- rowSums(counts >= min_class_count) >= 2 &
    apply(shares, 1, function(share) sum(sort(share, decreasing = TRUE)[-1])) >= purity - 1e-12 &
    vapply(nodes, function(node) node$depth < max_depth, logical(1))
  searches <- Map(function(node, is_open) {
    if (is_open) search_node(node, x, y, x_new, model) else unsearched(node, length(groups))
  }, nodes, may_split)

  is_split <- vapply(nodes, function(node) node$group > 0, logical(1))
  gains <- stack_rows(searches, function(search) search$gains)
  agreement <- stack_rows(searches, function(search) search$agreement)
  probabilities <- matrix(NA_real_, nrow(x_new), ncol(counts))
  for (leaf in which(!is_split)) {
    rows <- nodes[[leaf]]$new_rows
    probabilities[rows, ] <- rep(shares[leaf, ], each = length(rows))
  }
  collect <- function(name, from) as.numeric(unlist(lapply(from, `[[`, name)))

  list(
    class_counts = counts,
    alphas = stack_rows(searches, function(search) search$lambdas),
    gains = gains,
    chosen_groups = collect("best", searches),
    scores = collect("score", searches[is_split]),
    sides = collect("yes", searches[is_split]),
    importances = importance(gains[is_split, , drop = FALSE]),
    corrected_importances = importance((gains * agreement)[is_split, , drop = FALSE]),
    probabilities = probabilities,
    labels = apply(probabilities, 1, function(row) which(row > (1 - 1e-12) * max(row))[1]),
    unchecked = unique(unlist(lapply(searches, `[[`, "refusals")))
  )
}

search_node <- function(node, x, y, x_new, model) {
  classes <- y[node$rows]
  training <- seq_along(classes)
  refusals <- character()
  or_else <- function(attempt, what, otherwise) {
    tryCatch(attempt, error = function(error) {
      refusals <<- c(refusals, paste0(what, ": ", conditionMessage(error)))
      otherwise
    })
  }

  fits <- lapply(seq_along(model$groups), function(g) {
    columns <- model$groups[[g]]
    values <- fill_missing(
      rbind(x[node$rows, columns, drop = FALSE], x_new[node$new_rows, columns, drop = FALSE]),
      training
    )
    is_yes <- classes %in% yes_classes(values[training, , drop = FALSE], classes, model$weights)
    tuned <- NA
    lambda <- model$lambda
    if (model$rule == "penalized" && is.null(lambda)) {
      tuned <- or_else(
        tune_lambda(values[training, , drop = FALSE], classes, is_yes, model),
        "The tuning of some groups, which R refitted at pyrtree's alpha", NA
      )
      lambda <- if (is.na(tuned)) node$lambdas[g] else tuned
    }
    fit <- or_else(
      {
        refuse_separating_factor(values[training, , drop = FALSE], is_yes, columns, model$factors)
        fit_group(values, training, classes, is_yes, lambda, model)
      },
      "The split of some groups",
      list(score = rep(NA, nrow(values)), yes = rep(NA, nrow(values)))
    )
    c(fit, lambda = tuned)
  })

  gains <- vapply(fits, function(fit) gain(classes, fit$yes[training], model), numeric(1))
  gains <- gains / model$divisors
  best <- if (anyNA(gains)) NA else c(which(is_best(gains)), 0)[1]
  chosen <- fits[[max(node$group, 1)]]
  list(
    lambdas = vapply(fits, function(fit) as.numeric(fit$lambda), numeric(1)),
    gains = gains, best = best, score = chosen$score, yes = chosen$yes, refusals = refusals,
    agreement = vapply(fits, function(fit) mean((fit$yes == chosen$yes)[training]), numeric(1))
  )
}

unsearched <- function(node, n_groups) {
  no_score <- rep(0, length(node$rows) + length(node$new_rows))
  list(
    lambdas = rep(0, n_groups), gains = rep(0, n_groups), best = 0,
    score = no_score, yes = no_score, agreement = rep(0, n_groups)
  )
}

# The standardised class means are cut at their centre, across the direction of the class that
# stands out most. The first class is always a "no".
yes_classes <- function(values, classes, class_weights) {
  present <- sort(unique(classes))
  if (length(present) == 2) return(present[2])
  weights <- tabulate(classes)[present] * class_weights[present]
  means <- stack_rows(present, function(k) colMeans(values[classes == k, , drop = FALSE]))
  spread <- sqrt(colMeans((values - means[match(classes, present), , drop = FALSE])^2))
  total <- sqrt(colMeans(scale(values, scale = FALSE)^2))
  is_flat <- spread <= round_off(means)
  spread[is_flat] <- ifelse(total > round_off(means), 1e-4 * total, Inf)[is_flat]
  between <- sqrt(weights) * scale(means, colSums(weights * means) / sum(weights), spread)
  distance <- rowSums(between^2)
  position <- c(between %*% between[which(distance >= (1 - 1e-9) * max(distance))[1], ])
  is_above <- position > 1e-9 * max(abs(position), 1e-9)
  present[is_above != is_above[1]]
}

# The log-odds of "yes" and the side of every row of `values`, from a fit to its `training` rows.
fit_group <- function(values, training, classes, is_yes, lambda, model) {
  largest_class <- function(rows) max(class_counts(classes[rows], model) * model$weights)
  log_prior_odds <- log(largest_class(is_yes) / largest_class(!is_yes))
  usable <- if (is.finite(log_prior_odds)) usable_columns(values[training, , drop = FALSE], is_yes)
  if (!any(usable)) {
    score <- rep(log_prior_odds, nrow(values))
    return(list(score = score, yes = score > CUT))
  }
  values <- values[, usable, drop = FALSE]
  fit <- switch(model$rule,
    lda = fit_lda(values, training, is_yes),
    penalized = fit_penalized(values, training, is_yes, lambda),
    diagonal = fit_diagonal(values, training, is_yes),
    stop("R has no counterpart of this splitter")
  )
  score <- fit$log_ratio + log_prior_odds
  # The package's own prediction counts wherever its priors, the shares of the sides, are ours.
  same_priors <- all(model$weights == 1) && length(unique(classes)) == 2
  yes <- if (same_priors && !is.null(fit$yes)) fit$yes else score > 0
  list(score = score, yes = yes & abs(score) > CUT)
}

fit_lda <- function(values, training, is_yes) {
  # LDA does not depend on the columns' units, but MASS's test for constant columns does.
  spread <- within_sd(values[training, , drop = FALSE], is_yes)
  values <- scale(values, colMeans(values[training, , drop = FALSE]), spread)
  fit <- suppressWarnings(MASS::lda(values[training, , drop = FALSE], is_yes))
  predicted <- stats::predict(fit, values)
  list(
    log_ratio = log_ratio(predicted$x[, 1], training, is_yes),
    yes = predicted$posterior[, 2] > predicted$posterior[, 1]
  )
}

fit_penalized <- function(values, training, is_yes, lambda) {
  # With binary columns a direction can lie exactly on the threshold. Then it vanishes.
  lambda <- lambda * (1 + 1e-14)
  fit <- penalizedLDA::PenalizedLDA(
    values[training, , drop = FALSE], is_yes + 1, xte = values, lambda = lambda, K = 1
  )
  list(log_ratio = log_ratio(c(fit$xteproj), training, is_yes), yes = c(fit$ypred) == 2)
}

fit_diagonal <- function(values, training, is_yes) {
  values <- scale(values, colMeans(values[training, , drop = FALSE]), FALSE)
  fit <- stats::lm(values[training, , drop = FALSE] ~ I(is_yes - 0.5))
  midpoint_and_difference <- matrix(fit$coefficients, nrow = 2)
  slopes <- midpoint_and_difference[2, ] / colMeans(as.matrix(fit$residuals)^2)
  list(log_ratio = c(sweep(values, 2, midpoint_and_difference[1, ]) %*% slopes))
}

# Of two normal densities of variance 1, centred on the two sides' mean projections.
log_ratio <- function(projection, training, is_yes) {
  centres <- tapply(projection[training], is_yes, mean)
  (projection - mean(centres)) * (centres[[2]] - centres[[1]])
}

tune_lambda <- function(values, classes, is_yes, model) {
  fold <- integer(length(classes))
  fold[order(classes)] <- (seq_along(classes) - 1) %% 3
  gains <- vapply(LAMBDAS, function(lambda) {
    yes <- logical(length(classes))
    for (k in unique(fold)) {
      rest <- which(fold != k)
      fit <- fit_group(values, rest, classes[rest], is_yes[rest], lambda, model)
      yes[fold == k] <- fit$yes[fold == k]
    }
    gain(classes, yes, model)
  }, numeric(1))
  if (max(gains) > 0) mean(LAMBDAS[is_best(gains)]) else 0
}

gain <- function(classes, yes, model) {
  if (anyNA(yes)) return(NA_real_)
  count <- function(rows) class_counts(classes[rows], model)
  if (all(count(yes) * length(yes) == count(TRUE) * sum(yes))) return(0)
  impurity <- function(rows) {
    weighted <- count(rows) * model$weights
    share <- weighted[weighted > 0] / sum(weighted)
    sum(weighted) * if (model$criterion == "gini") 1 - sum(share^2) else -sum(share * log2(share))
  }
  impurity(TRUE) - impurity(yes) - impurity(!yes)
}

class_counts <- function(classes, model) as.numeric(tabulate(classes, length(model$weights)))

is_best <- function(gains) gains > 0 & gains >= (1 - 1e-11) * max(gains)

importance <- function(gains) {
  total <- colSums(gains)
  if (isTRUE(max(total) == 0)) total else 100 * total / max(total)
}

# Columns that are constant, or have the same mean on both sides, are dropped.
usable_columns <- function(values, is_yes) {
  means <- side_means(values, is_yes)
  spread <- within_sd(values, is_yes)
  differs <- abs(means[2, ] - means[1, ]) > 2 * round_off(means) + 1e-12 * spread
  if (any(differs & spread <= round_off(means))) {
    stop("R refuses a column that is constant on each side")
  }
  differs
}

round_off <- function(means) 16 * .Machine$double.eps * apply(abs(means), 2, max)

refuse_separating_factor <- function(values, is_yes, columns, factors) {
  for (dummies in Filter(function(dummies) dummies[1] %in% columns, factors)) {
    shares <- side_means(values[, match(dummies, columns), drop = FALSE], is_yes)
    if (isTRUE(all(shares[1, ] == 0 | shares[2, ] == 0) && sum(shares) > 1.5)) {
      stop("R has no rule for a factor whose levels tell the sides apart")
    }
  }
}

side_means <- function(values, is_yes) {
  rbind(colMeans(values[!is_yes, , drop = FALSE]), colMeans(values[is_yes, , drop = FALSE]))
}

within_sd <- function(values, is_yes) {
  sqrt(colMeans((values - side_means(values, is_yes)[is_yes + 1, , drop = FALSE])^2))
}

fill_missing <- function(values, training) {
  means <- colMeans(values[training, , drop = FALSE], na.rm = TRUE)
  means[is.nan(means)] <- 0
  values[is.na(values)] <- means[col(values)[is.na(values)]]
  values
}

stack_rows <- function(items, row_of) do.call(rbind, lapply(items, row_of))
