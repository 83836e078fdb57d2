# TRUE for left, FALSE for right, and NA where the rule cannot say.
ask <- function(rule, x) {
  values <- x[, rule$column]
  if (is.null(rule$left)) (values < rule$cut) == rule$low_goes_left else rule$left[values]
}

# A node comes before its children. A row that nothing can send on stays where it is.
probabilities <- function(data) {
  x <- encoded(data)
  place <- rep(1, nrow(x))
  for (split in model$splits) {
    rows <- which(place == split$node)
    left <- rep(NA, length(rows))
    for (rule in split$rules) left[is.na(left)] <- ask(rule, x[rows[is.na(left)], , drop = FALSE])
    left[is.na(left)] <- split$majority
    place[rows] <- ifelse(is.na(left), split$node, split$left_child + !left)
  }
  model$shares[place, , drop = FALSE]
}
