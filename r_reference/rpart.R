# What rpart says of the model that pyrtree calls CARTClassifier.
#
#   source("rpart.R")
#   x <- as.matrix(iris[1:4])
#   reference_rpart(x, as.integer(iris$Species), x_new = x, folds = rep(1:10, 15))
#
# x and x_new are numeric matrices, in which a factor numbers its levels from 0. n_levels is 0 for a
# numeric column, and y numbers the classes from 1. `control` holds arguments of rpart.control.
# `keep` lists the nodes of a pruned tree that are split. NA in a result means that R has no answer.

reference_rpart <- function(x, y, x_new, n_levels = rep(0, ncol(x)), is_ordered = 0 * n_levels,
                            weights = NULL, split = "gini", prior = NULL, loss = NULL,
                            cost = rep(1, ncol(x)), control = list(), folds = NULL,
                            prune_at = NULL, keep = NULL) {
  data <- as_data(x, n_levels, is_ordered)
  data$y <- factor(y, exclude = c(NA, NaN))
  parms <- Filter(Negate(is.null), list(split = split, prior = prior, loss = loss))
  control <- do.call(rpart::rpart.control, c(control, list(xval = if (is.null(folds)) 0 else folds)))
  fit <- rpart::rpart(
    y ~ ., data, weights = weights, method = "class", parms = parms, control = control,
    cost = cost, x = TRUE
  )
  if (!is.null(folds) && nrow(fit$frame) > 1 && !is.null(loss) && any(loss != t(loss))) {
    fit$cptable[, c("xerror", "xstd")] <- held_out_errors(fit, folds, cost)
  }
  if (!is.null(prune_at)) fit <- rpart::prune(fit, prune_at)
  table <- fit$cptable
  toss <- setdiff(as.numeric(rownames(fit$frame))[fit$frame$var != "<leaf>"], keep)
  if (!is.null(keep) && length(toss)) fit <- rpart::snip.rpart(fit, toss)

  new_data <- as_data(x_new, n_levels, is_ordered)
  is_cross_validated <- ncol(table) == 5 && table[1, "xstd"] + table[1, "xerror"] > 0
  c(
    node_quantities(fit),
    split_quantities(fit, n_levels),
    list(
      cp_table = table[, 1:3, drop = FALSE],
      held_out_errors = if (is_cross_validated) table[, 4:5, drop = FALSE] else NA,
      probabilities = probabilities(fit, new_data),
      labels = as.integer(stats::predict(fit, new_data, type = "class"))
    )
  )
}

# With fractional weights, priors or losses, R's ties are decided by the order in which its sort
# leaves equal values. For each quantity, the entries that R itself changes when the rows are
# shuffled; all of them, if it changes their number.
unstable_quantities <- function(x, y, weights = NULL, folds = NULL, ...) {
  run <- function(rows) {
    reference_rpart(x[rows, , drop = FALSE], y[rows], weights = weights[rows], folds = folds[rows], ...)
  }
  first <- run(seq_along(y))
  set.seed(1)
  n_shuffles <- min(max(round(3e5 / length(x)), 20), 300) # more where they are cheap
  others <- lapply(seq_len(n_shuffles), function(i) run(sample(length(y))))
  sapply(names(first), function(name) {
    differs <- function(other) {
      if (length(other[[name]]) != length(first[[name]])) return(TRUE)
      abs(other[[name]] - first[[name]]) > 1e-11 * pmax(abs(first[[name]]), 1)
    }
    Reduce(`|`, lapply(others, differs))
  }, simplify = FALSE)
}

as_data <- function(x, n_levels, is_ordered) {
  columns <- lapply(seq_along(n_levels), function(j) {
    values <- replace(x[, j], is.na(x[, j]), NA)
    if (n_levels[j] == 0) return(values)
    factor(values, levels = seq_len(n_levels[j]) - 1, ordered = is_ordered[j] > 0)
  })
  as.data.frame(stats::setNames(columns, paste0("x", seq_along(columns))))
}

# rpart's own are wrong when a class has a total weight below 1, as with weights that sum to 1.
probabilities <- function(fit, new_data) {
  classes <- 1 + seq_along(fit$parms$prior)
  totals <- fit$frame$yval2[1, classes]
  if (all(totals >= 1 | totals == 0)) return(stats::predict(fit, new_data, type = "prob"))
  weights <- stats::predict(fit, new_data, type = "matrix")[, classes, drop = FALSE]
  proportions(sweep(weights, 2, ifelse(totals > 0, fit$parms$prior / totals, 0), `*`), 1)
}

node_quantities <- function(fit) {
  frame <- fit$frame
  classes <- seq_along(attr(fit, "ylevels"))
  list(
    nodes = as.numeric(rownames(frame)),
    rows = frame$n,
    class_weights = frame$yval2[, 1 + classes, drop = FALSE],
    risks = frame$dev,
    node_labels = frame$yval,
    complexities = frame$complexity[frame$var != "<leaf>"]
  )
}

# The primary splits, competitors and surrogates, in the order of fit$splits.
split_quantities <- function(fit, n_levels) {
  frame <- fit$frame[fit$frame$var != "<leaf>", ]
  splits <- if (nrow(frame)) fit$splits else matrix(0, 0, 5)
  roles <- rep(rep(1:3, nrow(frame)), rbind(rep(1, nrow(frame)), frame$ncompete, frame$nsurrogate))
  column <- as.integer(sub("x", "", rownames(splits)))
  is_factor <- n_levels[column] > 0
  directions <- lapply(seq_along(column), function(i) {
    # Left is 1, right is 3, and 2 is a level that the node lacks. For a number: the low side.
    if (is_factor[i]) fit$csplit[splits[i, 4], seq_len(n_levels[column[i]])] else 2 + splits[i, 2]
  })
  of_primary <- splits[roles == 1, 3][cumsum(roles == 1)]
  credit <- of_primary * ifelse(roles == 1, 1, splits[, 5])
  importance <- vapply(seq_along(n_levels), function(j) sum(credit[column == j]), numeric(1))
  reported <- fit$variable.importance # which snip.rpart leaves as it was
  if (length(reported) && isTRUE(all.equal(sum(reported), sum(importance)))) {
    importance <- replace(0 * importance, as.integer(sub("x", "", names(reported))), reported)
  }
  list(
    split_roles = roles,
    split_columns = column,
    split_counts = splits[, 1],
    cuts = splits[!is_factor, 4],
    directions = as.numeric(unlist(directions)),
    improvements = splits[roles < 3, 3],
    agreements = splits[roles == 3, c(3, 5), drop = FALSE],
    importances = importance
  )
}

# rpart's own xerror transposes the loss matrix, so it is redone from the held-out predictions.
held_out_errors <- function(fit, folds, cost) {
  if (length(fit$na.action)) folds <- folds[-fit$na.action]
  weights <- fit$wt <- if (is.null(fit$wt)) rep(1, length(folds)) else fit$wt
  fit$call$costs <- cost # xpred.rpart looks for them under this name
  cp <- fit$cptable[, "CP"]
  predicted <- rpart::xpred.rpart(fit, xval = folds, cp = c(10 * cp[1], sqrt(cp[-1] * cp[-length(cp)])))
  shares <- c(rowsum(weights, fit$y)) / sum(weights)
  losses <- apply(predicted, 2, function(label) {
    (fit$parms$prior / shares)[fit$y] * fit$parms$loss[cbind(fit$y, label)]
  })
  total <- colSums(weights * losses)
  cbind(total, sqrt(colSums(weights * losses^2) - total^2 / sum(weights))) / fit$frame$dev[1]
}
