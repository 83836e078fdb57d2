# Arguments: a folder with the data, the package to load, and the calls to time.
# The calls see data (y and the columns), columns, x(), y (from 1), group, and the first one's fit.
arguments <- commandArgs(TRUE)
if (!requireNamespace(arguments[2], quietly = TRUE)) quit()
suppressMessages(library(arguments[2], character.only = TRUE))
numbers <- function(name) {
  path <- file.path(arguments[1], name)
  readBin(path, "double", file.size(path) / 8)
}
y <- numbers("y") + 1
group <- numbers("group") + 1
is_factor <- numbers("is_factor") == 1
values <- matrix(numbers("x"), length(y), byrow = TRUE)
values[is.na(values)] <- NA
columns <- data.frame(values)
columns[is_factor] <- lapply(columns[is_factor], factor)
data <- data.frame(y = factor(y), columns)
one <- columns[1, ]

# A function that needs numbers has to make them from a frame with factors.
x <- function(rows = NULL) {
  if (any(is_factor)) return(model.matrix(~., if (is.null(rows)) columns else rows)[, -1, drop = FALSE])
  if (is.null(rows)) values else values[1, , drop = FALSE]
}
if (any(is_factor) && !anyNA(values)) group <- group[attr(model.matrix(~., columns), "assign")[-1]]
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "cg.R"))

for (call in arguments[-(1:2)]) {
  run <- eval(str2lang(paste("function()", call)))
  times <- numeric()
  sink(nullfile())
  while (sum(times) < 2 && (length(times) < 4 || sum(times) < 0.3)) {
    start <- Sys.time()
    result <- suppressWarnings(run())
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  sink()
  if (!exists("fit", inherits = FALSE)) fit <- result
  cat(median(times), "\n")
}
