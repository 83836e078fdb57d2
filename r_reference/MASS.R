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

  left_out <- leave_one_out(
    function(x, y, ...) MASS::lda(x, y, prior = prior, method = method, tol = tol, ...),
    x, y, leverage(cbind(stats::model.matrix(~y), x))
  )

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

  left_out <- leave_one_out(
    function(x, y, ...) MASS::qda(x, y, prior = prior, method = method, ...),
    x, y, unsplit(lapply(split.data.frame(x, y), leverage), y), n_rows = tabulate(y)[y]
  )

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

# For a row that lies far out, CV = TRUE underflows: it loses digits, and then gives NaN.
# Those few rows are really left out, and the model refitted.
leave_one_out <- function(fit, x, y, leverage, n_rows = nrow(x)) {
  posterior <- fit(x, y, CV = TRUE)$posterior
  if (nrow(x) <= ncol(x) + nlevels(y) || min(table(y)) < 2) return(posterior * NA)
  is_far <- n_rows * leverage > 1000 * (1 - leverage) # its squared distance, were it left out
  for (row in which(is_far | is.na(rowSums(posterior)))) {
    posterior[row, ] <- tryCatch(
      stats::predict(fit(x[-row, , drop = FALSE], y[-row]), x[row, , drop = FALSE])$posterior,
      error = function(error) NA
    )
  }
  posterior
}

leverage <- function(x) stats::hat(scale(x, scale = FALSE))
