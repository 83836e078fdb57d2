# What an R user would run in place of scikit-learn's LDA, QDA or decision tree.

function(x, y, x_new, method, prior = NULL, ...) {
  if (method == "rpart") {
    settings <- list(...)
    colnames(x) <- colnames(x_new) <- paste0("x", seq_len(ncol(x)))
    # A negative cp keeps the splits that change no label, as scikit-learn does.
    control <- rpart::rpart.control(
      minsplit = settings$minsplit, minbucket = settings$minbucket, maxdepth = settings$maxdepth,
      cp = -1, xval = 0
    )
    tree <- rpart::rpart(
      y ~ ., data.frame(y, x), parms = list(split = settings$split), control = control
    )
    return(list(
      leaves = sum(tree$frame$var == "<leaf>"),
      posteriors = predict(tree, data.frame(y = NA, x_new))
    ))
  }
  fit <- if (method == "lda") MASS::lda else MASS::qda
  list(posteriors = predict(fit(x, y, prior = prior), x_new)$posterior)
}
