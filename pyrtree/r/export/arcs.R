# Column 1 of x is the parent of every root: a factor with one level.
nodes <- function(data) cbind(rep(1, NROW(data[[1]])), encoded(data)[, model$order, drop = FALSE])

# log f(child | parent); NA where either is missing. Numbers are measured from the class's centre.
log_factor <- function(arc, x) {
  child <- x[, arc$child]
  parent <- x[, arc$parent]
  if (!is.null(arc$table)) return(log(arc$table[cbind(parent, child)]))
  if (is.null(arc$slope)) return(dnorm(child, arc$mean[parent], arc$sd[parent], log = TRUE))
  dnorm(child, arc$mean + arc$slope * parent, arc$sd, log = TRUE)
}
