probabilities <- function(data) {
  x <- design(data)
  scores <- vapply(model$densities, function(class) {
    class$offset - rowSums((sweep(x, 2, class$mean) %*% class$scaling)^2) / 2
  }, numeric(nrow(x)))
  softmax(matrix(scores, nrow(x)))
}
