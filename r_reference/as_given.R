# Calls `reference`, a function of x, y and x_new, on the data as it was given in Python.
#
# A table arrives as a matrix, or as its columns and their names. A factor arrives as codes and levels.

call_reference <- function(x, y, x_new, arguments) {
  as_column <- function(column) {
    if (!is.list(column)) return(column)
    levels <- as.character(column$levels)
    kind <- c(if (column$is_ordered) "ordered", "factor")
    structure(as.integer(column$codes), levels = levels, class = kind)
  }
  as_table <- function(table) {
    if (is.matrix(table)) return(table)
    list2DF(stats::setNames(lapply(table$columns, as_column), as.character(table$names)))
  }
  result <- do.call(reference, c(list(as_table(x), as_column(y), as_table(x_new)), arguments))
  n_names <- length(setdiff(names(result), ""))
  if (!is.list(result) || n_names < max(length(result), 1)) {
    stop("the function must return a named list, with no name repeated")
  }
  as_numbers <- function(value, name) {
    if (is.data.frame(value)) value <- as.matrix(value)
    if (!is.numeric(value) && !is.logical(value) && !is.factor(value)) stop(name, " is not numeric")
    value
  }
  Map(as_numbers, result, names(result))
}
