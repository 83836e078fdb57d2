log_sum <- function(terms) {
  top <- pmax(apply(terms, 1, max), -.Machine$double.xmax)
  top + log(rowSums(exp(terms - top)))
}

# Missing values are summed or integrated out, from the leaves up. What lies below a node is a log
# likelihood for each of its levels; or, for a number x, the g, h and k of g + h x - k x^2 / 2.
from_factor <- function(arc, value, below) {
  vapply(seq_len(nrow(arc$table)), function(level) {
    joint <- sweep(below, 2, log(arc$table[level, ]), "+")
    ifelse(is.na(value), log_sum(joint), joint[cbind(seq_along(value), value)])
  }, numeric(length(value)))
}

# As g, h and k in what is added to the mean.
from_number <- function(mean, sd, value, below) {
  g <- below[, 1] + mean * (below[, 2] - mean * below[, 3] / 2)
  h <- below[, 2] - mean * below[, 3]
  widening <- 1 + below[, 3] * sd^2
  gap <- is.na(value)
  integrated <- g + ((h * sd)^2 / widening - log(widening)) / 2
  cbind(
    ifelse(gap, integrated, below[, 1] + dnorm(value, mean, sd, log = TRUE)),
    ifelse(gap, h / widening, (value - mean) / sd^2),
    ifelse(gap, below[, 3] / widening, 1 / sd^2)
  )
}

log_density <- function(class, x) {
  x <- sweep(x, 2, class$centre)
  below <- lapply(model$widths, function(width) matrix(0, nrow(x), width))
  for (arc in rev(class$arcs)) {
    value <- x[, arc$child]
    given <- x[, arc$parent]
    if (!is.null(arc$table)) {
      message <- from_factor(arc, value, below[[arc$child]])
    } else if (is.null(arc$slope)) {
      at_level <- function(mean, sd) from_number(mean, sd, value, below[[arc$child]])[, 1]
      message <- mapply(at_level, arc$mean, arc$sd)
    } else {
      message <- from_number(arc$mean, arc$sd, value, below[[arc$child]])
      message <- sweep(message, 2, c(1, arc$slope, arc$slope^2), "*")
      known <- !is.na(given) # then only the value at the parent's own value matters
      message[known, 1] <- (message[, 1] + given * (message[, 2] - given * message[, 3] / 2))[known]
      message[known, 2:3] <- 0
    }
    below[[arc$parent]] <- below[[arc$parent]] + matrix(message, nrow(x))
  }
  below[[1]][, 1]
}

probabilities <- function(data) {
  x <- nodes(data)
  scores <- matrix(vapply(model$densities, log_density, numeric(nrow(x)), x), nrow(x))
  softmax(sweep(scores, 2, model$log_priors, "+"))
}
