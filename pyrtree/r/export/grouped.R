# The node in which each row ends, from one root. A missing value takes the node's mean.
leaves <- function(x, root) {
  place <- rep(root, nrow(x))
  while (length(going <- which(model$yes_child[place] > 0))) {
    for (rows in split(going, place[going])) {
      node <- place[rows[1]]
      terms <- model$first_term[node] + seq_len(model$n_terms[node])
      centred <- t(x[rows, model$column[terms], drop = FALSE]) - model$mean[terms]
      score <- model$intercept[node] + colSums(centred * model$coefficient[terms], na.rm = TRUE)
      place[rows] <- model$yes_child[node] + (score <= model$cut)
    }
  }
  place
}

probabilities <- function(data) {
  x <- design(data)
  if (!is.null(model$medians)) { # a forest also splits on distances from the medians
    x <- sweep(x, 2, model$medians)
    x <- cbind(x, abs(x))
  }
  votes <- 0
  for (root in seq_len(model$n_trees)) {
    votes <- votes + model$shares[leaves(x, root), , drop = FALSE]
  }
  votes <- votes / model$n_trees
  if (is.null(model$temperature)) return(votes)
  evidence <- log(sweep(votes, 2, model$priors, "/") + model$floor)
  softmax(sweep(evidence / model$temperature, 2, log(model$priors), "+"))
}
