# What MASS says of the models that pyrtree calls LDA and QDA.
#
#   source("MASS.R")
#   x <- as.matrix(iris[1:4])
#   reference_lda(x, as.integer(iris$Species), x_new = x)
#
# x and x_new are numeric matrices, and y numbers the classes from 1.
# NA in a result means that R has no answer there.

reference_lda <- function(x, y, x_new, prior = NULL, method = "moment", tol = 1e-4,
                          dimen = Inf) {
  y <- factor(y)
  if (is.null(prior)) prior <- tabulate(y) / length(y)
  fit <- MASS::lda(x, y, prior = prior, method = method, tol = tol)
  used <- seq_len(min(dimen, length(fit$svd)))
  predicted <- stats::predict(fit, x_new, dimen = length(used))

  left_out <- MASS::lda(x, y, prior = prior, method = method, tol = tol, CV = TRUE)$posterior
  left_out[is_sole_support(cbind(stats::model.matrix(~y), x)), ] <- NA

  list(
    priors = fit$prior,
    means = fit$means,
    scalings = fit$scaling[, used, drop = FALSE],
    singular_values = fit$svd[used],
    scores = predicted$x,
    posteriors = predicted$posterior,
    labels = clear_labels(predicted),
    leave_one_out = left_out
  )
}

reference_qda <- function(x, y, x_new, prior = NULL, method = "moment") {
  y <- factor(y)
  if (is.null(prior)) prior <- tabulate(y) / length(y)
  fit <- MASS::qda(x, y, prior = prior, method = method)
  predicted <- stats::predict(fit, x_new)

  left_out <- MASS::qda(x, y, prior = prior, method = method, CV = TRUE)$posterior
  for (rows in split(seq_along(y), y)) {
    left_out[rows[is_sole_support(x[rows, , drop = FALSE])], ] <- NA
  }

  list(
    priors = fit$prior,
    means = fit$means,
    scalings = matrix(fit$scaling, nrow = ncol(x)), # the classes side by side
    log_determinants = fit$ldet,
    posteriors = predicted$posterior,
    labels = clear_labels(predicted),
    leave_one_out = left_out
  )
}

# MASS draws lots among posteriors that are within a relative 1e-5 of the largest.
clear_labels <- function(predicted) {
  posterior <- predicted$posterior
  n_best <- rowSums(posterior >= (1 - 2e-5) * apply(posterior, 1, max))
  ifelse(n_best == 1, as.integer(predicted$class), NA)
}

# Without such a row the covariance is singular, and MASS's update divides by round-off.
is_sole_support <- function(x) {
  stats::hat(scale(x, scale = FALSE)) > 1 - 1e-4
}
