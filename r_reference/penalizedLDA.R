# What penalizedLDA says of the models that pyrtree calls PenalizedLDA and PenalizedLDACV.
#
#   source("penalizedLDA.R")
#   x <- as.matrix(iris[1:4])
#   reference_penalized_lda(x, as.integer(iris$Species), x_new = x, lambda = 0.1, K = 2)
#
# x and x_new are numeric matrices, and y numbers the classes from 1.
# NA in a result means that R has no answer there.

reference_penalized_lda <- function(x, y, x_new, lambda, K, lambda2 = NULL, chrom = NULL) {
  fit <- penalizedLDA::PenalizedLDA(
    x, y, xte = x_new, lambda = lambda, K = K,
    type = penalty_type(lambda2), lambda2 = lambda2, chrom = chrom
  )
  if (any(fit$wcsd.x <= 16 * .Machine$double.eps * apply(abs(x), 2, max))) {
    stop("a column is constant within each class, and only round-off hides that from R")
  }
  # Once the class means are used up, R makes further directions out of round-off.
  means <- rowsum(scale(x, scale = fit$wcsd.x), y) / sqrt(tabulate(y) * length(y))
  variances <- svd(means, 0, 0)$d^2
  n_real <- min(sum(variances > max(1e-14 * sum(variances), 1e-25)), K)
  if_real <- ifelse(seq_len(K) <= n_real, 1, NA)
  list(
    scale = fit$wcsd.x,
    scalings = sweep(fit$discrim, 2, if_real, `*`),
    updates = (lengths(fit$crits) - 1) * if_real,
    objectives = vapply(fit$crits, function(values) values[length(values)], numeric(1)) * if_real,
    scores = sweep(matrix(fit$xteproj, ncol = K), 2, if_real, `*`),
    labels = matrix(fit$ypred, ncol = K)[, max(n_real, 1)]
  )
}

# `folds` lists each fold's held-out rows, and `Ks` the numbers of directions to try. Each is passed
# to PenalizedLDA.cv as K, because its own search over K looks at the held-out rows.
# The final fit is at `lambda` and `K`, so that it is checked even if the tuning cannot be.
reference_penalized_lda_cv <- function(x, y, x_new, lambda, K, lambdas, Ks, folds,
                                       lambda2 = NULL, chrom = NULL) {
  tune <- function() {
    if (min(lengths(folds)) < 2) stop("it needs two rows in each fold")
    runs <- lapply(Ks, function(k) {
      penalizedLDA::PenalizedLDA.cv(
        x, y, lambdas = lambdas, K = k, folds = folds,
        type = penalty_type(lambda2), lambda2 = lambda2, chrom = chrom
      )
    })
    least_errors <- vapply(runs, function(run) min(run$errs), numeric(1))
    best <- which.min(round(least_errors, 10))
    list(
      cv_errors = unlist(lapply(runs, `[[`, "errs")),
      # Without a penalty, round-off decides whether a column with equal means counts.
      cv_nonzero = unlist(lapply(runs, function(run) replace(run$nnonzero, lambdas == 0, NA))),
      alpha = runs[[best]]$bestlambda,
      n_components = Ks[best]
    )
  }
  refused <- function(error) {
    list(
      cv_errors = NA, cv_nonzero = NA, alpha = NA, n_components = NA,
      unchecked = paste("The tuning. PenalizedLDA.cv stopped:", conditionMessage(error))
    )
  }
  c(
    reference_penalized_lda(x, y, x_new, lambda, K, lambda2, chrom),
    tryCatch(tune(), error = refused)
  )
}

penalty_type <- function(lambda2) if (is.null(lambda2)) "standard" else "ordered"
