probabilities <- function(data) {
  scores <- sweep(design(data), 2, model$centre) %*% model$weights
  softmax(sweep(scores, 2, model$offsets, "+"))
}
