# A column by its name, as read.csv may have changed it; or by its position.
column <- function(data, key) {
  if (is.character(key) && !key %in% names(data)) {
    if (!make.names(key) %in% names(data)) stop("The data has no column ", key, call. = FALSE)
    if (paste0(make.names(key), ".1") %in% names(data)) {
      stop("Several columns could be ", key, ". Read them with check.names = FALSE", call. = FALSE)
    }
    key <- make.names(key)
  }
  data[[key]]
}

# Each value's position among the levels. An unknown one is an error, or else counts as missing.
level_codes <- function(x, levels, name, allow_missing) {
  values <- if (is.factor(x)) as.character(x) else x
  if (is.logical(levels)) values <- as.logical(values)
  if (is.numeric(levels)) values <- suppressWarnings(as.numeric(values))
  if (is.character(levels) && !is.character(values)) { # read.csv makes 1 of "01", and FALSE of "F"
    levels <- if (is.logical(values)) as.logical(levels) else suppressWarnings(as.numeric(levels))
    levels[levels %in% levels[duplicated(levels)]] <- NA
  }
  codes <- match(values, levels, incomparables = NA)
  codes[is.na(codes)] <- match(trimws(values[is.na(codes)]), levels, incomparables = NA)
  unknown <- is.na(codes) & !is.na(x) & trimws(x) != ""
  if (any(unknown)) {
    problem <- paste("Column", name, "has a level that the training rows did not:", x[unknown][1])
    if (allow_missing) warning(problem, call. = FALSE) else stop(problem, call. = FALSE)
  }
  codes
}

# Rows x the model's columns: numbers as they are, and factors as codes from 1.
encoded <- function(data) {
  values <- matrix(NA_real_, NROW(data[[1]]), length(model$keys))
  for (j in seq_along(model$keys)) {
    name <- model$keys[[j]]
    x <- column(data, name)
    refuse <- function(problem) stop(paste("Column", name, problem), call. = FALSE)
    if (!is.null(model$levels[[j]])) {
      x <- level_codes(x, model$levels[[j]], name, model$allow_missing)
    } else if (!is.numeric(x) && !is.logical(x)) {
      refuse("must hold numbers")
    }
    if (!model$allow_missing && anyNA(x)) refuse("has missing values")
    if (!model$allow_infinite && any(is.infinite(x))) refuse("has infinite values")
    values[, j] <- x
  }
  values
}

# The same, with a dummy for each level that the model has one for.
design <- function(data) {
  x <- encoded(data)[, model$source, drop = FALSE]
  for (j in which(model$level > 0)) x[, j] <- x[, j] == model$level[j]
  x
}

softmax <- function(scores) {
  odds <- exp(scores - apply(scores, 1, max))
  odds / rowSums(odds)
}
