# Conditional Gaussian forests as an R user fits them: gRapHD's edges, and bnlearn's factors.
fit_class <- function(rows) {
  edges <- gRapHD::minForest(rows, homog = FALSE, stat = "BIC")@edges
  neighbours <- split(c(edges[, 2:1]), factor(c(edges), seq_along(rows)))
  parent <- rep(NA, ncol(rows))
  for (root in order(!vapply(rows, is.factor, logical(1)))) {
    waiting <- if (is.na(parent[root])) root
    parent[waiting] <- 0
    while (length(waiting)) {
      children <- neighbours[[waiting[1]]][is.na(parent[neighbours[[waiting[1]]]])]
      parent[children] <- waiting[1]
      waiting <- c(waiting[-1], children)
    }
  }
  graph <- bnlearn::empty.graph(names(rows))
  arcs <- cbind(names(rows)[parent[parent > 0]], names(rows)[parent > 0])
  bnlearn::arcs(graph, check.cycles = FALSE) <- arcs
  bnlearn::bn.fit(graph, rows)
}
fit_cg <- function(data) lapply(split(data, y), fit_class)
posterior <- function(fits, data) {
  joint <- sweep(rbind(sapply(fits, logLik, data, by.sample = TRUE)), 2, log(tabulate(y)), `+`)
  proportions(exp(joint - joint[cbind(seq_len(nrow(data)), max.col(joint))]), 1)
}
select <- function(data) {
  loss <- function(data) -mean(log(posterior(fit_cg(data), data)[cbind(seq_along(y), y)]))
  best <- loss(data)
  while (ncol(data) > 2) {
    losses <- vapply(seq_along(data), function(j) loss(data[-j]), numeric(1))
    if (min(losses) >= best - 1e-12) break
    best <- min(losses)
    data <- data[-which.min(losses)]
  }
  fit_cg(data)
}
