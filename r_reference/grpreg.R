# What grpreg says of the models that pyrtree calls GroupLassoClassifier and GroupLassoClassifierCV.
#
#   source("grpreg.R")
#   data(Birthwt, package = "grpreg")
#   with(Birthwt, reference_grpreg(X, low + 1, X, as.integer(group), c(0.05, 0.02), chosen = 2))
#
# x and x_new are numeric matrices, with a copy of a shared column for each of its groups;
# `column` says which of `n_columns` each is a copy of. y numbers the classes from 1, and `group`
# the groups, with 0 for no penalty. `lambda` is the path as grpreg would report it, and `chosen`
# the model's place on it; `best` is the place of its least cross-validated error. NA in a result
# means that R has no answer there.

reference_grpreg <- function(x, y, x_new, group, lambda, chosen, multiplier = NULL, alpha = 1,
                             folds = NULL, best = chosen, one_se = FALSE,
                             nlambda = NULL, lambda_min = NULL,
                             column = seq_len(ncol(x)), n_columns = ncol(x)) {
  # grpreg drops a column in tiny units, and the objective does not depend on units.
  spread <- apply(x, 2, stats::sd)
  unit <- ifelse(spread < 1e-5 & spread > 1e-14 * abs(colMeans(x)), spread, 1)
  x <- sweep(x, 2, unit, "/")
  x_new <- sweep(x_new, 2, unit, "/")
  run <- function(method, ..., rows = TRUE, weights = multiplier) {
    settings <- list(family = "binomial", alpha = alpha, group.multiplier = weights, ...)
    data <- list(x[rows, , drop = FALSE], y[rows] - 1, group)
    do.call(method, c(data, Filter(Negate(is.null), settings)))
  }
  # grpreg adds 1e-5 to the first value of any path with unpenalized columns.
  given <- lambda - c(1e-5 * any(group == 0), numeric(length(lambda) - 1))
  tightly <- function(method, ...) run(method, lambda = given, eps = 1e-12, max.iter = 1e7, ...)
  fit <- tightly(grpreg::grpreg)
  reached <- function(values) c(values, rep(NA, length(lambda) - length(values)))
  beta <- t(apply(fit$beta, 1, reached))
  if (length(lambda) == 1) beta <- t(beta)

  summed <- matrix(0, n_columns, length(lambda))
  summed[sort(unique(column)), ] <- rowsum(beta[-1, , drop = FALSE] / unit, column)

  result <- list(
    group_weights = fit$group.multiplier,
    coefficients = summed,
    mean_log_odds = c(c(1, colMeans(x)) %*% beta),
    probabilities = c(stats::plogis(cbind(1, x_new) %*% beta[, chosen]))
  )
  if (!is.null(nlambda)) {
    # A grid is fixed by its first two values, so a rough fit that gets that far will do.
    rough <- run(grpreg::grpreg, nlambda = nlambda, lambda.min = lambda_min, max.iter = 200, warn = FALSE)
    result$grid <- c(rough$lambda, NA)[seq_len(min(nlambda, 2))]
  }
  if (!is.null(folds)) {
    tuned <- tightly(grpreg::cv.grpreg, fold = folds)
    # Beyond log-odds of 10, grpreg rounds a probability to 0 or 1, and so solves another problem.
    is_exact <- Reduce(`&`, lapply(unique(folds), function(fold) {
      rows <- folds != fold
      part <- tightly(grpreg::grpreg, rows = rows, weights = fit$group.multiplier)
      reached(apply(abs(cbind(1, x[rows, , drop = FALSE]) %*% part$beta), 2, max) < 10)
    }))
    result$cv_errors <- cbind(reached(tuned$cve), reached(tuned$cvse)) * ifelse(is_exact, 1, NA)
    # By how much R's errors would have to change for it to choose the same penalty.
    errors <- result$cv_errors[, 1]
    limit <- errors[best] + one_se * result$cv_errors[best, 2]
    better <- c(errors[best] - errors, limit - errors[seq_len(chosen - 1)])
    result$choice <- max(errors[chosen] - limit, better[!is.na(better)], 0)
  }
  result
}
