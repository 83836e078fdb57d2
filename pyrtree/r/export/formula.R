# A column for use in a term. Integers could overflow, and R takes NA alone for a logical.
variable <- function(data, name) {
  x <- column(data, name)
  if (is.numeric(x) || is.logical(x) && all(is.na(x))) as.double(x) else x
}

# One more value, since these refuse a column in which all are missing.
spline <- function(basis) function(x, ...) {
  suppressWarnings(basis(c(x, list(...)$Boundary.knots[1]), ...))[seq_along(x), , drop = FALSE]
}
bs <- spline(splines::bs)
ns <- spline(splines::ns)

coded <- function(x, levels, coding, name) {
  coding[level_codes(x, levels, name, FALSE), , drop = FALSE]
}

# The columns of a term: every product of its parts' columns, the first part's varying fastest.
term <- function(names, ...) {
  times <- function(a, b) {
    a[, rep(seq_len(ncol(a)), ncol(b)), drop = FALSE] *
      b[, rep(seq_len(ncol(b)), each = ncol(a)), drop = FALSE]
  }
  product <- Reduce(times, lapply(list(...), function(part) as.matrix(unclass(part))))
  structure(lapply(seq_along(names), function(j) product[, j]), names = names)
}
