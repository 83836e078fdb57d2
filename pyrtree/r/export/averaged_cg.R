# Rows x nodes. An edge's term is shared by its two ends, and a missing value adds nothing.
terms_of <- function(class, x) {
  x <- sweep(x, 2, class$centre)
  alone <- matrix(0, nrow(x), ncol(x))
  for (arc in class$marginals) alone[, arc$child] <- log_factor(arc, x)
  terms <- replace(alone, is.na(alone), 0)
  for (k in seq_along(class$edges)) {
    arc <- class$edges[[k]]
    together <- class$probability[k] * (log_factor(arc, x) - alone[, arc$child]) / 2
    ends <- c(arc$child, arc$parent)
    terms[, ends] <- terms[, ends] + replace(together, is.na(together), 0)
  }
  terms
}

probabilities <- function(data) {
  x <- nodes(data)
  for (line in model$lines) {
    x[, line$node] <- approx(line$knots, line$scores, x[, line$node], rule = 2)$y
  }
  terms <- lapply(model$densities, terms_of, x)
  best <- Reduce(pmax, terms)
  scores <- vapply(terms, function(own) {
    drop(log(exp(own - best) + exp(-model$limit)) %*% model$factors)
  }, numeric(nrow(x)))
  softmax(sweep(matrix(scores, nrow(x)), 2, model$offsets + model$log_priors, "+"))
}
